"""Scores a disparity map as the HCI benchmark does."""

from pathlib import Path

import cv2
import numpy as np

from lfsr_cli.errors import InputError, about

BAD_PIXEL = 0.07


def score_disparity(disparity: np.ndarray, truth_path: Path, border: int) -> dict[str, float]:
    """Pixels whose truth is not finite are left out, like the border."""
    with about(truth_path, InputError):
        try:
            truth = cv2.imdecode(np.fromfile(truth_path, np.uint8), cv2.IMREAD_UNCHANGED)
        except cv2.error:
            truth = None
        if truth is None or truth.dtype.kind != "f" or truth.ndim != 2:
            raise InputError("is not a disparity map; give a PFM with one channel")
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
