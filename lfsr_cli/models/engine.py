"""A network made ready for inference on one device, at one precision."""

import copy
import functools
import threading
from dataclasses import replace

import torch
from torch import Tensor

from lfsr_cli.errors import ModelError
from lfsr_cli.models.checkpoints import Network
from lfsr_cli.models.external import ExternalNetwork
from lfsr_cli.models.hardware import Hardware, exact_fp32, is_ampere_or_later
from lfsr_cli.models.kernels.cuda.substitution import tune_for_cuda
from lfsr_cli.models.m2mt import M2MT
from lfsr_cli.models.spbp import SPBP


class Engine:
    """Takes and returns fp32 tensors on the CPU. Its results are finite."""

    def __init__(self, network: Network, hardware: Hardware) -> None:
        self.network, self.hardware = network, hardware
        self._prepared = functools.cache(self._prepare)
        self._preparing = threading.Lock()

    def __call__(self, inputs: Tensor, window: int | None = None, margin: int = 0) -> Tensor:
        """SPBP's picture, or the detail that a light field network adds to bicubic: see `M2MT.detail`."""
        for hardware in dict.fromkeys((self.hardware, replace(self.hardware, precision="fp32"))):
            outputs = self._run(inputs.to(hardware.device), window, margin, hardware).float()
            if outputs.sum().isfinite():
                return outputs.cpu()
        raise ModelError("the network gave NaN or infinity, even in fp32; try another checkpoint or --device cpu")

    @torch.inference_mode()
    def _run(self, inputs: Tensor, window: int | None, margin: int, hardware: Hardware) -> Tensor:
        with self._preparing:
            network = self._prepared(hardware)
        with hardware.autocast(), exact_fp32():
            return network(inputs) if isinstance(network, SPBP) else network.detail(inputs, window, margin)

    def _prepare(self, hardware: Hardware) -> Network:
        if isinstance(self.network, ExternalNetwork):  # it may have layers that channels-last does not suit
            return copy.deepcopy(self.network).to(hardware.device)
        if hardware.device.type == "cpu":
            from lfsr_cli.models.kernels.cpu.substitution import tuned_for_cpu  # Numba takes a while to import

            return tuned_for_cpu(self.network, hardware.precision)
        network = copy.deepcopy(self.network).to(hardware.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        # Triton leaves out the matrix units of earlier cards.
        if isinstance(network, M2MT) and hardware.half_type and is_ampere_or_later(hardware.device):
            tune_for_cuda(network, hardware.half_type)
        return network
