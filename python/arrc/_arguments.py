"""Arguments: from Python's values to flat leaves."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._errors import ArgumentError
from ._numbers import Mismatch, convert, describe
from ._programs import Kept
from ._structure import parts
from ._types import Opaque, Plain, Record, Sum, Type, Unit, leaf_names
from ._values import Tagged, Value


class Parameter(NamedTuple):
    name: str
    """The name in the source, or `_`."""
    type: Type
    label: str
    """What a message calls it."""


class _Blank(NamedTuple):
    """Zeros, for an absent payload or an empty list. The type tells the sizes that come after `shape`."""

    shape: tuple[int, ...]


class Gatherer:
    """Flattens the arguments of one call. A framework's subclass keeps its own arrays as they are."""

    has_blanks = False

    def convert(self, ty: Plain, value: Any) -> Any:
        return convert(ty, value)

    def has_arrays(self, values: Sequence[Any]) -> bool:
        """Whether a list is to be taken row by row, rather than as numbers."""
        first: Any = values
        while isinstance(first, (list, tuple)) and first:
            first = first[0]
        return not isinstance(first, (int, float, np.generic, list, tuple))

    def stack(self, ty: Plain, rows: list[Any]) -> Any:
        return np.array([row.fetch() if isinstance(row, Kept) else row for row in rows], ty.dtype)

    def arguments(self, entry: str, parameters: Sequence[Parameter], values: Sequence[Any]) -> list[Any]:
        leaves: list[Any] = []
        for parameter, value in zip(parameters, values, strict=True):
            try:
                leaves += self.gather(parameter.type, value)
            except Mismatch as mismatch:
                place = f"`{parameter.name}{mismatch.path}` in {parameter.label}" if mismatch.path else parameter.label
                wanted = (
                    mismatch.wanted.text if len(mismatch.wanted.text) <= 200 else mismatch.wanted.text[:200] + "..."
                )
                raise ArgumentError(f"`{entry}` wants {wanted} for {place}, but got {mismatch.came}.") from None
        return _filled(parameters, leaves) if self.has_blanks else leaves

    def gather(self, ty: Type, value: Any) -> list[Any]:
        if type(ty) is Plain and type(value) in (np.ndarray, float, int):
            return [convert(ty, value)]
        if isinstance(value, Value):
            if value._type.key != ty.key:
                raise Mismatch(ty, f"a handle on {value.type}")
            return value._leaves
        if isinstance(ty, Plain):
            is_list = isinstance(value, (list, tuple))
            if not (ty.rank and (self.has_arrays(value) if is_list else isinstance(value, Mapping))):
                leaf = self.convert(ty, value)
                return [self._blank(leaf.shape) if is_list and leaf.ndim < ty.rank else leaf]
        elif not ty.sizes and not isinstance(ty, Record):
            return self._gather_whole(ty, value)
        by_row, values = parts(ty, value)
        types = ty.fields.values() if isinstance(ty, Record) and not by_row else [ty.row] * len(values)
        gathered = []
        for own, (name, part) in zip(types, values.items(), strict=True):
            try:
                gathered.append(self.gather(own, part))
            except Mismatch as mismatch:
                mismatch.path = (f"[{name}]" if by_row else f".{name}") + mismatch.path
                raise
        if by_row:
            return [
                self._stack(ty, position, [row[position] for row in gathered]) for position in range(len(ty.leaves))
            ]
        leaves = [leaf for field in gathered for leaf in field]
        if ty.sizes:
            _check_columns(ty, leaves)
        return leaves

    def _gather_whole(self, ty: Type, value: Any) -> list[Any]:
        if isinstance(ty, Opaque):
            raise Mismatch(ty, f"{describe(value)}. The type is abstract, so only an entry point can make one")
        if isinstance(ty, Unit) and (value is None or (isinstance(value, (tuple, dict)) and not value)):
            return [False]
        value = Tagged(value) if isinstance(value, str) else value
        if not isinstance(ty, Sum) or not isinstance(value, Tagged):
            raise Mismatch(ty, describe(value) + (". Use `arrc.Tagged`" if isinstance(ty, Sum) else ""))
        if value.tag not in ty.constructors or len(value.payload) != len(ty.constructors[value.tag]):
            raise Mismatch(ty, reprlib.repr(value.tag) + f" with {len(value.payload)} values")
        leaves: list[Any] = [list(ty.constructors).index(value.tag)]
        for tag, payload in ty.constructors.items():
            for position, part in enumerate(payload):
                if tag != value.tag:
                    leaves += [self._blank(()) if leaf.rank else 0 for leaf in part.leaves]
                    continue
                try:
                    leaves += self.gather(part, value.payload[position])
                except Mismatch as mismatch:
                    mismatch.path = f".payload[{position}]{mismatch.path}"
                    raise
        return leaves

    def _blank(self, shape: tuple[int, ...]) -> _Blank:
        self.has_blanks = True
        return _Blank(shape)

    def _stack(self, ty: Type, position: int, rows: list[Any]) -> Any:
        leaf = ty.leaves[position]
        shapes = [_shape(row) for row in rows]
        whole = max(shapes, key=len, default=())
        for number, shape in enumerate(shapes):
            if shape != whole[: len(shape)]:
                where = f" in `{name}`" if (name := leaf_names(ty, "")[position]) else ""
                raise Mismatch(ty, f"rows of different shapes{where}: {whole}, and {shape} in row {number}")
        if all(isinstance(row, _Blank) for row in rows):
            return self._blank((len(rows), *whole))
        return self.stack(leaf, [np.zeros(whole, leaf.dtype) if isinstance(row, _Blank) else row for row in rows])


