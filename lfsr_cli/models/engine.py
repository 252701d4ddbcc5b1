"""A network made ready for inference on one device, at one precision."""

import functools

import torch
from torch import Tensor

from lfsr_cli.errors import ModelError
from lfsr_cli.models.devices import lock_of
from lfsr_cli.models.hardware import PLAIN_CPU, Hardware, exact_fp32
from lfsr_cli.models.network import Network
from lfsr_cli.models.trials import expect_agreement, first_that_works
from lfsr_cli.parallel import after_fork

after_fork(lambda: torch.set_num_threads(1))  # OpenMP would wait for ever on threads that the child does not have.

_TRIAL_SIZE = (5, 6)  # It fills no kernel's blocks evenly.
_TOLERANCE, _TOLERANCE_IN_HALF = 0.03, 0.15  # Sound kernels and formats err by a fifth of these or less.


class Engine:
    """Takes and returns fp32 tensors on the CPU. Its results are finite."""

    def __init__(self, network: Network, hardware: Hardware) -> None:
        self.network = network
        self.description = network.description
        self.wanted = hardware.among(network.description.precisions)
        self._prepared = functools.cache(network.prepared_for)
        self._proven: Hardware | None = None

    @property
    def hardware(self) -> Hardware:
        """Where it really runs: as `wanted` if that gives plain torch's result on a small input, or on the next best.

        Someone else's network is not tried. It gets none of our kernels, and its smallest input may take seconds.
        """
        with lock_of(self.wanted.device):
            if self._proven is None:
                candidates = [self.wanted] if self.description.is_outside else self.wanted.and_next_best()
                self._proven = first_that_works(candidates, self._try_out)
            return self._proven

    def __call__(self, inputs: Tensor, window: int | None = None, margin: int = 0) -> Tensor:
        """Gives what the network adds to bicubic, as `Network.detail` does."""
        for hardware in dict.fromkeys((self.hardware, self.hardware.exact)):
            outputs = self._run(inputs, window, margin, hardware)
            if outputs.sum().isfinite():
                return outputs
        raise ModelError("the network gave NaN or infinity, even in fp32; try another checkpoint or --device cpu")

    def _try_out(self, hardware: Hardware) -> None:
        inputs = torch.rand(1, *self.description.planes, *_TRIAL_SIZE, generator=torch.Generator().manual_seed(0))
        with lock_of(PLAIN_CPU.device), torch.inference_mode():
            expected = self.network.detail(inputs)
        if expected.isfinite().all():  # Otherwise the checkpoint is at fault, which its first use will say.
            tolerance = _TOLERANCE_IN_HALF if hardware.half_type else _TOLERANCE
            expect_agreement(self._run(inputs, None, 0, hardware), expected, tolerance)

    @torch.inference_mode()
    def _run(self, inputs: Tensor, window: int | None, margin: int, hardware: Hardware) -> Tensor:
        with lock_of(hardware.device):
            network = self._prepared(hardware)
            with hardware.autocast(), exact_fp32():
                return network.detail(inputs.to(hardware.device), window, margin).float().cpu()
