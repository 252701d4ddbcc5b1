"""BasicLFSR's `.h5` files, which hold mosaics of studio-range luma and chroma with their axes reversed."""

import re
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.formats import packing
from lfsr_cli.forms import Form
from lfsr_cli.imaging.colour import colour_channels, from_ycbcr, to_unit, to_ycbcr
from lfsr_cli.imaging.resize import before_matlab_enlargement, matlab_resize
from lfsr_cli.lightfield import LightField, Metadata, Position, center_of, five_axes

REDUCED_LUMA, TRUE_LUMA, CHROMA = "Lr_SAI_y", "Hr_SAI_y", "Sr_SAI_cbcr"
PURPOSES = ("test", "training", "inference")
"""The toolbox keeps a set's scenes in subfolders of these names."""
_PATCH = 32
_SAME = 1e-6


def read_views(
    file: h5py.File, shapes: dict[str, tuple[int, ...]], name: str | None, grid: Position | None
) -> LightField:
    """Gives the luma of that `name`. With none, it gives the reduced views, in colour if the file has chroma."""
    path = Path(file.filename)
    named = re.search(r"SR_([1-9]\d*)x([1-9]\d*)_", str(path.resolve()))  # Only a folder above tells the grid.
    grid = grid or ((int(named[1]), int(named[2])) if named else (5, 5))

    def views(key: str) -> np.ndarray:
        if key not in shapes:
            raise InputError(f"holds no {key}")
        five_axes(shapes[key][::-1])
        return np.ascontiguousarray(packing.split(np.atleast_3d(file[key][()].T), Form.MOSAIC, grid))

    luma = views(name or REDUCED_LUMA)
    if name == TRUE_LUMA and CHROMA in shapes and _is_enlargement(luma, views(REDUCED_LUMA)):
        raise InputError("was made for inference and holds no truth, only a bicubic enlargement in its place")
    in_colour = name is None and CHROMA in shapes
    if in_colour:
        chroma = before_matlab_enlargement(views(CHROMA), luma.shape[2:4])
        luma = from_ycbcr(np.concatenate([luma, chroma], -1)).astype(np.float32)
    metadata = Metadata(
        path, Form.BASICLFSR, stored_grid=grid, variable=name or REDUCED_LUMA, studio_range=not in_colour
    )
    return LightField.from_array(luma, metadata)


def set_of(path: Path) -> str:
    """Gives the name of the folder that a scene lies in, or of the one above `test` or `training`."""
    return next(folder.name for folder in path.resolve().parents if folder.name not in PURPOSES)


def write_test_file(path: Path, light_field: LightField, scale: int) -> None:
    height, width = (side - side % 4 for side in light_field.data.shape[2:4])
    if not (height and width):
        raise InputError("has views of under 4 pixels a side")
    truth = _ycbcr(light_field)[:, :, :height, :width]
    reduced = matlab_resize(truth, 1 / scale)
    _write(
        path, {TRUE_LUMA: truth[..., 0], REDUCED_LUMA: reduced[..., 0], CHROMA: matlab_resize(reduced[..., 1:], scale)}
    )


def write_training_files(paths: Iterator[Path], light_field: LightField, scale: int) -> None:
    """Writes one for each patch. They overlap by half, and each is cut out before it is reduced."""
    side, luma = scale * _PATCH, _ycbcr(light_field)[..., :1]
    if min(luma.shape[2:4]) < side:
        raise InputError(f"has views of under {side} pixels a side, which is the size of a patch at {scale}x")
    for top in range(0, luma.shape[2] - side + 1, side // 2):
        for left in range(0, luma.shape[3] - side + 1, side // 2):
            patch = luma[:, :, top : top + side, left : left + side]
            _write(next(paths), {TRUE_LUMA: patch[..., 0], REDUCED_LUMA: matlab_resize(patch, 1 / scale)[..., 0]})


def _ycbcr(light_field: LightField) -> np.ndarray:
    colours = to_unit(colour_channels(light_field.data), light_field.white, np.float64)
    if not np.isfinite(colours).all():
        raise InputError("holds NaN or infinity, so it cannot serve as the truth")
    return to_ycbcr(colours.repeat(3 // colours.shape[4], 4))


def _write(path: Path, planes: dict[str, np.ndarray]) -> None:
    with h5py.File(path, "w") as file:
        for name, views in planes.items():
            mosaic = views.swapaxes(1, 2).reshape(len(views) * views.shape[2], -1, *views.shape[4:])
            file[name] = mosaic.T.astype(np.float32)


def _is_enlargement(large: np.ndarray, small: np.ndarray) -> bool:
    view, source = (views[center_of(views.shape)].astype(float) for views in (large, small))
    enlarged = matlab_resize(source, len(view) / len(source))
    return enlarged.shape == view.shape and np.abs(enlarged - view).max() < _SAME < np.ptp(view) / 1000
