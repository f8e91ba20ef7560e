"""Derivatives of entry points. The compiler makes each one, when it is first called."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ._arguments import Gatherer, Parameter
from ._entry import Entry, Interface, interface_of
from ._errors import ArgumentError
from ._programs import Part, Step
from ._structure import like
from ._types import Plain, Record, Type, leaf_names, tuple_of
from ._values import build, hidden

Argnums = int | str | Sequence[int | str]
"""Parameters, by position or by name."""


def _positions(own: Interface, argnums: Argnums) -> list[int]:
    positions = [own.position(each) for each in ([argnums] if isinstance(argnums, (int, str)) else argnums)]
    if not positions or len(set(positions)) < len(positions):
        raise ArgumentError(f"`argnums` must name one or more parameters, each once, but is {argnums!r}.")
    for _, ty, label in (own.parameters[position] for position in positions):
        if not ty.floats:
            raise ArgumentError(f"`{own.name}` has no derivative by {label}: there is no float in {ty.text}.")
    return positions


def _adjoints(own: Interface, positions: list[int]) -> list[Part]:
    """The adjoint of a sum has the same constructor."""
    leaves = [leaf for position in positions for leaf in own.leaves_of(position)]
    return [("argument" if own.flat.inputs[leaf].is_tag else "derivative", leaf) for leaf in leaves]


def _seeds(own: Interface, what: str, ty: Type, seed: Any, models: Sequence[Any]) -> list[Any]:
    """The float leaves of a tangent or an adjoint, which must have the form of the value that it is for."""
    leaves = Gatherer().arguments(own.name, [Parameter("", ty, what)], [seed])
    for leaf_type, name, leaf, model in zip(ty.leaves, leaf_names(ty, ""), leaves, models, strict=True):
        shape, wanted = np.shape(leaf), np.shape(model)
        if leaf_type.is_float and shape != wanted:
            place = f"`{name}` in {what}" if name else what
            raise ArgumentError(f"`{own.name}` wants the shape {wanted} for {place}, but got {shape}.")
    return [leaves[position] for position in ty.floats]


class Gradient(Entry):
    """What `grad` and `value_and_grad` give. It is an entry point like any other, and can be differentiated again."""

    def __init__(self, function: Entry, argnums: Argnums, has_aux: bool, with_value: bool) -> None:
        self._function = function
        self._argnums = argnums if isinstance(argnums, (int, str)) else tuple(argnums)
        self._has_aux = has_aux
        self._with_value = with_value
        self.__name__ = self.__qualname__ = f"{'value_and_grad' if with_value else 'grad'}({function.__name__})"

    @cached_property
    def _positions(self) -> list[int]:
        return _positions(self._function._interface, self._argnums)

    @cached_property
    def _interface(self) -> Interface:
        base = self._function._interface
        value, is_pair = base.result, False
        if isinstance(value, Record) and value.is_tuple and len(value.fields) == 2 and not value.sizes:
            is_pair = True
            value, aux = value.fields.values() if self._has_aux else (value, value)
        if not (isinstance(value, Plain) and value.is_float and not value.rank) or self._has_aux != is_pair:
            wanted = "a pair whose first is one float" if self._has_aux else "one float"
            hint = "If its second is not to be differentiated, pass has_aux=True" if is_pair else "Use `vjp`"
            raise ArgumentError(f"A gradient needs {wanted}, but `{base.name}` gives {base.result.text}. {hint}.")
        types = [base.parameters[position].type for position in self._positions]
        result = tuple_of(types) if isinstance(self._argnums, tuple) else types[0]
        parts = _adjoints(base, self._positions)
        values: list[Part] = [("result", leaf) for leaf in range(len(base.result.leaves))]
        if self._with_value:
            result, parts = tuple_of([base.result, result]), values + parts
        elif self._has_aux:
            result, parts = tuple_of([result, aux]), parts + values[1:]
        by = ", ".join(f"`{base.keywords[position]}`" for position in self._positions)
        comment = f"The {'value and ' * self._with_value}gradient of `{base.name}` by {by}.\n\n{base.comment}".strip()
        flat = base.flat.derive(Step("gradient", (0,), tuple(parts)))
        return Interface(self.__name__, base.parameters, result, flat, comment)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        own = self._interface
        values = own.bind(args, kwargs) if kwargs or len(args) != len(own.parameters) else args
        result = super().__call__(*values)
        slopes = result[1] if self._with_value else result[0] if self._has_aux else result
        is_many = isinstance(self._argnums, tuple)
        pairs = zip(self._positions, slopes if is_many else [slopes], strict=True)
        shaped = tuple([like(own.parameters[position].type, values[position], slope) for position, slope in pairs])
        slopes = shaped if is_many else shaped[0]
        return (result[0], slopes) if self._with_value else (slopes, result[1]) if self._has_aux else slopes

    def __reduce__(self) -> tuple[Any, ...]:
        return Gradient, (self._function, self._argnums, self._has_aux, self._with_value), {"__doc__": self.__doc__}


def grad(function: Entry, argnums: Argnums = 0, has_aux: bool = False) -> Gradient:
    """The gradient of an entry point that gives one float, by the parameter or parameters in `argnums`.

    Each comes in the same containers as its argument, with zeros for what is no float. With `has_aux`, the entry point
    gives a pair `(value, aux)`, and the gradient gives `(gradient, aux)`.
    """
    interface_of(function, "grad")
    gradient: Gradient = Gradient(function, argnums, has_aux, False)._documented()
    return gradient


def value_and_grad(function: Entry, argnums: Argnums = 0, has_aux: bool = False) -> Gradient:
    """As `grad`, but gives `(value, gradient)`, or with `has_aux`, `((value, aux), gradient)`."""
    interface_of(function, "value_and_grad")
    gradient: Gradient = Gradient(function, argnums, has_aux, True)._documented()
    return gradient


def vjp(function: Entry, /, *primals: Any, argnums: Argnums | None = None) -> tuple[Any, Callable[[Any], Any]]:
    """Gives the result, and a function from weights on the result to the sensitivities of the arguments.

    Those are a tuple with one for each argument, which is None if it has no floats, or else just those of `argnums`.
    """
    own = interface_of(function, "vjp")
    values = own.bind(primals, {})
    everyone = range(len(values))
    positions = [each for each in everyone if own.parameters[each].type.floats]
    positions = positions if argnums is None else _positions(own, argnums)
    # The caller may change the arrays before it pulls back.
    leaves = [own.flat.keep(*pair) for pair in zip(own.gather(values), own.flat.inputs, strict=True)]
    results = own.run(own.flat, leaves, own.kept)
    types = tuple_of(own.parameters[position].type for position in positions)
    reverse = own.flat.derive(Step("reverse", tuple(own.result.floats), tuple(_adjoints(own, positions))))

    def pull_back(weights: Any) -> Any:
        seeds = _seeds(own, "the weights", own.result, weights, results)
        slopes = build(types, iter(reverse.run(leaves + seeds, hidden(types)))) if positions else ()
        shaped = {
            position: like(own.parameters[position].type, values[position], slope)
            for position, slope in zip(positions, slopes, strict=True)
        }
        if isinstance(argnums, (int, str)):
            return shaped[positions[0]]
        return tuple(shaped.get(position) for position in (everyone if argnums is None else positions))

    return build(own.result, iter(results)), pull_back


def jvp(
    function: Entry, primals: Sequence[Any], tangents: Sequence[Any], argnums: Argnums | None = None
) -> tuple[Any, Any]:
    """Gives the result, and its derivative along the tangents.

    There is one tangent for each argument, or else for each of `argnums`. One that is None is zero.
    """
    own = interface_of(function, "jvp")
    if not isinstance(primals, (tuple, list)) or not isinstance(tangents, (tuple, list)):
        raise ArgumentError("`jvp` takes its primals and its tangents as tuples, such as `(x,)` and `(v,)`.")
    leaves = own.gather(own.bind(primals, {}))
    positions = range(len(primals)) if argnums is None else _positions(own, argnums)
    if len(tangents) != len(positions):
        raise ArgumentError(f"`jvp` wants {len(positions)} tangents, but got {len(tangents)}.")
    seeded, seeds = [], []
    for position, tangent in zip(positions, tangents, strict=True):
        (_, ty, label), own_leaves = own.parameters[position], own.leaves_of(position)
        if tangent is not None and ty.floats:
            seeded += [own_leaves[leaf] for leaf in ty.floats]
            seeds += _seeds(own, f"the tangent of {label}", ty, tangent, [leaves[leaf] for leaf in own_leaves])
    parts: list[Part] = [("result", leaf) for leaf in range(len(own.result.leaves))]
    parts += [("result" if leaf.is_tag else "derivative", position) for position, leaf in enumerate(own.result.leaves)]
    pair = tuple_of([own.result, own.result])
    forward = own.flat.derive(Step("forward", tuple(seeded), tuple(parts)))
    value, tangent = build(pair, iter(own.run(forward, leaves + seeds, hidden(pair))))
    return value, tangent
