"""What `-m auto` does with an input: which weights, and how far to trust them. docs/upscaling.md has the figures."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from lfsr_cli.imaging.crops import central_crop
from lfsr_cli.imaging.sharpening import undo_unsharp
from lfsr_cli.lightfield import each_view
from lfsr_cli.models.catalogue import CLEAN, PHOTO, SINGLE_IMAGE
from lfsr_cli.models.engine import Engine
from lfsr_cli.upscaling.auto import defects, probe

# `photo` wins from this much noise (in 1/255) on, and sooner the softer the edges are.
_SOFTNESS, _NOISE_LIMIT = (0.45, 0.7), (1.0, 0.5)
_NOISE_TO_TEXTURE = 0.2  # and later in busy scenes, where it loses more by smoothing
_ZIPPER = 2.0
_CONFIRMED = 0.67  # bicubic reductions gave 0.77 and more, and box reductions mostly under 0.6
_VISIBLE_JPEG = 0.13
# The share of the network's detail that is real, against the coarseness of JPEG.
_COARSENESS, _JPEG_TRUST = (0.13, 0.4, 1.0, 1.7, 4.0), (0.85, 0.65, 0.35, 0.2, 0.0)
_NOTICEABLE_SHARPENING, _SURE_HALO = 0.28, 0.8  # as amounts of unsharp masking
_ROUNDING_NOISE = 0.3 / 255
_ROUNDING_POWER = (0.14 / 255) ** 2
_STEEPEST_TILT = 2.6  # beyond any real sharpening, so aliasing


@dataclass(frozen=True)
class Treatment:
    model: str
    reason: str = ""
    sharpening: float = 0.0
    """The unsharp masking to take out before the network."""
    trust: float = 1.0
    """The share that is kept of what the network adds to bicubic."""
    noise_power: float = 0.0
    """For networks that sharpen noise: what they add counts only as far as its local mean square exceeds this."""
    notes: list[str] = field(default_factory=list)


def choose_treatment(
    views: np.ndarray, as_stored: np.ndarray, captured: bool, eight_bit: bool, engine: Callable[[str], Engine]
) -> Treatment:
    """From the central grey views (U, V, H, W), levelled and aligned, and from some (N, H, W) `as_stored`."""
    single = views[..., 0, 0].size == 1
    center = views[len(views) // 2, views.shape[1] // 2]
    noise = defects.noise_level(views)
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
        power = 1.4 * real_noise_power / (1 + sharpening) ** 2 + (4 / 255) ** 2 * jpeg
        return Treatment(SINGLE_IMAGE, "a single image", sharpening, trust, power, notes)
    noise /= 1 + sharpening
    if captured:
        model, reason = PHOTO, "a Lytro capture"
    elif trust < 1:
        model, reason = PHOTO, "compressed"
    elif noise > _noise_limit(center, edges):
        model, reason = PHOTO, f"noise {255 * noise:.1f}/255"
    elif 255 * noise > 0.35 and defects.zipper_strength(center) > _ZIPPER:
        model, reason = PHOTO, "zipper from a lens grid"
    elif min(center.shape) >= probe.PATCH and not _suits_clean_weights(views, sharpening, engine):
        model, reason = PHOTO, "aliased or clipped, unlike a bicubic reduction"
    else:
        model, reason = CLEAN, "little noise"
    # In a very soft picture, sharpened rounding is most of what `m2mt` would add.
    return Treatment(model, reason, sharpening, trust, _ROUNDING_POWER if eight_bit and model == CLEAN else 0.0, notes)


def _suits_clean_weights(views: np.ndarray, sharpening: float, engine: Callable[[str], Engine]) -> bool:
    views = central_crop(views, 256)
    if sharpening:
        views = each_view(lambda view: undo_unsharp(view, sharpening), views)
    # Padded grids are a weak spot of `photo`, and make it a worse witness.
    return probe.confirmed_share(views, engine(CLEAN), engine(PHOTO)) > _CONFIRMED * (
        1 if min(views.shape[:2]) >= 5 else 0.75
    )


def _noise_limit(picture: np.ndarray, edges: defects.Edges) -> float:
    return max(
        np.interp(edges.softness, _SOFTNESS, _NOISE_LIMIT) / 255, _NOISE_TO_TEXTURE * defects.texture_level(picture)
    )


def _sharpening(views: np.ndarray, edges: defects.Edges, noise: float) -> float:
    """The amount of unsharp masking. Crisp scenes have slight halos too, so the noise must agree where it can tell."""
    if edges.halo is None:
        return 0.0
    by_halo = (edges.halo + 0.03) / 0.085
    tilt, level = defects.noise_tilt(views) if min(views.shape[:2]) >= 3 else (0.0, 0.0)
    if not (_ROUNDING_NOISE < level < 1.1 * noise and tilt < _STEEPEST_TILT):
        return min(by_halo, 2.0) if by_halo > _SURE_HALO else 0.0
    by_tilt = (tilt - 0.85) / 0.65
    weaker = min(by_halo, by_tilt)
    return min((by_halo + by_tilt) / 2, 1.5 * weaker) if weaker > _NOTICEABLE_SHARPENING else 0.0
