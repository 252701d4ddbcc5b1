"""A network made ready for inference on one device, at one precision."""

import functools
import threading
from dataclasses import replace

import torch
from torch import Tensor

from lfsr_cli.errors import ModelError
from lfsr_cli.models.hardware import Hardware, exact_fp32
from lfsr_cli.models.network import Network
from lfsr_cli.models.options import Precision
from lfsr_cli.parallel import after_fork

after_fork(lambda: torch.set_num_threads(1))  # OpenMP would wait for ever on threads that the child does not have.


class Engine:
    """Takes and returns fp32 tensors on the CPU. Its results are finite."""

    def __init__(self, network: Network, hardware: Hardware) -> None:
        self.network = network
        self.description = network.description
        self.hardware = hardware.among(network.description.precisions)
        self._prepared = functools.cache(network.prepared_for)
        self._preparing = threading.Lock()

    def __call__(self, inputs: Tensor, window: int | None = None, margin: int = 0) -> Tensor:
        """Gives what the network adds to bicubic, as `Network.detail` does."""
        for hardware in dict.fromkeys((self.hardware, replace(self.hardware, precision=Precision.FP32))):
            outputs = self._run(inputs.to(hardware.device), window, margin, hardware).float()
            if outputs.sum().isfinite():
                return outputs.cpu()
        raise ModelError("the network gave NaN or infinity, even in fp32; try another checkpoint or --device cpu")

    @torch.inference_mode()
    def _run(self, inputs: Tensor, window: int | None, margin: int, hardware: Hardware) -> Tensor:
        with self._preparing:
            network = self._prepared(hardware)
        with hardware.autocast(), exact_fp32():
            return network.detail(inputs, window, margin)
