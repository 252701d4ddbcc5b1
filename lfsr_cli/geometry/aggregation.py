"""Pools matching costs over the pixels that probably lie on one surface."""

import cv2
import numpy as np

from lfsr_cli.imaging.guided_filter import GuidedFilter

_WINDOW = (3, 3)
_FLAT = 0.006
_SLANT = 0.0005  # This is the price of a step of one label.
_JUMP = 0.01  # This is the price of a larger step where the picture is flat.
_JUMP_EDGE = 0.02  # An edge of this contrast makes that step cheaper by a factor of e.


def cost_filter(guide: np.ndarray) -> GuidedFilter:
    return GuidedFilter(guide, lambda values: cv2.blur(values, _WINDOW), _FLAT)


def path_costs(costs: np.ndarray, guide: np.ndarray) -> np.ndarray:
    """Matches semi-globally on (H, labels, W). Gives the cost of the best paths to each label, down and up."""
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
