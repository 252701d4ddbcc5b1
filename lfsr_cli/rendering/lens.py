"""What a lens of a round aperture makes of a scene's layers.

The scene is cut into slices by how far out of focus it is. Each is spread over its disc in linear light, at a
resolution that suits that disc. From near to far, each then fills the share of a pixel that the nearer ones have left.
"""

import functools
import math
from itertools import groupby

import cv2
import numpy as np

from lfsr_cli.imaging.colour import from_unit, linear_to_srgb, srgb_to_linear
from lfsr_cli.imaging.highlights import fold_highlights, unfold_highlights
from lfsr_cli.imaging.resize import resized
from lfsr_cli.imaging.sharpening import blur
from lfsr_cli.parallel import parallel_map
from lfsr_cli.rendering.layers import Layers

_GROWTH = 0.12  # The discs of neighbouring slices differ by one pixel of radius, and by this share of it.
_CLIPPED_LIGHT = 10  # A small light that was clipped is taken to have been so many times as bright as white.
_REDUCED_FROM = (3.5, 12, 40, 120)  # From each of these radii on, a slice has half the resolution.
_NEARLY_CLIPPED, _CLIPPED = 0.975, 0.995
_AT_ONCE = 4
_LEVELS = np.linspace(0, 1, 2**16, dtype=np.float32)
_SMALL_LIGHT = 4  # This is a radius in the input's pixels.
_DARKER_AROUND = 0.35
_SOLID = 0.95
Planes = list[np.ndarray]


def through_lens(layers: Layers, focus: float, radius: float, brightest: float = 1.0) -> np.ndarray:
    """Gives the picture through an aperture of `radius` views. White stands for the linear light `brightest`."""
    front, back = layers.front, layers.back
    if not radius:
        return front.picture
    # The pixels along an edge go with the near side, or their colour would spread around it as a halo.
    disparity = cv2.dilate(front.disparity, np.ones((3, 3))) if layers.scale > 1.5 else front.disparity
    discs = [np.float32(radius * layers.scale) * (each - np.float32(focus)) for each in (disparity, back.disparity)]
    slices = [np.copysign(np.log1p(_GROWTH * np.abs(disc)), disc) / np.float32(math.log1p(_GROWTH)) for disc in discs]
    shares = np.ones_like(disparity), _share_of_back(discs, slices)
    lights = parallel_map(
        lambda layer, disc: _light(layer.picture, disc, layers.scale, brightest), (front, back), discs
    )
    numbers = range(math.ceil(slices[0].max()), math.floor(min(each.min() for each in slices)) - 1, -1)

    surfaces = list(zip(lights, slices, shares, strict=True))
    totals = [np.zeros_like(disparity) for _ in range(len(lights[0]) + 1)]
    for _, group in groupby(numbers, _reduction):
        _fill(totals, _spread_group(list(group), surfaces, totals[-1]), 1)
    *light, cover = totals
    cover = brightest * cover.clip(1e-9)
    # A table over the square root of light is fine enough in the shadows.
    shades = linear_to_srgb(fold_highlights(brightest * np.square(_LEVELS), brightest))
    planes = [shades.take(from_unit(np.sqrt((plane / cover).clip(0)), 65535, np.uint16)) for plane in light]
    return cv2.merge(planes).reshape(front.picture.shape)


def glow(picture: np.ndarray, scale: float) -> np.ndarray:
    """Says from 0 to 1 how much each pixel looks like a small light that was clipped."""
    peak = functools.reduce(np.maximum, cv2.split(picture))
    side = 2 * round(2 * _SMALL_LIGHT * scale) + 1
    # In bright surroundings, what is clipped is more likely a wall, the sky or noise.
    stands_out = ((_NEARLY_CLIPPED - cv2.blur(peak, (side, side))) / _DARKER_AROUND - 0.4).clip(0, 1)
    # A speck that only the sharpening has taken to white was no light.
    is_solid = cv2.dilate(blur(peak, 0.5 * scale), np.ones((2 * round(scale) + 1,) * 2)) > _SOLID
    return is_solid * ((peak - _NEARLY_CLIPPED) / (_CLIPPED - _NEARLY_CLIPPED)).clip(0, 1) * stands_out


def constants(brightest: float) -> dict[str, object]:
    """Gives what the viewer's script needs to draw the same picture."""
    return {
        "growth": _GROWTH,
        "reducedFrom": _REDUCED_FROM,
        "smallLight": _SMALL_LIGHT,
        "lostLight": _lost_light(brightest),
        "lightOfShade": unfold_highlights(srgb_to_linear(np.linspace(0, 1, 256)), brightest).round(6).tolist(),
    }


def _radius(number: int) -> float:
    return math.expm1(abs(number) * math.log1p(_GROWTH)) / _GROWTH


def _reduction(number: int) -> int:
    """Gives by how many times a slice is reduced, with the sign of its side of the focus."""
    factor = 2 ** int(np.searchsorted(_REDUCED_FROM, _radius(number)))
    return -factor if number < 0 and factor > 1 else factor


