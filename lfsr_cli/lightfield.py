"""The light field value that readers return, and the stream of views that writers take."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from lfsr_cli import exif
from lfsr_cli.errors import InputError
from lfsr_cli.memory import large_zeros
from lfsr_cli.parallel import parallel_map

MAX_VIEWS_PER_SIDE = 128
_LARGEST_KNOWN_GRID = 17
_SMALL_VIEW = 200_000  # samples
MAX_VIEW_PIXELS = 2**30  # at which OpenCV refuses an image by its header
MAX_SAMPLES = 2**35  # 17x17 colour views of 1400 pixels a side, enlarged 4x, have 2^34.7

Position = tuple[int, int]
"""View row and view column."""


@dataclass(frozen=True)
class Metadata:
    """What is known of a light field besides its samples."""

    source: Path | None = None
    form: str | None = None
    """How it was stored there."""
    icc: bytes | None = None
    exif: bytes | None = None
    calibration: str | None = None
    """What a raw capture was decoded with."""
    stored_grid: Position | None = None
    """Of all the views in the source, if it may have more than were read."""


@dataclass(frozen=True)
class LightField:
    """A grid of views. A single image is the 1x1 case."""

    data: np.ndarray
    """(U, V, H, W, C) uint8, uint16 or float. C is 1 (grey), 2 (grey, alpha), 3 (RGB) or 4 (RGBA)."""
    white: float
    """The sample value of full brightness."""
    metadata: Metadata = field(default_factory=Metadata)

    @classmethod
    def from_array(cls, array: np.ndarray, metadata: Metadata | None = None) -> Self:
        """Wrap (U, V, H, W[, C]) views or one (H, W[, C]) image."""
        data = _with_supported_type(array.reshape(five_axes(array.shape)))
        return cls(data, _white_level(data), metadata or Metadata())

    @property
    def grid(self) -> Position:
        return self.data.shape[0], self.data.shape[1]

    @property
    def center(self) -> Position:
        return center_of(self.grid)

    def require_views(self) -> None:
        if self.grid == (1, 1):
            raise InputError("is a single image, and this needs several views; for a mosaic give --layout and --grid")

    def central(self, count: int) -> Self:
        metadata = replace(self.metadata, stored_grid=self.metadata.stored_grid or self.grid)
        return replace(self, data=central_views(self.data, count), metadata=metadata)

    def upright(self) -> "LightField":
        """With the turn that its EXIF asks for applied to views and pixels, for outputs that cannot carry it."""
        turn = exif.orientation(self.metadata.exif)
        if turn == 1:
            return self
        data = np.ascontiguousarray(exif.upright(self.data, turn, [(0, 1), (2, 3)]))
        return LightField(data, self.white, replace(self.metadata, exif=exif.without_turn(self.metadata.exif)))

    def no_larger_than(self, side: int) -> "LightField":
        factor = side / max(self.data.shape[2:4])
        if factor >= 1:
            return self
        height, width = (max(1, round(factor * length)) for length in self.data.shape[2:4])

        def reduced(view: np.ndarray) -> np.ndarray:
            supported = view.astype(np.float32) if view.dtype.kind == "f" else view
            small = cv2.resize(supported, (width, height), interpolation=cv2.INTER_AREA)
            return small.reshape(height, width, -1).astype(view.dtype, copy=False)

        return replace(self, data=each_view(reduced, self.data))

    def stream(self) -> "ViewStream":
        views = (((u, v), self.data[u, v]) for u, v in np.ndindex(self.grid))
        return ViewStream(self.data.shape, self.data.dtype, self.white, self.metadata, views)


@dataclass(frozen=True)
class ViewStream:
    """A light field that arrives view by view, in any order and once, so that it need not fit in memory."""

    shape: tuple[int, ...]
    dtype: np.dtype
    white: float
    metadata: Metadata
    views: Iterable[tuple[Position, np.ndarray]]

    def collect(self) -> LightField:
        data = large_zeros(self.shape, self.dtype)
        for position, view in self.views:
            data[position] = view
        return LightField(data, self.white, self.metadata)


def center_of(shape: tuple[int, ...]) -> Position:
    """The central view of (U, V, ...); the one above and left of the middle in an even grid."""
    return (shape[0] - 1) // 2, (shape[1] - 1) // 2


def grid_positions(grid: tuple[int, ...]) -> np.ndarray:
    """(U, V, 2): each view's row and column."""
    return np.moveaxis(np.indices(grid), 0, -1)


