"""The light field value that readers return, and the stream of views that writers take."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.forms import Form
from lfsr_cli.memory import large_zeros
from lfsr_cli.metadata import exif, xmp
from lfsr_cli.parallel import parallel_map

MAX_VIEWS_PER_SIDE = 128
MAX_VIEW_PIXELS = 2**30
MAX_SAMPLES = 2**35  # 17x17 colour views of 1400 pixels a side, enlarged 4x, have 2^34.7.
LARGEST_USUAL_GRID = 17
_SMALL_VIEW = 200_000  # Views with fewer samples than this are not worth a thread each.
_WHITE_OF_HIGHLIGHTS = (
    (1.5, 1),
    (2, 2),
    (16, 16),
    (64, 255),
    (1.5 * 255, 255),
    (2 * 255, 2 * 255),
    (4096, 4096),
    (16384, 65535),
    (1.5 * 65535, 65535),
    (2 * 65535, 2 * 65535),
)
"""Floats are on a scale of 1, 255 or 65535 where their highlights fit it, and else the highlights are white.

Between these points the white level is interpolated, so that two similar pictures never come out far apart.
"""

Position = tuple[int, int]
"""View row and view column."""


@dataclass(frozen=True)
class Metadata:
    """What is known of a light field besides its samples."""

    source: Path | None = None
    form: Form | None = None
    """How it was stored there."""
    icc: bytes | None = None
    exif: bytes | None = None
    calibration: str | None = None
    """What a raw capture was decoded with."""
    stored_grid: Position | None = None
    """The grid of all the views in the source, which may have more than were read."""
    xmp: bytes | None = None
    dpi: tuple[float, float] | None = None
    """Dots an inch, across and down."""
    colour_tags: tuple[tuple[bytes, bytes], ...] = ()
    """The chunks in which a PNG states its colours without a profile, each as its name and its content."""
    variable: str | None = None
    """The array that was read, in a file that holds several."""
    quilt: Position | None = None
    """The rows and columns of tiles in the quilt that held the views."""
    studio_range: bool = False
    """Whether the samples are luma with black at 16/255 and white at 235/255."""
    is_smoothly_compressed: bool = False
    """Whether the file was lossy WebP or AVIF. Unlike JPEG, these smooth away the blocks that would show it."""
    brightest: float = 1.0
    """The linear light that white stands for. It is above 1 where a capture's highlights were folded in."""
    against_thumbnail: Mapping[str, Any] | None = field(default=None, compare=False)
    """How a decode compared with the thumbnail in its capture."""

    @property
    def has_location(self) -> bool:
        return exif.has_location(self.exif) or xmp.has_location(self.xmp)

    def harmless(self) -> "Metadata":
        """Leaves out the location and serial numbers, for places where ordinary tools would not show them."""
        return replace(self, exif=exif.harmless_part(self.exif), xmp=xmp.harmless_part(self.xmp))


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
        """Wraps (U, V, H, W[, C]) views or one (H, W[, C]) image."""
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
        """Applies the turn that the EXIF asks for to views and pixels, for outputs that cannot carry it."""
        turn = exif.orientation(self.metadata.exif)
        if turn == 1:
            return self
        data = np.ascontiguousarray(exif.upright(self.data, turn, [(0, 1), (2, 3)]))
        known = self.metadata
        metadata = replace(known, exif=exif.without_turn(known.exif), xmp=xmp.without_turn(known.xmp))
        return LightField(data, self.white, metadata)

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

    def map(self, change: Callable[[np.ndarray], np.ndarray]) -> Self:
        """Makes a change to each view that keeps its shape and type."""
        return replace(self, views=((position, change(view)) for position, view in self.views))

    def collect(self) -> LightField:
        data = large_zeros(self.shape, self.dtype)
        for position, view in self.views:
            data[position] = view
        return LightField(data, self.white, self.metadata)


def as_array(values: Any) -> np.ndarray:
    """Takes an array, or a tensor on any device."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.float() if values.element_size() == 2 and values.is_floating_point() else values
        return values.numpy()
    return np.asarray(values)


def center_of(shape: tuple[int, ...]) -> Position:
    """Gives the central view of (U, V, ...). In an even grid it is the one above and left of the middle."""
    return (shape[0] - 1) // 2, (shape[1] - 1) // 2


def grid_positions(grid: tuple[int, ...]) -> np.ndarray:
    """Gives each view's row and column, as (U, V, 2)."""
    return np.moveaxis(np.indices(grid), 0, -1)


def central_slices(shape: tuple[int, ...], count: int | None) -> tuple[slice, slice]:
    """Picks the central `count` x `count` of (U, V, ...), or all there are along a shorter axis. None picks all."""
    kept = [min(side, count or side) for side in shape[:2]]
    top, left = ((side - length) // 2 for side, length in zip(shape, kept, strict=False))
    return slice(top, top + kept[0]), slice(left, left + kept[1])


def central_views(views: np.ndarray, count: int | None) -> np.ndarray:
    return views[central_slices(views.shape, count)]


def each_view(change: Callable[[np.ndarray], np.ndarray], views: np.ndarray) -> np.ndarray:
    """Makes `change` to every view of (U, V, ...), in a new array."""
    first = change(views[0, 0])
    changed = large_zeros((*views.shape[:2], *first.shape), first.dtype)
    changed[0, 0] = first

    def fill(position: tuple[int, ...]) -> None:
        changed[position] = change(views[position])

    worth_threads = max(views[0, 0].size, first.size) > _SMALL_VIEW
    list((parallel_map if worth_threads else map)(fill, list(np.ndindex(views.shape[:2]))[1:]))
    return changed


def five_axes(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Gives the (U, V, H, W, C) that an array's shape stands for. Readers call it before they allocate."""
    full = {2: (1, 1, *shape, 1), 3: (1, 1, *shape), 4: (*shape, 1), 5: shape}.get(len(shape))
    if full is None or full[4] > 4 or 0 in full:
        raise InputError(
            f"shape {shape} is neither (U, V, H, W[, C]) views nor an (H, W[, C]) image with C up to 4; "
            "for a stack of views give --grid UxV"
        )
    rows, columns, height, width, channels = full
    if len(shape) == 4 and width in (1, 3, 4) and height > 4 and max(rows, columns) > LARGEST_USUAL_GRID:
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
    """Integers go by their type, and floats by their highlights."""
    if data.dtype.kind == "u":
        return float(np.iinfo(data.dtype).max)
    step = max(1, int((data.size / 1e6) ** 0.5))
    sample = data[:, :, ::step, ::step]
    sample = sample[np.isfinite(sample)]
    # A quantile is taken so that a few wild values do not decide.
    top = float(np.quantile(sample, 0.999, method="lower")) if sample.size else 0.0
    highlights, whites = np.transpose(_WHITE_OF_HIGHLIGHTS)
    if top > highlights[-1]:
        return top
    if highlights[0] < top <= 255 and not (sample % 1).any():  # These are 8-bit samples that were stored as floats.
        return 255.0
    return round(float(np.exp(np.interp(np.log(max(top, 1)), np.log(highlights), np.log(whites)))), 6)
