"""Stores a light field, by the writer that the form calls for."""

import contextlib
import functools
import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from lfsr_cli.errors import InputError
from lfsr_cli.files import atomic
from lfsr_cli.files.identity import is_folder
from lfsr_cli.files.names import is_clutter
from lfsr_cli.formats import npy, quilt
from lfsr_cli.formats.array_axes import has_doubtful_axes
from lfsr_cli.formats.images.profiles import in_srgb, profile_of
from lfsr_cli.formats.images.writing import Encoding
from lfsr_cli.formats.packed_image import write_packed
from lfsr_cli.formats.sidecar import Sidecar, read_sidecar, sidecar_of
from lfsr_cli.formats.targets import Target
from lfsr_cli.formats.view_folder import view_stems, write_views
from lfsr_cli.forms import PACKED_FORMS, Form, ImageFormat
from lfsr_cli.lightfield import Metadata, ViewStream
from lfsr_cli.metadata import exif


def write(stream: ViewStream, path: Path, form: Form, encoding: Encoding) -> None:
    """Writes straight to `path`, which callers take from `atomic.staged`."""
    if form == Form.H5:
        from lfsr_cli.formats.hdf5 import write_h5

        write_h5(path, stream)
    elif form == Form.MAT:
        from lfsr_cli.formats.matlab import write_mat

        write_mat(path, stream)
    elif form == Form.NPY:
        npy.write_npy(path, stream)
        sidecar = Sidecar.of_array(stream)
        if sidecar.says_anything or has_doubtful_axes(stream.shape):
            sidecar_of(path).write_text(sidecar.text())
    else:
        _write_images(stream, path, form, encoding)


def stripped(stream: ViewStream) -> ViewStream:
    """Converts the colours of an upright light field to sRGB, and leaves out what it says of itself."""
    if profile := profile_of(stream.metadata, is_grey=stream.shape[4] < 3):
        stream = stream.map(functools.partial(in_srgb, white=stream.white, profile=profile))
    known = stream.metadata
    return replace(
        stream, metadata=Metadata(source=known.source, dpi=known.dpi, quilt=known.quilt, brightest=known.brightest)
    )


def claim_place(
    target: Target, overwrite: bool, is_named: bool, recorded: Collection[Path] = (), harmless: Collection[Path] = ()
) -> list[Path]:
    """Lists the files that writing `target` may replace. It raises, before any work, if another is in the way.

    Those are the `recorded` files, and with `overwrite` the one that `is_named` by the user, or the views that the
    sidecar of a folder lists. The `harmless` files may share a folder with views, and stay.
    """
    path = target.path
    if target.form != Form.VIEWS:
        if is_named:
            atomic.check_free(path, overwrite)
        elif os.path.lexists(path) and path not in recorded:
            raise atomic.in_the_way(path)
        return [*recorded, *([path] if is_named and overwrite else []), sidecar_of(path)]
    if not os.path.lexists(path) or (recorded and is_folder(path)):
        return list(recorded)
    if not is_folder(path):
        raise atomic.in_the_way(path)
    if views := _recorded_views(path):
        atomic.check_free(sidecar_of(path), overwrite)
        return views
    if any(not (is_clutter(entry.name) or is_folder(entry) or entry in harmless) for entry in path.iterdir()):
        raise atomic.in_the_way(path)
    return []


def _recorded_views(folder: Path) -> list[Path]:
    """Lists the files that the sidecar in a folder of views says lfsr wrote there."""
    with contextlib.suppress(InputError):
        if (sidecar := read_sidecar(folder)) and sidecar.image_format:
            views = [folder / (stem + sidecar.image_format.suffix) for stem in view_stems(sidecar.grid).values()]
            return [*views, sidecar_of(folder)]
    return []


def _write_images(stream: ViewStream, path: Path, form: Form, encoding: Encoding) -> None:
    if encoding.format == ImageFormat.TIFF and exif.orientation(stream.metadata.exif) != 1:
        # Readers of TIFF disagree on its orientation tag.
        light_field = stream.collect()
        stream = (light_field.central(1) if form == Form.CENTER else light_field).upright().stream()
    sidecar = Sidecar(stream.shape, grey=stream.shape[4] == 2 and encoding.format == ImageFormat.WEBP)
    if form == Form.VIEWS:
        write_views(path, stream, encoding)
        sidecar = replace(sidecar, image_format=encoding.format)
    else:
        write_packed(path, stream, form, encoding)
    if form in PACKED_FORMS:
        sidecar = replace(sidecar, layout=form)
    elif form == Form.CENTER and quilt.tiles_in_name(path):
        sidecar = replace(sidecar, layout=Form.IMAGE)
    if sidecar.says_anything:
        sidecar_of(path).write_text(sidecar.text())
