"""Puts Triton's kernels in the place of parts of M2MT-Net, if they work on this card."""

import contextlib
import logging
import threading
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from lfsr_cli.models.m2mt.layers import ConvStack, ViewTransformer, view_attention
from lfsr_cli.models.m2mt.network import M2MT
from lfsr_cli.models.trials import expect_agreement, first_line

log = logging.getLogger(__name__)

_TOLERANCE = 0.03  # bf16's rounding gives a fifth of it.
_CACHED_SECONDS = 2.0  # Triton does not say when it compiles, but it loads from its cache sooner than this


@torch.no_grad()
def put_in_cuda_kernel(network: M2MT, dtype: torch.dtype) -> None:
    """Changes the network in place, for inference."""
    with _if_it_works():
        from lfsr_cli.models.kernels.cuda.conv_stack import TritonConvStack
        from lfsr_cli.models.kernels.cuda.view_transformer import TritonViewTransformer

        kinds: dict[type, Any] = {ConvStack: TritonConvStack, ViewTransformer: TritonViewTransformer}
        stages = {name: stage for name, stage in network.blocks.named_modules() if type(stage) in kinds}
        kernels = {name: kinds[type(stage)](stage, dtype) for name, stage in stages.items()}
        x = _samples(network, 1)[0]
        for name, stage in stages.items():
            expect_agreement(kernels[name](x.to(dtype)), stage(x), _TOLERANCE)
        for name, kernel in kernels.items():
            network.blocks.set_submodule(name, kernel)


def put_in_training_kernel(network: M2MT, dtype: torch.dtype) -> None:
    """Changes the network in place. Its weights stay as they are."""
    with _if_it_works():
        from lfsr_cli.models.kernels.cuda import view_attention as kernel

        *parts, change = _samples(network, 4).requires_grad_()
        results = kernel.view_attention(*(part.to(dtype) for part in parts)).float(), view_attention(*parts)
        found, expected = (torch.stack([out, *torch.autograd.grad(out, parts, change)]) for out in results)
        expect_agreement(found, expected, _TOLERANCE)
        for stage in network.modules():
            if isinstance(stage, ViewTransformer):
                stage.attend = kernel.view_attention


@contextlib.contextmanager
def _if_it_works() -> Iterator[None]:
    """The network stays plain where Triton is missing, fails, or disagrees with plain torch."""
    notice = threading.Timer(_CACHED_SECONDS, log.info, ["Compiling the GPU kernel, on the first run only."])
    notice.start()
    try:
        yield
    except Exception as error:  # noqa: BLE001 - such as no Triton, no C compiler for its launcher, or too small a card
        log.info("Going on without the GPU kernel, more slowly: %s", first_line(error))
    finally:
        notice.cancel()


def _samples(network: M2MT, count: int) -> Tensor:
    """Draws so many batches of features, with a number of pixels that does not fill the last program."""
    shape = count, 2, network.config.views_per_side**2, 3, 3, network.config.channels
    return torch.randn(shape, generator=torch.Generator().manual_seed(0)).to(next(network.parameters()).device)
