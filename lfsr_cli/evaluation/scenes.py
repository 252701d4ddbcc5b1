"""Test scenes: the truth, and the reduction of it that a method is given."""

import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from lfsr_cli.errors import InputError, about
from lfsr_cli.evaluation.options import Degradation
from lfsr_cli.formats.hdf5 import read_basiclfsr_truth
from lfsr_cli.formats.reading import Reader
from lfsr_cli.forms import Form
from lfsr_cli.imaging.colour import (
    colour_channels,
    from_unit,
    in_full_range,
    studio_luma,
    to_full_range,
    to_unit,
)
from lfsr_cli.imaging.resize import matlab_resize
from lfsr_cli.imaging.scores import SSIM_WINDOW
from lfsr_cli.imaging.sharpening import blur
from lfsr_cli.lightfield import LightField, each_view, grid_positions
from lfsr_cli.memory import large_zeros

Truth = Path | LightField | np.ndarray


@dataclass(frozen=True)
class Scene:
    name: str
    set: str
    scale: int
    truth: np.ndarray
    """It is studio-range luma (U, V, H, W)."""
    small: np.ndarray
    """It is (U, V, h, w, 1 or 3), as float32 with white at 1, or as uint8 for a single image."""
    full_size: tuple[int, ...]
    """The height and width of the truth before it was cropped."""

    @property
    def is_single(self) -> bool:
        return self.truth.shape[:2] == (1, 1)

    @property
    def small_luma(self) -> np.ndarray:
        return studio_luma(self.small)


def scene_of(truth: Truth, reader: Reader, scale: int, degradation: Degradation, number: int = 1) -> Scene:
    """A truth that has no file is named by its `number`."""
    if isinstance(truth, Path):
        return _load_scene(truth, reader, scale, degradation)
    return make_scene(in_full_range(reader.take(truth)), f"scene {number}", "arrays", scale, degradation)


def _load_scene(path: Path, reader: Reader, scale: int, degradation: Degradation) -> Scene:
    stored = reader.read(path)
    folders = [folder.name for folder in path.resolve().parents if folder.name not in ("test", "training")]
    with about(path, InputError):
        if stored.metadata.form != Form.BASICLFSR:
            return make_scene(stored, scene_name(path), folders[0], scale, degradation)
        truth = in_full_range(reader.take(read_basiclfsr_truth(path, reader.options.grid)))
        scene = make_scene(truth, scene_name(path), folders[0], scale, degradation)
    # The toolbox's own reduction is taken wherever it is the one that was asked for.
    fits = stored.data.shape == scene.small.shape and not (degradation.blur or degradation.noise)
    return replace(scene, small=to_full_range(stored.data)) if fits else scene


def make_scene(truth: LightField, name: str, set_name: str, scale: int, degradation: Degradation) -> Scene:
    """Light fields follow BasicLFSR: sides cut to multiples of 4, and MATLAB's resize in double precision.

    Single images follow their own field: sides cut to multiples of the scale, and Pillow's bicubic in 8 bits.
    """
    single = truth.grid == (1, 1)
    full_size = truth.data.shape[2:4]
    height, width = (side - side % (scale if single else 4) for side in full_size)
    border = scale if single else 0
    if min(height, width) - 2 * border <= SSIM_WINDOW:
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
    reduced = image.resize((image.width // scale, image.height // scale), Image.Resampling.BICUBIC)
    return np.atleast_3d(np.array(reduced)) / 255
