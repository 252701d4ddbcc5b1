"""Any grid of views as a fixed set of planes: each view is moved onto the central one, and averaged with its sector.

There are eight directions, each with an inner and an outer ring. What hides a point from one side shows as a difference
between the sectors, and noise falls with the number of views. The planes have twice the rate of the views, which keeps
their aliasing, since that is where the finer detail is.
"""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from lfsr_cli.geometry.disparity import estimate_disparity
from lfsr_cli.geometry.normalised_views import NormalisedViews
from lfsr_cli.imaging.colour import GREY_WEIGHTS, colour_channels
from lfsr_cli.imaging.samples import usable_view
from lfsr_cli.lightfield import LightField, Position
from lfsr_cli.parallel import parallel_map

MOST_VIEWS = 9
TO_OPPONENT = np.array([GREY_WEIGHTS, (-0.15, -0.293, 0.443), (0.35, -0.293, -0.057)], np.float32)
"""Turns RGB into luma and two differences of colour."""
LUMA_SECTORS, CHROMA_SECTORS = 17, 9
"""The central view comes first. Luma has the inner and then the outer ring, and chroma has the two together."""
PLANES = 4 * (LUMA_SECTORS + 2 * CHROMA_SECTORS) + 2
"""Each sector is four planes, for the 2x2 samples in a pixel. Then come the disparity and the reach of the grid."""
MIRRORS = ("rows", "columns", "diagonal")
_DIRECTIONS = 8
_INNER_RING = 0.72  # It ends at this share of the reach.
_GAIN_SAMPLES = 64  # The brightness of views is compared at so many points a side.
_MOST_GAIN = 1.25  # NormalisedViews has evened out the brightness, so this is only for what is left, and for colour.


