"""Test scenes: the truth, and the reduction of it that a method is given."""

import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from lfsr_cli.errors import InputError, about
from lfsr_cli.formats import reading as table
from lfsr_cli.formats.hdf5 import read_true_luma
from lfsr_cli.imaging.colour import (
    colour_channels,
    from_unit,
    studio_luma,
    to_full_range,
    to_unit,
)
from lfsr_cli.imaging.resize import matlab_resize
from lfsr_cli.imaging.sharpening import blur
from lfsr_cli.lightfield import LightField, central_views, each_view, grid_positions
from lfsr_cli.memory import large_zeros


@dataclass(frozen=True)
class Degradation:
    blur: float = 0.0
    """The sigma of a Gaussian before the reduction, in pixels of the truth."""
    noise: float = 0.0
    """The sigma of Gaussian noise on each channel after it, in 1/255."""
    seed: int = 0


@dataclass(frozen=True)
class Scene:
    name: str
    set: str
    scale: int
    truth: np.ndarray
    """Studio-range luma (U, V, H, W)."""
    small: np.ndarray
    """(U, V, h, w, 1 or 3) with white at 1: float32, or uint8 for a single image."""
    full_size: tuple[int, ...]
    """(H, W) before it was cropped."""

    @property
    def is_single(self) -> bool:
        return self.truth.shape[:2] == (1, 1)

    @property
    def small_luma(self) -> np.ndarray:
        return studio_luma(self.small)


def load_scene(path: Path, reading: table.ReadOptions, scale: int, degradation: Degradation) -> Scene:
    truth, stored_small = table.read(path, reading), None
    with about(path, InputError):
        if truth.metadata.form == "basiclfsr":
            stored_small = to_full_range(truth.data)
            luma = central_views(read_true_luma(path, reading.grid), reading.views or max(truth.grid))
            truth = LightField(to_full_range(luma.astype(float)), 1.0)
        folders = [folder.name for folder in path.resolve().parents if folder.name not in ("test", "training")]
        scene = make_scene(truth, scene_name(path), folders[0], scale, degradation)
    fits = stored_small is not None and stored_small.shape == scene.small.shape
    return replace(scene, small=stored_small) if fits and not (degradation.blur or degradation.noise) else scene  # type: ignore[arg-type]


def make_scene(truth: LightField, name: str, set_name: str, scale: int, degradation: Degradation) -> Scene:
    """Light fields follow BasicLFSR: sides cut to multiples of 4, and MATLAB's resize in double precision.

    Single images follow their own field: sides cut to multiples of the scale, and Pillow's bicubic in 8 bits.
    """
    single, full_size = truth.grid == (1, 1), truth.data.shape[2:4]
    height, width = (side - side % (scale if single else 4) for side in full_size)
    if min(height, width) < 12 + 2 * scale * single:
        raise InputError(f"{full_size[1]}x{full_size[0]} pixels are too few for SSIM's window")
    views = colour_channels(truth.data)[:, :, :height, :width]
    luma = large_zeros(views.shape[:4], np.float32)

    def reduce(position: np.ndarray) -> np.ndarray:
        view = to_unit(views[tuple(position)], truth.white, np.float64)
        if not np.isfinite(view).all():
            raise InputError("holds NaN or infinity, so it cannot serve as the truth")
        luma[tuple(position)] = studio_luma(view)
        view = blur(view, degradation.blur) if degradation.blur else view
        return _pillow_reduction(view, scale) if single else matlab_resize(view, 1 / scale)

    small = each_view(reduce, grid_positions(truth.grid))
    if degradation.noise:
        random = np.random.default_rng([degradation.seed, zlib.crc32(name.encode(errors="replace"))])
        small += random.normal(0, degradation.noise / 255, small.shape)
    small = from_unit(small[0, 0], 255, np.uint8)[None, None] if single else small.astype(np.float32)
    return Scene(name, set_name, scale, luma, small, full_size)


def scene_name(path: Path) -> str:
    return path.resolve().name if path.is_dir() else path.stem


def _pillow_reduction(picture: np.ndarray, scale: int) -> np.ndarray:
    image = Image.fromarray(from_unit(picture, 255, np.uint8).squeeze())
    return (
        np.atleast_3d(np.array(image.resize((image.width // scale, image.height // scale), Image.Resampling.BICUBIC)))
        / 255
    )
