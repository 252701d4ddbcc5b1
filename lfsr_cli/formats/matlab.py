"""MATLAB's `.mat`: version 5, and version 7.3, which is HDF5 with the axes reversed."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import h5py
import numpy as np
import scipy.io

from lfsr_cli.errors import parsing
from lfsr_cli.formats.arrays import SIDECAR_VARIABLE, VARIABLE, ArrayRequest
from lfsr_cli.formats.column_major import column_major, row_major, turned_view
from lfsr_cli.formats.hdf5 import dataset_shapes
from lfsr_cli.formats.sidecar import Sidecar
from lfsr_cli.forms import Form
from lfsr_cli.imaging.colour import linear_to_srgb16, to_unit
from lfsr_cli.lightfield import LightField, ViewStream, central_slices, each_view
from lfsr_cli.metadata import exif

LARGEST_VERSION_5 = 2**31 - 2**16
_HEADER_7_3 = b"MATLAB 7.3 MAT-file, written by lfsr, HDF5 schema 1.00 .".ljust(116) + bytes(8) + b"\0\x02IM"
_CLASSES = {"float32": "single", "float64": "double"}
Lookup = Callable[[str], Any]
"""A variable, or a field such as `DecodeOptions/Gamma`, with MATLAB's axes. Cells of text come as one string."""


def read_mat(request: ArrayRequest) -> LightField:
    path = request.path
    with parsing("a .mat file of numbers"), contextlib.ExitStack() as stack:
        if h5py.is_hdf5(path):
            file = stack.enter_context(h5py.File(path))
            shapes = {name: shape[::-1] for name, shape in dataset_shapes(file).items()}

            def lookup(name: str) -> Any:
                return _from_version_7_3(file, file[name]) if name in shapes else None
        else:
            file, shapes = None, {name: shape for name, shape, _ in scipy.io.whosmat(path, appendmat=False)}

            def lookup(name: str) -> Any:
                return _from_version_5(path, name, shapes)

        name, text = request.pick(shapes), lookup(SIDECAR_VARIABLE)
        # Unless lfsr wrote it, what follows the colours is a confidence weight and not alpha.
        colours_only = text is None and len(shapes[name]) == 5 and shapes[name][4] in (4, 5)
        shape = (*shapes[name][:4], 3) if colours_only else shapes[name]

        def fetch(wanted: tuple[slice, ...]) -> np.ndarray:
            whole_grid = central_slices(shape, None) if colours_only else ()
            return row_major(file[name] if file else lookup(name).T, shape, wanted or whole_grid)

        light_field = request.read(Form.MAT, shape, fetch, name, is_ours=text is not None)
        if text is not None:
            return Sidecar.parse(text).applied_to(light_field)
        from_toolbox = any(variable.partition("/")[0] == "DecodeOptions" for variable in shapes)
        return _developed(light_field, lookup) if from_toolbox and light_field.data.shape[4] == 3 else light_field


def write_mat(path: Path, stream: ViewStream) -> None:
    """Writes version 5, which SciPy reads too, unless the array is too large for it."""
    sidecar = Sidecar.of_array(stream).text()
    dtype = np.dtype(np.float32) if stream.dtype == np.float16 else stream.dtype
    if math.prod(stream.shape) * dtype.itemsize <= LARGEST_VERSION_5:
        with path.open("wb") as opened:
            return scipy.io.savemat(opened, {VARIABLE: column_major(stream, dtype), SIDECAR_VARIABLE: sidecar})
    with h5py.File(path, "w", userblock_size=512) as file:
        text = file.create_dataset(SIDECAR_VARIABLE, data=np.frombuffer(sidecar.encode("utf-16-le"), "<u2")[:, None])
        text.attrs.update({"MATLAB_class": np.bytes_("char"), "MATLAB_int_decode": np.int32(2)})
        dataset = file.create_dataset(VARIABLE, stream.shape[::-1], dtype, chunks=(*stream.shape[:1:-1], 1, 1))
        dataset.attrs["MATLAB_class"] = np.bytes_(_CLASSES.get(dtype.name, dtype.name))
        for (u, v), view in stream.views:
            dataset[..., v : v + 1, u : u + 1] = turned_view(view)[..., None, None]
    with path.open("r+b") as opened:
        opened.write(_HEADER_7_3)


def _developed(decoded: LightField, lookup: Lookup) -> LightField:
    """LFToolbox's output is linear camera RGB until its ColourCorrect task has run, and the Illum's stays linear."""
    balance, matrix, gamma = (lookup(f"DecodeOptions/{field}") for field in ("ColourBalance", "ColourMatrix", "Gamma"))
    corrected = "ColourCorrect" in str(lookup("DecodeOptions/OptionalTasks"))
    metadata = replace(decoded.metadata, form=Form.LFTOOLBOX, exif=exif.made_by("Lytro"))
    if corrected and gamma is not None and (isinstance(gamma, str) or np.ravel(gamma)[0] != 1):
        return replace(decoded, metadata=metadata)
    # V-Sense's toolbox can balance the sensor's values before it demosaics them, and still stores the gains.
    early = lookup("DecodeOptions/EarlyWhiteBalance")
    is_balanced = corrected or (early is not None and bool(np.any(early)))
    balance = np.ones(3) if is_balanced or balance is None else np.ravel(balance)
    matrix = np.eye(3) if corrected or matrix is None else np.transpose(matrix)

    def develop(view: np.ndarray) -> np.ndarray:
        balanced = np.minimum(to_unit(view, decoded.white) * balance.astype(np.float32), float(balance.min()))
        return linear_to_srgb16(cv2.transform(balanced, matrix.astype(float)))

    return LightField(each_view(develop, decoded.data), 65535.0, metadata)


def _from_version_5(path: Path, name: str, shapes: dict[str, tuple[int, ...]]) -> Any:
    variable, _, field = name.partition("/")
    if variable not in shapes:
        return None
    is_array = len(shapes[variable]) > 1 and not field and variable != SIDECAR_VARIABLE
    value = scipy.io.loadmat(path, appendmat=False, variable_names=[variable], simplify_cells=not is_array)[variable]
    return value.get(field) if field else value


def _from_version_7_3(file: h5py.File, dataset: h5py.Dataset) -> Any:
    if h5py.check_dtype(ref=dataset.dtype):
        return " ".join(str(_from_version_7_3(file, file[reference])) for reference in dataset[()].flat)
    if dataset.attrs.get("MATLAB_class") in (b"char", "char") or dataset.name.endswith("/OptionalTasks"):
        return "".join(map(chr, dataset[()].flat))
    return dataset[()].T
