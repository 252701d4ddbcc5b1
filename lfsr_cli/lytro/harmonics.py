"""The pattern that the microlenses print on a sensor image, as Fourier coefficients that vary slowly over the frame."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

_REDUCTION = 4
_DARK = 0.01  # Areas darker than this count for less.
_CLIPPED_WEIGHT = 0.02


@dataclass(frozen=True)
class LensPattern:
    """A sensor image relative to the mean under each lens, which takes the scene out of it."""

    ripple: np.ndarray
    """It holds weight times (value / mean - 1), as (H, W)."""
    weights: np.ndarray
    """It holds the sum of the weights in each window, as (rows, columns)."""
    step: int
    """Windows are centred on multiples of it, and overlap by half."""

    @classmethod
    def of(cls, mosaic: np.ndarray, pitch: float) -> Self:
        """Takes linear float32 values that clip at 1."""
        height, width = mosaic.shape
        small_size = width // _REDUCTION, height // _REDUCTION
        small = cv2.resize(mosaic, small_size, interpolation=cv2.INTER_AREA)
        mean = cv2.GaussianBlur(small, (0, 0), 0.6 * pitch / _REDUCTION).clip(0)
        clipped = cv2.resize(cv2.compare(mosaic, 0.98, cv2.CMP_GE), small_size, interpolation=cv2.INTER_AREA)  # type: ignore[call-overload]
        clipped = cv2.GaussianBlur(cv2.dilate(clipped, np.ones((7, 7))) / np.float32(64), (0, 0), pitch / _REDUCTION)
        gain = np.maximum(1 - clipped, np.float32(_CLIPPED_WEIGHT)) / (mean + np.float32(_DARK))
        ripple = cv2.resize(mean, (width, height))
        cv2.subtract(mosaic, ripple, ripple)
        cv2.multiply(ripple, cv2.resize(gain, (width, height)), ripple)
        step = int(np.clip(min(height, width) // 3, 32, 192))
        down, across = (_windows(side, step)[:, _REDUCTION // 2 :: _REDUCTION] for side in mosaic.shape)
        weights = down[:, : len(mean)] @ (mean * gain) @ across[:, : mean.shape[1]].T
        return cls(ripple, _REDUCTION**2 * weights, step)

    @property
    def window_centres(self) -> np.ndarray:
        """The x and y of each window's weight, as (rows, columns, 2). The frame cuts off the outer windows."""
        down, across = (_windows(side, self.step) for side in self.ripple.shape)
        y, x = (windows @ np.arange(windows.shape[1]) / windows.sum(1) for windows in (down, across))
        return np.stack(np.meshgrid(x, y), -1)

    def analyse(self, frequencies: np.ndarray, origin: np.ndarray) -> np.ndarray:
        """Gives weighted sums (rows, columns, K) for `frequencies` (K, 2) in cycles a pixel, in phase at `origin`."""
        (down, waves_down), (across, waves_across) = self._waves(-frequencies, origin)
        sums = np.empty((len(down), len(across), len(frequencies)), np.complex64)
        for column, window in enumerate(across):
            pixels = self._extent(column, len(across))
            waves = (window[pixels, None] * waves_across[pixels]).view(np.float32)
            rows = (self.ripple[:, pixels] @ waves).view(np.complex64) * waves_down
            sums[:, column] = (down @ rows.view(np.float32)).view(np.complex64)
        return sums

    def synthesise(self, coefficients: np.ndarray, frequencies: np.ndarray, origin: np.ndarray) -> np.ndarray:
        """Gives the real part (H, W) of the series with `coefficients` (rows, columns, K)."""
        (down, waves_down), (across, waves_across) = self._waves(frequencies, origin)
        image = np.zeros_like(self.ripple)
        for column, window in enumerate(across):
            pixels = self._extent(column, len(across))
            rows = (down.T @ coefficients[:, column].astype(np.complex64).view(np.float32)).view(
                np.complex64
            ) * waves_down
            waves = window[pixels, None] * waves_across[pixels].conj()
            image[:, pixels] += rows.view(np.float32) @ waves.view(np.float32).T
        return image

    def _extent(self, column: int, count: int) -> slice:
        return slice(max(0, (column - 1) * self.step), (column + 1) * self.step if column + 1 < count else None)

    def _waves(self, frequencies: np.ndarray, origin: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Gives the windows (count, pixels) and the waves (pixels, K), down the frame and then across it."""
        cycles = (
            np.outer(np.arange(side) - origin[xy], frequencies[:, xy])
            for side, xy in zip(self.ripple.shape, (1, 0), strict=True)
        )
        return [(_windows(len(turns), self.step), np.exp(2j * np.pi * turns).astype(np.complex64)) for turns in cycles]


def _windows(length: int, step: int) -> np.ndarray:
    """Makes Hann windows that sum to one. The last takes whatever is left, so that none is a sliver."""
    count = max(2, length // step + 1)
    distance = np.minimum(np.arange(length) / step, count - 1) - np.arange(count)[:, None]
    return np.square(np.cos(np.pi / 2 * distance.clip(-1, 1))).astype(np.float32)
