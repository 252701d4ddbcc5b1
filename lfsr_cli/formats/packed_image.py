"""One picture as a light field: a single image, a mosaic, a quilt, or a lenslet image such as Lytro's ESLF."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.formats import packing, quilt
from lfsr_cli.formats.images.writing import Encoding, write_image
from lfsr_cli.formats.packing_detection import detect_packing, proves
from lfsr_cli.formats.sidecar import Sidecar
from lfsr_cli.forms import PACKED_FORMS, Form
from lfsr_cli.imaging.colour import linear_to_srgb16
from lfsr_cli.lightfield import LightField, Position, ViewStream, center_of, central_views, each_view
from lfsr_cli.metadata import exif

log = logging.getLogger(__name__)

_ESLF_GRIDS = ((14, 14), (15, 15))  # Lytro's software writes the first, and LFToolbox the second.


def unpack_image(
    image: LightField, layout: Form | None, grid: Position | None, count: int | None, sidecar: Sidecar | None
) -> LightField:
    """Takes the views out of an image file. What the user gives counts first, then its sidecar, then its name."""
    if not (layout or grid):
        if sidecar and sidecar.layout:
            return _as_recorded(image, sidecar, count)
        if tiles := quilt.tiles_in_name(image.metadata.source or Path()):
            return quilt.as_row_of_views(image, tiles)
    views = unpack_picture(image, layout, grid, count)
    is_eslf = views.metadata.form == Form.LENSLET and views.metadata.stored_grid in _ESLF_GRIDS and sidecar is None
    return _developed_eslf(views) if is_eslf else views


def unpack_picture(image: LightField, layout: Form | None, grid: Position | None, count: int | None) -> LightField:
    found = detect_packing(image.data[0, 0], layout, grid)
    return _unpacked(image, *found, count) if found else image


def write_packed(path: Path, stream: ViewStream, form: Form, encoding: Encoding) -> None:
    rows, columns = (1, 1) if form == Form.CENTER else stream.shape[:2]
    encoding.check_size((rows * stream.shape[2], columns * stream.shape[3]))
    if form == Form.CENTER:
        center = center_of(stream.shape)
        (picture,) = (view for position, view in stream.views if position == center)
    else:
        picture = packing.joined(stream, form)
    write_image(path, picture, stream.white, stream.metadata, encoding)


def _unpacked(image: LightField, form: Form, grid: Position, count: int | None) -> LightField:
    picture = packing.with_whole_lenses(image.data[0, 0], grid) if form == Form.LENSLET else image.data[0, 0]
    views = np.ascontiguousarray(central_views(packing.split(picture, form, grid), count))
    log.info("%s: read as a %s of %dx%d views", image.metadata.source or "the picture", form, *grid)
    return LightField(views, image.white, replace(image.metadata, form=form, stored_grid=grid))


def _as_recorded(image: LightField, sidecar: Sidecar, count: int | None) -> LightField:
    """The recorded grid is binding. An image whose size has changed since must prove that it still has that grid."""
    if sidecar.layout == Form.QUILT and sidecar.metadata.quilt:
        return quilt.as_row_of_views(image, sidecar.metadata.quilt)
    if sidecar.layout not in PACKED_FORMS:
        return image
    rows, columns, height, width, _ = sidecar.shape
    picture = image.data[0, 0]
    if picture.shape[:2] != (rows * height, columns * width) and not proves(picture, sidecar.layout, sidecar.grid):
        raise InputError(
            f"is {picture.shape[1]}x{picture.shape[0]} pixels, but its sidecar describes {rows}x{columns} views of "
            f"{width}x{height}; delete the sidecar if the picture was replaced, or give --layout and --grid"
        )
    return _unpacked(image, sidecar.layout, sidecar.grid, count)


def _developed_eslf(eslf: LightField) -> LightField:
    """Its alpha only marks the samples that saw light. At 16 bits it is linear, unless the file states its colours."""
    has_mask = eslf.data.shape[4] == 4
    is_linear = eslf.data.dtype == np.uint16 and not (eslf.metadata.icc or eslf.metadata.colour_tags)
    if eslf.data.shape[4] < 3 or not (has_mask or is_linear):
        return eslf

    def develop(view: np.ndarray) -> np.ndarray:
        colour = view[..., :3] * (view[..., 3:] > 0) if has_mask else view
        return linear_to_srgb16(colour) if is_linear else colour

    metadata = replace(eslf.metadata, form=Form.ESLF, exif=exif.made_by("Lytro"))
    return LightField(each_view(develop, eslf.data), eslf.white, metadata)