def _share_of_back(discs: list[np.ndarray], slices: list[np.ndarray]) -> np.ndarray:
    """What is hidden shows only through the blurred rim of what hides it."""
    apart = ((slices[0] - slices[1] - 1) / 2).clip(0, 1)
    is_smooth = cv2.morphologyEx(slices[0], cv2.MORPH_GRADIENT, np.ones((3, 3))) < 1
    from_edge = cv2.distanceTransform(is_smooth.view(np.uint8), cv2.DIST_L2, 3)
    rim = np.abs(discs[0])
    return apart * (from_edge < rim + np.minimum(np.abs(discs[1]), 2 * rim))


def _light(picture: np.ndarray, discs: np.ndarray, scale: float, brightest: float) -> Planes:
    """Gives linear light. Clipped lights get back their strength as they leave focus."""
    table = unfold_highlights(srgb_to_linear(_LEVELS), brightest)
    defocus = np.square(discs / np.float32(_SMALL_LIGHT * scale)).clip(max=1)
    gain = 1 + _lost_light(brightest) * glow(picture, scale) * defocus
    return [gain * table[plane] for plane in np.moveaxis(from_unit(picture, 65535, np.uint16), 2, 0)]


def _lost_light(brightest: float) -> float:
    return max(0, _CLIPPED_LIGHT / brightest - 1)


def _spread_group(
    numbers: list[int], surfaces: list[tuple[Planes, np.ndarray, np.ndarray]], covered: np.ndarray
) -> Planes:
    """Spreads neighbouring slices of one resolution behind what is `covered`.

    It gives their light times their cover, and then that cover.
    """
    factor, (height, width) = abs(_reduction(numbers[0])), surfaces[0][1].shape
    size = math.ceil(height / factor), math.ceil(width / factor)
    parts = []
    for light, slices, share in surfaces:
        inside = slices.clip(numbers[-1], numbers[0])
        weight = share * _nearness(slices, inside)
        if factor == 1:
            weight = blur(weight, 0.5)  # This keeps a sharp subject's outline from being jagged.
        planes = [*(_reduced(plane * weight, factor) for plane in light), _reduced(weight, factor)]
        parts.append(
            (planes, np.where(planes[-1] > 0, _reduced(weight * inside, factor) / planes[-1].clip(1e-9), np.inf))
        )

    def spread(number: int) -> Planes:
        totals = [np.zeros(size, np.float32) for _ in parts[0][0]]
        for planes, slices in parts:
            weight = _nearness(slices, np.float32(number))
            for plane, total in zip(planes, totals, strict=True):
                cv2.accumulateProduct(plane, weight, total)
        kernel = _disc(_radius(number) / factor)
        left, top, across, down = cv2.boundingRect((totals[-1] > 0).view(np.uint8))
        reach = len(kernel) // 2
        window = np.s_[max(0, top - reach) : top + down + reach, max(0, left - reach) : left + across + reach]
        for total in totals if across and reach else ():
            total[window] = cv2.filter2D(total[window], -1, kernel, borderType=cv2.BORDER_REFLECT)
        return totals

    # A coarse pixel has as much room as the least covered one within it and around it.
    room = 1 - cv2.erode(covered, np.ones((3 * factor - 2 | 1,) * 2))[::factor, ::factor]
    group = [np.zeros(size, np.float32) for _ in parts[0][0]]
    for first in range(0, len(numbers), _AT_ONCE):
        for planes in parallel_map(spread, numbers[first : first + _AT_ONCE]):
            _fill(group, planes, room)
    full_size = size[0] * factor, size[1] * factor
    return [resized(plane, full_size, cv2.INTER_LINEAR)[:height, :width] for plane in group]


def _nearness(slices: np.ndarray, other: np.ndarray | np.float32) -> np.ndarray:
    """Shares each pixel between the two slices that it lies between."""
    distance = np.abs(slices - other)
    return np.maximum(np.subtract(1, distance, out=distance), 0, out=distance)


def _reduced(plane: np.ndarray, factor: int) -> np.ndarray:
    """OpenCV is several times as fast at a whole factor."""
    padded = cv2.copyMakeBorder(plane, 0, -len(plane) % factor, 0, -plane.shape[1] % factor, cv2.BORDER_REPLICATE)
    return resized(padded, (len(padded) // factor, padded.shape[1] // factor), cv2.INTER_AREA)


def _fill(totals: Planes, planes: Planes, room: np.ndarray | float) -> None:
    """Adds as much of a farther slice as there is room for. Covers add up, so a slanted surface's leave no gap."""
    taken = ((room - totals[-1]) / np.maximum(planes[-1], 1e-6)).clip(0, 1)
    for plane, total in zip(planes, totals, strict=True):
        cv2.accumulateProduct(plane, taken, total)


def _disc(radius: float) -> np.ndarray:
    line = np.arange(-math.ceil(radius - 0.25), math.ceil(radius - 0.25) + 1)
    disc = (max(radius, 0.5) + 0.5 - np.hypot(line, line[:, None])).clip(0, 1)
    return disc / disc.sum()
