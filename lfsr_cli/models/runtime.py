"""A network made ready for inference on one device, at one precision."""

import copy
import functools
import threading
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from lfsr_cli.errors import ModelError, UsageError
from lfsr_cli.models.checkpoints import Network
from lfsr_cli.models.cpu import has_cpu_feature
from lfsr_cli.models.external import ExternalNetwork
from lfsr_cli.models.m2mt import M2MT
from lfsr_cli.models.spbp import SPBP

PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: str

    @classmethod
    def choose(cls, device: str = "auto", precision: str = "auto") -> Self:
        chosen = _device(device)
        if precision not in ("auto", *PRECISIONS):
            raise UsageError(f"unknown precision {precision!r}; use auto, {', '.join(PRECISIONS)}")
        return cls(chosen, _fastest_precision(chosen) if precision == "auto" else precision)

    def __str__(self) -> str:
        return f"{self.device}, {self.precision}"


class Engine:
    """Takes and returns fp32 tensors on the CPU. Its results are finite."""

    def __init__(self, network: Network, hardware: Hardware) -> None:
        self.network, self.hardware = network, hardware
        self._prepared = functools.cache(self._prepare)
        self._preparing = threading.Lock()

    def __call__(self, inputs: Tensor, window: int | None = None) -> Tensor:
        """SPBP's picture, or the detail that a light field network adds to bicubic."""
        for precision in dict.fromkeys((self.hardware.precision, "fp32")):
            outputs = self._run(inputs.to(self.hardware.device), window, precision).float().cpu()
            if outputs.sum().isfinite():
                return outputs
        raise ModelError("the network gave NaN or infinity, even in fp32; try another checkpoint or --device cpu")

    @torch.inference_mode()
    def _run(self, inputs: Tensor, window: int | None, precision: str) -> Tensor:
        with self._preparing:
            network, reduced = self._prepared(precision), precision != "fp32"
        with (
            torch.autocast(self.hardware.device.type, PRECISIONS[precision] if reduced else None, enabled=reduced),
            exact_fp32(),
        ):
            return network(inputs) if isinstance(network, SPBP) else network.detail(inputs, window)

    def _prepare(self, precision: str) -> Network:
        if self.hardware.device.type != "cpu" or not isinstance(self.network, M2MT):
            # Outside networks may have layers that the layout does not suit.
            layout = {} if isinstance(self.network, ExternalNetwork) else {"memory_format": torch.channels_last}
            return copy.deepcopy(self.network).to(self.hardware.device, **layout)  # type: ignore[call-overload]
        from lfsr_cli.models.kernels.tuning import tuned_for_cpu  # Numba takes a while to import

        return tuned_for_cpu(self.network, PRECISIONS[precision])


def each_device(name: str) -> list[str]:
    device = _device(name)
    return [f"cuda:{index}" for index in range(torch.cuda.device_count())] if str(device) == "cuda" else [str(device)]


def exact_fp32() -> AbstractContextManager[None]:
    """cuDNN otherwise rounds fp32 convolutions to 10 bits."""
    return torch.backends.cudnn.flags(enabled=True, allow_tf32=False)


def is_out_of_memory(error: Exception) -> bool:
    """Only CUDA has an exception type for it."""
    typed = isinstance(error, torch.OutOfMemoryError | MemoryError)
    return typed or any(words in str(error) for words in ("out of memory", "allocate memory", "not enough memory"))


def _device(name: str) -> torch.device:
    present = ["cpu"]
    if torch.backends.mps.is_available():
        present.append("mps")
    if torch.cuda.is_available():
        present += [*(f"cuda:{index}" for index in range(torch.cuda.device_count())), "cuda"]
    if name != "auto" and name not in present:
        raise UsageError(f"device {name!r} is not available; this machine has {', '.join(present)}")
    return torch.device(present[-1] if name == "auto" else name)


def _fastest_precision(device: torch.device) -> str:
    if device.type == "cuda":
        return "bf16" if torch.cuda.get_device_capability(device) >= (8, 0) else "fp16"
    return "bf16" if device.type == "cpu" and has_cpu_feature("avx512bf16") else "fp32"