@dataclass(frozen=True)
class AlignedViews:
    light_field: LightField
    origins: np.ndarray
    """The stored positions (N, 2) of the live views around the centre."""
    offsets: np.ndarray
    """How many views down and right of the centre each lies."""
    gains: np.ndarray
    """They are (N, 3), and make all the views equally bright, and bright enough for a network."""
    disparity: np.ndarray

    @classmethod
    def of(cls, light_field: LightField, field: NormalisedViews, center: Position) -> Self:
        """`center` is a position in `field`. If that view is black, the nearest live one takes its place."""
        reference = field.shown(np.array(center))
        live = np.argwhere(~field.dead)
        live = live[np.abs(live - reference).max(1) <= MOST_VIEWS // 2]
        live = live[np.abs(live - reference).sum(1).argsort(kind="stable")]
        disparity = _disparity(field, reference, step=max(1, int(np.abs(live - reference).max()) // 2))
        places = tuple(live.T)
        rough = np.repeat(field.gains[places][:, None], 3, 1)
        gains = rough * _finer_gains(light_field, field.origins[places], live - reference, rough, disparity)
        return cls(light_field, field.origins[places], live - reference, gains, disparity)

    @property
    def brightening(self) -> float:
        """The planes are so many times as bright as the central view."""
        return float(self.gains[0, 0])

    def planes(self, rows: slice, columns: slice) -> np.ndarray:
        """Gives float32 (PLANES, h, w) for a part of the central view."""
        disparity = self.disparity[rows, columns]
        reach = int(np.abs(self.offsets).max())
        margin = math.ceil(reach * np.abs(disparity).max()) + 3
        near = tuple(slice(max(0, part.start - margin), part.stop + margin) for part in (rows, columns))
        doubled = disparity.repeat(2, 0).repeat(2, 1)
        y, x = (
            np.arange(2 * (part.stop - part.start), dtype=np.float32) / 2 + (part.start - wider.start - 0.25)
            for part, wider in zip((rows, columns), near, strict=True)
        )
        sectors = _sectors_of(self.offsets, reach)

        def sum_of(sector: int) -> np.ndarray:
            total = np.zeros((*doubled.shape, 3), np.float32)
            for index in np.flatnonzero(sectors == sector):
                view = _rgb(self.light_field.data[tuple(self.origins[index])][near], self.light_field.white)
                opponent = cv2.transform(view, TO_OPPONENT * self.gains[index])
                total += _moved(opponent, y, x, doubled, self.offsets[index])
            return total

        sums = np.stack(parallel_map(sum_of, range(LUMA_SECTORS)))
        planes = np.empty((PLANES, *disparity.shape), np.float32)
        height, width = disparity.shape
        means = _means(sums, np.bincount(sectors, minlength=LUMA_SECTORS)).reshape(-1, height, 2, width, 2)
        planes[:-2].reshape(-1, 2, 2, height, width)[:] = means.transpose(0, 2, 4, 1, 3)
        planes[-2], planes[-1] = disparity, reach
        return planes


def mirrored_picture(picture: np.ndarray, mirror: str) -> np.ndarray:
    """Takes (..., H, W). Each of the `MIRRORS` undoes itself."""
    return picture.swapaxes(-2, -1) if mirror == "diagonal" else np.flip(picture, -2 if mirror == "rows" else -1)


def mirrored_planes(planes: np.ndarray, mirror: str) -> np.ndarray:
    """Gives the planes that the mirrored light field would have, in which sectors and samples change places."""
    ring = ({"rows": 0, "columns": 4, "diagonal": 2}[mirror] - np.arange(_DIRECTIONS)) % _DIRECTIONS
    chroma = np.r_[0, 1 + ring]
    sectors = np.r_[chroma, 1 + _DIRECTIONS + ring, LUMA_SECTORS + chroma, LUMA_SECTORS + CHROMA_SECTORS + chroma]
    order = 4 * sectors[:, None] + mirrored_picture(np.arange(4).reshape(2, 2), mirror).ravel()
    return mirrored_picture(planes[np.r_[order.ravel(), -2, -1]], mirror)


def _sectors_of(offsets: np.ndarray, reach: int) -> np.ndarray:
    direction = np.round(np.arctan2(*offsets.T) / (2 * np.pi) * _DIRECTIONS).astype(int) % _DIRECTIONS
    is_outer = np.hypot(*offsets.T) > _INNER_RING * reach
    return np.where(offsets.any(1), 1 + direction + _DIRECTIONS * is_outer, 0)


def _means(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Makes (sectors, H, W) of sums (17, H, W, 3). An empty ring takes its partner's views, or else the centre."""
    center, inner, outer = np.split(np.eye(LUMA_SECTORS, dtype=np.float32) * (counts > 0), [1, 1 + _DIRECTIONS])
    either = np.where((inner + outer).any(1, keepdims=True), inner + outer, center)
    rings = (np.where(ring.any(1, keepdims=True), ring, either) for ring in (inner, outer))
    luma, chroma = np.vstack([center, *rings]), np.vstack([center, either])
    means = [
        (members / (members @ counts)[:, None]).astype(np.float32) @ np.ascontiguousarray(plane).reshape(len(sums), -1)
        for members, plane in zip((luma, chroma, chroma), np.moveaxis(sums, -1, 0), strict=True)
    ]
    return np.concatenate(means).reshape(-1, *sums.shape[1:3])


def _disparity(field: NormalisedViews, reference: np.ndarray, step: int) -> np.ndarray:
    """Uses at most 5x5 views, `step` apart. More would take longer and tell little else."""
    before = np.minimum(2, reference // step)
    taken = tuple(
        slice(at - step * count, at + 2 * step + 1, step) for at, count in zip(reference, before, strict=True)
    )
    views = np.ascontiguousarray(field.views[taken])
    return estimate_disparity(views, (int(before[0]), int(before[1])), ~field.dead[taken]) / np.float32(step)


def _finer_gains(
    light_field: LightField, origins: np.ndarray, offsets: np.ndarray, gains: np.ndarray, disparity: np.ndarray
) -> np.ndarray:
    """Compares the same points of the scene in every view, so that parallax does not pass for brightness."""
    y, x = (np.arange(0, side, side // _GAIN_SAMPLES | 1) for side in disparity.shape)
    means = np.empty(gains.shape, np.float32)
    for mean, origin, offset in zip(means, origins, offsets, strict=True):
        rows, columns = (
            (at - disparity[y][:, x] * views).round().astype(int).clip(0, side - 1)
            for at, views, side in zip((y[:, None], x), offset, disparity.shape, strict=True)
        )
        mean[:] = _rgb(light_field.data[tuple(origin)][rows, columns], light_field.white).mean((0, 1))
    levels = (gains * means).clip(1e-3)
    return (levels[0] / levels).clip(1 / _MOST_GAIN, _MOST_GAIN)


def _rgb(stored: np.ndarray, white: float) -> np.ndarray:
    colours = colour_channels(usable_view(stored, white))
    return np.ascontiguousarray(colours) if colours.shape[2] == 3 else colours.repeat(3, 2)


def _moved(view: np.ndarray, y: np.ndarray, x: np.ndarray, disparity: np.ndarray, offset: np.ndarray) -> np.ndarray:
    down, right = offset.astype(np.float32)
    x, y = x - disparity * right, y[:, None] - disparity * down
    return cv2.remap(view, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
