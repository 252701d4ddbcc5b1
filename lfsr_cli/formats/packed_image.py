"""One image file as a light field: a single picture, a mosaic, or a lenslet image such as Lytro's ESLF."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from lfsr_cli import exif
from lfsr_cli.formats import packing as layouts
from lfsr_cli.formats.images import check_size, read_image, write_image
from lfsr_cli.formats.packing_detection import detect_layout
from lfsr_cli.formats.sidecar import Record
from lfsr_cli.forms import Form, Layout
from lfsr_cli.imaging.colour import linear_to_srgb16
from lfsr_cli.lightfield import LightField, Position, ViewStream, center_of, each_view

log = logging.getLogger(__name__)

_ESLF_GRIDS = ((14, 14), (15, 15))  # Lytro's and LFToolbox's


def read_picture(path: Path, layout: Layout | None, grid: Position | None, record: Record | None) -> LightField:
    """`record` is from lfsr's sidecar. Its layout counts only while the image has the size that it describes."""
    image = read_image(path)
    if record and record.layout and not (layout or grid):
        rows, columns, height, width, _ = record.shape
        if image.data.shape[2:4] == (rows * height, columns * width):
            layout, grid = record.layout, record.grid
    image = as_views(image, layout, grid)
    is_eslf = image.metadata.form == Form.LENSLET and image.grid in _ESLF_GRIDS and image.data.shape[4] == 4
    return _developed_eslf(image) if is_eslf and record is None else image


def as_views(image: LightField, layout: Layout | None, grid: Position | None) -> LightField:
    layout, grid = detect_layout(image.data[0, 0], layout, grid)
    if layout == Layout.SINGLE:
        return image
    views = np.ascontiguousarray(layouts.split(image.data[0, 0], layout, grid))
    log.info("%s: read as a %s of %dx%d views", image.metadata.source, layout, *grid)
    return LightField(views, image.white, replace(image.metadata, form=layout.value, stored_grid=grid))


def write_picture(path: Path, stream: ViewStream, form: Form, image_format: str) -> None:
    rows, columns = (1, 1) if form == Form.CENTER else stream.shape[:2]
    check_size((rows * stream.shape[2], columns * stream.shape[3]), image_format)
    if form == Form.CENTER:
        center = center_of(stream.shape)
        (picture,) = (view for position, view in stream.views if position == center)
    else:
        picture = layouts.joined(stream, form)
    write_image(path, picture, stream.white, stream.metadata, image_format)


def _developed_eslf(eslf: LightField) -> LightField:
    """Its alpha only marks the samples that saw light, and at 16 bits its values are linear."""

    def develop(view: np.ndarray) -> np.ndarray:
        colour = view[..., :3] * (view[..., 3:] > 0)
        return linear_to_srgb16(colour) if view.dtype == np.uint16 else colour

    data = each_view(develop, eslf.data)
    return LightField(data, eslf.white, replace(eslf.metadata, form="eslf", exif=exif.made_by("Lytro"), icc=None))
