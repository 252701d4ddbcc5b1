"""All the views in one picture: side by side in a mosaic, or interleaved pixel by pixel in a lenslet image."""

import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.forms import Form
from lfsr_cli.lightfield import Position, ViewStream, five_axes
from lfsr_cli.memory import large_zeros


def split(picture: np.ndarray, layout: Form, grid: Position) -> np.ndarray:
    """Gives (H, W, C) as (U, V, h, w, C), sharing its memory."""
    height, width, channels = picture.shape
    rows, columns = grid
    if height % rows or width % columns:
        raise InputError(f"{width}x{height} pixels do not divide into {rows} rows and {columns} columns of views")
    five_axes((rows, columns, height // rows, width // columns, channels))
    if layout == Form.MOSAIC:
        return picture.reshape(rows, height // rows, columns, width // columns, channels).transpose(0, 2, 1, 3, 4)
    return picture.reshape(height // rows, rows, width // columns, columns, channels).transpose(1, 3, 0, 2, 4)


def with_whole_lenses(picture: np.ndarray, grid: Position) -> np.ndarray:
    """Completes the last row and column of lenses, where a lenslet image is cut short, from the lenses before them."""
    for axis, period in enumerate(grid):
        length = picture.shape[axis]
        if length % period and length > period:
            lacking = np.arange(length, length + -length % period)
            picture = np.concatenate([picture, picture.take(lacking - period, axis)], axis)
    return picture


def joined(stream: ViewStream, layout: Form) -> np.ndarray:
    rows, columns, height, width, channels = stream.shape
    picture = large_zeros((rows * height, columns * width, channels), stream.dtype)
    places = split(picture, layout, (rows, columns))
    for position, view in stream.views:
        places[position] = view
    return picture
