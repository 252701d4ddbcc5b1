"""NumPy's `.npy` and `.npz`."""

import math
import zipfile
from pathlib import Path

import numpy as np

from lfsr_cli.formats.arrays import as_light_field, parsing, pick_variable, views_shape, wanted_views
from lfsr_cli.lightfield import LightField, Position, ViewStream
from lfsr_cli.memory import fits_in_memory


def read_npy(path: Path, grid: Position | None, count: int | None) -> LightField:
    with parsing("a .npy array"):
        stored = np.lib.format.open_memmap(path, "r")  # mapping checks the header and allocates nothing
        array = np.asarray(stored[wanted_views(stored.shape, grid, count)])
        if fits_in_memory(array.nbytes):
            array = np.load(path) if array.shape == stored.shape else array.copy()
        return as_light_field(array, path, "npy", grid, stored.shape)


def read_npz(path: Path, grid: Position | None) -> LightField:
    with parsing("a .npz archive"), zipfile.ZipFile(path) as archive:
        shapes = {
            name.removesuffix(".npy"): _shape(archive, name) for name in archive.namelist() if name.endswith(".npy")
        }
        name = pick_variable(shapes)
        views_shape(shapes[name], grid)
        with archive.open(name + ".npy") as member:
            return as_light_field(np.lib.format.read_array(member), path, "npz", grid)


def write_npy(path: Path, stream: ViewStream) -> None:
    header = {"descr": np.lib.format.dtype_to_descr(stream.dtype), "fortran_order": False, "shape": stream.shape}
    view_bytes = math.prod(stream.shape[2:]) * stream.dtype.itemsize
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        start = file.tell()
        for (u, v), view in stream.views:
            file.seek(start + (u * stream.shape[1] + v) * view_bytes)
            file.write(np.ascontiguousarray(view).data)


def _shape(archive: zipfile.ZipFile, name: str) -> tuple[int, ...]:
    with archive.open(name) as member:
        short_header = np.lib.format.read_magic(member) == (1, 0)
        return (np.lib.format.read_array_header_1_0 if short_header else np.lib.format.read_array_header_2_0)(member)[0]
