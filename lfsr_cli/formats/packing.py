"""All the views in one picture: side by side in a mosaic, or interleaved pixel by pixel in a lenslet image."""

import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.lightfield import Position, ViewStream, five_axes
from lfsr_cli.memory import large_zeros


def split(picture: np.ndarray, layout: str, grid: Position) -> np.ndarray:
    """(H, W, C) as (U, V, h, w, C), sharing its memory."""
    (height, width, channels), (rows, columns) = picture.shape, grid
    if height % rows or width % columns:
        raise InputError(f"{width}x{height} pixels do not divide into {rows} rows and {columns} columns of views")
    five_axes((rows, columns, height // rows, width // columns, channels))
    if layout == "mosaic":
        return picture.reshape(rows, height // rows, columns, width // columns, channels).transpose(0, 2, 1, 3, 4)
    return picture.reshape(height // rows, rows, width // columns, columns, channels).transpose(1, 3, 0, 2, 4)


def joined(stream: ViewStream, layout: str) -> np.ndarray:
    rows, columns, height, width, channels = stream.shape
    picture = large_zeros((rows * height, columns * width, channels), stream.dtype)
    places = split(picture, layout, (rows, columns))
    for position, view in stream.views:
        places[position] = view
    return picture
