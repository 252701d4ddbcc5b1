"""HDF5: a dataset of views, as lfsr and the old HCI benchmark store it, or BasicLFSR's mosaics of luma."""

import contextlib
import re
from pathlib import Path

import h5py
import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.formats import packing as layouts
from lfsr_cli.formats.arrays import (
    RECORD_VARIABLE,
    VARIABLE,
    as_light_field,
    parsing,
    pick_variable,
    shape_of_part,
    wanted_views,
)
from lfsr_cli.formats.sidecar import Record
from lfsr_cli.lightfield import LightField, Position, ViewStream, five_axes
from lfsr_cli.memory import large_zeros

REDUCED_LUMA, TRUE_LUMA = "Lr_SAI_y", "Hr_SAI_y"


def read_h5(path: Path, grid: Position | None, count: int | None) -> LightField:
    with parsing("an HDF5 file"), h5py.File(path) as file:
        if REDUCED_LUMA in file:
            return as_light_field(_basiclfsr_views(file, REDUCED_LUMA, path, grid), path, "basiclfsr", None)
        dataset = file[pick_variable(dataset_shapes(file))]
        wanted = wanted_views(dataset.shape, grid, count)
        array = large_zeros(shape_of_part(dataset.shape, wanted), dataset.dtype)
        dataset.read_direct(array, wanted or None)
        light_field = as_light_field(array, path, "h5", grid, dataset.shape)
        record = file.attrs.get(RECORD_VARIABLE)
        return light_field if record is None else Record.parse(record).applied_to(light_field)


def read_true_luma(path: Path, grid: Position | None) -> np.ndarray:
    """The truth in one of BasicLFSR's files."""
    with parsing("an HDF5 file"), h5py.File(path) as file:
        if TRUE_LUMA not in file:
            raise InputError(f"holds no {TRUE_LUMA} to score against")
        return _basiclfsr_views(file, TRUE_LUMA, path, grid)


def stored_scale(paths: list[Path]) -> int | None:
    """By which BasicLFSR reduced the first of these files, if it wrote that."""
    with contextlib.suppress(InputError), parsing("an HDF5 file"), h5py.File(paths[0]) as file:
        return {2: 2, 4: 4}.get(file[TRUE_LUMA].shape[0] // file[REDUCED_LUMA].shape[0])
    return None


def write_h5(path: Path, stream: ViewStream) -> None:
    with h5py.File(path, "w") as file:
        file.attrs[RECORD_VARIABLE] = Record.of(stream).text()
        dataset = file.create_dataset(VARIABLE, stream.shape, stream.dtype)
        for position, view in stream.views:
            dataset[position] = view


def dataset_shapes(file: h5py.File) -> dict[str, tuple[int, ...]]:
    """Of the datasets stored in the file itself, at any depth. Links to other files are not followed."""
    shapes = {}

    def note(name: str, entry: h5py.HLObject) -> None:
        if isinstance(entry, h5py.Dataset) and not (name.startswith("#") or entry.external or entry.is_virtual):
            shapes[name] = entry.shape or ()

    file.visititems(note)
    return shapes


def _basiclfsr_views(file: h5py.File, name: str, path: Path, grid: Position | None) -> np.ndarray:
    """Studio-range luma (U, V, H, W, 1). The grid is only in the name of a folder above, such as SR_5x5_4x."""
    named = re.search(r"SR_([1-9]\d*)x([1-9]\d*)_", str(path.resolve()))
    five_axes(dataset_shapes(file)[name])
    mosaic = np.atleast_3d(file[name][()].T)
    return np.ascontiguousarray(
        layouts.split(mosaic, "mosaic", grid or ((int(named[1]), int(named[2])) if named else (5, 5)))
    )
