"""Entry points as functions of PyTorch's tensors."""

from typing import Any

import numpy as np
import torch

from ._arguments import named_sizes
from ._entry import Entry
from ._frameworks import Bridge, TensorGatherer, run
from ._numbers import Mismatch, describe
from ._programs import Flat, Kept
from ._types import Plain
from ._values import build

__all__ = ["Function", "function"]


def _dtype(ty: Plain) -> torch.dtype:
    dtype: torch.dtype = getattr(torch, ty.dtype.name)
    return dtype


class _Gatherer(TensorGatherer):
    tensor = torch.Tensor
    device = torch.device("cpu")
    """Where the results go: to the arguments that are not on the processor, if there are any."""

    def convert(self, ty: Plain, value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return super().convert(ty, value)
        if value.ndim != ty.rank or value.is_complex():
            raise Mismatch(ty, describe(value))
        if value.device.type != "cpu":
            self.device, value = value.device, value.cpu()
        if not value.is_floating_point() or value.dtype == _dtype(ty):
            return value
        if not ty.is_float or torch.promote_types(value.dtype, _dtype(ty)) != _dtype(ty):
            raise Mismatch(ty, f"{describe(value)}. To round it, use `.to({_dtype(ty)})`")
        return value.to(_dtype(ty))

    def stack(self, ty: Plain, rows: list[Any]) -> Any:
        if not any(isinstance(row, torch.Tensor) and row.is_floating_point() for row in rows):
            return super().stack(ty, [_exact(ty, row) for row in rows])
        return torch.stack([torch.as_tensor(_exact(ty, row), dtype=_dtype(ty)) for row in rows])


def _exact(ty: Plain, row: Any) -> Any:
    """A row with the elements of `ty`. A float tensor has them already, and stays in its graph."""
    if isinstance(row, torch.Tensor) and not row.is_floating_point():
        return TensorGatherer().convert(ty.row.leaves[0], row)
    return row.fetch() if isinstance(row, Kept) else row


class _Call(torch.autograd.Function):
    """A flat function. Its derivatives are flat functions too, so they can be differentiated in turn."""

    @staticmethod
    def forward(flat: Flat, *leaves: Any) -> tuple[torch.Tensor, ...]:
        arrays = [leaf.numpy(force=True) if isinstance(leaf, torch.Tensor) else leaf for leaf in leaves]
        return tuple(torch.from_numpy(np.asarray(result)) for result in run(flat, arrays))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[torch.Tensor, ...]) -> None:
        ctx.flat, *leaves = inputs
        tensors = [leaf if isinstance(leaf, torch.Tensor) else None for leaf in leaves]
        ctx.others = [None if isinstance(leaf, torch.Tensor) else leaf for leaf in leaves]
        ctx.save_for_backward(*tensors)
        ctx.save_for_forward(*tensors)
        ctx.mark_non_differentiable(*(result for result in output if not result.is_floating_point()))
        ctx.set_materialize_grads(False)

    @staticmethod
    def backward(ctx: Any, *adjoints: torch.Tensor | None) -> tuple[torch.Tensor | None, ...]:
        return None, *_derivatives(ctx, "reverse", adjoints, ctx.needs_input_grad[1:])

    @staticmethod
    def jvp(ctx: Any, *tangents: torch.Tensor | None) -> tuple[torch.Tensor | None, ...]:
        return _derivatives(ctx, "forward", tangents[1:], [ty.is_float for ty in ctx.flat.outputs])

    @staticmethod
    def vmap(info: Any, in_dims: tuple[int | None, ...], flat: Flat, *leaves: Any) -> tuple[Any, Any]:
        def row(number: int) -> list[Any]:
            pairs = zip(leaves, in_dims[1:], strict=True)
            return [leaf if dim is None else leaf.select(dim, number) for leaf, dim in pairs]

        rows = [_apply(flat, row(number)) for number in range(info.batch_size)]
        return tuple(torch.stack(column) for column in zip(*rows, strict=True)), (0,) * len(flat.outputs)


def _apply(flat: Flat, leaves: list[Any]) -> tuple[torch.Tensor, ...]:
    return _Call.apply(flat, *leaves)  # type: ignore[no-any-return, no-untyped-call, unused-ignore]


def _derivatives(ctx: Any, mode: Any, seeds: Any, is_wanted: Any) -> tuple[torch.Tensor | None, ...]:
    leaves = [other if tensor is None else tensor for tensor, other in zip(ctx.saved_tensors, ctx.others, strict=True)]
    seeded = [position for position, seed in enumerate(seeds) if seed is not None and seed.is_floating_point()]
    wanted = [position for position, own in enumerate(is_wanted) if own]
    found = {}
    if wanted:
        slopes = _apply(ctx.flat.linear(mode, seeded, wanted), leaves + [seeds[position] for position in seeded])
        found = dict(zip(wanted, slopes, strict=True))
    return tuple(found.get(position) for position in range(len(is_wanted)))


class Function(Bridge):
    """What `function` gives."""

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        own, gatherer = self._own, _Gatherer()
        leaves = gatherer.arguments(own.name, own.parameters, own.bind(args, kwargs))
        named_sizes(own.name, own.parameters, leaves)
        # Autograd cannot tell if a NumPy array changes before the backward pass.
        if torch.is_grad_enabled() and any(getattr(leaf, "requires_grad", False) for leaf in leaves):
            leaves = [leaf.copy() if isinstance(leaf, np.ndarray) else leaf for leaf in leaves]
        return build(own.result, (result.to(gatherer.device) for result in _apply(own.flat, leaves)))

    def __reduce__(self) -> tuple[Any, ...]:
        return function, (self._entry,)


def function(entry: Entry) -> Function:
    """The entry point as a function of tensors, which takes part in autograd: in both modes, and to any order."""
    return Function(entry, "arrc.torch.function")
