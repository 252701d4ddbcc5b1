"""Measures of what a picture has been through: sharpening and JPEG. Inputs are grey, 0..1."""

import math

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lfsr_cli.imaging.crops import central_crop

_FEWEST_EDGES = 30
_ISOLATED = 5  # An edge this many times as steep as its surroundings does not lie in dense texture.


def halo(pictures: np.ndarray) -> float:
    """Says how far three in four of the strongest edges in (N, H, W) swing back on both sides, over their step.

    That is about -0.03 in clean pictures and 0.06 in sharpened ones. It is minus infinity if there are too few edges,
    or if they lie in dense texture, where the next edge looks like a halo.
    """
    profiles, surroundings = [np.zeros((0, 7))], [np.zeros(0)]
    for crop in central_crop(pictures, 512):
        for steps in (np.diff(way) for way in (crop, crop.T) if way.shape[1] > 7):
            windows = sliding_window_view(steps, 7, 1)
            peaks = np.abs(windows).argmax(2) == 3
            profiles.append(windows[peaks])
            surroundings.append(cv2.blur(np.sqrt(np.abs(steps)), (15, 15))[:, 3:-3][peaks] ** 2)
    steps, around = np.concatenate(profiles), np.concatenate(surroundings)
    strongest = np.argsort(-np.abs(steps[:, 3]))[: len(steps) // 8]
    if len(strongest) < _FEWEST_EDGES * len(pictures):  # Other views only repeat the same edges.
        return -math.inf
    alone = np.median(np.abs(steps[strongest, 3]) / around[strongest]) > _ISOLATED
    steps = steps[strongest] / steps[strongest, 3:4]
    near, far = steps[:, [2, 4]], steps[:, [1, 5]]
    swing = -np.minimum(near, far + np.minimum(near, 0)).max(1)
    doubt = max(0.0, 0.6 / math.sqrt(len(steps)) - 0.016)  # A small picture's few edges vary by chance.
    return float(np.quantile(swing, 0.25)) - doubt if alone else -math.inf


def texture_level(picture: np.ndarray) -> float:
    """Gives the median step between neighbouring pixels."""
    steps = np.abs(np.diff(central_crop(picture, 512)))
    return float(np.median(steps)) if steps.size else 0.0


# Row, column and the standard luminance table's step of the DCT coefficients that most often survive.
_JPEG_STEPS = ((0, 1, 11), (1, 0, 12), (1, 1, 12), (0, 2, 10), (2, 0, 14), (1, 2, 14), (2, 1, 13), (2, 2, 16))


def jpeg_coarseness(picture: np.ndarray) -> float:
    """Gives the quantisation of a picture (H, W) over that of JPEG quality 50: 0.4 at 80, 0.2 at 90, 0 if none.

    It is read from the pixels, whose DCT coefficients stay on multiples of their step in any later file.
    """
    if min(picture.shape) < 24:
        return 0.0
    crops = 255 * central_crop(picture[None], 768)
    # A cropped or turned JPEG has its blocks elsewhere; their borders show where.
    seams = [np.abs(np.diff(crops, axis=axis)).clip(max=8).mean((0, 3 - axis)) for axis in (1, 2)]
    found = tuple((int(np.argmax([seam[i::8].mean() for i in range(8)])) + 1) % 8 for seam in seams)
    for top, left in dict.fromkeys([(0, 0), found]):
        # Drawn graphics also have few distinct coefficients, but on any grid.
        if (coarseness := _coarseness(crops[:, top:, left:])) and not _coarseness(crops[:, top + 3 :, left + 3 :]):
            return coarseness
    return 0.0


def _coarseness(pictures: np.ndarray) -> float:
    blocks = _blocks(pictures).reshape(-1, 8, 8)
    blocks = blocks[(blocks.min((1, 2)) > 1) & (blocks.max((1, 2)) < 254)]
    spectra = _spectra(blocks[:: len(blocks) // 2000 + 1])
    steps, ratios = np.arange(2, 128)[:, None], []
    for row, column, standard in _JPEG_STEPS:
        values = np.abs(spectra[:, row, column])
        nonzero = values > steps / 2
        fit = (np.cos(2 * np.pi * values / steps) * nonzero).sum(1) / np.maximum(nonzero.sum(1), 1)
        fit[fit < 0.3 + 2.5 / np.sqrt(np.maximum(nonzero.sum(1), 1))] = 0  # Chance could give this much.
        if fit.any():
            ratios.append(steps[np.flatnonzero(fit > 0.85 * fit.max())[-1], 0] / standard)
    return float(np.median(ratios)) if len(ratios) >= 3 else 0.0


def _blocks(pictures: np.ndarray) -> np.ndarray:
    """Cuts (N, H, W) into (N, blocks, 8, 8)."""
    count, rows, columns = len(pictures), pictures.shape[1] // 8, pictures.shape[2] // 8
    blocks = pictures[:, : 8 * rows, : 8 * columns].reshape(count, rows, 8, columns, 8)
    return blocks.swapaxes(2, 3).reshape(count, rows * columns, 8, 8)


def _spectra(blocks: np.ndarray) -> np.ndarray:
    basis = cv2.dct(np.eye(8), flags=cv2.DCT_ROWS)
    return basis.T @ blocks @ basis
