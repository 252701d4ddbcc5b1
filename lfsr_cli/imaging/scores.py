"""PSNR and SSIM of pictures whose white is 1."""

import numpy as np

HIGHEST_PSNR = 140.0
"""Identical pictures get this. JSON has no infinity, and the rounding of float32 lies about here."""
SSIM_WINDOW = 11


def psnr(picture: np.ndarray, truth: np.ndarray) -> float:
    return psnr_of_error(float(np.square(picture - truth, dtype=float).mean()))


def psnr_of_error(mean_squared_error: float) -> float:
    return float(-10 * np.log10(max(mean_squared_error, 10 ** (-HIGHEST_PSNR / 10))))


def ssim(picture: np.ndarray, truth: np.ndarray, data_range: float, sample_covariance: bool) -> float:
    """Scores luma (H, W) with scikit-image, as BasicLFSR does. MATLAB's form is that without `sample_covariance`."""
    from skimage.metrics import structural_similarity  # It is slow to import, and only scoring needs it.

    return float(
        structural_similarity(
            picture.astype(float),
            truth.astype(float),
            data_range=data_range,
            gaussian_weights=True,
            sigma=1.5,
            use_sample_covariance=sample_covariance,
            K1=0.01,
            K2=0.03,
        )
    )
