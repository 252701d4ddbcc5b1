"""What a network costs: parameters, multiply-adds, memory and time."""

import copy
import statistics
import time
import tracemalloc
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from lfsr_cli.diagnostics.options import BenchOptions
from lfsr_cli.geometry.normalised_views import NormalisedViews
from lfsr_cli.geometry.sectors import AlignedViews
from lfsr_cli.lightfield import LightField
from lfsr_cli.models.catalogue import AUTO, CLEAN
from lfsr_cli.models.counting import count, patch_for
from lfsr_cli.models.hardware import exact_fp32
from lfsr_cli.models.network import Network
from lfsr_cli.models.registry import Models
from lfsr_cli.synthetic.scenes import Layer, noise_texture, render
from lfsr_cli.upscaling.options import UpscaleOptions
from lfsr_cli.upscaling.published_loop import PATCH, run_published_loop
from lfsr_cli.upscaling.upscaler import Upscaler


def measure_cost(models: Models, name: str, options: BenchOptions) -> dict[str, Any]:
    """Time and inference memory are those of `upscale` on a generated scene."""
    upscaler = Upscaler(UpscaleOptions(model=name, device=options.device, precision=options.precision), models)
    engine = upscaler.engine(CLEAN if name == AUTO else name)  # `auto` adds the time of its choice.
    network, description = engine.network, engine.description
    hardware = engine.wanted if options.count_only else engine.hardware
    size = options.size
    patches, counts = description.area_for(models.scale) * size[0] * size[1] / PATCH**2, count(network)
    cost: dict[str, Any] = {"model": name, "precision": hardware.precision.value, **counts.as_data(patches)}
    cost["gmacs_without_view_attention"] = patches * (counts.full - description.fused_products * PATCH**2) / 1e9
    if options.count_only:
        return cost
    views = render([Layer(noise_texture(size, np.random.default_rng(0)), 0.4)], (description.views,) * 2, size)

    def upscale() -> None:
        upscaler.run(LightField(views, 1.0)).stream.collect()

    upscale()
    times = [_seconds(upscale) for _ in range(options.repeats)]
    cost |= {
        "peak_memory_bytes": _weight_bytes(network) + _peak_bytes(upscale, hardware.device),
        "training_peak_memory_bytes": _training_peak_bytes(network, hardware.device),
        "seconds": statistics.median(times),
        "seconds_min": min(times),
        "seconds_max": max(times),
    }
    if options.baseline:
        cost["baseline_seconds"] = _baseline_seconds(network, views, models.scale, hardware.device)
        cost["speedup"] = cost["baseline_seconds"] / cost["seconds"]
    return cost


def _seconds(work: Callable[[], object]) -> float:
    """The work ends with its result on the CPU, so a GPU has finished too."""
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _baseline_seconds(network: Network, views: np.ndarray, scale: int, device: torch.device) -> float:
    """Times plain torch in fp32: on views under the published loop, and for one picture whole."""
    plain = copy.deepcopy(network).to(device)

    def run(views: np.ndarray) -> object:
        if plain.description.fuses:
            return plain(_sector_planes(LightField(views, 1.0)).to(device)).cpu()
        if plain.description.takes_views:
            planes = plain.description.inputs_from(torch.from_numpy(views))[0].numpy()
            return run_published_loop(lambda patch: plain(patch.to(device)), planes, scale)
        picture = plain.description.inputs_from(torch.from_numpy(views).to(device))
        for _ in range(plain.description.passes_for(scale) or 1):
            picture = plain(picture)
        return picture.cpu()

    with torch.inference_mode(), exact_fp32():
        run(views[:, :, :16, :32])
        return _seconds(lambda: run(views))


def _sector_planes(light_field: LightField) -> torch.Tensor:
    aligned = AlignedViews.of(light_field, NormalisedViews.of(light_field), light_field.center)
    return torch.from_numpy(aligned.planes(*(slice(0, side) for side in aligned.disparity.shape)))[None]


def _training_peak_bytes(network: Network, device: torch.device) -> int:
    """Measures one step of Adam in fp32 on one patch."""
    trained = copy.deepcopy(network).to(device).train().requires_grad_()
    optimiser = torch.optim.Adam(trained.parameters())

    def step() -> None:
        trained(patch_for(trained, device)).abs().mean().backward()
        optimiser.step()

    # Adam's two moments appear only at the end of a first step, and are there throughout the later ones.
    return 3 * _weight_bytes(trained) + _peak_bytes(step, device)


def _weight_bytes(network: Network) -> int:
    return sum(tensor.nbytes for tensor in network.parameters())


def _peak_bytes(work: Callable[[], None], device: torch.device) -> int:
    """Measures what `work` adds at its peak: on CUDA to the card's memory, and elsewhere in tensors and arrays."""
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
        before = torch.cuda.memory_allocated(device)
        work()
        return torch.cuda.max_memory_allocated(device) - before
    with _LiveMemory():
        torch.zeros(1)  # The first use imports much, which must not be counted.
    tracemalloc.start()
    try:
        with _LiveMemory() as memory:
            work()
        return max(memory.peak, tracemalloc.get_traced_memory()[1])
    finally:
        tracemalloc.stop()


class _LiveMemory(TorchDispatchMode):
    """After each operation, adds up the tensors that are alive and what NumPy holds."""

    def __init__(self) -> None:
        super().__init__()
        self.peak = 0
        self._live: dict[int, int] = {}

    def __torch_dispatch__(self, operation: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = operation(*args, **(kwargs or {}))
        given = {arg.untyped_storage().data_ptr() for arg in args if isinstance(arg, torch.Tensor)}
        for tensor in result if isinstance(result, tuple | list) else [result]:
            if (
                isinstance(tensor, torch.Tensor)
                and (address := (storage := tensor.untyped_storage()).data_ptr()) not in given
            ):
                self._live[address] = storage.nbytes()
                weakref.finalize(storage, self._live.pop, address, None)
        self.peak = max(self.peak, sum(self._live.values()) + tracemalloc.get_traced_memory()[0])
        return result
