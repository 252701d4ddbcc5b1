"""Gaussian blur, unsharp masking, and its inverse, on (H, W[, C]) floats."""

import cv2
import numpy as np


def blur(picture: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(picture, (0, 0), sigma, borderType=cv2.BORDER_REFLECT).reshape(picture.shape)


def unsharp(picture: np.ndarray, amount: float, radius: float = 1.0) -> np.ndarray:
    return picture + amount * (picture - blur(picture, radius))


def undo_unsharp(picture: np.ndarray, amount: float) -> np.ndarray:
    """The inverse of `unsharp` at radius 1."""
    impulse = np.zeros((11, 11))
    impulse[5, 5] = 1
    inverse = np.fft.fftshift(np.fft.ifft2(1 / np.abs(np.fft.fft2(unsharp(impulse, amount)))).real)
    return cv2.filter2D(picture, -1, inverse, borderType=cv2.BORDER_REFLECT).reshape(picture.shape)
