"""Programs as functions of flat leaves: compiled when first called, and again if a fork calls for that."""

from __future__ import annotations

import json
import os
import sys
import threading
import warnings
import weakref
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import CompileWarning, Error
from ._types import Plain, parse


class Recipe(NamedTuple):
    """All that makes a module, on any machine."""

    name: str
    text: str
    imports: tuple[tuple[str, str], ...] | None
    """The other files' paths and texts. Until they are known, they are read from disk."""
    backend: str
    device: str | None
    threads: int | None
    params: tuple[tuple[str, int], ...]


Part = tuple[Literal["argument", "result", "derivative"], int]


class Step(NamedTuple):
    """One differentiation. Numbers are positions among leaves."""

    mode: Literal["forward", "reverse", "gradient"]
    seeded: tuple[int, ...]
    """The arguments whose tangents follow the function's own arguments, or else the results whose adjoints do. A
    gradient takes none: the adjoint of its one result is 1."""
    parts: tuple[Part, ...]
    """What it gives. A derivative is a result's in forward mode, and otherwise an argument's."""


class _Job(NamedTuple):
    name: str
    text: str
    imports: dict[str, str] | None
    entry: str | None
    steps: tuple[Step, ...]
    is_timed: bool


class Compiled(NamedTuple):
    program: _native.Program
    host: _native.Host
    family: Family


class Kept:
    """An array that stays with the program that made it."""

    __slots__ = ("dtype", "leaf", "owner")

    def __init__(self, leaf: _native.Leaf, dtype: np.dtype[Any], owner: Compiled) -> None:
        self.leaf = leaf
        self.dtype = dtype
        self.owner = owner

    @property
    def shape(self) -> tuple[int, ...]:
        return self.leaf.shape

    def fetch(self) -> NDArray[Any]:
        """A copy on the host."""
        with self.owner.family.turn:
            memory = self.owner.program.fetch(self.leaf)
        return np.ndarray(memory.shape, self.dtype, memory)  # type: ignore[arg-type, unused-ignore]

    def for_call(self, callee: Compiled) -> Any:
        """Itself if the callee can reach it where it is, and otherwise a copy."""
        owner = self.owner
        if owner.host is callee.host:
            # Under `auto`, each program opens the device for itself, if ever.
            is_reachable = owner is callee or owner.family.recipe.backend == "gpu" or self.leaf.is_on_host
        else:
            is_reachable = not (owner.host.may_use_device or callee.host.may_use_device)
        return self.leaf if is_reachable else self.fetch()


class Family:
    """A module's programs: the one with its entry points, and one for each derivative and each profile."""

    def __init__(self, recipe: Recipe, warns: bool) -> None:
        self.recipe = recipe
        self._warns = warns
        self._warned: set[str] = set()
        self._host: _native.Host | None = None
        self._compiled: dict[tuple[str | None, tuple[Step, ...], bool], Compiled] = {}
        self._flats: dict[tuple[str, tuple[Step, ...]], Flat] = {}
        self._signatures: dict[str, Any] | None = None
        self._make_locks()
        _FAMILIES.add(self)

    def _make_locks(self) -> None:
        self._compiling = threading.RLock()
        self.turn = threading.RLock()
        """Calls take turns on a device."""

    def after_fork(self) -> None:
        self._make_locks()
        if self._host is not None and self._host.may_use_device:
            self._host, self._compiled = None, {}
            for flat in self._flats.values():
                flat.forget()

    def host(self) -> _native.Host:
        with self._compiling:
            if self._host is None:
                self._host = _open(self.recipe)
            return self._host

    def job(self, entry: str | None, steps: tuple[Step, ...], is_timed: bool = False) -> _Job:
        imports = None if self.recipe.imports is None else dict(self.recipe.imports)
        return _Job(self.recipe.name, self.recipe.text, imports, entry, steps, is_timed)

    def compiled(self, entry: str | None = None, steps: tuple[Step, ...] = (), is_timed: bool = False) -> Compiled:
        key = (entry if steps or is_timed else None, steps, is_timed)
        with self._compiling:
            if key not in self._compiled:
                host = self.host()
                self._compiled[key] = Compiled(host.compile(self.job(*key)), host, self)
                self._take_note(self._compiled[key].program)
            return self._compiled[key]

    def _take_note(self, program: _native.Program) -> None:
        if self.recipe.imports is None:
            # From here on the files may change or go: derivatives and pickles are of what was loaded.
            files = program.files().items()
            self.recipe = self.recipe._replace(imports=tuple(own for own in files if own[0] != self.recipe.name))
        for message in program.warnings():
            if self._warns and message not in self._warned:
                self._warned.add(message)
                warnings.warn(message.rstrip(), CompileWarning, stacklevel=_callers_level())

    def signatures(self) -> dict[str, Any]:
        """The entry points, in the program's order."""
        if self._signatures is None:
            self._signatures = {name: json.loads(text) for name, text in self.compiled().program.entries()}
        return self._signatures

    def flat(self, entry: str, steps: tuple[Step, ...] = ()) -> Flat:
        found = self._flats.get((entry, steps))
        return found or self._flats.setdefault((entry, steps), Flat(self, entry, steps))


