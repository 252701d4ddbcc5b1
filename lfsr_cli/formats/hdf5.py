"""HDF5: a dataset of views, as lfsr and the old HCI benchmark store it, or BasicLFSR's mosaics of luma."""

import contextlib
import re
from pathlib import Path

import h5py
import numpy as np

from lfsr_cli.errors import InputError, parsing
from lfsr_cli.formats import packing
from lfsr_cli.formats.arrays import SIDECAR_VARIABLE, VARIABLE, ArrayRequest, shape_of_part
from lfsr_cli.formats.sidecar import Sidecar
from lfsr_cli.forms import Form
from lfsr_cli.lightfield import LightField, Metadata, Position, ViewStream, five_axes
from lfsr_cli.memory import large_zeros

REDUCED_LUMA, TRUE_LUMA = "Lr_SAI_y", "Hr_SAI_y"
_KIND = "an HDF5 file of numbers"


def read_h5(request: ArrayRequest) -> LightField:
    with parsing(_KIND), h5py.File(request.path) as file:
        if REDUCED_LUMA in file and request.variable in (None, REDUCED_LUMA, TRUE_LUMA):
            return _basiclfsr_views(file, request.variable or REDUCED_LUMA, request.path, request.grid)
        name = request.pick(dataset_shapes(file))
        dataset, text = file[name], file.attrs.get(SIDECAR_VARIABLE)

        def fetch(wanted: tuple[slice, ...]) -> np.ndarray:
            array = large_zeros(shape_of_part(dataset.shape, wanted), dataset.dtype)
            dataset.read_direct(array, wanted or None)
            return array

        light_field = request.read(Form.H5, dataset.shape, fetch, name, is_ours=text is not None)
        return light_field if text is None else Sidecar.parse(text).applied_to(light_field)


def read_basiclfsr_truth(path: Path, grid: Position | None) -> LightField:
    with parsing(_KIND), h5py.File(path) as file:
        return _basiclfsr_views(file, TRUE_LUMA, path, grid)


def stored_scale(paths: list[Path]) -> int | None:
    """Gives the scale by which BasicLFSR reduced the first of these files, if it wrote that."""
    with contextlib.suppress(InputError), parsing(_KIND), h5py.File(paths[0]) as file:
        return {2: 2, 4: 4}.get(file[TRUE_LUMA].shape[0] // file[REDUCED_LUMA].shape[0])
    return None


def write_h5(path: Path, stream: ViewStream) -> None:
    with h5py.File(path, "w") as file:
        file.attrs[SIDECAR_VARIABLE] = Sidecar.of_array(stream).text()
        dataset = file.create_dataset(VARIABLE, stream.shape, stream.dtype)
        for position, view in stream.views:
            dataset[position] = view


def dataset_shapes(file: h5py.File) -> dict[str, tuple[int, ...]]:
    """Lists the datasets stored in the file itself, at any depth. Links to other files are not followed."""
    shapes = {}

    def note(name: str, entry: h5py.HLObject) -> None:
        if isinstance(entry, h5py.Dataset) and not (name.startswith("#") or entry.external or entry.is_virtual):
            shapes[name] = entry.shape or ()

    file.visititems(note)
    return shapes


def _basiclfsr_views(file: h5py.File, name: str, path: Path, grid: Position | None) -> LightField:
    """The grid is only in the name of a folder above, such as SR_5x5_4x."""
    if name not in file:
        raise InputError(f"holds no {name}")
    named = re.search(r"SR_([1-9]\d*)x([1-9]\d*)_", str(path.resolve()))
    grid = grid or ((int(named[1]), int(named[2])) if named else (5, 5))
    five_axes(dataset_shapes(file)[name])
    views = packing.split(np.atleast_3d(file[name][()].T), Form.MOSAIC, grid)
    metadata = Metadata(path, Form.BASICLFSR, stored_grid=grid, variable=name, studio_range=True)
    return LightField.from_array(np.ascontiguousarray(views), metadata)
