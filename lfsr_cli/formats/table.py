"""Picks the reader for a path and the writer for a form."""

from dataclasses import dataclass
from pathlib import Path

from lfsr_cli.errors import InputError, OutputError, about
from lfsr_cli.formats import atomic, images, npy, views
from lfsr_cli.formats.forms import ARRAY_FORMS, Form, Layout
from lfsr_cli.lightfield import LightField, Position, ViewStream

READABLE_SUFFIXES = {*ARRAY_FORMS, *images.READABLE_SUFFIXES}


@dataclass(frozen=True)
class ReadOptions:
    layout: Layout | None = None
    grid: Position | None = None
    views: int | None = None
    """Keep only the central views, this many a side."""


def form_of(path: Path) -> Form:
    """The form that writes back what is at `path`."""
    return Form.VIEWS if path.is_dir() else ARRAY_FORMS.get(path.suffix.lower(), Form.CENTER)


def read(path: Path, options: ReadOptions | None = None) -> LightField:
    options = options or ReadOptions()
    with about(path, InputError):
        match form_of(path):
            case Form.VIEWS:
                light_field = views.read_views(path, options.grid)
            case Form.NPY:
                light_field = npy.read_npy(path)
            case _:
                light_field = images.read_image(path)
    return light_field.central(options.views) if options.views else light_field


def write(stream: ViewStream, path: Path, form: Form, image_format: str = "png", overwrite: bool = False) -> None:
    with about(path, OutputError), atomic.staged(path, overwrite) as place:
        match form:
            case Form.VIEWS:
                views.write_views(place, stream, image_format)
            case Form.NPY:
                npy.write_npy(place, stream)
            case Form.CENTER:
                center = (stream.shape[0] - 1) // 2, (stream.shape[1] - 1) // 2
                (picture,) = (view for position, view in stream.views if position == center)
                images.write_image(place, picture, stream.white, stream.metadata, image_format)
