"""What the bridges to PyTorch and JAX share."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ._arguments import Gatherer
from ._entry import Entry, Interface, interface_of
from ._errors import ArgumentError
from ._numbers import Mismatch, convert
from ._programs import Flat, Kept
from ._types import Plain, Record, Type, Unit


class TensorGatherer(Gatherer):
    """Leaves a framework's tensors as they are, so that the framework sees what becomes of them."""

    tensor: type

    def has_arrays(self, values: Sequence[Any]) -> bool:
        def has_tensor(value: Any) -> bool:
            return any(map(has_tensor, value)) if isinstance(value, (list, tuple)) else isinstance(value, self.tensor)

        return has_tensor(values) or super().has_arrays(values)


class Bridge:
    """An entry point as a function of a framework's tensors."""

    def __init__(self, entry: Entry, caller: str) -> None:
        self._own: Interface = interface_of(entry, caller)
        if not _is_tensors(self._own.result):
            raise ArgumentError(
                f"`{caller}` can give only tensors, in tuples and dicts, but `{self._own.name}` gives "
                f"{self._own.result.text}."
            )
        self._entry = entry
        functools.update_wrapper(self, entry, ("__name__", "__qualname__", "__doc__"), ())

    __call__: Callable[..., Any]


def _is_tensors(ty: Type) -> bool:
    if isinstance(ty, Record):
        return all(map(_is_tensors, ty.fields.values()))
    return isinstance(ty, Plain) or (isinstance(ty, Unit) and not ty.sizes)


def run(flat: Flat, leaves: Sequence[Any]) -> list[Any]:
    """Runs on tensors whose elements are at hand. Only now can it be told whether their integers fit."""
    try:
        pairs = zip(flat.inputs, leaves, strict=True)
        converted = [leaf if isinstance(leaf, Kept) else convert(ty, leaf) for ty, leaf in pairs]
    except Mismatch as mismatch:
        raise ArgumentError(f"`{flat.entry}` wants {mismatch.wanted.text}, but got {mismatch.came}.") from None
    return flat.run(converted)
