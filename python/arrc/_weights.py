"""Files of named arrays: `.safetensors` and `.npz`."""

import dataclasses
import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import ArgumentError
from ._numbers import Mismatch, as_array
from ._types import DTYPES, parse
from ._values import Value


def load_weights(path: str | os.PathLike[str]) -> dict[str, NDArray[Any]]:
    """The arrays of a `.safetensors` or `.npz` file, by name. bf16 is widened to f32.

    Pass the dict where a record is wanted: `layer.w` fills the field `w` of `layer`, and `layer.0.w` that of row 0.
    """
    os.stat(path)
    arrays = _native.read_weights(path)
    return {name: np.frombuffer(data, DTYPES[element]).reshape(shape) for name, element, shape, data in arrays}


def save_weights(path: str | os.PathLike[str], weights: Any) -> None:
    """Writes nested dicts, dataclasses, tuples and lists of arrays, under dotted names. The file is whole or absent."""
    arrays: dict[str, NDArray[Any]] = {}
    for name, array in _named("", weights):
        if not name or name in arrays:
            raise ArgumentError(f"Two arrays would be named `{name}`." if name else "Name the array, in a dict.")
        arrays[name] = array
    _native.write_weights(path, [(name, array.shape, array.reshape(-1)) for name, array in arrays.items()])


def _named(name: str, value: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    if isinstance(value, Value):
        value = value.get()
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif isinstance(value, tuple):
        value = value._asdict() if hasattr(value, "_asdict") else dict(enumerate(value))
    elif isinstance(value, list) and not _is_numbers(value):
        value = dict(enumerate(value))
    if isinstance(value, Mapping):
        for key, part in value.items():
            yield from _named(f"{name}.{key}" if name else str(key), part)
        return
    try:
        array = as_array(parse({"record": []}), value.detach() if hasattr(value, "requires_grad") else value)
    except Mismatch as mismatch:
        raise ArgumentError(f"`{name}` is no array of numbers, but {mismatch.came}.") from None
    yield name, np.require(array, array.dtype.newbyteorder("="), ["C", "A"])


def _is_numbers(value: Any) -> bool:
    return all(map(_is_numbers, value)) if isinstance(value, list) else isinstance(value, (int, float, np.generic))