def _shape(leaf: Any) -> tuple[int, ...]:
    return tuple(getattr(leaf, "shape", ()))


def _check_columns(ty: Type, leaves: list[Any]) -> None:
    shapes = [_shape(leaf)[: len(ty.sizes)] for leaf in leaves]
    whole = max(shapes, key=len)
    for position, shape in enumerate(shapes):
        if shape != whole[: len(shape)]:
            names = leaf_names(ty, "")
            first = names[shapes.index(whole)]
            raise Mismatch(ty, f"columns of different shapes: {whole} in `{first}`, and {shape} in `{names[position]}`")


def _extents(parameters: Sequence[Parameter], leaves: Sequence[Any]) -> Iterable[tuple[int | str, int, str]]:
    """Each constant or named size that the arguments have an extent for: the size, the extent, and where it is."""
    rest = iter(leaves)
    for name, ty, label in parameters:
        for leaf_type, path, leaf in zip(ty.leaves, leaf_names(ty, name), rest, strict=False):
            place = label if path == name else f"`{path}` in {label}"
            if ty is leaf_type and ty.text == "i64" and name != "_" and isinstance(leaf, (int, np.integer)):
                yield name, int(leaf), label
            for size, extent in zip(leaf_type.sizes, _shape(leaf), strict=False):
                if size is not None:
                    yield size, extent, f"{place}, which wants {leaf_type.text} and has the shape {_shape(leaf)}"


def named_sizes(entry: str, parameters: Sequence[Parameter], leaves: Sequence[Any]) -> dict[str, int]:
    """What the arguments say that the sizes are. Raises if they do not agree."""
    known: dict[str, tuple[int, str]] = {}
    for size, extent, place in _extents(parameters, leaves):
        if isinstance(size, int):
            if size != extent:
                raise ArgumentError(f"`{entry}` got a wrong size for {place}.") from None
        elif known.setdefault(size, (extent, place))[0] != extent:
            first, source = known[size]
            raise ArgumentError(
                f"`{entry}` got sizes that do not agree: `{size}` is {first} by {source}, but {extent} by {place}."
            ) from None
    return {name: extent for name, (extent, _) in known.items()}


def _filled(parameters: Sequence[Parameter], leaves: list[Any]) -> list[Any]:
    known = {size: extent for size, extent, _ in _extents(parameters, leaves)}

    def zeros(ty: Plain, blank: _Blank) -> Any:
        rest = [size if isinstance(size, int) else known.get(size or "", 0) for size in ty.sizes[len(blank.shape) :]]
        return np.zeros([*blank.shape, *(max(extent, 0) for extent in rest)], ty.dtype)

    types = [leaf for parameter in parameters for leaf in parameter.type.leaves]
    return [zeros(ty, leaf) if isinstance(leaf, _Blank) else leaf for ty, leaf in zip(types, leaves, strict=True)]
