"""Scores a disparity map as the HCI benchmark does."""

from pathlib import Path

import numpy as np

from lfsr_cli.errors import InputError, about
from lfsr_cli.formats.images.reading import read_image

BAD_PIXEL = 0.07


def score_disparity(disparity: np.ndarray, truth_path: Path, border: int) -> dict[str, float]:
    """Pixels whose truth is not finite are left out, like the border."""
    with about(truth_path, InputError):
        stored = read_image(truth_path).data[0, 0]
        if stored.dtype.kind != "f" or stored.shape[2] != 1:
            raise InputError("is not a disparity map; give a PFM with one channel")
        truth = stored[..., 0]
        if truth.shape != disparity.shape:
            raise InputError("is {1}x{0} pixels, but the views are {3}x{2}".format(*truth.shape, *disparity.shape))
        error = (disparity - truth)[border : len(truth) - border, border : truth.shape[1] - border]
        error = error[np.isfinite(error)]
        if not error.size:
            raise InputError(f"has no pixels inside a border of {border}; lower --border")
    return {
        "mse_x100": 100 * float(np.square(error).mean()),
        "bad_pixels_percent": 100 * float((np.abs(error) > BAD_PIXEL).mean()),
    }


def as_text(scores: dict[str, float]) -> str:
    return f"MSE x 100: {scores['mse_x100']:.3f}, pixels off by over {BAD_PIXEL}: {scores['bad_pixels_percent']:.2f}%"
