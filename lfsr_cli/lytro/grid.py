"""Measures the hexagonal grid of microlenses on a white image or an ordinary photograph."""

from dataclasses import dataclass

import cv2
import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.lytro.harmonics import LensPattern

_FUNDAMENTALS = np.array([[1, 0], [0, 1], [1, 1]])
_PITCH_RANGE, _ROTATION_RANGE = 0.06, 0.03  # The metadata may be this wrong.
_CROP = 1024
_PEAK_SIGMA = 0.7
_LEAST_CONTRAST, _LEAST_COHERENCE = 0.004, 0.85


@dataclass(frozen=True)
class LensGrid:
    """Lens (i, j) is centred on `origin + i * basis[0] + j * basis[1]`, as x and y with the first pixel at 0, 0."""

    origin: np.ndarray
    basis: np.ndarray
    """The step along a row, and the step to the next row's lens half a pitch to the right."""

    @classmethod
    def regular(cls, pitch: float, rotation: float) -> "LensGrid":
        angles = rotation + np.radians([0, 60])
        return cls(np.zeros(2), pitch * np.column_stack([np.cos(angles), np.sin(angles)]))

    @property
    def pitch(self) -> float:
        return float(np.hypot(*self.basis[0]))

    @property
    def rotation(self) -> float:
        return float(np.arctan2(self.basis[0, 1], self.basis[0, 0]))

    @property
    def reciprocal(self) -> np.ndarray:
        """The frequencies of i and of j, in cycles a pixel."""
        return np.linalg.inv(self.basis).T

    def nearest_centres(self, points: np.ndarray) -> np.ndarray:
        """Finds them for points (..., 2) that lie well inside their lenses."""
        return self.origin + np.round((points - self.origin) @ self.reciprocal.T) @ self.basis

    def distance_to(self, other: "LensGrid", shape: tuple[int, ...]) -> float:
        """How far apart the lens centres of two grids get within a frame."""
        points = self.nearest_centres(np.stack(np.meshgrid(*(np.linspace(0, side, 9) for side in shape[::-1])), -1))
        return float(np.linalg.norm(points - other.nearest_centres(points), axis=-1).max())


def measure_grid(pattern: LensPattern, pitch: float, rotation: float) -> LensGrid:
    """Three Fourier peaks give the spacing, and their phases over the frame give the origin and refine it.

    The origin cannot come from the metadata: sources disagree on its sign, and the wrong one falls between lenses.
    """
    reciprocal = _strongest_lattice(pattern.ripple, pitch, rotation)
    middle = (np.array(pattern.ripple.shape[::-1]) - 1) / 2
    sums = pattern.analyse(reciprocal, middle)
    drift = _drift(sums, pattern.step)
    sums *= np.exp(-2j * np.pi * (pattern.window_centres - middle) @ drift.T)
    # Each peak's phase at the middle says how far that is from a lens.
    basis = np.linalg.inv(reciprocal + drift).T
    grid = LensGrid(middle - np.angle(sums.sum((0, 1))) / (2 * np.pi) @ basis, basis)
    grid, sums = _refined(grid, pattern, _FUNDAMENTALS)
    # The third peak has no phase of its own to choose, so its agreement shows that the lattice is real.
    least = np.maximum(_LEAST_COHERENCE * np.abs(sums).sum(0), _LEAST_CONTRAST * pattern.weights.sum())
    if not (sums.real.sum(0) > least).all():
        raise InputError("the grid of microlenses cannot be found: the picture is too dark, too bright or damaged")
    # Uneven light within the lenses pulls the first peaks outward. Higher ones follow the lenses' rims.
    return _refined(grid, pattern, _orders(grid, 3.6 / grid.pitch))[0]


def _refined(grid: LensGrid, pattern: LensPattern, orders: np.ndarray) -> tuple[LensGrid, np.ndarray]:
    """Fits the phases of i and j as planes over the frame. Also gives the sums (windows, K) with that fit taken out."""
    sums = pattern.analyse(orders @ grid.reciprocal, grid.origin).reshape(-1, len(orders))
    # A symmetric lens makes every coefficient real, and the first ones positive.
    signs = 1 if orders is _FUNDAMENTALS else np.sign(sums.real.sum(0))
    places = np.column_stack([(pattern.window_centres - grid.origin).reshape(-1, 2), np.ones(len(sums))])
    design, planes = np.einsum("ka,wb->wkab", orders, places).reshape(-1, 6), np.zeros((2, 3))
    for _ in range(4):
        rest = (signs * sums).ravel() * np.exp(-2j * np.pi * design @ planes.ravel())
        trust = np.sqrt(np.abs(rest)) * np.cos(np.angle(rest) / 2) ** 2
        planes += np.linalg.lstsq(trust[:, None] * design, trust * np.angle(rest) / (2 * np.pi))[0].reshape(2, 3)
    basis = np.linalg.inv(grid.reciprocal + planes[:, :2]).T
    return LensGrid(grid.origin - planes[:, 2] @ basis, basis), rest.reshape(sums.shape)


