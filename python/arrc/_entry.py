"""Entry points, as Python functions."""

from __future__ import annotations

import inspect
import keyword
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ._arguments import Gatherer, Parameter, named_sizes
from ._errors import ArgumentError, RunError
from ._programs import Family, Flat
from ._structure import Dotted, undot
from ._types import Type, Unit, parse
from ._values import Value, build, hidden


class Interface:
    """A flat function, with the types that its leaves come from."""

    def __init__(self, name: str, parameters: list[Parameter], result: Type, flat: Flat, comment: str) -> None:
        self.name = name
        self.parameters = parameters
        self.result = result
        self.flat = flat
        self.comment = comment
        self.kept = kept if any(kept := hidden(result)) else None

    @cached_property
    def keywords(self) -> list[str]:
        """The parameters' names in Python, where `lambda` is `lambda_` and `x'` is `x_`."""
        names = [own.name for own in self.parameters]
        for position, name in enumerate(names):
            if name == "_" or not name.isidentifier() or keyword.iskeyword(name) or name in names[:position]:
                name = f"arg{position}" if name == "_" else name.replace("'", "_")
                while name in names or keyword.iskeyword(name):
                    name += "_"
                names[position] = name
        return names

    @property
    def declaration(self) -> str:
        parameters = "".join(f" ({own.name}: {own.type.text})" for own in self.parameters)
        return f"{self.name}{parameters} : {self.result.text}"

    def position(self, parameter: int | str) -> int:
        """Of a parameter that is given by its name, or by its position from either end."""
        count = len(self.parameters)
        if isinstance(parameter, int) and -count <= parameter < count:
            return parameter % count
        for names in (self.keywords, [own.name for own in self.parameters]):
            if parameter in names and parameter != "_":
                return names.index(str(parameter))
        raise ArgumentError(f"`{self.name}` has no parameter {parameter!r}. It takes {self._takes()}.")

    def leaves_of(self, position: int) -> range:
        """Where a parameter's leaves are among all of them."""
        start = sum(len(own.type.leaves) for own in self.parameters[:position])
        return range(start, start + len(self.parameters[position].type.leaves))

    def _takes(self) -> str:
        return ", ".join(f"`{name}`" for name in self.keywords) or "nothing"

    def bind(self, positional: Sequence[Any], named: dict[str, Any]) -> Sequence[Any]:
        """One value for each parameter."""
        if len(positional) > len(self.parameters):
            raise ArgumentError(f"`{self.name}` takes {self._takes()}, but got {len(positional)} arguments.")
        values = dict(enumerate(positional))
        try:
            groups = undot(named)
        except ValueError as error:
            raise ArgumentError(f"`{self.name}` got {error}.") from None
        for name, value in groups.items():
            if isinstance(value, Dotted) and name not in self.keywords:
                continue
            if (position := self.position(name)) in values:
                raise ArgumentError(f"`{self.name}` got two values for {self.parameters[position].label}.")
            values[position] = value
        for position, (_, ty, label) in enumerate(self.parameters):
            if position not in values and not (isinstance(ty, Unit) and not ty.sizes):
                raise ArgumentError(f"`{self.name}` wants {ty.text} for {label}, but got nothing.")
        return [values.get(position, ()) for position in range(len(self.parameters))]

    def gather(self, values: Sequence[Any]) -> list[Any]:
        return Gatherer().arguments(self.name, self.parameters, values)

    def run(self, flat: Flat, leaves: list[Any], kept: Sequence[bool] | None) -> list[Any]:
        """Runs a function whose first arguments are these."""
        try:
            return flat.run(leaves, kept)
        except RunError:
            # The program checks the sizes anyway, but cannot name a record's fields.
            named_sizes(self.name, self.parameters, leaves)
            raise


def declared(family: Family, name: str) -> Interface:
    signature = family.signatures()[name]
    parameters = [
        Parameter(own["name"], parse(own["ty"]), f"argument {number}" + f" (`{own['name']}`)" * (own["name"] != "_"))
        for number, own in enumerate(signature["parameters"], 1)
    ]
    comment = signature["declaration"]["comment"]
    return Interface(name, parameters, parse(signature["result"]), family.flat(name), comment)


class Entry:
    """An entry point of a module. Call it by position or by keyword, from any thread."""

    def __init__(self, module: Any, name: str) -> None:
        self._module = module
        self.__name__ = self.__qualname__ = name

    @cached_property
    def _interface(self) -> Interface:
        """An unpickled entry point waits for its first call to be compiled, where an error can reach the caller."""
        return declared(self._module._family, self.__name__)

    def _documented(self) -> Any:
        self.__doc__ = "\n\n".join(filter(None, [self._interface.comment, self._interface.declaration]))
        return self

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        own = self._interface
        values = own.bind(args, kwargs) if kwargs or len(args) != len(own.parameters) else args
        leaves = Gatherer().arguments(own.name, own.parameters, values)
        return build(own.result, iter(own.run(own.flat, leaves, own.kept)))

    def keep(self, /, *args: Any, **kwargs: Any) -> Value:
        """Calls it, and leaves the result where it was made, which may be on a GPU."""
        own = self._interface
        leaves = own.gather(own.bind(args, kwargs))
        return Value(own.result, own.run(own.flat, leaves, [True] * len(own.result.leaves)))

    def put(self, parameter: int | str, value: Any) -> Value:
        """Converts and copies an argument once, for many calls. It moves to a GPU when one first needs it."""
        own = self._interface
        wanted = own.parameters[own.position(parameter)]
        leaves = Gatherer().arguments(own.name, [wanted], [value])
        named_sizes(own.name, [wanted], leaves)
        return Value(wanted.type, [own.flat.keep(*pair) for pair in zip(leaves, wanted.type.leaves, strict=True)])

    @property
    def __signature__(self) -> inspect.Signature:
        own, kind = self._interface, inspect.Parameter.POSITIONAL_OR_KEYWORD
        parameters = [
            inspect.Parameter(name, kind, annotation=_Verbatim(parameter.type.text))
            for name, parameter in zip(own.keywords, own.parameters, strict=True)
        ]
        return inspect.Signature(parameters, return_annotation=_Verbatim(own.result.text))

    def __get__(self, instance: object, owner: type | None = None) -> Entry:
        """With this, `help` and `inspect` take it for a function."""
        return self

    def __repr__(self) -> str:
        return f"<arrc entry {self._interface.declaration}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Entry, (self._module, self.__name__), {"__doc__": self.__doc__}


class _Verbatim(str):
    """An annotation that shows without quotes."""

    __repr__ = str.__str__


def interface_of(function: object, caller: str) -> Interface:
    if not isinstance(function, Entry):
        raise ArgumentError(f"`{caller}` takes an entry point, such as `module.main`, but got {function!r}.")
    return function._interface
