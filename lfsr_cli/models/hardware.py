"""The device that a network runs on, and its precision."""

import copy
from collections.abc import Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

import torch

from lfsr_cli.errors import UsageError
from lfsr_cli.models.options import Precision
from lfsr_cli.models.processor import has_cpu_feature

_HALF_TYPES = {Precision.BF16: torch.bfloat16, Precision.FP16: torch.float16}
Module = TypeVar("Module", bound=torch.nn.Module)


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: Precision
    """int16 is that of the CPU kernels' products. What has no kernel then runs in fp32."""
    is_automatic: bool = field(default=False, compare=False)
    """Whether lfsr chose the precision, and not the user."""

    @classmethod
    def choose(cls, device: str = "auto", precision: Precision = Precision.AUTO) -> Self:
        chosen = _device(device)
        if precision == Precision.INT16 and chosen.type != "cpu":
            raise UsageError("int16 is only for a CPU; use another --precision")
        if precision == Precision.AUTO:
            return cls(chosen, _fastest_precision(chosen), is_automatic=True)
        return cls(chosen, precision)

    def among(self, precisions: Collection[Precision]) -> Self:
        """Falls back to fp32 for a network that is not known to bear lfsr's choice, or has no kernels for int16."""
        is_ours_to_change = self.is_automatic or self.precision == Precision.INT16
        return (
            replace(self, precision=Precision.FP32) if is_ours_to_change and self.precision not in precisions else self
        )

    def channels_last_copy(self, network: Module) -> Module:
        """Copies a network to the device, in the order of memory in which a GPU convolves fastest."""
        return copy.deepcopy(network).to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    @property
    def half_type(self) -> torch.dtype | None:
        return _HALF_TYPES.get(self.precision)

    def autocast(self) -> AbstractContextManager[object]:
        return torch.autocast(self.device.type, self.half_type, enabled=self.half_type is not None)

    def differentiable(self) -> AbstractContextManager[object]:
        """Within it, a plain network runs in this precision, as fast as it can while it keeps its gradients."""
        if self.device.type != "cpu" or self.half_type:
            return self.autocast()
        from lfsr_cli.models.kernels.cpu.gradients import KernelsWithGradients  # Numba is slow to import.

        return KernelsWithGradients(self.precision == Precision.INT16)

    def __str__(self) -> str:
        return f"{self.device}, {self.precision}"


def each_device(name: str) -> list[str]:
    device = _device(name)
    return [f"cuda:{index}" for index in range(torch.cuda.device_count())] if str(device) == "cuda" else [str(device)]


def is_ampere_or_later(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0)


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


def _fastest_precision(device: torch.device) -> Precision:
    if device.type == "cuda":
        return Precision.BF16 if is_ampere_or_later(device) else Precision.FP16
    return Precision.INT16 if device.type == "cpu" and has_cpu_feature("avx2") else Precision.FP32
