"""What `-m auto` does with an input: which weights, and how far to trust them. docs/upscaling.md has the figures."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from lfsr_cli.imaging.crops import central_crop
from lfsr_cli.imaging.noise import noise_level
from lfsr_cli.imaging.sharpening import undo_unsharp
from lfsr_cli.lightfield import center_of, each_view
from lfsr_cli.models.catalogue import CLEAN, PHOTO, SINGLE_IMAGE
from lfsr_cli.models.engine import Engine
from lfsr_cli.upscaling.auto import defects, probe

_VISIBLE_NOISE = 1 / 255
_NOISE_TO_TEXTURE = 0.2  # In a busy scene, some of the texture passes for noise.
_PROBED_SIDE = 256
_VISIBLE_JPEG = 0.13
# This share of the network's detail is real, at each coarseness of JPEG.
_COARSENESS = (0.13, 0.4, 1.0, 1.7, 4.0)
_JPEG_TRUST = (0.85, 0.65, 0.35, 0.2, 0.0)
_LIKE_QUALITY_80 = 0.4
_SHARPENED_NOISE = 1.4  # SPBP adds this much power for each unit of the noise's.
_JPEG_POWER = (4 / 255) ** 2  # It adds this much for the artefacts of quality 50.
_CLEAN_HALO, _HALO_PER_AMOUNT = -0.03, 0.085
_LEAST_SHARPENING, _MOST_SHARPENING = (
    0.8,
    2.0,
)  # These are amounts of unsharp masking. A crisp scene may seem to have less.


@dataclass(frozen=True)
class Treatment:
    model: str
    reason: str = ""
    sharpening: float = 0.0
    """The unsharp masking to take out before the network."""
    trust: float = 1.0
    """The share that is kept of what SPBP adds to bicubic."""
    noise_power: float = 0.0
    """What SPBP adds counts only as far as its local mean square exceeds this."""
    notes: list[str] = field(default_factory=list)
    ringing: float = 0.0
    """The coarseness of the JPEG whose ripples are to be taken out before the network."""


def for_views(views: np.ndarray, is_capture: bool, engine: Callable[[str], Engine]) -> Treatment:
    """Judges by the central grey views (U, V, H, W), normalised and aligned."""
    sharpening, notes = _sharpening(np.stack([views[0, 0], views[center_of(views.shape)], views[-1, -1]]))
    if is_capture:
        return Treatment(PHOTO, "a Lytro capture", sharpening, notes=notes)
    noise = noise_level(views) / (1 + sharpening)
    if noise > max(_VISIBLE_NOISE, _NOISE_TO_TEXTURE * defects.texture_level(views[center_of(views.shape)])):
        return Treatment(PHOTO, f"noise {255 * noise:.1f}/255", sharpening, notes=notes)
    views = central_crop(views, _PROBED_SIDE)
    if sharpening:
        views = each_view(lambda view: undo_unsharp(view, sharpening), views)
    if min(views.shape[2:]) < probe.PATCH:
        return Treatment(PHOTO, "too small to tell whether it is clean", sharpening, notes=notes)
    if not probe.suits_clean_weights(views, noise, engine(CLEAN), engine(PHOTO)):
        return Treatment(PHOTO, "unlike a clean reduction", sharpening, notes=notes)
    return Treatment(CLEAN, "like a clean reduction", sharpening, notes=notes)


def for_image(picture: np.ndarray, as_stored: np.ndarray, is_smoothly_compressed: bool) -> Treatment:
    """SPBP knows only clean pictures. This judges by the grey (H, W), normalised and `as_stored`."""
    sharpening, notes = _sharpening(picture[None])
    jpeg = max(defects.jpeg_coarseness(as_stored), _LIKE_QUALITY_80 if is_smoothly_compressed else 0)
    trust = float(np.interp(jpeg, _COARSENESS, _JPEG_TRUST)) if jpeg > _VISIBLE_JPEG else 1.0
    if trust < 1:
        notes.append(
            f"{'compression' if is_smoothly_compressed else 'JPEG'} artefacts, {1 - trust:.0%} bicubic blended in"
        )
    # In one image, fine texture passes for some noise.
    noise_power = max(
        0.0, noise_level(picture[None, None]) ** 2 - max(_VISIBLE_NOISE, defects.texture_level(picture) / 2) ** 2
    )
    power = _SHARPENED_NOISE * noise_power / (1 + sharpening) ** 2 + _JPEG_POWER * jpeg
    return Treatment(SINGLE_IMAGE, "a single image", sharpening, trust, power, notes, jpeg if trust < 1 else 0.0)


def _sharpening(pictures: np.ndarray) -> tuple[float, list[str]]:
    """Estimates the unsharp masking in pictures (N, H, W), and gives a note of it."""
    amount = min((defects.halo(pictures) - _CLEAN_HALO) / _HALO_PER_AMOUNT, _MOST_SHARPENING)
    if amount <= _LEAST_SHARPENING:
        return 0.0, []
    return amount, [f"already sharpened (amount {amount:.1f}), softened first"]
