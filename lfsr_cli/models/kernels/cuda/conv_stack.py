"""`ConvStack` with one pass after each of cuDNN's convolutions. Torch takes one for each of the bias, leak and sums."""
# mypy: disable-error-code="no-untyped-def"
# ruff: noqa: ANN001, ANN202 - Triton takes annotations for types of its own

import torch
import torch.nn.functional as F
import triton
import triton.language as tl
from torch import Tensor, nn

from lfsr_cli.models.m2mt.config import LEAK
from lfsr_cli.models.m2mt.layers import ConvStack

_BLOCK = 2048


class TritonConvStack(nn.Module):
    def __init__(self, plain: ConvStack, dtype: torch.dtype) -> None:
        super().__init__()
        self.residual = plain.residual
        self.layers = [(conv.weight.to(dtype), conv.bias) for conv in plain.modules() if isinstance(conv, nn.Conv2d)]

    def forward(self, x: Tensor, skip: Tensor | None = None) -> Tensor:
        y = x
        for count, (weight, bias) in enumerate(self.layers, 1):
            maps = F.conv2d(y.flatten(0, 1).permute(0, 3, 1, 2).to(weight.dtype), weight, padding=1)
            y = maps.permute(0, 2, 3, 1).unflatten(0, x.shape[:2]).contiguous()
            terms = (x if self.residual else None, skip) if count == len(self.layers) else (None, None)
            arrays = y, bias, *(term if term is None else term.expand_as(y).contiguous() for term in terms)
            with torch.cuda.device_of(y):
                _finish[triton.cdiv(y.numel(), _BLOCK),](
                    *arrays, y.numel(), y.shape[4], LEAK, _BLOCK, enable_fp_fusion=True
                )
        return y


@triton.jit
def _finish(maps, bias, residual, skip, size, CHANNELS: tl.constexpr, LEAK: tl.constexpr, BLOCK: tl.constexpr):
    place = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    real = place < size
    y = tl.load(maps + place, real).to(tl.float32)
    if bias is not None:
        y += tl.load(bias + (tl.program_id(0) % CHANNELS * BLOCK + tl.arange(0, BLOCK)) % CHANNELS)
    y = tl.where(y < 0, LEAK * y, y)
    if residual is not None:
        y += tl.load(residual + place, real)
    if skip is not None:
        y += tl.load(skip + place, real)
    tl.store(maps + place, y, real)
