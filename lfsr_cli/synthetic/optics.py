"""The light that reaches each pixel of a simulated sensor, traced ray by ray through the lenses to a layered scene."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True)
class Surface:
    """A layer of a scene. It is mirrored beyond its edges."""

    colour: np.ndarray
    """Linear light, as float32 (H, W, 3)."""
    disparity: float | np.ndarray
    opacity: np.ndarray | None = None


@dataclass(frozen=True)
class Rays:
    """Where each pixel of the sensor looks."""

    x: np.ndarray
    """With `y`, the place of its lens, in the pixels of a view and counted from the middle of the scene."""
    y: np.ndarray
    right: np.ndarray
    """With `down`, its offset from the centre of that lens, in the pixels of the sensor."""
    down: np.ndarray
    radius: float
    """That of a lens."""
    bayer: str

    def planes(self) -> Iterator[tuple[tuple[slice, slice], int]]:
        """Yields the pixels of each of the four Bayer planes, with its colour's channel."""
        for (row, column), colour in zip(np.ndindex(2, 2), self.bayer, strict=True):
            yield (slice(row, None, 2), slice(column, None, 2)), "RGB".index(colour)


@dataclass(frozen=True)
class Optics:
    """The defaults blur nothing, so that a test can tell exactly what a decoder should give."""

    blur: float = 0.0
    """The sigma of a lens's area and of the main lens's softness together, in the pixels of a view."""
    crosstalk: float = 0.0
    """The sigma with which light spreads over the sensor, in its own pixels. It mixes directions, not colours."""
    aberration: float = 0.0
    """The disparity that the rim of the main lens adds."""
    dip: float = 0.35
    """The share of light that is lost from the centre of a lens to its rim."""
    rim: float = 7.0
    """How steeply the light ends there."""

    def fall_off(self, rays: Rays, slip: Sequence[float] = (0, 0)) -> np.ndarray:
        """Gives the mosaic for an even light of 1. `slip` moves it right and down, as a white image may be off."""
        return self._spread(self._passed(rays, slip), rays)

    def light(self, rays: Rays, surfaces: Sequence[Surface], scale: int) -> np.ndarray:
        """Gives the mosaic. The surfaces have `scale` pixels to one of a view, and the farthest comes first."""
        mosaic = np.zeros(rays.x.shape, np.float32)
        aberration = np.float32(self.aberration / rays.radius**2) * (rays.right**2 + rays.down**2)
        for surface in surfaces:
            picture = self._blurred(surface, scale)
            method = cv2.INTER_LINEAR if scale > 2 else cv2.INTER_LANCZOS4
            for pixels, channel in rays.planes():
                x = scale * rays.x[pixels] + (picture.shape[1] - 1) / 2
                y = scale * rays.y[pixels] + (picture.shape[0] - 1) / 2
                disparity = surface.disparity
                if isinstance(disparity, np.ndarray):
                    disparity = cv2.remap(disparity, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
                shift = scale * (disparity + aberration[pixels])
                x, y = x + shift * rays.right[pixels], y + shift * rays.down[pixels]
                seen = cv2.remap(picture[..., [channel, 3]], x, y, method, borderMode=cv2.BORDER_REFLECT)
                mosaic[pixels] = mosaic[pixels] * (1 - seen[..., 1]) + seen[..., 0]
        return self._spread(mosaic * self._passed(rays, (0, 0)), rays)

    def _blurred(self, surface: Surface, scale: int) -> np.ndarray:
        """Gives the colour times the opacity, and the opacity."""
        opacity = np.ones(surface.colour.shape[:2], np.float32) if surface.opacity is None else surface.opacity
        picture = np.dstack([surface.colour * opacity[..., None], opacity])
        if not self.blur:
            return picture
        # A pixel takes in a share of the aperture, which blurs what is out of focus.
        sigma = scale * math.sqrt(self.blur**2 + float(np.mean(np.square(surface.disparity))) / 12)
        return cv2.GaussianBlur(picture, (0, 0), sigma)

    def _passed(self, rays: Rays, slip: Sequence[float]) -> np.ndarray:
        off_axis = ((rays.right - float(slip[0])) ** 2 + (rays.down - float(slip[1])) ** 2) / rays.radius**2
        return self._profile(off_axis) / np.float32(self._peak(rays.radius))

    def _profile(self, off_axis: np.ndarray) -> np.ndarray:
        return (1 - self.dip * off_axis) / (1 + off_axis**self.rim)

    def _peak(self, radius: float) -> float:
        """Crosstalk dims the centre of a lens. A camera's exposure is set by what arrives there, so that is 1."""
        off_axis = np.square(2 * (np.indices((5, 5)) - 2) / radius).sum(0)
        return cv2.GaussianBlur(self._profile(off_axis), (0, 0), self.crosstalk / 2)[2, 2] if self.crosstalk else 1.0

    def _spread(self, mosaic: np.ndarray, rays: Rays) -> np.ndarray:
        for pixels, _ in rays.planes() if self.crosstalk else ():
            mosaic[pixels] = cv2.GaussianBlur(mosaic[pixels], (0, 0), self.crosstalk / 2)
        return mosaic


def sensor_noise(light: np.ndarray, iso_gain: float, random: np.random.Generator) -> np.ndarray:
    """Draws the noise of counting photons, of reading them out, and of unequal pixels. A gain of 1 is the least."""
    electron = iso_gain / 6000  # A pixel is full at about so many.
    variance = electron * light.clip(0) + (3 * electron) ** 2 + (0.008 * light) ** 2
    return np.sqrt(variance) * random.standard_normal(light.shape, np.float32)