class Flat:
    """An entry point, or a derivative of one, from a list of leaves to a list of leaves."""

    def __init__(self, family: Family, entry: str, steps: tuple[Step, ...]) -> None:
        self.family = family
        self.entry = entry
        self.steps = steps
        self.inputs: list[Plain]
        self.outputs: list[Plain]
        if steps:
            base, (mode, seeded, parts) = self.base, steps[-1]
            seeds, derived = (base.inputs, base.outputs) if mode == "forward" else (base.outputs, base.inputs)
            sides = {"argument": base.inputs, "result": base.outputs, "derivative": derived}
            self.inputs = base.inputs + [seeds[position] for position in seeded if mode != "gradient"]
            self.outputs = [sides[kind][position] for kind, position in parts]
        else:
            signature = family.signatures()[entry]
            self.inputs = [leaf for own in signature["parameters"] for leaf in parse(own["ty"]).leaves]
            self.outputs = parse(signature["result"]).leaves
        self._target: tuple[Compiled, int, bool] | None = None

    def __repr__(self) -> str:
        return ".".join([self.entry, *(step.mode for step in self.steps)])

    @property
    def base(self) -> Flat:
        """What this is the derivative of."""
        return self.family.flat(self.entry, self.steps[:-1])

    def derive(self, step: Step) -> Flat:
        return self.family.flat(self.entry, (*self.steps, step))

    def linear(self, mode: Literal["forward", "reverse"], seeded: Sequence[int], wanted: Sequence[int]) -> Flat:
        """The derivative that gives nothing but the derivatives of the `wanted` leaves."""
        return self.derive(Step(mode, tuple(seeded), tuple(("derivative", position) for position in wanted)))

    def forget(self) -> None:
        self._target = None

    def target(self) -> tuple[Compiled, int, bool]:
        """The program, this function's position in it, and whether its calls take turns."""
        if self._target is None:
            compiled = self.family.compiled(self.entry, self.steps)
            position = 0 if self.steps else list(self.family.signatures()).index(self.entry)
            self._target = compiled, position, compiled.host.may_use_device
        return self._target

    def run(self, leaves: list[Any], kept: Sequence[bool] | None = None) -> list[Any]:
        """Takes numbers, arrays of just the right types, and `Kept` ones. Gives NumPy's, but for those to be `kept`."""
        compiled, position, takes_turns = self._target or self.target()
        if Kept in map(type, leaves):
            leaves = _reachable(leaves, compiled)
        if takes_turns:
            with self.family.turn:
                results = compiled.program.call(position, leaves, kept)
        else:
            results = compiled.program.call(position, leaves, kept)
        for number, ty in enumerate(self.outputs):
            result = results[number]
            if not ty.rank:
                results[number] = ty.dtype.type(result)
            elif kept and kept[number]:
                results[number] = Kept(result, ty.dtype, compiled)
            else:
                results[number] = np.ndarray(result.shape, ty.dtype, result)
        return results

    def profile(self, leaves: list[Any]) -> Any:
        """The report on a second call of a timed version. The first compiles its kernels."""
        compiled = self.family.compiled(self.entry, self.steps, is_timed=True)
        leaves = _reachable(leaves, compiled)
        with self.family.turn:
            compiled.program.profile(0, leaves)
            return json.loads(compiled.program.profile(0, leaves))

    def keep(self, leaf: Any, ty: Plain) -> Any:
        """The leaf, safe from any later change to the array that it came from."""
        if not ty.rank:
            return ty.dtype.type(leaf)
        return leaf if isinstance(leaf, Kept) else Kept(_native.keep(leaf), ty.dtype, self.target()[0])


def _reachable(leaves: list[Any], callee: Compiled) -> list[Any]:
    return [leaf.for_call(callee) if type(leaf) is Kept else leaf for leaf in leaves]


def _callers_level() -> int:
    """The `stacklevel` of the first frame outside this package, for the function that calls this."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    return level


_FAMILIES: weakref.WeakSet[Family] = weakref.WeakSet()
_device_state: Literal["untouched", "open", "inherited"] = "untouched"
"""A GPU's driver does not survive a fork."""


def _open(recipe: Recipe) -> _native.Host:
    global _device_state
    backend = recipe.backend
    if _device_state == "inherited" and backend == "gpu":
        raise Error(
            "This process was forked from one that uses a GPU, and the driver does not survive that. "
            'Start processes with the `spawn` or `forkserver` method, or use backend="auto".'
        )
    if _device_state == "inherited" and backend == "auto":
        backend = "cpu"
    options = {"backend": backend, "device": recipe.device, "threads": recipe.threads}
    words = [f"--{name}={value}" for name, value in options.items() if value is not None]
    host = _native.Host(words + [f"--param={name}={value}" for name, value in recipe.params])
    if host.may_use_device:
        _device_state = "open"
    return host


def _after_fork() -> None:
    global _device_state
    _native.after_fork()
    _native.set_main_thread(threading.get_ident())
    if _device_state == "open":
        _device_state = "inherited"
    for family in _FAMILIES:
        family.after_fork()


_native.set_main_thread(threading.main_thread().ident or 0)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
