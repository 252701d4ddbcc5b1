"""Puts the Triton kernel in the place of M2MT-Net's transformers over views, if it works on this card."""

import logging
import threading

import torch
from torch import nn

from lfsr_cli.models.m2mt.layers import ViewTransformer
from lfsr_cli.models.m2mt.network import M2MT
from lfsr_cli.models.trials import expect_agreement, first_line

log = logging.getLogger(__name__)

_TOLERANCE = 0.03  # bf16's rounding gives a fifth of it.
_CACHED_SECONDS = 2.0  # Triton does not say when it compiles, but it loads from its cache sooner than this


@torch.no_grad()
def put_in_cuda_kernel(network: M2MT, dtype: torch.dtype) -> None:
    """Changes the network in place. It stays plain where Triton is missing, fails, or disagrees with plain torch."""
    stages = {name: stage for name, stage in network.named_modules() if isinstance(stage, ViewTransformer)}
    notice = threading.Timer(_CACHED_SECONDS, log.info, ["Compiling the GPU kernel, on the first run only."])
    notice.start()
    try:
        from lfsr_cli.models.kernels.cuda.view_transformer import TritonViewTransformer

        kernels = {name: TritonViewTransformer(stage, dtype) for name, stage in stages.items()}
        for name, stage in stages.items():
            _try_out(kernels[name], stage, network.config.views_per_side**2)
    except Exception as error:  # noqa: BLE001 - such as no Triton, no C compiler for its launcher, or too small a card
        log.info("Going on without the GPU kernel, more slowly: %s", first_line(error))
        return
    finally:
        notice.cancel()
    for name, kernel in kernels.items():
        network.set_submodule(name, kernel)


def _try_out(kernel: nn.Module, plain: ViewTransformer, views: int) -> None:
    """Compares them on two samples, and a number of pixels that does not fill the last program."""
    x = torch.randn(2, views, 2, 3, plain.enter.in_features, generator=torch.Generator().manual_seed(0))
    x = x.to(plain.enter.weight.device)
    expected = plain(x)
    expect_agreement(kernel(x), expected, _TOLERANCE)
