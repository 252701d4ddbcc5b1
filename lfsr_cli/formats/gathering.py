"""Puts pictures that were read one by one together as a light field."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace

import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.formats.arrangements import Arrangement
from lfsr_cli.lightfield import LightField, central_views, five_axes, grid_positions
from lfsr_cli.memory import large_zeros


def gather_views[Picture: Hashable](
    arrangement: Arrangement[Picture],
    count: int | None,
    read_each: Callable[[list[Picture]], Iterable[LightField]],
    name: Callable[[Picture], str],
) -> LightField:
    """Reads the central `count` views a side, or with None, all of them. They get the metadata of the first."""
    if arrangement.fault:
        raise InputError(arrangement.fault)
    positions = central_views(grid_positions(arrangement.grid), count)
    pictures = [arrangement.places[u, v] for u, v in positions.reshape(-1, 2).tolist()]
    (first,) = read_each(pictures[:1])
    five_axes((*arrangement.grid, *first.data.shape[2:]))
    data = large_zeros((*positions.shape[:2], *first.data.shape[2:]), first.data.dtype)
    data[0, 0] = first.data[0, 0]
    white = first.white
    for index, view in enumerate(read_each(pictures[1:]), 1):
        if view.data.shape[2:4] != data.shape[2:4]:
            size, due = (f"{array.shape[3]}x{array.shape[2]}" for array in (view.data, data))
            raise InputError(f"{name(pictures[index])} is {size} pixels but {name(pictures[0])} is {due}")
        # An optimiser may have saved some views with fewer bits or channels than others.
        channels = _channels_to_hold(data.shape[4], view.data.shape[4])
        dtype = np.promote_types(data.dtype, view.data.dtype)
        data = _widened(data, channels, dtype)
        data[divmod(index, data.shape[1])] = _widened(view.data[0, 0], channels, dtype)
        white = max(white, view.white)
    return LightField(data, white, replace(first.metadata, stored_grid=arrangement.grid))


def _channels_to_hold(first: int, second: int) -> int:
    colours = 3 if max(first, second) >= 3 else 1
    has_alpha = first % 2 == 0 or second % 2 == 0
    return colours + 1 if has_alpha else colours


def _widened(samples: np.ndarray, channels: int, dtype: np.dtype) -> np.ndarray:
    if samples.dtype != dtype:
        if dtype != np.uint16:
            raise InputError("some views hold floats and others do not; save them alike")
        samples = samples * np.uint16(257)
    if samples.shape[-1] < 3 <= channels:
        samples = samples[..., [0, 0, *range(samples.shape[-1])]]
    if samples.shape[-1] < channels:
        opaque = np.iinfo(dtype).max if dtype.kind == "u" else 1
        samples = np.concatenate([samples, np.full_like(samples[..., :1], opaque)], -1)
    return samples
