"""A scene as two layers: what the central view shows, and what lies behind the edges of its near things."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from lfsr_cli.geometry.shifting import sampled
from lfsr_cli.geometry.viewpoints import Viewpoints
from lfsr_cli.imaging.resize import resized
from lfsr_cli.imaging.sharpening import blur

_SMALLEST_JUMP, _JUMP_SHARE = 0.12, 0.04  # Depth jumps where it changes by this much, and by this share of its range.
_FAINT_CONTRAST = 0.06  # Between two sides that differ less, the picture does not show where the edge is.
_EMPTY = np.float32(-1e9)


@dataclass(frozen=True)
class Layer:
    picture: np.ndarray
    """It is (H, W, C), as it would be displayed."""
    disparity: np.ndarray
    """It is float32 (H, W), in the pixels of the input's views."""


@dataclass(frozen=True)
class Layers:
    front: Layer
    back: Layer
    """It equals the front wherever nothing is hidden."""
    scale: float
    """So many of their pixels make one of the input's."""

    @classmethod
    def of(cls, picture: np.ndarray, disparity: np.ndarray, viewpoints: Viewpoints) -> Self:
        """The central `picture` and its `disparity` may each have any size."""
        size, view_size = picture.shape[:2], viewpoints.disparity.shape
        scale = size[1] / view_size[1]
        front = Layer(picture, fitted(disparity, picture))
        coarse = Layer(resized(picture, view_size), resized(front.disparity, view_size, cv2.INTER_NEAREST_EXACT))
        hidden = _hidden(coarse, viewpoints)
        behind = resized(hidden.disparity, size, cv2.INTER_NEAREST_EXACT)
        is_hidden = behind < _with_rims(front.disparity, scale) - _jump(disparity)
        back = Layer(
            np.where(is_hidden[..., None], resized(hidden.picture, size), picture),
            np.where(is_hidden, np.minimum(behind, front.disparity), front.disparity),
        )
        return cls(front, back, scale)

    def seen_from(self, offset: np.ndarray, focus: float) -> Self:
        """Moves the viewpoint so many views down and right. Points of the disparity `focus` keep their place."""
        if not offset.any():
            return self
        step = (self.scale * offset).astype(np.float32)
        front, is_uncovered = _moved(self.front, step, focus, self.scale)
        rough = _taken(self.back.disparity, _sources(self.back.disparity, step, focus), cv2.INTER_NEAREST)
        behind = np.minimum(rough, self.back.disparity)
        back = Layer(_taken(self.back.picture, _sources(behind, step, focus), cv2.INTER_LINEAR), behind)
        cv2.copyTo(back.picture, is_uncovered, front.picture)
        cv2.copyTo(back.disparity, is_uncovered, front.disparity)
        return type(self)(front, back, self.scale)