def central_slices(shape: tuple[int, ...], count: int | None) -> tuple[slice, slice]:
    """The central `count` x `count` of (U, V, ...), or all there are along a shorter axis. None is all."""
    kept = [min(side, count or side) for side in shape[:2]]
    top, left = ((side - length) // 2 for side, length in zip(shape, kept, strict=False))
    return slice(top, top + kept[0]), slice(left, left + kept[1])


def central_views(views: np.ndarray, count: int | None) -> np.ndarray:
    return views[central_slices(views.shape, count)]


def each_view(change: Callable[[np.ndarray], np.ndarray], views: np.ndarray) -> np.ndarray:
    """(U, V, ...) with `change` made to every view."""
    first = change(views[0, 0])
    changed = large_zeros((*views.shape[:2], *first.shape), first.dtype)
    changed[0, 0] = first

    def fill(position: tuple[int, ...]) -> None:
        changed[position] = change(views[position])

    worth_threads = max(views[0, 0].size, first.size) > _SMALL_VIEW
    list((parallel_map if worth_threads else map)(fill, list(np.ndindex(views.shape[:2]))[1:]))
    return changed


def five_axes(shape: tuple[int, ...]) -> tuple[int, ...]:
    """The (U, V, H, W, C) that an array's shape stands for. Readers call it before they allocate."""
    full = {2: (1, 1, *shape, 1), 3: (1, 1, *shape), 4: (*shape, 1), 5: shape}.get(len(shape))
    if full is None or full[4] > 4 or 0 in full:
        raise InputError(
            f"shape {shape} is neither (U, V, H, W[, C]) views nor an (H, W[, C]) image with C up to 4; "
            "for a stack of views give --grid UxV"
        )
    rows, columns, height, width, channels = full
    if len(shape) == 4 and width in (1, 3, 4) and height > 4 and max(rows, columns) > _LARGEST_KNOWN_GRID:
        raise InputError(f"shape {shape} looks like a stack of images; give --grid UxV")
    if max(rows, columns) > MAX_VIEWS_PER_SIDE:
        raise InputError(
            f"shape {shape} means {rows}x{columns} views and the limit is {MAX_VIEWS_PER_SIDE} a side; "
            "the axes must be (U, V, H, W[, C])"
        )
    if height * width > MAX_VIEW_PIXELS or rows * columns * height * width * channels > MAX_SAMPLES:
        raise InputError(
            f"shape {shape} is past the limit of {MAX_VIEW_PIXELS:,} pixels a view or {MAX_SAMPLES:,} samples"
        )
    return full


def _with_supported_type(data: np.ndarray) -> np.ndarray:
    native = data.dtype.newbyteorder("=")
    if native in (np.uint8, np.uint16, np.float16, np.float32, np.float64):
        return data.astype(native, copy=False)
    if data.dtype.kind in "iu" and data.min() >= 0 and (top := data.max()) <= 65535:
        return data.astype(np.uint8 if top <= 255 else np.uint16)
    raise InputError(f"samples of type {data.dtype} are not supported; save them as uint8, uint16 or float")


def _white_level(data: np.ndarray) -> float:
    """Integers go by their type. Floats are 0..1, 0..255 or 0..65535, or else scaled by their own highlights."""
    if data.dtype.kind == "u":
        return float(np.iinfo(data.dtype).max)
    step = max(1, int((data.size / 1e6) ** 0.5))
    sample = data[:, :, ::step, ::step]
    sample = sample[np.isfinite(sample)]
    # A quantile, so that a few wild values do not decide.
    top = float(np.quantile(sample, 0.999, method="lower")) if sample.size else 0.0
    if top <= 1.5:
        return 1.0
    return next((white for white in (255.0, 65535.0) if white / 16 < top <= 1.5 * white), top)
