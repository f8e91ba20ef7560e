"""Futhark's types, as an entry point's signature gives them.

A value crosses into a program as flat *leaves*, each a scalar or an array of scalars. An array of records is an array
for each field, so here every type carries its own outer dimensions, and hands them on to its parts.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

DTYPES: dict[str, np.dtype[Any]] = {"bool": np.dtype(np.bool_)} | {
    f"{kind}{bits}": np.dtype(f"{kind}{bits // 8}")
    for kind, widths in [("i", (8, 16, 32, 64)), ("u", (8, 16, 32, 64)), ("f", (16, 32, 64))]
    for bits in widths
}

Size = int | str | None
"""A constant, a name, or neither."""


class Type:
    """`element` describes it without its outer `sizes`, in the JSON of a signature."""

    leaves: list[Plain]

    def __init__(self, element: Any, sizes: tuple[Size, ...]) -> None:
        self.element = element
        self.sizes = sizes

    @cached_property
    def row(self) -> Type:
        return parse(self.element, self.sizes[1:])

    @property
    def json(self) -> Any:
        described = self.element
        for size in reversed(self.sizes):
            kind = "named" if isinstance(size, str) else "constant"
            described = {"array": ["any" if size is None else {kind: size}, described]}
        return described

    @cached_property
    def text(self) -> str:
        """As Futhark writes it."""
        return _spell(self.json)

    @cached_property
    def key(self) -> tuple[str, tuple[str, ...]]:
        """The same for types that differ only in their sizes."""
        return re.sub(r"\[[^\[\]]*\]", "[]", self.text), tuple(leaf.name for leaf in self.leaves)

    @property
    def floats(self) -> list[int]:
        """The positions of the leaves that have derivatives."""
        return [position for position, leaf in enumerate(self.leaves) if leaf.is_float]


class Plain(Type):
    """A scalar or an array of scalars. It is its own one leaf."""

    def __init__(self, element: Any, sizes: tuple[Size, ...], is_tag: bool = False) -> None:
        super().__init__(element, sizes)
        self.name: str = element["scalar"]
        self.dtype = DTYPES[self.name]
        self.rank = len(sizes)
        self.is_float = self.dtype.kind == "f"
        self.is_tag = is_tag
        self.leaves = [self]


class Record(Type):
    """A record, or a tuple, whose fields are `0`, `1` and so on."""

    def __init__(self, element: Any, sizes: tuple[Size, ...]) -> None:
        super().__init__(element, sizes)
        self.fields: dict[str, Type] = {name: parse(field, sizes) for name, field in element["record"]}
        self.is_tuple = _is_tuple(element["record"])
        self.leaves = [leaf for field in self.fields.values() for leaf in field.leaves]


class Unit(Type):
    """`()`. It has a leaf so that an array of it keeps its shape."""

    def __init__(self, element: Any, sizes: tuple[Size, ...]) -> None:
        super().__init__(element, sizes)
        self.leaves = [Plain({"scalar": "bool"}, sizes)]


class Sum(Type):
    """Its leaves are a tag and then the payloads of all its constructors, of which the absent ones are zeros."""

    def __init__(self, element: Any, sizes: tuple[Size, ...]) -> None:
        super().__init__(element, sizes)
        self.constructors: dict[str, list[Type]] = {
            name: [parse(part, sizes) for part in payload] for name, payload in element["sum"]
        }
        payloads = [leaf for payload in self.constructors.values() for part in payload for leaf in part.leaves]
        self.leaves = [Plain({"scalar": "u16"}, sizes, is_tag=True), *payloads]


class Opaque(Type):
    """An abstract type."""

    def __init__(self, element: Any, sizes: tuple[Size, ...]) -> None:
        super().__init__(element, sizes)
        self.leaves = parse(element["opaque"][1], sizes).leaves


def parse(described: Any, sizes: tuple[Size, ...] = ()) -> Type:
    """The type that some JSON describes, within arrays of these sizes."""
    match described:
        case {"array": [size, row]}:
            return parse(row, (*sizes, _size(size)))
        case {"scalar": _}:
            return Plain(described, sizes)
        case {"record": []}:
            return Unit(described, sizes)
        case {"record": _}:
            return Record(described, sizes)
        case {"sum": _}:
            return Sum(described, sizes)
        case _:
            return Opaque(described, sizes)


def tuple_of(components: Iterable[Type]) -> Type:
    """Unlike Futhark's tuples, it may have just one component."""
    ty = parse({"record": [[str(position), own.json] for position, own in enumerate(components)]})
    if isinstance(ty, Record):
        ty.is_tuple = True
    return ty


def leaf_names(ty: Type, name: str) -> list[str]:
    """A dotted name for each leaf."""
    if not isinstance(ty, Record):
        return [name] * len(ty.leaves)
    return [own for field, part in ty.fields.items() for own in leaf_names(part, f"{name}.{field}" if name else field)]


def _size(described: Any) -> Size:
    return None if described == "any" else described.get("named", described.get("constant"))


def _is_tuple(fields: list[Any]) -> bool:
    return len(fields) != 1 and all(name == str(position) for position, (name, _) in enumerate(fields))


def _spell(described: Any, is_nested: bool = False) -> str:
    match described:
        case {"array": [size, row]}:
            return f"[{'' if size == 'any' else _size(size)}]{_spell(row, True)}"
        case {"record": fields} if _is_tuple(fields):
            return "(" + ", ".join(_spell(field) for _, field in fields) + ")"
        case {"record": fields}:
            return "{" + ", ".join(f"{name}: {_spell(field)}" for name, field in fields) + "}"
        case {"sum": constructors}:
            text = " | ".join(
                " ".join([f"#{name}", *(_spell(part, True) for part in payload)]) for name, payload in constructors
            )
            return f"({text})" if is_nested else text
        case {"opaque": [name, _]}:
            return str(name)
        case _:
            return str(described["scalar"])
