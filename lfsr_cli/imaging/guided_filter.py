"""The guided filter of He, Sun and Tang, which smooths a picture without crossing the edges of another."""

from collections.abc import Callable

import numpy as np


class GuidedFilter:
    """Fits values, around each pixel, as a straight line in the guide.

    `mean` averages over a pixel's surroundings. Where the guide varies by less than `flat`, the line is level.
    """

    def __init__(self, guide: np.ndarray, mean: Callable[[np.ndarray], np.ndarray], flat: float) -> None:
        self._guide = guide
        self._mean = mean
        self._guide_mean = mean(guide)
        self._spread = mean(guide * guide) - self._guide_mean**2 + flat**2

    def fit(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Gives the slope and the intercept at each pixel."""
        values_mean = self._mean(values)
        slope = (self._mean(values * self._guide) - values_mean * self._guide_mean) / self._spread
        return slope, values_mean - slope * self._guide_mean

    def __call__(self, values: np.ndarray) -> np.ndarray:
        slope, intercept = self.fit(values)
        return self._mean(slope) * self._guide + self._mean(intercept)
