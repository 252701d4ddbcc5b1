"""The device that a network runs on, and its precision."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Self

import torch

from lfsr_cli.errors import UsageError
from lfsr_cli.models.processor import has_cpu_feature

PRECISIONS = ("fp32", "int16", "bf16", "fp16")
_HALF_TYPES = {"bf16": torch.bfloat16, "fp16": torch.float16}


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: str
    """int16 is that of the CPU kernels' products. What has no kernel then runs in fp32."""

    @classmethod
    def choose(cls, device: str = "auto", precision: str = "auto", training: bool = False) -> Self:
        chosen = _device(device)
        if precision not in ("auto", *PRECISIONS):
            raise UsageError(f"unknown precision {precision!r}; use auto, {', '.join(PRECISIONS)}")
        if precision == "int16" and (training or chosen.type != "cpu"):
            raise UsageError("int16 is only for running a network on a CPU; use another --precision")
        return cls(chosen, _fastest_precision(chosen, training) if precision == "auto" else precision)

    @property
    def half_type(self) -> torch.dtype | None:
        return _HALF_TYPES.get(self.precision)

    def autocast(self) -> AbstractContextManager[object]:
        return torch.autocast(self.device.type, self.half_type, enabled=self.half_type is not None)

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


def _fastest_precision(device: torch.device, training: bool) -> str:
    if device.type == "cuda":
        return "bf16" if is_ampere_or_later(device) else "fp16"
    feature, precision = ("avx512bf16", "bf16") if training else ("avx2", "int16")
    return precision if device.type == "cpu" and has_cpu_feature(feature) else "fp32"
