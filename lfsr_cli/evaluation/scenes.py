"""Test scenes: the truth, and the reduction of it that a method is given."""

import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from lfsr_cli.errors import InputError, about
from lfsr_cli.evaluation.options import Degradation
from lfsr_cli.formats.basiclfsr import set_of
from lfsr_cli.formats.hdf5 import read_basiclfsr_truth
from lfsr_cli.formats.reading import Reader
from lfsr_cli.formats.view_names import is_toolbox_result
from lfsr_cli.forms import Form
from lfsr_cli.imaging.colour import (
    colour_channels,
    from_unit,
    grey,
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
    original: LightField
    """The truth as it was stored, in its own colours and before it was cropped."""
    number: int = 1
    """Its place among the scenes of a run."""

    @property
    def full_size(self) -> tuple[int, ...]:
        return self.original.data.shape[2:4]

    @property
    def is_single(self) -> bool:
        return self.truth.shape[:2] == (1, 1)

    @property
    def small_luma(self) -> np.ndarray:
        return studio_luma(self.small)

    def in_colour(self, luma: np.ndarray) -> np.ndarray:
        """Joins the luma of its central views to the input's chroma, enlarged as BasicLFSR does. Nothing is clipped."""
        rows, columns = (
            slice((whole - part) // 2, (whole + part) // 2)
            for whole, part in zip(self.small.shape[:2], luma.shape, strict=False)
        )
        small = to_unit(self.small[rows, columns], 255 if self.is_single else 1)
        return to_full_range(luma)[..., None] + matlab_resize(small - grey(small)[..., None], self.scale)


def scene_of(truth: Truth, reader: Reader, scale: int, degradation: Degradation, number: int = 1) -> Scene:
    """A truth that has no file is named by its `number`."""
    if isinstance(truth, Path):
        return replace(_load_scene(truth, reader, scale, degradation), number=number)
    scene = make_scene(in_full_range(reader.take(truth)), f"scene {number}", "arrays", scale, degradation)
    return replace(scene, number=number)


def _load_scene(path: Path, reader: Reader, scale: int, degradation: Degradation) -> Scene:
    stored = reader.read(path)
    set_name = set_of(path.resolve().parent if _is_result_folder(path) else path)
    with about(path, InputError):
        if stored.metadata.form != Form.BASICLFSR:
            return make_scene(stored, scene_name(path), set_name, scale, degradation)
        truth = in_full_range(reader.take(read_basiclfsr_truth(path, reader.options.grid)))
        scene = make_scene(truth, scene_name(path), set_name, scale, degradation)
    # The toolbox's own reduction is taken wherever it is the one that was asked for.
    if stored.data.shape[:4] != scene.small.shape[:4] or degradation.blur or degradation.noise:
        return scene
    scene = replace(scene, small=to_full_range(stored.data) if stored.metadata.studio_range else stored.data)
    return replace(scene, original=LightField(scene.in_colour(scene.truth), 1.0))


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
    return Scene(name, set_name, scale, luma, small, truth)


def scene_name(path: Path) -> str:
    if _is_result_folder(path):
        return path.resolve().parent.name
    return path.resolve().name if path.is_dir() else path.stem


def _is_result_folder(path: Path) -> bool:
    return path.resolve().name == "views" and path.is_dir() and any(map(is_toolbox_result, path.resolve().iterdir()))


def _pillow_reduction(picture: np.ndarray, scale: int) -> np.ndarray:
    image = Image.fromarray(from_unit(picture, 255, np.uint8).squeeze())
    reduced = image.resize((image.width // scale, image.height // scale), Image.Resampling.BICUBIC)
    return np.atleast_3d(np.array(reduced)) / 255
