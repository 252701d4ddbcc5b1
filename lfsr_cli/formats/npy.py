"""NumPy's `.npy`."""

import math
from pathlib import Path

import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.lightfield import LightField, Metadata, ViewStream, five_axes


def read_npy(path: Path) -> LightField:
    try:
        shape = np.lib.format.open_memmap(path, "r").shape  # checks the header against the file and allocates nothing
    except (ValueError, OverflowError, SyntaxError) as error:
        raise InputError(
            "cannot be read as a .npy array of numbers; it is empty, cut short or something else"
        ) from error
    five_axes(shape)
    return LightField.from_array(np.load(path), Metadata(source=path))


def write_npy(path: Path, stream: ViewStream) -> None:
    header = {"descr": np.lib.format.dtype_to_descr(stream.dtype), "fortran_order": False, "shape": stream.shape}
    view_bytes = math.prod(stream.shape[2:]) * stream.dtype.itemsize
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        start = file.tell()
        for (u, v), view in stream.views:
            file.seek(start + (u * stream.shape[1] + v) * view_bytes)
            file.write(np.ascontiguousarray(view).data)
