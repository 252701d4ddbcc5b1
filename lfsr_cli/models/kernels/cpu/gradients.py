"""Kernels that torch can differentiate. They stand in for its own functions, so any network may use them as it is."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd.function import once_differentiable

from lfsr_cli.models.kernels.cpu.checks import expect
from lfsr_cli.models.kernels.cpu.linear import products
from lfsr_cli.models.kernels.cpu.matmul import COLUMN_BLOCK, operand
from lfsr_cli.models.kernels.cpu.threads import in_parallel
from lfsr_cli.models.kernels.cpu.view_attention import attention
from lfsr_cli.models.kernels.cpu.winograd import WinogradLayer, filter_gradient
from lfsr_cli.models.m2mt.layers import view_attention
from lfsr_cli.models.trials import expect_agreement

_ROWS_A_PRODUCT = 256
_TOLERANCE = 0.02
_PLAIN_3X3 = ((1, 1), (1, 1), (1, 1), 1)  # These are the stride, padding, dilation and groups that Conv2d passes.


class KernelsWithGradients(torch.overrides.TorchFunctionMode):
    """Within it, 3x3 convolutions, linear layers and the attention over views run in the kernels, both ways."""

    def __init__(self, int16: bool) -> None:
        super().__init__()
        self.int16 = int16

    def __torch_function__(self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is view_attention and args[0].shape[-1] % COLUMN_BLOCK == 0:
            return _ViewAttention.apply(*args)
        if function is F.conv2d and args[3:] == _PLAIN_3X3 and _fits(args[0], args[1], (3, 3)) and args[0].ndim == 4:
            result = _Convolution.apply(*args[:3], self.int16)
            return result.contiguous() if args[0].is_contiguous() else result  # A caller may count on torch's layout.
        if function is F.linear and len(args) == 3 and _fits(args[0], args[1], ()):
            return _Linear.apply(*args, self.int16)
        return function(*args, **kwargs or {})


@torch.enable_grad()
def try_out(kernels: AbstractContextManager[object]) -> None:
    """Raises unless each of the three operations gives plain torch's result and gradients."""
    numbers = torch.Generator().manual_seed(0)
    shapes = (4, COLUMN_BLOCK, 5, 6), (COLUMN_BLOCK, COLUMN_BLOCK, 3, 3), (COLUMN_BLOCK, COLUMN_BLOCK)
    maps, filters, matrix = inputs = [(torch.randn(shape, generator=numbers) / 3).requires_grad_() for shape in shapes]

    def results(context: AbstractContextManager[object]) -> tuple[Tensor, ...]:
        with context:
            x = F.linear(F.conv2d(maps, filters, None, *_PLAIN_3X3).permute(0, 2, 3, 1)[None], matrix, None)
            x = view_attention(x, x.flip(1), x.flip(2))
        return x.detach(), *torch.autograd.grad(x.square().sum(), inputs)

    for found, expected in zip(results(kernels), results(nullcontext()), strict=True):
        expect_agreement(found, expected, _TOLERANCE)


def _fits(x: Tensor, weight: Tensor, taps: tuple[int, ...]) -> bool:
    fills_vectors = weight.ndim > 1 and not any(side % COLUMN_BLOCK for side in weight.shape[:2])
    return fills_vectors and weight.shape[2:] == taps and x.dtype == weight.dtype == torch.float32


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor | None, int16: bool) -> Tensor:
        x = x.contiguous()
        context.save_for_backward(x if context.needs_input_grad[1] else None, weight)
        context.int16 = int16
        return _multiplied(x, weight, bias, int16)

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = context.saved_tensors
        of_x, of_weight, of_bias, _ = context.needs_input_grad
        gradient = gradient.contiguous()
        rows = gradient.view(-1, len(weight))
        return (
            _multiplied(gradient, weight.T, None, context.int16) if of_x else None,
            _summed_over_rows(rows, x.view(len(rows), -1)) if of_weight else None,
            rows.sum(0) if of_bias else None,
            None,
        )


def _summed_over_rows(left: Tensor, right: Tensor) -> Tensor:
    """Gives left.T @ right. Torch takes twice as long over one very deep, narrow product as over its parts."""
    whole = len(left) - len(left) % _ROWS_A_PRODUCT if max(left.shape[1], right.shape[1]) <= _ROWS_A_PRODUCT else 0
    lefts, rights = (side[:whole].view(-1, _ROWS_A_PRODUCT, side.shape[1]) for side in (left, right))
    return torch.addmm((lefts.mT @ rights).sum(0), left[whole:].T, right[whole:])


def _multiplied(x: Tensor, weight: Tensor, bias: Tensor | None, int16: bool) -> Tensor:
    out = torch.empty(*x.shape[:-1], len(weight))
    sources, targets = (part.detach().view(1, -1, part.shape[-1]).numpy() for part in (x, out))
    expect(sources, 1, None, weight.shape[1])
    in_parallel(products, sources.shape[1], sources, operand(weight, bias, int16)[None], targets, False)
    return out


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor | None, int16: bool) -> Tensor:
        x = x.contiguous(memory_format=torch.channels_last)
        context.save_for_backward(x if context.needs_input_grad[1] else None, weight)
        context.int16 = int16
        return _convolved(x, weight, bias, int16)

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = context.saved_tensors
        of_x, of_weight, of_bias, _ = context.needs_input_grad
        gradient = gradient.contiguous(memory_format=torch.channels_last)
        return (
            _convolved(gradient, weight.flip(2, 3).transpose(0, 1), None, context.int16) if of_x else None,
            filter_gradient(_maps(x), _maps(gradient)) if of_weight else None,
            gradient.sum((0, 2, 3)) if of_bias else None,
            None,
        )


def _convolved(x: Tensor, weight: Tensor, bias: Tensor | None, int16: bool) -> Tensor:
    layer = WinogradLayer(weight, bias, 1.0, int16)
    out = torch.empty((len(x), len(weight), *x.shape[2:]), memory_format=torch.channels_last)
    layer(_maps(x), _maps(out))
    return out


def _maps(x: Tensor) -> np.ndarray:
    return x.detach().permute(0, 2, 3, 1).numpy()


class _ViewAttention(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, *parts: Tensor) -> Tensor:
        parts = tuple(part.contiguous() for part in parts)
        context.save_for_backward(*parts)
        return _attention_in_each(parts, None)[0]

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, ...]:
        return _attention_in_each(context.saved_tensors, gradient.contiguous()).unbind()


def _attention_in_each(parts: tuple[Tensor, ...], gradient: Tensor | None) -> Tensor:
    out = torch.empty(1 if gradient is None else 3, *parts[0].shape)
    tensors = *parts, parts[0] if gradient is None else gradient
    query, key, value, given = (tensor.detach().flatten(2, 3).numpy() for tensor in tensors)
    attention(query, key, value, given, out.flatten(3, 4).numpy())
    return out
