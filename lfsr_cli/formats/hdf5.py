"""HDF5: a dataset of views, as lfsr and the old HCI benchmark store it, or one of BasicLFSR's files."""

import contextlib
from pathlib import Path

import h5py
import numpy as np

from lfsr_cli.errors import InputError, parsing
from lfsr_cli.formats.arrays import SIDECAR_VARIABLE, VARIABLE, ArrayRequest, shape_of_part
from lfsr_cli.formats.basiclfsr import REDUCED_LUMA, TRUE_LUMA, read_views
from lfsr_cli.formats.sidecar import Sidecar
from lfsr_cli.forms import Form
from lfsr_cli.lightfield import LightField, Position, ViewStream
from lfsr_cli.memory import large_zeros

_KIND = "an HDF5 file of numbers"


def read_h5(request: ArrayRequest) -> LightField:
    with parsing(_KIND), h5py.File(request.path) as file:
        if REDUCED_LUMA in file and request.variable in (None, REDUCED_LUMA, TRUE_LUMA):
            return read_views(file, dataset_shapes(file), request.variable, request.grid)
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
        return read_views(file, dataset_shapes(file), TRUE_LUMA, grid)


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
