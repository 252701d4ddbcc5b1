"""PSNR and SSIM of luma (H, W) whose white is 1."""

import cv2
import numpy as np

HIGHEST_PSNR = 140.0
"""Given for identical pictures: JSON has no infinity, and float32's own rounding lies about here."""
SSIM_WINDOW = 11


def psnr(picture: np.ndarray, truth: np.ndarray) -> float:
    error = np.square(picture - truth, dtype=float).mean()
    return float(-10 * np.log10(max(error, 10 ** (-HIGHEST_PSNR / 10))))


def ssim(picture: np.ndarray, truth: np.ndarray, ranges: tuple[float, ...], sample_covariance: bool) -> list[float]:
    """For each data range, under a Gaussian window of sigma 1.5 and without the border that it would leave.

    scikit-image has `sample_covariance` and MATLAB does not.
    """
    margin = SSIM_WINDOW // 2

    def mean(values: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(values, (SSIM_WINDOW, SSIM_WINDOW), 1.5)[margin:-margin, margin:-margin]

    x, y = picture.astype(float), truth.astype(float)
    mean_x, mean_y = mean(x), mean(y)
    product, squares = 2 * mean_x * mean_y, mean_x**2 + mean_y**2
    correction = SSIM_WINDOW**2 / (SSIM_WINDOW**2 - 1) if sample_covariance else 1
    covariance, variances = correction * (2 * mean(x * y) - product), correction * (mean(x * x + y * y) - squares)
    constants = [((0.01 * size) ** 2, (0.03 * size) ** 2) for size in ranges]
    return [
        float(((product + c1) * (covariance + c2) / ((squares + c1) * (variances + c2))).mean()) for c1, c2 in constants
    ]
