"""Semi-global matching, which fills flat areas from their surroundings and lets depth jump at the picture's edges."""

import cv2
import numpy as np

from lfsr_cli.geometry.matching import COST_UNIT, heaviness
from lfsr_cli.imaging.sharpening import blur
from lfsr_cli.parallel import parallel_map

# These are the prices of a step of one label, and of a larger one at an edge and where the picture is flat.
_SLANT, _SLANT_IN_NOISE = 0.1, 0.2
_EDGE_JUMP, _FLAT_JUMP = 0.1, 1.9
_FAINTEST_EDGE = 0.002
_SIDEWAYS_SHARE = 16  # A path takes in this fraction of those that cross it, which keeps streaks away.
_OWN_WEIGHT = 6


def aggregated(costs: np.ndarray, picture: np.ndarray, noise: float) -> np.ndarray:
    """Takes and gives int16 (H, labels, W). `picture` is the view (H, W, C) that they belong to."""
    smooth = blur(cv2.bilateralFilter(picture, 7, 5 * picture.shape[2] * noise, 2).reshape(picture.shape), 0.5)
    jumps = [_jump_prices(way, noise) for way in (smooth, smooth.swapaxes(0, 1))]
    slant = np.int16(COST_UNIT * (_SLANT + _SLANT_IN_NOISE * heaviness(noise)))

    def first(way: int) -> np.ndarray:
        paths = _path_costs(_transposed(costs) if way else costs, jumps[way], slant)
        paths //= _SIDEWAYS_SHARE
        crossing = np.add(_transposed(paths) if way else paths, costs)
        return crossing if way else _transposed(crossing)

    def second(way: int, crossing: np.ndarray) -> np.ndarray:
        paths = _path_costs(crossing, jumps[way], slant)
        return _transposed(paths) if way else paths

    total, across = parallel_map(second, (0, 1), parallel_map(first, (1, 0)))
    total += across
    total += np.multiply(costs, _OWN_WEIGHT, out=across)
    return total


def _jump_prices(picture: np.ndarray, noise: float) -> np.ndarray:
    """Gives them for the steps down (H - 1, W). An edge must stand out from the noise, and from the texture near it."""
    steps = np.abs(np.diff(picture, axis=0)).mean(2)
    texture = np.square(cv2.blur(np.sqrt(steps), (11, 11))) if steps.size else steps
    flatness = np.exp(-steps / (0.8 * noise + _FAINTEST_EDGE + 1.5 * texture))
    return (COST_UNIT * (_EDGE_JUMP + (_FLAT_JUMP - _EDGE_JUMP) * flatness)).astype(np.int16)


def _path_costs(costs: np.ndarray, jumps: np.ndarray, slant: np.int16) -> np.ndarray:
    """Gives the cost of the best paths to each label, from above and from below."""
    total = np.zeros_like(costs)
    for step in (1, -1):
        path = costs[::step][0].copy()
        for row, jump, out in zip(costs[::step][1:], jumps[::step], total[::step][1:], strict=True):
            path -= path.min(0)
            best = np.minimum(path, jump)
            path += slant
            np.minimum(best[1:], path[:-1], out=best[1:])
            np.minimum(best[:-1], path[1:], out=best[:-1])
            out += best
            np.add(row, best, out=path)
    return total


def _transposed(costs: np.ndarray) -> np.ndarray:
    turned = np.empty(costs.shape[::-1], costs.dtype)
    for label in range(costs.shape[1]):
        turned[:, label] = cv2.transpose(costs[:, label])
    return turned
