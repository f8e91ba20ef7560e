"""Compiles Futhark for processors and GPUs, and calls it on NumPy's arrays.

    fit = arrc.load("fit.fut")
    loss, slopes = arrc.value_and_grad(fit.loss)({"w": w, "b": b}, X, y)

`arrc.torch` and `arrc.jax` make an entry point a function of those frameworks, and `%load_ext arrc` gives a notebook
the `%%futhark` cell.
"""

import importlib
from typing import TYPE_CHECKING, Any

from ._derivatives import Gradient, grad, jvp, value_and_grad, vjp
from ._entry import Entry
from ._errors import ArgumentError, CompileError, CompileWarning, Error, RunError
from ._module import Module, compile, load
from ._native import VERSION
from ._reports import Profile, Table, explain, profile
from ._values import Tagged, Value
from ._weights import load_weights, save_weights

__version__ = VERSION
__all__ = [
    "ArgumentError",
    "CompileError",
    "CompileWarning",
    "Entry",
    "Error",
    "Gradient",
    "Module",
    "Profile",
    "RunError",
    "Table",
    "Tagged",
    "Value",
    "compile",
    "explain",
    "grad",
    "jvp",
    "load",
    "load_weights",
    "profile",
    "save_weights",
    "value_and_grad",
    "vjp",
]

# Tracebacks and pickles name things by their modules, and only this one is public.
for _name in __all__:
    globals()[_name].__module__ = __name__


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext arrc` calls."""
    from ._notebook import FutharkMagics

    shell.register_magics(FutharkMagics)


if TYPE_CHECKING:
    from . import jax as jax
    from . import torch as torch
else:

    def __getattr__(name: str) -> Any:
        if name in ("jax", "torch"):
            return importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
