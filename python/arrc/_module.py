"""Compiling a program into a module."""

from __future__ import annotations

import functools
import operator
import os
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any, Literal, get_args

from . import _native
from ._entry import Entry
from ._errors import ArgumentError, CompileError
from ._programs import Family, Recipe

Backend = Literal["auto", "cpu", "gpu", "interp"]


class Module:
    """A compiled program. Its attributes are its entry points, and `module["f'"]` reaches those with any name.

    It pickles as its sources, imports included, and is compiled again where it is first called.
    """

    def __init__(self, family: Family) -> None:
        self._family = family

    def __getitem__(self, name: str) -> Entry:
        if name not in self._family.signatures():
            listed = ", ".join(self) or "none: define `main`, or declare a function with `entry`"
            raise KeyError(f"{self._family.recipe.name} has no entry point `{name}`. It has {listed}.")
        entry: Entry = self.__dict__.get(name) or Entry(self, name)._documented()
        return entry

    def __getattr__(self, name: str) -> Entry:
        # Notebooks and picklers try many such names, and none should start a compilation.
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            entry = self.__dict__[name] = self[name]
        except KeyError as error:
            raise AttributeError(error.args[0], name=name, obj=self) from None
        return entry

    def __iter__(self) -> Iterator[str]:
        return iter(self._family.signatures())

    def __dir__(self) -> list[str]:
        return list(self)

    def __repr__(self) -> str:
        return f"<arrc module {self._family.recipe.name} with {', '.join(self) or 'no entry points'}>"

    def __getstate__(self) -> dict[str, Any]:
        return {"recipe": self._family.recipe._asdict(), "doc": self.__doc__}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._family, self.__doc__ = _received(Recipe(**state["recipe"])), state["doc"]


@functools.lru_cache(maxsize=32)
def _received(recipe: Recipe) -> Family:
    """A worker gets the same module with every task, and compiles it once."""
    return Family(recipe, warns=False)


def compile(
    text: str,
    *,
    name: str = "<string>",
    backend: Backend = "auto",
    device: int | str | None = None,
    threads: int | None = None,
    params: Mapping[str, int] | None = None,
    debug_nans: bool = False,
) -> Module:
    """Compiles Futhark source. Messages call it `name`, and its imports are relative to that.

    backend: `auto` runs each part on the processor or a GPU, whichever is faster. `cpu` and `gpu` choose.
    device: the adapter's number or name, as `arrc devices` lists them.
    threads: how many one call may use. The default is one for each core.
    params: the values of `#[param(NAME)]`.
    debug_nans: fail at the first operation or derivative that gives a NaN or an infinity.
    """
    if not isinstance(text, str):
        raise ArgumentError(f"`compile` takes source text, but got {text!r}. For a file, use `arrc.load`.")
    if backend not in get_args(Backend):
        raise ArgumentError(f"`backend` is one of {', '.join(get_args(Backend))}, but got {backend!r}.")
    if threads is not None and operator.index(threads) < 1:
        raise ArgumentError(f"`threads` is at least 1, but got {threads}.")
    params = {**(params or {}), **({"arrc.debug_nans": 1} if debug_nans else {})}
    settings = tuple(sorted((own, operator.index(value)) for own, value in params.items()))
    recipe = Recipe(name, text, None, backend, None if device is None else str(device), threads, settings)
    module = Module(Family(recipe, warns=True))
    try:
        interfaces = [module[entry]._interface for entry in module]
    except CompileError as error:
        raise error.with_traceback(None) from None
    paragraphs = [f"{own.declaration}\n{textwrap.indent(own.comment, '    ')}".rstrip() for own in interfaces]
    module.__doc__ = "\n\n".join([f"The entry points of {name}.", *paragraphs])
    return module


def load(
    path: str | os.PathLike[str],
    *,
    backend: Backend = "auto",
    device: int | str | None = None,
    threads: int | None = None,
    params: Mapping[str, int] | None = None,
    debug_nans: bool = False,
) -> Module:
    """Compiles a Futhark file, with the `.tuning` file beside it if there is one. The options are `compile`'s."""
    os.stat(path)
    name, text, tuning = _native.read_source(path)
    params = {**tuning, **(params or {})}
    return compile(
        text, name=name, backend=backend, device=device, threads=threads, params=params, debug_nans=debug_nans
    )
