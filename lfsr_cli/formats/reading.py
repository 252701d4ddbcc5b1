"""Picks the reader for a path, by its content, and the writer for a form."""

from dataclasses import dataclass, replace
from pathlib import Path

from lfsr_cli import exif
from lfsr_cli.errors import InputError, about
from lfsr_cli.formats import images, npy
from lfsr_cli.formats import packed_image as pictures
from lfsr_cli.formats import view_folder as views
from lfsr_cli.formats.sidecar import Record, sidecar_of
from lfsr_cli.forms import ARRAY_FORMS, Form, Layout
from lfsr_cli.lightfield import LightField, Position, ViewStream
from lfsr_cli.lytro import container, frames

RAW_SUFFIXES = {*frames.CONTAINER_SUFFIXES, ".raw"}
_KIND_OF_SUFFIX = {**ARRAY_FORMS, ".npz": "npz", **dict.fromkeys(RAW_SUFFIXES, "raw")}
_KIND_OF_SIGNATURE = {
    container.SIGNATURE: "raw",
    b"\x93NUMPY": "npy",
    b"PK\3\4": "npz",
    b"MATLAB": "mat",
    b"\x89HDF": "h5",
    **dict.fromkeys(images.SIGNATURES, "image"),
}
READABLE_SUFFIXES = {*_KIND_OF_SUFFIX, *images.READABLE_SUFFIXES}


@dataclass(frozen=True)
class ReadOptions:
    layout: Layout | None = None
    grid: Position | None = None
    views: int | None = None
    """Keep only the central views, this many a side."""
    calibration: Path | None = None
    raw_views: int | None = None
    """The views a side to decode from a raw capture when `views` is not given. None is all the usable ones."""


def kind_of(path: Path) -> str:
    """`views`, `raw`, `npy`, `npz`, `h5`, `mat` or `image`."""
    if path.is_dir():
        return Form.VIEWS
    named = _KIND_OF_SUFFIX.get(path.suffix.lower(), "image")
    try:
        with path.open("rb") as file:
            start = file.read(8)
    except OSError:
        return named
    shown = next((kind for signature, kind in _KIND_OF_SIGNATURE.items() if start.startswith(signature)), named)
    return named if (shown, named) == (Form.H5, Form.MAT) else shown  # as Octave and scripts write version 7.3


def own_form(path: Path) -> Form | None:
    """The form in which an input is written back. None for an image, whose layout shows only when it is read."""
    kind = kind_of(path)
    return None if kind == "image" else Form({"raw": Form.VIEWS, "npz": Form.NPY}.get(kind, kind))


def read(path: Path, options: ReadOptions | None = None) -> LightField:
    options = options or ReadOptions()
    with about(path, InputError):
        if not path.is_dir():
            path.open("rb").close()  # so that a missing or locked file is not reported as a damaged one
        light_field = _read(path, options, _read_sidecar(path))
    return light_field.central(options.views) if options.views else light_field


def write(stream: ViewStream, path: Path, form: Form, image_format: str) -> None:
    """Straight to `path`, which callers take from `atomic.staged`."""
    if image_format == "tiff" and form not in ARRAY_FORMS.values() and exif.orientation(stream.metadata.exif) != 1:
        stream = _upright(stream, form)  # readers of TIFF disagree on its orientation tag
    match form:
        case Form.VIEWS:
            views.write_views(path, stream, image_format)
        case Form.NPY:
            npy.write_npy(path, stream)
        case Form.H5:
            from lfsr_cli.formats.hdf5 import write_h5

            write_h5(path, stream)
        case Form.MAT:
            from lfsr_cli.formats.matlab import write_mat

            write_mat(path, stream)
        case _:
            pictures.write_picture(path, stream, form, image_format)
    if (record := _left_over(stream, form, image_format)).says_anything:
        sidecar_of(path).write_text(record.text())


def _upright(stream: ViewStream, form: Form) -> ViewStream:
    light_field = stream.collect()
    return (light_field.central(1) if form == Form.CENTER else light_field).upright().stream()


def _read(path: Path, options: ReadOptions, record: Record | None) -> LightField:
    """h5py and SciPy are imported only for the files that need them."""
    layout, grid, count = options.layout, options.grid, options.views
    match kind := kind_of(path):
        case "raw":
            from lfsr_cli.lytro.decode import decode

            return decode(path, count or options.raw_views, options.calibration)
        case "image":
            light_field = pictures.read_picture(path, layout, grid, record)
        case Form.VIEWS:
            light_field = views.read_views(path, grid, count)
        case Form.H5:
            from lfsr_cli.formats.hdf5 import read_h5

            light_field = read_h5(path, grid, count)
        case Form.MAT:
            from lfsr_cli.formats.matlab import read_mat

            light_field = read_mat(path, grid, count)
        case Form.NPY:
            light_field = npy.read_npy(path, grid, count)
        case _:
            light_field = npy.read_npz(path, grid)
    one_picture = kind != "image" and (light_field.metadata.stored_grid or light_field.grid) == (1, 1)
    if one_picture and (grid or layout in (Layout.MOSAIC, Layout.LENSLET)):
        light_field = pictures.as_views(light_field, layout, grid)
    return record.applied_to(light_field) if record else light_field


def _read_sidecar(path: Path) -> Record | None:
    sidecar = sidecar_of(path)
    with about(sidecar.name, InputError):
        return Record.parse(sidecar.read_bytes()) if sidecar.is_file() else None


def _left_over(stream: ViewStream, form: Form, image_format: str) -> Record:
    """What needs a file of its own."""
    record = Record.of(stream)
    if form in (Form.H5, Form.MAT):
        return Record(stream.shape)
    if form == Form.NPY:
        return record
    layout = Layout(form) if form in (Form.MOSAIC, Form.LENSLET) else None
    record = replace(record, grey=stream.shape[4] == 2)  # images hold grey with alpha as RGBA
    return replace(record, layout=layout, white=None, icc=None, exif=record.exif if image_format == "tiff" else None)