def _orders(grid: LensGrid, highest: float) -> np.ndarray:
    """Lists the harmonics (K, 2) of the lattice, one of each opposite pair, below a frequency in cycles a pixel."""
    orders = np.array([(i, j) for i in range(16) for j in range(-15, 16) if (i, j) > (0, 0)])
    return orders[np.hypot(*(orders @ grid.reciprocal).T) < highest]


def estimate_fall_off(pattern: LensPattern, grid: LensGrid) -> np.ndarray:
    """Gives the white image that a photograph implies: the mean image under each area's lenses, peaking at 1."""
    frequencies = _orders(grid, 0.43) @ grid.reciprocal  # This stops short of the Bayer pattern's 0.5.
    sums = pattern.analyse(frequencies, grid.origin)
    weights = pattern.weights.reshape(-1, 1)
    prior = 0.05 * weights.mean()  # With this, dark areas take the frame's mean.
    targets = sums.reshape(len(weights), -1) + prior * sums.sum((0, 1)) / weights.sum()
    # Parallax makes the mean image lopsided from place to place, and must stay. The optics do so only smoothly.
    x, y = (pattern.window_centres - grid.origin).reshape(-1, 2).T / max(pattern.ripple.shape)
    degree = min(4, min(pattern.weights.shape) // 5)
    terms = np.column_stack([x**i * y**j for i in range(degree + 1) for j in range(degree + 1 - i)])
    lopsided = terms @ np.linalg.solve(terms.T @ ((weights + prior) * terms), terms.T @ targets.imag)
    series = 2 * (targets.real / (weights + prior) + 1j * lopsided).reshape(sums.shape)
    series = np.concatenate([np.ones_like(series[..., :1]), series], -1)
    frequencies = np.vstack([(0, 0), frequencies])
    # The series rings most at the very centre of a lens, so the peak is taken over a small area around that.
    around_centre = np.exp(-2 * (np.pi * _PEAK_SIGMA) ** 2 * np.square(frequencies).sum(1))
    return pattern.synthesise(series / (series.real @ around_centre)[..., None], frequencies, grid.origin)


def _strongest_lattice(ripple: np.ndarray, pitch: float, rotation: float) -> np.ndarray:
    height, width = (min(_CROP, side) for side in ripple.shape)
    window, power = cv2.createHanningWindow((width, height), cv2.CV_32F), np.zeros((_CROP, _CROP), np.float32)
    tops, lefts = (
        np.unique(np.linspace(0, room, 7)[1::2].astype(int)) for room in np.subtract(ripple.shape, (height, width))
    )
    for top in tops:
        for left in lefts:
            crop = np.pad(
                window * ripple[top : top + height, left : left + width], ((0, _CROP - height), (0, _CROP - width))
            )
            power += np.square(np.abs(cv2.dft(crop, flags=cv2.DFT_COMPLEX_OUTPUT).view(np.complex64)[..., 0]))
    pitches = pitch * (1 + np.linspace(-_PITCH_RANGE, _PITCH_RANGE, 121))[:, None, None]
    angles = rotation + np.linspace(-_ROTATION_RANGE, _ROTATION_RANGE, 61)[:, None]
    peaks = 2 / np.sqrt(3) / pitches * np.exp(1j * (angles + np.radians([-30, 90, 30])))
    x, y = ((part * _CROP % _CROP).astype(np.float32).reshape(-1, 3) for part in (peaks.real, peaks.imag))
    smooth = cv2.GaussianBlur(np.fft.fftshift(power), (0, 0), 1)
    strength = cv2.remap(np.fft.ifftshift(smooth), x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP).clip(1e-20)
    best = peaks.reshape(-1, 3)[np.log(strength).sum(1).argmax(), :2]
    return np.column_stack([best.real, best.imag])


def _drift(sums: np.ndarray, step: int) -> np.ndarray:
    """Gives the error (K, 2) of some frequencies, from how their phases turn between neighbouring windows."""
    across, down = sums[:, 1:] * sums[:, :-1].conj(), sums[1:] * sums[:-1].conj()
    return np.column_stack([np.angle(turns.sum((0, 1))) for turns in (across, down)]) / (2 * np.pi * step)
