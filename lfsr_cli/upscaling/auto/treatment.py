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

# `photo` wins from this much noise (in 1/255) on, and sooner the softer the edges are.
_SOFTNESS = (0.45, 0.7)
_NOISE_LIMIT = (1.0, 0.5)
_NOISE_TO_TEXTURE = 0.2  # It wins later in busy scenes, where it loses more by smoothing.
_ZIPPER = 2.0
_NOISE_OF_A_SENSOR = 0.35 / 255  # A zipper comes from a sensor, so stripes with less noise belong to the scene.
_CONFIRMED = 0.67  # Bicubic reductions gave 0.77 and more, and box reductions mostly under 0.6.
_CONFIRMED_IF_PADDED = 0.75 * _CONFIRMED  # Padded grids are a weak spot of `photo`, and make it a worse witness.
_PROBED_SIDE = 256
_VISIBLE_JPEG = 0.13
# This share of the network's detail is real, at each coarseness of JPEG.
_COARSENESS = (0.13, 0.4, 1.0, 1.7, 4.0)
_JPEG_TRUST = (0.85, 0.65, 0.35, 0.2, 0.0)
_SHARPENED_NOISE = 1.4  # SPBP adds this much power for each unit of the noise's.
_JPEG_POWER = (4 / 255) ** 2  # It adds this much for the artefacts of quality 50.
# These three are amounts of unsharp masking.
_NOTICEABLE_SHARPENING = 0.28
_SURE_HALO = 0.8
_MOST_SHARPENING = 2.0
_CLEAN_HALO, _HALO_PER_AMOUNT = -0.03, 0.085
_CLEAN_TILT, _TILT_PER_AMOUNT = 0.85, 0.65
_STEEPEST_TILT = 2.6  # No real sharpening goes beyond it, so that is aliasing.
_ROUNDING_NOISE = 0.3 / 255
_ROUNDING_POWER = (0.14 / 255) ** 2


@dataclass(frozen=True)
class Treatment:
    model: str
    reason: str = ""
    sharpening: float = 0.0
    """The unsharp masking to take out before the network."""
    trust: float = 1.0
    """The share that is kept of what the network adds to bicubic."""
    noise_power: float = 0.0
    """What a network that sharpens noise adds counts only as far as its local mean square exceeds this."""
    notes: list[str] = field(default_factory=list)
    ringing: float = 0.0
    """The coarseness of the JPEG whose ripples are to be taken out before the network."""


def choose_treatment(
    views: np.ndarray, as_stored: np.ndarray, captured: bool, eight_bit: bool, engine: Callable[[str], Engine]
) -> Treatment:
    """Judges by the central grey views (U, V, H, W), normalised and aligned, and by some (N, H, W) `as_stored`."""
    single = views[..., 0, 0].size == 1
    center = views[center_of(views.shape)]
    noise = noise_level(views)
    jpeg = defects.jpeg_coarseness(as_stored)
    trust = float(np.interp(jpeg, _COARSENESS, _JPEG_TRUST)) if jpeg > _VISIBLE_JPEG else 1.0
    edges = defects.edge_shape(np.stack([views[0, 0], center, views[-1, -1]]) if not single else center[None])
    sharpening = _sharpening(views, edges, noise if trust == 1 else 0.0)
    notes = [f"already sharpened (amount {sharpening:.1f}), softened first"] if sharpening else []
    if trust < 1:
        notes.append(f"JPEG artefacts, {1 - trust:.0%} bicubic blended in")
    if single:
        # In one image, fine texture passes for some noise.
        real_noise_power = max(0.0, noise**2 - max(1 / 255, defects.texture_level(center) / 2) ** 2)
        power = _SHARPENED_NOISE * real_noise_power / (1 + sharpening) ** 2 + _JPEG_POWER * jpeg
        return Treatment(SINGLE_IMAGE, "a single image", sharpening, trust, power, notes, jpeg if trust < 1 else 0.0)
    noise /= 1 + sharpening
    if captured:
        model, reason = PHOTO, "a Lytro capture"
    elif trust < 1:
        model, reason = PHOTO, "compressed"
    elif noise > _noise_limit(center, edges):
        model, reason = PHOTO, f"noise {255 * noise:.1f}/255"
    elif noise > _NOISE_OF_A_SENSOR and defects.zipper_strength(center) > _ZIPPER:
        model, reason = PHOTO, "zipper from a lens grid"
    elif min(center.shape) >= probe.PATCH and not _suits_clean_weights(views, sharpening, engine):
        model, reason = PHOTO, "aliased or clipped, unlike a bicubic reduction"
    else:
        model, reason = CLEAN, "little noise"
    # In a very soft picture, sharpened rounding is most of what `m2mt` would add.
    return Treatment(model, reason, sharpening, trust, _ROUNDING_POWER if eight_bit and model == CLEAN else 0.0, notes)


def _suits_clean_weights(views: np.ndarray, sharpening: float, engine: Callable[[str], Engine]) -> bool:
    views = central_crop(views, _PROBED_SIDE)
    if sharpening:
        views = each_view(lambda view: undo_unsharp(view, sharpening), views)
    clean = engine(CLEAN)
    is_padded = min(views.shape[:2]) < clean.description.views
    return probe.confirmed_share(views, clean, engine(PHOTO)) > (_CONFIRMED_IF_PADDED if is_padded else _CONFIRMED)


def _noise_limit(picture: np.ndarray, edges: defects.Edges) -> float:
    return max(
        np.interp(edges.softness, _SOFTNESS, _NOISE_LIMIT) / 255, _NOISE_TO_TEXTURE * defects.texture_level(picture)
    )


def _sharpening(views: np.ndarray, edges: defects.Edges, noise: float) -> float:
    """Estimates the unsharp masking. Crisp scenes have slight halos too, so the noise must agree where it can tell."""
    if edges.halo is None:
        return 0.0
    by_halo = (edges.halo - _CLEAN_HALO) / _HALO_PER_AMOUNT
    tilt, level = defects.noise_tilt(views) if min(views.shape[:2]) >= 3 else (0.0, 0.0)
    if not (_ROUNDING_NOISE < level < 1.1 * noise and tilt < _STEEPEST_TILT):
        return min(by_halo, _MOST_SHARPENING) if by_halo > _SURE_HALO else 0.0
    by_tilt = (tilt - _CLEAN_TILT) / _TILT_PER_AMOUNT
    weaker = min(by_halo, by_tilt)
    return min((by_halo + by_tilt) / 2, 1.5 * weaker) if weaker > _NOTICEABLE_SHARPENING else 0.0
