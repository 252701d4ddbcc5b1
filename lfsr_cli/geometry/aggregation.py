"""Pools matching costs over the pixels that probably lie on one surface."""

import cv2
import numpy as np

_WINDOW, _FLAT = (3, 3), 0.006
_SLANT, _JUMP = 0.0005, 0.01  # the price of a step of one label, and of a larger one where the picture is flat
_JUMP_EDGE = 0.02


class GuidedFilter:
    """He, Sun and Tang's mean, which stops at the edges of a guide."""

    def __init__(self, guide: np.ndarray) -> None:
        self.guide, self.mean = guide, cv2.blur(guide, _WINDOW)
        self.spread = cv2.blur(guide * guide, _WINDOW) - self.mean**2 + _FLAT**2

    def __call__(self, values: np.ndarray) -> np.ndarray:
        mean = cv2.blur(values, _WINDOW)
        slope = (cv2.blur(values * self.guide, _WINDOW) - mean * self.mean) / self.spread
        return cv2.blur(slope, _WINDOW) * self.guide + cv2.blur(mean - slope * self.mean, _WINDOW)


def path_costs(costs: np.ndarray, guide: np.ndarray) -> np.ndarray:
    """Semi-global matching on (H, labels, W): the cost of the best paths to each label from above and from below."""
    total = np.zeros_like(costs)
    jumps = _SLANT + _JUMP * np.exp(-np.abs(np.diff(guide, axis=0)) / _JUMP_EDGE)
    for step in (1, -1):
        path = costs[::step][0]
        for row, jump, out in zip(costs[::step][1:], jumps[::step], total[::step][1:], strict=True):
            path = path - path.min(0)
            best = np.minimum(path, jump)
            np.minimum(best[1:], path[:-1] + _SLANT, out=best[1:])
            np.minimum(best[:-1], path[1:] + _SLANT, out=best[:-1])
            out += best
            path = row + best
    return total
