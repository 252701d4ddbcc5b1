"""lfsr's parts, for your own code: the metrics, MATLAB's resize, the tiling, the networks and a torch `Dataset`.

Light fields here are tensors or arrays (..., U, V, H, W) of studio-range luma, as the published networks take them.
"""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lfsr_cli.api.inputs import Paths, as_paths
from lfsr_cli.errors import UsageError
from lfsr_cli.formats.reading import Reader
from lfsr_cli.imaging import colour, resize, scores
from lfsr_cli.lightfield import LightField, as_array
from lfsr_cli.models.m2mt.config import M2MTConfig
from lfsr_cli.models.m2mt.network import M2MT
from lfsr_cli.models.registry import Models
from lfsr_cli.models.spbp.network import SPBP, SPBPConfig
from lfsr_cli.options import AnyPath
from lfsr_cli.training.batches import Batches
from lfsr_cli.training.corpus import load_corpus
from lfsr_cli.training.options import TrainOptions
from lfsr_cli.upscaling.published_loop import run_published_loop

__all__ = [
    "M2MT",
    "SPBP",
    "M2MTConfig",
    "SPBPConfig",
    "TrainingPatches",
    "enlarge_in_patches",
    "load_network",
    "luma",
    "matlab_resize",
    "psnr",
    "ssim",
]


def luma(light_field: LightField) -> np.ndarray:
    """Gives the studio-range luma (U, V, H, W) that networks take and that scores are measured on, as float32."""
    full = colour.in_full_range(light_field)
    return colour.studio_luma(colour.to_unit(full.data, full.white))


def psnr(prediction: Any, truth: Any) -> np.ndarray:
    """Gives the PSNR in dB of each picture in (..., H, W), whose white is 1. Papers give the mean of the result."""
    return _for_each_picture(scores.psnr, prediction, truth)


def ssim(prediction: Any, truth: Any, data_range: float = 2) -> np.ndarray:
    """Gives the SSIM of each picture in (..., H, W). A `data_range` of 2 is the one in light field papers."""
    return _for_each_picture(lambda *pair: scores.ssim(pair[0], pair[1], data_range, True), prediction, truth)


def matlab_resize(pictures: Any, factor: float) -> Any:
    """Resizes floats (..., H, W) as MATLAB's bicubic `imresize` does. A tensor gives a tensor, without gradients."""
    array = as_array(pictures)
    if array.dtype.kind != "f":
        raise UsageError(f"matlab_resize takes floats, not {array.dtype}; divide by the white level first")
    return _like(pictures, resize.matlab_resize(array[..., None].astype(float), factor)[..., 0].astype(array.dtype))


def enlarge_in_patches(network: Callable[[Tensor], Tensor], views: Any, scale: int, batch: int = 1) -> Any:
    """Enlarges (U, V, H, W) under BasicLFSR's test loop, with a `network` that takes (B, U, V, 32, 32)."""
    device = next(network.parameters(), torch.zeros(())).device if isinstance(network, nn.Module) else "cpu"
    with torch.no_grad():
        planes = as_array(views).astype(np.float32)
        return _like(views, run_published_loop(lambda patches: network(patches.to(device)), planes, scale, batch))


def load_network(model: AnyPath, scale: int | None = None, model_file: AnyPath | None = None) -> nn.Module:
    """Loads a shipped name or a checkpoint as a plain torch module, in evaluation mode and with gradients on.

    M2MT-Net takes (B, U, V, H, W), and SPBP (B, 3, H, W). A model file's network is called as M2MT-Net is, or if it
    works in colour, with (B, U, V, 3, H, W).
    """
    name = os.fspath(model)
    return Models([name], scale, as_paths(model_file or ())).network(name).requires_grad_()


class TrainingPatches(torch.utils.data.Dataset):
    """The samples that `lfsr train` draws, as pairs of (U, V, patch, patch) and its truth. Each index is repeatable.

    Args:
        data: Light fields, photographs, or folders of them. With none, textures are generated.
        scale: The truth is so many times as large.
        preset: `m2mt` for clean samples, `photo` for those of a camera, or `basiclfsr` for plain crops of the data.
        patch: The side of an input.
        views: The number of views along each side.
        length: The number of samples, which are all different.
        seed: Another seed gives other samples.
    """

    def __init__(
        self,
        data: Paths = (),
        scale: int = 4,
        preset: str = "m2mt",
        patch: int = 32,
        views: int = 5,
        length: int = 10_000,
        seed: int = 0,
    ) -> None:
        recipe = TrainOptions(preset=preset, scale=scale, patch=patch, batch=1).recipe_for_outside_network
        corpus = load_corpus(as_paths(data), Reader(capture_views=views), views=views)
        self._batches = Batches(corpus, recipe, scale, seed)
        self._length = length

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        small, truth, *_ = self._batches[range(self._length)[index]]
        return small[0], truth[0]


def _for_each_picture(score: Callable[[np.ndarray, np.ndarray], float], prediction: Any, truth: Any) -> np.ndarray:
    first, second = as_array(prediction), as_array(truth)
    if first.shape != second.shape or first.dtype.kind != "f" or second.dtype.kind != "f":
        raise UsageError(
            f"scores take floats of one shape, not {first.dtype} {first.shape} and {second.dtype} {second.shape}"
        )
    return np.vectorize(score, signature="(h,w),(h,w)->()")(first, second)


def _like(given: Any, result: np.ndarray) -> Any:
    return torch.from_numpy(result).to(given.device) if isinstance(given, Tensor) else result
