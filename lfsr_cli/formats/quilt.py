"""A quilt, as Looking Glass displays take it: one row of views, in tiles from the bottom left to the top right."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from lfsr_cli.files.names import fitting_name
from lfsr_cli.formats.packing import split
from lfsr_cli.forms import Form
from lfsr_cli.lightfield import LightField, Position, five_axes

_SETTINGS = re.compile(r"_qs([1-9]\d*)x([1-9]\d*)(a[\d.]+)?( \(\d+\)| copy)?$", re.IGNORECASE)


def tiles_in_name(path: Path) -> Position | None:
    """Gives the rows and columns of tiles, which a name such as `toy_qs8x6a0.75.png` has the other way round."""
    match = _SETTINGS.search(path.stem)
    return (int(match[2]), int(match[1])) if match else None


def named_for(path: Path, tiles: Position, view_size: tuple[int, ...]) -> Path:
    """Adds the layout to a name, where players read it."""
    if tiles_in_name(path) == tiles:
        return path
    settings = f"_qs{tiles[1]}x{tiles[0]}a{round(view_size[1] / view_size[0], 3):g}"
    return path.with_name(fitting_name(_SETTINGS.sub("", path.stem), settings + path.suffix))


def as_row_of_views(image: LightField, tiles: Position) -> LightField:
    picture = image.data[0, 0]
    height, width = (side - side % count for side, count in zip(picture.shape, tiles, strict=False))
    # What the tiles leave over lies at the top and the right.
    views = split(picture[len(picture) - height :, :width], Form.MOSAIC, tiles)[::-1]
    row = views.reshape(five_axes((1, tiles[0] * tiles[1], *views.shape[2:])))
    metadata = replace(image.metadata, form=Form.QUILT, quilt=tiles, stored_grid=(1, row.shape[1]))
    return LightField(row, image.white, metadata)


def as_quilt(row: np.ndarray, tiles: Position) -> np.ndarray:
    """Packs views (N, H, W, C) that run from left to right."""
    return np.vstack([np.hstack(list(line)) for line in row.reshape(*tiles, *row.shape[1:])[::-1]])
