"""Counts a network's multiply-adds on one patch: all of them, and as fvcore does, which papers and challenges use."""

import contextlib
import copy
import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import FlopCounterMode

from lfsr_cli.errors import ModelError
from lfsr_cli.models.network import TRAINING_PATCH, Network

# These give fvcore's count for each value of the input or of the output.
_FOR_EACH_INPUT = {"adaptive_avg_pool2d": 1}
_FOR_EACH_OUTPUT = {"upsample_nearest2d": 1, "upsample_bilinear2d": 4, "grid_sampler": 4}
_PLACE_OF_GAIN = {"layer_norm": 2, "group_norm": 2, "instance_norm": 1, "batch_norm": 1}


@dataclass(frozen=True)
class Counts:
    parameters: int
    full: float
    """It covers convolutions, linear layers and attention."""
    fvcore: float
    """It adds normalisation and some resampling, and misses fused attention."""

    def as_data(self, patches: float) -> dict[str, Any]:
        return {
            "parameters": self.parameters,
            "gmacs": patches * self.full / 1e9,
            "gmacs_fvcore": patches * self.fvcore / 1e9,
        }


def count(network: Network) -> Counts:
    """It works on shapes alone, unless the network needs real values to find its way."""
    parameters = sum(tensor.numel() for tensor in network.parameters())
    with contextlib.suppress(ModelError, RuntimeError):
        return Counts(parameters, *_operations(copy.deepcopy(network).to("meta"), torch.device("meta")))
    return Counts(parameters, *_operations(copy.deepcopy(network).cpu(), torch.device("cpu")))


def patch_for(network: Network, device: torch.device) -> Tensor:
    return torch.rand(1, *network.description.planes, TRAINING_PATCH, TRAINING_PATCH, device=device)


def _operations(network: Network, device: torch.device) -> tuple[float, float]:
    fused = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)  # It would hide the projections as well.
    try:
        with torch.no_grad(), sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as full:
            network.eval()(patch_for(network, device))
        with torch.inference_mode(), _AsFvcore() as counter:
            network(patch_for(network, device))
    finally:
        torch.backends.mha.set_fastpath_enabled(fused)
    # We fuse some attention that the authors wrote out, and that their figures therefore include.
    theirs = network.description.fused_products * TRAINING_PATCH**2
    return full.get_total_flops() / 2, counter.total + (counter.attention - theirs if theirs else 0)


class _AsFvcore(TorchDispatchMode):
    """In inference mode, torch shows it whole operations, as it does to the tracer that fvcore reads."""

    def __init__(self) -> None:
        super().__init__()
        self.total, self.attention = 0.0, 0.0

    def __torch_dispatch__(self, operation: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = operation(*args, **kwargs or {})
        name = operation.overloadpacket.__name__
        if name == "scaled_dot_product_attention":
            self.attention += (args[0].numel() + result.numel()) * args[1].shape[-2]
        self.total += _count_of(name, args, result)
        return result


def _count_of(name: str, args: Any, result: Tensor) -> float:
    if name in ("mm", "bmm", "matmul", "addmm"):
        left, right = args[name == "addmm" :][:2]
        return left.numel() * right.shape[-1]
    if name == "linear":
        return args[0].numel() * len(args[1])
    if re.fullmatch(r"conv(_transpose)?\dd", name):
        places = args[0] if "transpose" in name else result
        return args[1].numel() * places.numel() / places.shape[1 - args[1].ndim]
    if name == "einsum":
        return _einsum_count(args[0], args[1])
    if name in _PLACE_OF_GAIN:
        has_gain = len(args) > _PLACE_OF_GAIN[name] and args[_PLACE_OF_GAIN[name]] is not None
        uses_stored = name == "batch_norm" and not args[5]
        return args[0].numel() * ((1 if uses_stored else 4) + has_gain)
    if name in _FOR_EACH_INPUT:
        return args[0].numel() * _FOR_EACH_INPUT[name]
    return result.numel() * _FOR_EACH_OUTPUT[name] if name in _FOR_EACH_OUTPUT else 0


def _einsum_count(equation: str, operands: list[Tensor]) -> float:
    """fvcore reads it from NumPy's report, which has four digits."""
    shapes = [np.broadcast_to(0, operand.shape) for operand in operands]
    report = np.einsum_path(equation.replace(" ", ""), *shapes, optimize="optimal")[1]
    found = re.search(r"Optimized FLOP count:\s*(\S+)", report)
    return math.floor(float(found[1]) / 2) if found else 0
