"""What real lenses, other decoders and their users do to the views (U, V, H, W, 3) that the simulation gives."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from lfsr_cli.imaging.colour import from_unit, grey, to_unit
from lfsr_cli.lightfield import central_views, each_view, grid_positions
from lfsr_cli.training.samples import Random


def as_developed(views: np.ndarray, is_foreign: bool, random: Random) -> np.ndarray:
    """Views that are `foreign` come from another decoder than ours."""
    views = _through_uneven_lenses(views, random.random() * (2 if is_foreign else 1), random)
    return _from_another_decoder(views, random) if is_foreign else views


def with_fewer_views(views: np.ndarray, chance: float, random: Random) -> np.ndarray:
    if random.random() < chance:
        views = central_views(views, int(random.choice([3, 5, 5, 5, 5, 5, 7])))
    middle = len(views) // 2
    if random.random() < 0.04:
        return views[middle][None] if random.random() < 0.5 else views[middle : middle + 2, middle : middle + 2]
    if random.random() < 0.1:
        views[np.hypot(*(grid_positions(views.shape[:2]) - middle).T) > len(views) / 2] = 0
    return views


def _through_uneven_lenses(views: np.ndarray, amount: float, random: Random) -> np.ndarray:
    """No two lenses are quite alike in light or in place. That shows in every view, and must not pass for detail."""
    gain, right, down = np.float32(amount) * random.standard_normal((3, *views.shape[2:4], 1), np.float32)
    return views * (1 + 0.007 * gain) + 0.04 * (right * np.gradient(views, axis=3) + down * np.gradient(views, axis=2))


def _from_another_decoder(views: np.ndarray, random: Random) -> np.ndarray:
    """Such views are softer and have 8 bits. Lytro's own software also smooths their colour, and leaves grey noise."""
    if random.random() < 0.55:
        views = _with_zipper(views, random)
    luma = grey(views)[..., None]
    if random.random() < 0.65:
        chroma = gaussian_filter(views - luma, random.uniform((0.6, 0.3), (2, 0.8)).repeat(2), axes=range(4))
        views = luma + chroma + 7 / 255 * random.random() ** 2 * _grain(luma.shape, random)
    else:
        views = gaussian_filter(views, random.uniform(0, 0.7), axes=(0, 1), mode="nearest")
    across, down = (np.array([edge, 1 - 2 * edge, edge]) for edge in random.uniform((0.02, 0), (0.2, 0.13)))
    return to_unit(
        each_view(lambda view: from_unit(cv2.sepFilter2D(view, -1, across, down), 255, np.uint8), views), 255
    )


def _grain(shape: tuple[int, ...], random: Random) -> np.ndarray:
    """Neighbouring views and pixels share it, and some of it is alike in all the views. It has about unit strength."""
    spread = random.uniform(0, (1, 0.6)).repeat(2)
    own = gaussian_filter(random.standard_normal(shape, np.float32), spread, axes=range(4))
    common = gaussian_filter(random.standard_normal(shape[2:], np.float32), random.uniform(0, 0.9), axes=(0, 1))
    return own / own.std() + np.float32(0.5 * random.random()) * common / common.std()


def _with_zipper(views: np.ndarray, random: Random) -> np.ndarray:
    """Odd and even rows of lenses are taken from slightly different places, directions and gains."""
    per_view = (*views.shape[:2], 1, 1, 1)
    slip = 0.2 * random.random() ** 1.5 * (random.uniform(-1, 1) + random.uniform(-0.6, 0.6, per_view))
    gain = 0.015 * random.random() ** 3 * random.uniform(-1, 1, per_view)
    change = slip.astype(np.float32) * np.gradient(views, axis=3) + gain.astype(np.float32) * views
    change += random.uniform(-0.25, 0.25) * np.gradient(views, axis=1)
    change[:, :, ::2] *= -1
    return views + change
