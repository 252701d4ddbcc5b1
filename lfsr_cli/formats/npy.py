"""NumPy's `.npy` and `.npz`."""

import math
import zipfile
from pathlib import Path

import numpy as np

from lfsr_cli.errors import parsing
from lfsr_cli.formats.arrays import ArrayRequest
from lfsr_cli.forms import Form
from lfsr_cli.lightfield import LightField, ViewStream
from lfsr_cli.memory import fits_in_memory


def read_npy(request: ArrayRequest) -> LightField:
    with parsing("a .npy array of numbers"):
        stored = np.lib.format.open_memmap(request.path, "r")  # Mapping checks the header and allocates nothing.

        def fetch(wanted: tuple[slice, ...]) -> np.ndarray:
            part = np.asarray(stored[wanted])
            if not fits_in_memory(part.nbytes):
                return part
            return np.load(request.path) if part.shape == stored.shape else part.copy()

        return request.read(Form.NPY, stored.shape, fetch)


def read_npz(request: ArrayRequest) -> LightField:
    with parsing("a .npz archive of numbers"), zipfile.ZipFile(request.path) as archive:
        members = [name for name in archive.namelist() if name.endswith(".npy")]
        shapes = {name.removesuffix(".npy"): _shape(archive, name) for name in members}
        name = request.pick(shapes)
        with archive.open(name + ".npy") as member:
            return request.read(Form.NPZ, shapes[name], lambda wanted: np.lib.format.read_array(member)[wanted], name)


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
        if np.lib.format.read_magic(member) == (1, 0):
            return np.lib.format.read_array_header_1_0(member)[0]
        return np.lib.format.read_array_header_2_0(member)[0]
