"""Results: from flat leaves to Python's values, and handles on those that stay."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._programs import Kept
from ._types import Opaque, Plain, Record, Sum, Type, parse


class Tagged:
    """A value of a sum type. `Tagged("circle", 1.5)` is Futhark's `#circle 1.5`."""

    __slots__ = ("payload", "tag")
    __match_args__ = ("tag", "payload")

    def __init__(self, tag: str, *payload: Any) -> None:
        self.tag = tag.removeprefix("#")
        self.payload = payload

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tagged) and (self.tag, self.payload) == (other.tag, other.payload)

    def __hash__(self) -> int:
        return hash((self.tag, self.payload))

    def __repr__(self) -> str:
        return f"Tagged({', '.join(map(repr, (self.tag, *self.payload)))})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Tagged, (self.tag, *self.payload)


class Value:
    """A handle on a value that stays where it is, which may be on a GPU. It never changes.

    Pass it wherever its type is wanted. That of a record or a tuple can be indexed and unpacked into more handles.
    """

    __slots__ = ("_leaves", "_type")

    def __init__(self, ty: Type, leaves: list[Any]) -> None:
        self._type = ty
        self._leaves = leaves

    @property
    def type(self) -> str:
        """As Futhark writes it."""
        return self._type.text

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(np.shape(self._leaves[0])[: len(self._type.sizes)])

    def get(self) -> Any:
        """A copy, as a call would have given it. What has an abstract type is still a handle."""
        leaves = zip(self._leaves, hidden(self._type), strict=True)
        return build(self._type, (leaf if is_hidden else _copied(leaf) for leaf, is_hidden in leaves))

    def _parts(self) -> dict[str, Value]:
        if not isinstance(self._type, Record):
            raise TypeError(f"A handle on {self.type} has no fields. Use `get()`.")
        leaves = iter(self._leaves)
        return {name: Value(ty, list(islice(leaves, len(ty.leaves)))) for name, ty in self._type.fields.items()}

    def __getitem__(self, field: str | int) -> Value:
        return self._parts()[str(field)]

    def __iter__(self) -> Iterator[Any]:
        """A tuple's components, or a record's names."""
        parts = self._parts()
        return iter(parts.values() if isinstance(self._type, Record) and self._type.is_tuple else parts)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if not isinstance(self._type, Plain):
            raise TypeError(f"{self.type} is no array of scalars. Use `get()`.")
        if copy is False:
            raise ValueError("A handle's elements can only be copied.")
        return np.asarray(self.get(), dtype)

    def __bool__(self) -> bool:
        return bool(self.__array__())

    def __int__(self) -> int:
        return int(self.__array__())

    def __float__(self) -> float:
        return float(self.__array__())

    def __repr__(self) -> str:
        return f"<arrc.Value of type {self.type}>"

    def __getstate__(self) -> dict[str, Any]:
        return {"type": self._type.json, "leaves": [_copied(leaf) for leaf in self._leaves]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._type, self._leaves = parse(state["type"]), state["leaves"]


def _copied(leaf: Any) -> Any:
    return leaf.fetch() if isinstance(leaf, Kept) else leaf.copy()


def hidden(ty: Type) -> list[bool]:
    """For each leaf, whether `build` puts it in a handle as it is."""
    if isinstance(ty, Record):
        return [own for field in ty.fields.values() for own in hidden(field)]
    if isinstance(ty, Sum) and not ty.sizes:
        return [False] + [own for payload in ty.constructors.values() for part in payload for own in hidden(part)]
    return [isinstance(ty, Opaque)] * len(ty.leaves)


def build(ty: Type, leaves: Iterator[Any]) -> Any:
    """The value that the next leaves make."""
    if type(ty) is Plain:
        return next(leaves)
    if isinstance(ty, Record):
        parts = [build(field, leaves) for field in ty.fields.values()]
        return tuple(parts) if ty.is_tuple else dict(zip(ty.fields, parts, strict=True))
    own = list(islice(leaves, len(ty.leaves)))
    if isinstance(ty, Opaque):
        return Value(ty, own)
    if ty.sizes:
        return [build(ty.row, iter(row)) for row in zip(*own, strict=True)]
    if not isinstance(ty, Sum):
        return ()
    payloads = iter(own[1:])
    values = [Tagged(name, *[build(part, payloads) for part in parts]) for name, parts in ty.constructors.items()]
    return values[own[0]]
