"""The many ways in which Python holds a record, a tuple or an array of them."""

import copy
import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ._numbers import Mismatch, describe
from ._types import Plain, Record, Type, leaf_names
from ._values import Value


class Dotted(dict[str, Any]):
    """Part of a checkpoint, in which `layer.w` is the field `w` of `layer`. Names that fill nothing are left out."""


def undot(names: Mapping[str, Any]) -> dict[str, Any]:
    """Gathers the names by their first parts."""
    groups: dict[str, Any] = {}
    for name, value in names.items():
        first, dot, rest = name.partition(".")
        if first in groups and not (dot and isinstance(groups[first], Dotted)):
            raise ValueError(f"both `{first}` and names that start with `{first}.`")
        if dot:
            groups.setdefault(first, Dotted())[rest] = value
        else:
            groups[first] = value
    return groups


class Parts(NamedTuple):
    """A value taken apart: by row, or by field in the order of its type."""

    by_row: bool
    values: dict[str, Any]


def parts(ty: Type, value: Any) -> Parts:
    if isinstance(value, Mapping):
        return _of_mapping(ty, value)
    if isinstance(ty, Record):
        if isinstance(value, tuple) and ty.is_tuple:
            # `((1, 2), (3, 4))` could be the rows of an array of pairs as well as its columns.
            if ty.sizes and any(
                isinstance(column, tuple) and isinstance(field, Plain)
                for column, field in zip(value, ty.fields.values(), strict=False)
            ):
                raise Mismatch(ty, f"{describe(value)}. Give a list of rows, or a tuple of arrays for the columns")
            if len(value) == len(ty.fields):
                return Parts(False, dict(zip(ty.fields, value, strict=True)))
            raise Mismatch(ty, f"a tuple of {len(value)}")
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return _fields(ty, {own.name: getattr(value, own.name) for own in dataclasses.fields(value)}, True)
        if isinstance(value, tuple) and hasattr(value, "_asdict"):
            return _fields(ty, value._asdict(), True)
        if isinstance(value, (np.ndarray, np.void)) and (names := value.dtype.names):
            return _fields(ty, {name: value[name] for name in names}, True)
        if ty.sizes and hasattr(value, "columns") and hasattr(value, "items"):
            return _fields(ty, dict(value.items()), True)
    if ty.sizes and isinstance(value, (list, tuple)):
        return Parts(True, {str(position): row for position, row in enumerate(value)})
    raise Mismatch(ty, describe(value))


def _is_checkpoint(value: Any) -> bool:
    return isinstance(value, Dotted) or (isinstance(value, Mapping) and any("." in str(name) for name in value))


def _of_mapping(ty: Type, value: Mapping[Any, Any]) -> Parts:
    is_checkpoint = _is_checkpoint(value)
    try:
        named = {str(name): own for name, own in value.items()}
        groups = undot(named) if is_checkpoint else named
    except ValueError as error:
        raise Mismatch(ty, str(error)) from None
    numbers = sorted(int(name) for name in groups if name.isdecimal() and name == str(int(name)))
    if ty.sizes and numbers and not all(name in named for name in leaf_names(ty, "")):
        for position, number in enumerate(numbers):
            if position != number:
                raise Mismatch(ty, f"rows numbered up to {numbers[-1]}, without {position}")
        return Parts(True, {str(number): groups[str(number)] for number in numbers})
    if not isinstance(ty, Record):
        raise Mismatch(ty, f"a {'checkpoint' if is_checkpoint else type(value).__name__} with {_listed(groups)}")
    return _fields(ty, groups, is_checkpoint and not ty.is_tuple)


def _fields(ty: Record, given: dict[str, Any], may_have_more: bool) -> Parts:
    if missing := [name for name in ty.fields if name not in given]:
        raise Mismatch(ty, f"a record without {_listed(missing)}. It has {_listed(given)}")
    if len(given) > len(ty.fields) and not may_have_more:
        raise Mismatch(ty, f"a record that also has {_listed([name for name in given if name not in ty.fields])}")
    return Parts(False, {name: given[name] for name in ty.fields})


def _listed(names: Any) -> str:
    shown = [f"`{name}`" for name in names]
    return ", ".join(shown if len(shown) <= 12 else [*shown[:12], "and more"]) or "no fields"


def like(ty: Type, model: Any, value: Any) -> Any:
    """A derivative, as `build` gave it, in the same containers as the argument that it belongs to."""
    if isinstance(model, Value) or not (isinstance(ty, Record) or isinstance(model, Mapping)):
        return value
    by_row, models = parts(ty, model)
    if by_row:
        shaped = {name: like(ty.row, own, _row(value, int(name))) for name, own in models.items()}
    else:
        assert isinstance(ty, Record)
        values = value if ty.is_tuple else value.values()
        fields = zip(ty.fields.items(), values, strict=True)
        shaped = {name: like(field, models[name], own) for (name, field), own in fields}
    if _is_checkpoint(model):
        nested = {name: own if isinstance(models[name], Dotted) else {"": own} for name, own in shaped.items()}
        return {f"{name}.{rest}".rstrip("."): leaf for name, own in nested.items() for rest, leaf in own.items()}
    if isinstance(model, Mapping):
        return {name: shaped[str(name)] for name in model if str(name) in shaped}
    if dataclasses.is_dataclass(model):
        # Its constructor may hold it to rules that no derivative keeps.
        twin = copy.copy(model)
        for name, own in shaped.items():
            object.__setattr__(twin, name, own)
        return twin
    if hasattr(model, "_replace"):
        return model._replace(**shaped) if shaped.keys() <= set(model._fields) else model._make(shaped.values())
    return type(model)(shaped.values()) if isinstance(model, (list, tuple)) else shaped


def _row(value: Any, position: int) -> Any:
    if isinstance(value, dict):
        return {name: _row(column, position) for name, column in value.items()}
    if isinstance(value, tuple):
        return tuple(_row(column, position) for column in value)
    if isinstance(value, Value):
        return Value(value._type.row, [leaf[position] for leaf in value.__getstate__()["leaves"]])
    return value[position]
