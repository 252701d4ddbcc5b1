"""The device that a network runs on, and its precision."""

import contextlib
import copy
import functools
from collections.abc import Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Self

import torch

from lfsr_cli.errors import UsageError
from lfsr_cli.models.devices import CPU, is_ampere_or_later, working_device
from lfsr_cli.models.options import Precision
from lfsr_cli.models.processor import has_cpu_feature
from lfsr_cli.models.trials import first_that_works

_HALF_TYPES = {Precision.BF16: torch.bfloat16, Precision.FP16: torch.float16}


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: Precision
    """int16 is that of the CPU kernels' products. What has no kernel then runs in fp32."""
    is_automatic: bool = field(default=False, compare=False)
    """Whether lfsr chose the precision, and not the user."""

    @classmethod
    def choose(cls, device: str = "auto", precision: Precision = Precision.AUTO) -> Self:
        chosen = working_device(device)
        if precision == Precision.INT16 and chosen.type != "cpu":
            raise UsageError("int16 is only for a CPU; use another --precision")
        if precision == Precision.AUTO:
            return cls(chosen, _fastest_precision(chosen), is_automatic=True)
        return cls(chosen, precision)

    def among(self, precisions: Collection[Precision]) -> Self:
        """Falls back to fp32 for a network that is not known to bear lfsr's choice, or has no kernels for int16."""
        is_ours_to_change = self.is_automatic or self.precision == Precision.INT16
        return self.exact if is_ours_to_change and self.precision not in precisions else self

    @property
    def exact(self) -> Self:
        """The same device in fp32."""
        return self if self.precision == Precision.PLAIN else replace(self, precision=Precision.FP32)

    @property
    def has_cpu_kernels(self) -> bool:
        return self.device.type == "cpu" and self.precision != Precision.PLAIN

    def and_next_best(self) -> list["Hardware"]:
        """Lists this, and then what may take its place. Plain torch on the CPU is last."""
        exact = self.exact
        on_cpu = replace(exact, device=CPU)
        if self.is_automatic and self.device.type != "cpu":
            return [self, exact, Hardware.choose("cpu"), on_cpu, PLAIN_CPU]
        return [self, exact, on_cpu, PLAIN_CPU]

    def channels_last_copy[Module: torch.nn.Module](self, network: Module) -> Module:
        """Copies a network to the device, in the order of memory in which torch convolves fastest."""
        return copy.deepcopy(network).to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    @property
    def half_type(self) -> torch.dtype | None:
        return _HALF_TYPES.get(self.precision)

    def autocast(self) -> AbstractContextManager[object]:
        return torch.autocast(self.device.type, self.half_type, enabled=self.half_type is not None)

    def differentiable(self) -> AbstractContextManager[object]:
        """Within it, a plain network runs in this precision, as fast as it can while it keeps its gradients."""
        if self.half_type or not self.has_cpu_kernels:
            return self.autocast()
        return _with_gradients(_working_for_gradients(self))

    def __str__(self) -> str:
        return f"{'plain torch' if self.precision == Precision.PLAIN else self.precision} on {self.device}"


PLAIN_CPU = Hardware(CPU, Precision.PLAIN)


def exact_fp32() -> AbstractContextManager[None]:
    """cuDNN otherwise rounds fp32 convolutions to 10 bits."""
    return torch.backends.cudnn.flags(enabled=True, allow_tf32=False)


def _with_gradients(hardware: Hardware) -> AbstractContextManager[object]:
    if not hardware.has_cpu_kernels:
        return contextlib.nullcontext()
    from lfsr_cli.models.kernels.cpu.gradients import KernelsWithGradients  # Numba is slow to import.

    return KernelsWithGradients(hardware.precision == Precision.INT16)


@functools.cache
def _working_for_gradients(hardware: Hardware) -> Hardware:
    def trial(candidate: Hardware) -> None:
        from lfsr_cli.models.kernels.cpu.gradients import try_out

        try_out(_with_gradients(candidate))

    return first_that_works(hardware.and_next_best(), trial)


def _fastest_precision(device: torch.device) -> Precision:
    if device.type == "cuda":
        return Precision.BF16 if is_ampere_or_later(device) else Precision.FP16
    return Precision.INT16 if device.type == "cpu" and has_cpu_feature("avx2") else Precision.FP32
