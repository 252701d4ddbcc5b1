"""What makes a training step quick on a CUDA card."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from lfsr_cli.models.trials import first_line

log = logging.getLogger(__name__)

Gradients = Callable[..., Tensor]
"""Takes a batch, leaves its gradients with the network's weights, and gives the loss."""
_REHEARSALS = 2


def compile_parts(parts: Sequence[nn.Module], device: torch.device) -> None:
    """Has torch compile them at their first use, which needs Triton and a C compiler."""
    log.info("Compiling the network for this card, which takes a minute on the first run.")
    try:
        torch.compile(torch.sin)(torch.zeros(2, device=device))
    except Exception as error:  # noqa: BLE001 - A compiler may raise anything.
        log.info("Going on without compiling, more slowly: %s", first_line(error))
        return
    for part in parts:
        part.compile(dynamic=False)


@dataclass(frozen=True)
class _Recording:
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    loss: Tensor
    gradients: list[Tensor | None]


class ReplayedGradients:
    """Records a CUDA graph for each shape of batch, since Python starts small kernels slower than a card ends them."""

    def __init__(self, gradients: Gradients, network: nn.Module) -> None:
        self._gradients = gradients
        self._network = network
        self._weights = list(network.parameters())
        self._recordings: dict[torch.Size, _Recording] = {}

    def __call__(self, *batch: Tensor) -> Tensor:
        with torch.cuda.device_of(batch[0]):
            if batch[0].shape not in self._recordings:
                self._recordings[batch[0].shape] = self._record([part.clone() for part in batch])
            recording = self._recordings[batch[0].shape]
            torch._foreach_copy_(recording.inputs, batch)
            recording.graph.replay()
        for weight, gradient in zip(self._weights, recording.gradients, strict=True):
            weight.grad = gradient
        return recording.loss

    def _record(self, inputs: list[Tensor]) -> _Recording:
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream), torch.backends.cudnn.flags(enabled=True, benchmark=True):
            for _ in range(_REHEARSALS):  # Compiling and choosing among kernels cannot be recorded.
                self._gradients(*inputs)
                self._network.zero_grad()
            # The loader's thread goes on using the card meanwhile.
            with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
                loss = self._gradients(*inputs)
        return _Recording(graph, inputs, loss, [weight.grad for weight in self._weights])
