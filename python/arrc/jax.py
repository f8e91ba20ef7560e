"""Entry points as functions of JAX's arrays.

There is one primitive, which calls a flat function. Its derivative is the same primitive on that function's forward
derivative, and the transpose of that is the same on its reverse one.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from ._arguments import named_sizes
from ._entry import Entry
from ._errors import ArgumentError
from ._frameworks import Bridge, TensorGatherer, run
from ._numbers import Mismatch, describe
from ._programs import Flat, Kept
from ._types import Plain
from ._values import build

__all__ = ["Function", "function"]

Shapes = tuple[tuple[int, ...], ...]

_X64 = 'JAX has no 64-bit numbers until `jax.config.update("jax_enable_x64", True)`'


def _narrowed(array: Any) -> Any:
    """In the type that JAX has for it. Where that is narrower, the elements must fit."""
    array = np.asarray(array)
    narrow = array.astype(jax.dtypes.canonicalize_dtype(array.dtype), copy=False)
    if narrow.dtype != array.dtype and not np.array_equal(narrow, array):
        raise ArgumentError(f"{array[narrow != array].flat[0]} does not fit {narrow.dtype}, and {_X64}.")
    return narrow


def _operand(ty: Plain, leaf: Any) -> Any:
    if isinstance(leaf, jax.Array):
        return leaf
    # A copy, since JAX may read it at any later time.
    return jnp.array(_narrowed(leaf.fetch() if isinstance(leaf, Kept) else np.asarray(leaf, ty.dtype)))


def _is_float(array: Any) -> bool:
    return bool(jnp.issubdtype(array.dtype, jnp.floating))


class _Gatherer(TensorGatherer):
    tensor = jax.Array

    def convert(self, ty: Plain, value: Any) -> Any:
        if not isinstance(value, jax.Array):
            return super().convert(ty, value)
        is_whole = jnp.issubdtype(value.dtype, jnp.integer) or value.dtype == np.bool_
        if value.ndim != ty.rank or not (is_whole or (_is_float(value) and ty.is_float)):
            raise Mismatch(ty, describe(value))
        if is_whole:
            return value if isinstance(value, jax.core.Tracer) else super().convert(ty, value)
        if jnp.promote_types(value.dtype, ty.dtype) != ty.dtype and not jax.typeof(value).weak_type:
            raise Mismatch(ty, f"{describe(value)}. To round it, use `.astype(jnp.{ty.dtype})`")
        return value.astype(ty.dtype)

    def stack(self, ty: Plain, rows: list[Any]) -> Any:
        if not any(isinstance(row, jax.Array) for row in rows):
            return super().stack(ty, rows)
        return jnp.stack([_operand(ty, row) for row in rows])


_call = Primitive("arrc")
_call.multiple_results = True


def _on_host(flat: Flat, shapes: Shapes | None, *leaves: Any) -> list[Any]:
    results = [_narrowed(result) for result in run(flat, [np.asarray(leaf) for leaf in leaves])]
    if shapes is not None and (found := tuple(result.shape for result in results)) != shapes:
        raise ArgumentError(f"The results of `{flat.entry}` have the shapes {found}, but `shapes` said {shapes}.")
    return results


def _evaluate(*leaves: Any, flat: Flat, shapes: Shapes | None) -> list[jax.Array]:
    return [jnp.asarray(result) for result in _on_host(flat, shapes, *leaves)]


def _types(*_: Any, flat: Flat, shapes: Shapes | None) -> list[Any]:
    if shapes is None:
        raise ArgumentError(
            f"JAX must know the shapes of the results of `{flat.entry}` before it runs, and the arguments do not tell "
            "them. Make the arguments that are sizes static, or give `arrc.jax.function` its `shapes`."
        )
    dtypes = [jax.dtypes.canonicalize_dtype(ty.dtype) for ty in flat.outputs]
    return [jax.core.ShapedArray(shape, dtype) for shape, dtype in zip(shapes, dtypes, strict=True)]


def _call_back(*leaves: Any, flat: Flat, shapes: Shapes | None) -> Any:
    results = [jax.ShapeDtypeStruct(own.shape, own.dtype) for own in _types(flat=flat, shapes=shapes)]
    # Compiling now keeps its errors out of XLA's.
    flat.target()
    return jax.pure_callback(functools.partial(_on_host, flat, shapes), results, *leaves)


def _jvp(primals: Sequence[Any], tangents: Sequence[Any], *, flat: Flat, shapes: Shapes | None) -> tuple[Any, Any]:
    results = _call.bind(*primals, flat=flat, shapes=shapes)
    seeded = [position for position, own in enumerate(tangents) if not isinstance(own, ad.Zero) and _is_float(own)]
    wanted = [position for position, ty in enumerate(flat.outputs) if ty.is_float]
    slopes = [ad.Zero(jax.typeof(result).to_tangent_aval()) for result in results]
    if seeded and wanted:
        found = _call.bind(
            *primals,
            *(tangents[position] for position in seeded),
            flat=flat.linear("forward", seeded, wanted),
            shapes=tuple(results[position].shape for position in wanted),
        )
        for position, slope in zip(wanted, found, strict=True):
            slopes[position] = slope
    return results, slopes


def _transpose(adjoints: Sequence[Any], *leaves: Any, flat: Flat, shapes: Shapes | None) -> list[Any]:
    count = len(flat.base.inputs)
    if not flat.steps or flat.steps[-1].mode != "forward" or any(map(ad.is_undefined_primal, leaves[:count])):
        raise NotImplementedError(f"`{flat.entry}` is not known to be linear, so it has no transpose. Use `jax.vjp`.")
    _, varying, parts = flat.steps[-1]
    seeds = {part[1]: own for part, own in zip(parts, adjoints, strict=True) if not isinstance(own, ad.Zero)}
    wanted = [position for position, own in zip(varying, leaves[count:], strict=True) if ad.is_undefined_primal(own)]
    found = _call.bind(
        *leaves[:count],
        *seeds.values(),
        flat=flat.base.linear("reverse", list(seeds), wanted),
        shapes=tuple(np.shape(leaves[position]) for position in wanted),
    )
    slopes = dict(zip(wanted, found, strict=True))
    return [None] * count + [slopes.get(position) for position in varying]


def _batch(leaves: Sequence[Any], axes: Sequence[int | None], **parameters: Any) -> tuple[Any, Any]:
    def one(rows: dict[int, Any]) -> Any:
        return _call.bind(*(rows.get(position, leaf) for position, leaf in enumerate(leaves)), **parameters)

    mapped = {
        position: jnp.moveaxis(leaves[position], axis, 0) for position, axis in enumerate(axes) if axis is not None
    }
    results = jax.lax.map(one, mapped)
    return results, [0] * len(results)


_call.def_impl(_evaluate)
_call.def_abstract_eval(_types)
mlir.register_lowering(_call, mlir.lower_fun(_call_back, multiple_results=True))
ad.primitive_jvps[_call] = _jvp
ad.primitive_transposes[_call] = _transpose
batching.primitive_batchers[_call] = _batch


class Function(Bridge):
    """What `function` gives."""

    def __init__(self, entry: Entry, shapes: Callable[..., Sequence[Sequence[int]]] | None) -> None:
        super().__init__(entry, "arrc.jax.function")
        self._shapes = shapes

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        own = self._own
        types = own.flat.inputs + own.flat.outputs
        if any(ty.name == "f64" for ty in types) and jax.dtypes.canonicalize_dtype(np.float64) != np.float64:
            raise ArgumentError(f"`{own.name}` takes or gives f64, and {_X64}.")
        values = own.bind(args, kwargs)
        leaves = _Gatherer().arguments(own.name, own.parameters, values)
        known = named_sizes(own.name, own.parameters, leaves)
        sizes = [[known.get(size) if isinstance(size, str) else size for size in ty.sizes] for ty in own.flat.outputs]
        shapes: Any = self._shapes(*values) if self._shapes else sizes
        if len(shapes) != len(sizes) or any(np.ndim(shape) != 1 for shape in shapes):
            raise ArgumentError(f"`shapes` must give a list of {len(sizes)} shapes, but gave {shapes!r}.")
        shapes = None if any(None in shape for shape in shapes) else tuple(map(tuple, shapes))
        operands = map(_operand, own.flat.inputs, leaves)
        return build(own.result, iter(_call.bind(*operands, flat=own.flat, shapes=shapes)))

    def __reduce__(self) -> tuple[Any, ...]:
        return function, (self._entry, self._shapes)


def function(entry: Entry, shapes: Callable[..., Sequence[Sequence[int]]] | None = None) -> Function:
    """The entry point as a function of JAX's arrays, which works under `jit`, `grad`, `jvp` and `vmap`.

    Under `jit` and `vmap`, JAX must know the results' shapes beforehand. The entry point's type tells them if each
    size is a constant or a parameter's. Otherwise `shapes` takes the arguments, and gives a list with the shape of
    each array and scalar in the result.
    """
    return Function(entry, shapes)
