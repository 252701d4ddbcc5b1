"""The functions that `import lfsr_cli` offers."""

import logging
import os
from pathlib import Path

import numpy as np

from lfsr_cli.formats import table
from lfsr_cli.formats.forms import Form, Layout
from lfsr_cli.formats.targets import Target
from lfsr_cli.lightfield import LightField, Position

AnyPath = str | os.PathLike[str]
Input = LightField | np.ndarray | AnyPath
log = logging.getLogger(__name__)


def load(
    path: AnyPath,
    *,
    layout: str | None = None,
    grid: Position | None = None,
    views: int | None = None,
    calibration: AnyPath | None = None,
) -> LightField:
    """Reads a light field or a single image. The keywords are the command line's options."""
    return table.read(
        Path(path),
        table.ReadOptions(Layout(layout) if layout else None, grid, views, Path(calibration) if calibration else None),
    )


def save(
    light_field: LightField | np.ndarray,
    path: AnyPath,
    to: str | None = None,
    *,
    image_format: str | None = None,
    overwrite: bool = False,
) -> None:
    """Writes the form that the extension of `path` stands for; with none, `path` becomes a folder of views."""
    light_field = _as_light_field(light_field)
    target = Target.at(Path(path), Form(to) if to else None, image_format)
    table.write(light_field.stream(), target.path, target.form_for(light_field), target.image_format, overwrite)


def upscale(
    light_field: Input,
    scale: int | None = None,
    model: AnyPath = "auto",
    *,
    tta: bool = False,
    center_only: bool = False,
    device: str = "auto",
    precision: str = "auto",
    tile: int | None = None,
) -> LightField:
    """Enlarges as `lfsr upscale` does. The result has the input's type, range and channels."""
    from lfsr_cli.upscaling.upscaler import Upscaler  # so that loading and saving do not wait for torch

    upscaler = Upscaler(os.fspath(model), scale, tta, device, precision, tile)
    result = upscaler.run(_as_light_field(light_field), center_only)
    log.info("%s", result.summary)
    for warning in result.warnings:
        log.warning("%s", warning)
    return result.stream.collect()


def _as_light_field(source: Input) -> LightField:
    if isinstance(source, LightField):
        return source
    return LightField.from_array(source) if isinstance(source, np.ndarray) else load(source)