def fitted(disparity: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """Brings a disparity map to the size of a picture. If that enlarges it, its jumps move to the picture's edges."""
    size = picture.shape[:2]
    factor = size[1] / disparity.shape[1]
    if factor < 1.2:
        return resized(disparity, size, cv2.INTER_NEAREST_EXACT)
    reach = np.ones((5, 5), np.uint8)
    far, near = cv2.erode(disparity, reach), cv2.dilate(disparity, reach)
    is_near = disparity > (far + near) / 2
    at_jump = cv2.morphologyEx(disparity, cv2.MORPH_GRADIENT, np.ones((3, 3))) > _jump(disparity)
    enlarged = resized(disparity, size, cv2.INTER_LINEAR)
    in_doubt = resized(cv2.dilate(at_jump.astype(np.uint8), np.ones((3, 3))), size, cv2.INTER_NEAREST_EXACT) > 0
    points = (np.argwhere(in_doubt) + 0.5) / factor - 0.5
    coarse = resized(picture, disparity.shape)
    (far_colour, far_side), (near_colour, near_side) = (
        np.split(sampled(_spread(np.dstack([coarse, disparity]), side, at_jump), points), [-1], 1)
        for side in (~is_near, is_near)
    )
    # The colour of a pixel says how much of it the near side covers, as far as the two sides differ.
    contrast, expected = near_colour - far_colour, sampled(blur(is_near.astype(np.float32), 0.7), points)
    shown = ((picture[in_doubt] - far_colour) * contrast).mean(1) + _FAINT_CONTRAST**2 * expected
    cover = np.zeros(size, np.float32)
    cover[in_doubt] = (shown / (np.square(contrast).mean(1) + _FAINT_CONTRAST**2)).clip(0, 1) + expected - 1
    enlarged[in_doubt] = np.where(blur(cover, 0.35 * factor)[in_doubt] > 0, near_side[:, 0], far_side[:, 0])
    return enlarged


def _jump(disparity: np.ndarray) -> float:
    return max(_SMALLEST_JUMP, _JUMP_SHARE * float(np.ptp(disparity)))


def _spread(values: np.ndarray, side: np.ndarray, at_jump: np.ndarray) -> np.ndarray:
    """Continues the values (H, W, C) on one side of each jump a little way past it."""
    weights = (side * np.where(at_jump, 0.05, 1) + 1e-6).astype(np.float32)[..., None]
    return blur(values * weights, 1.2) / blur(weights, 1.2)


def _hidden(seen: Layer, viewpoints: Viewpoints) -> Layer:
    """Continues the far side of each jump behind the near side, in its real colours where an outer view has them."""
    disparity, jump = seen.disparity, _jump(seen.disparity)
    close, within_reach = (cv2.dilate(disparity, np.ones((side, side))) - disparity > jump for side in (3, 5))
    is_source = within_reach & ~close  # The pixels right at the edge have some of the near side's colour.
    if not is_source.any():
        return seen
    _, nearest = cv2.distanceTransformWithLabels(
        (~is_source).astype(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    behind = cv2.medianBlur(disparity[is_source][nearest - 1], 5)
    picture = blur(seen.picture[is_source][nearest - 1], 1.5)
    is_hidden = behind < cv2.dilate(disparity, np.ones((3, 3))) - jump
    points, far = np.argwhere(is_hidden), behind[is_hidden][:, None]
    gaps = cv2.dilate(disparity, np.ones((3, 3)))[is_hidden][:, None] - far
    total, weights = 0.05 * picture[is_hidden], np.full_like(far, 0.05)
    cover = cv2.dilate(disparity, np.ones((3, 3)))
    for offset in _outermost(viewpoints.offsets):
        is_clear = sampled(cover, points + gaps * offset)[:, None] < far + gaps / 4
        total += is_clear * sampled(viewpoints.view(offset), points - far * offset)
        weights += is_clear
    picture[is_hidden] = total / weights
    return Layer(picture, behind)


def _outermost(offsets: np.ndarray) -> np.ndarray:
    """Picks the view that lies farthest out in each of eight directions."""
    directions = np.exp(2j * np.pi * np.arange(8) / 8)
    turned = (offsets[:, 0] + 1j * offsets[:, 1]) / directions[:, None]
    return offsets[np.unique((turned.real - 0.1 * np.abs(turned.imag)).argmax(1))]


def _with_rims(disparity: np.ndarray, scale: float) -> np.ndarray:
    """The pixels along an edge move with the near side, so that it stays smooth and leaves no outline behind."""
    return cv2.dilate(disparity, np.ones((2 * round(max(1, scale / 2)) + 1,) * 2))


def _moved(layer: Layer, step: np.ndarray, focus: float, scale: float) -> tuple[Layer, np.ndarray]:
    """Sends each point to its new place, where the nearest hides the others. Also marks where none arrives."""
    disparity = _with_rims(layer.disparity, scale)
    height, width = disparity.shape
    x, y = (
        place.clip(-1, side, out=place).round(out=place).astype(np.int32) + 1
        for place, side in zip(_sources(disparity, -step, focus), (width, height), strict=True)
    )
    nearest = np.full((height + 2, width + 2), _EMPTY)
    np.maximum.at(nearest.ravel(), (y * (width + 2) + x).ravel(), disparity.ravel())
    nearest = cv2.morphologyEx(nearest[1:-1, 1:-1], cv2.MORPH_CLOSE, np.ones((3, 3)))  # Stretching leaves cracks.
    is_uncovered = (nearest == _EMPTY).view(np.uint8)
    cv2.copyTo(disparity, is_uncovered, nearest)
    return Layer(_taken(layer.picture, _sources(nearest, step, focus), cv2.INTER_CUBIC), nearest), is_uncovered


def _sources(disparity: np.ndarray, step: np.ndarray, focus: float) -> tuple[np.ndarray, np.ndarray]:
    """Gives the x and y in the central view of what a moved viewpoint sees at this disparity."""
    rows, columns = (np.arange(side, dtype=np.float32) for side in disparity.shape)
    relative = disparity - np.float32(focus)
    return columns + step[1] * relative, rows[:, None] + step[0] * relative


def _taken(values: np.ndarray, places: tuple[np.ndarray, np.ndarray], method: int) -> np.ndarray:
    return cv2.remap(values, *places, method, borderMode=cv2.BORDER_REFLECT).reshape(values.shape)
