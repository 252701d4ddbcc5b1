"""Colour profiles: the one that a PNG's tags amount to, and conversion to sRGB."""

import contextlib
import functools
import struct

import imagecodecs
import numpy as np

from lfsr_cli.imaging.colour import colour_channels, from_unit, srgb_to_linear, to_unit
from lfsr_cli.lightfield import Metadata

_D65 = (0.3127, 0.3290)
_PRIMARIES = {
    1: (0.64, 0.33, 0.30, 0.60, 0.15, 0.06),  # sRGB and BT.709
    9: (0.708, 0.292, 0.170, 0.797, 0.131, 0.046),  # BT.2020
    12: (0.680, 0.320, 0.265, 0.690, 0.150, 0.060),  # Display P3
}
"""Red, green and blue as x and y, by their codes in ITU-T H.273."""
_LINEAR, _PQ, _HLG = 8, 16, 18
LINEAR_SRGB = ((b"cICP", bytes([1, _LINEAR, 0, 1])),)
"""The colour tags of linear light with the primaries of sRGB."""
_PQ_WHITE, _HLG_WHITE = 203 / 10_000, 0.265  # Paper white lies here by ITU-R BT.2408, and brighter light is clipped.
_USUAL_GAMMA = (0.44, 0.47)  # Programs write this for plain sRGB.
_LEVELS = np.linspace(0, 1, 1024)


def profile_of(metadata: Metadata, is_grey: bool) -> bytes | None:
    """Gives the ICC profile that fits the picture's channels. None stands for sRGB."""
    tags = dict(metadata.colour_tags)
    if metadata.icc and b"cICP" not in tags:
        return metadata.icc if metadata.icc[16:20] == (b"GRAY" if is_grey else b"RGB ") else None
    with contextlib.suppress(struct.error, ZeroDivisionError, imagecodecs.CmsError):  # Others ignore broken tags too.
        return _profile_of_tags(metadata.colour_tags, is_grey) if tags else None
    return None


def in_srgb(picture: np.ndarray, white: float, profile: bytes) -> np.ndarray:
    """Converts (H, W, C), keeping its type, range and alpha. A broken profile counts as none."""
    colours = colour_channels(picture)
    is_float = picture.dtype.kind == "f"
    converted = _transformed(to_unit(colours, white) if is_float else colours, profile)
    if converted is None:
        return picture
    result = picture.copy()
    colour_channels(result)[:] = converted[..., : colours.shape[2]] * (white if is_float else 1)
    return result


def inks_as_rgb(inks: np.ndarray, profile: bytes | None) -> np.ndarray:
    """Converts CMYK (H, W, 4) by its profile, or without one as though the inks were ideal."""
    if profile and (converted := _transformed(inks, profile)) is not None:
        return converted
    full = np.iinfo(inks.dtype).max
    light = 1 - to_unit(inks, full)
    return from_unit(light[..., :3] * light[..., 3:], full, inks.dtype)


def _transformed(colours: np.ndarray, profile: bytes) -> np.ndarray | None:
    space = {1: "gray", 3: "rgb", 4: "cmyk"}[colours.shape[2]]
    samples = np.ascontiguousarray(colours[..., 0] if space == "gray" else colours)
    with contextlib.suppress(imagecodecs.CmsError):
        srgb = imagecodecs.cms_profile("srgb")
        return imagecodecs.cms_transform(samples, profile, srgb, colorspace=space, outcolorspace="rgb")
    return None


@functools.lru_cache(8)
def _profile_of_tags(colour_tags: tuple[tuple[bytes, bytes], ...], is_grey: bool) -> bytes | None:
    tags = dict(colour_tags)
    white_point: tuple[float, ...] = _D65
    primaries: tuple[float, ...] = _PRIMARIES[1]
    plain = curve = srgb_to_linear(_LEVELS)
    if b"cICP" in tags:
        primaries_code, curve_code = struct.unpack_from("BB", tags[b"cICP"])
        primaries = _PRIMARIES.get(primaries_code, primaries)
        curve = {_LINEAR: _LEVELS, _PQ: _pq_light(), _HLG: _hlg_light()}.get(curve_code, plain)
    elif b"sRGB" not in tags:
        if b"cHRM" in tags:
            points = tuple(value / 1e5 for value in struct.unpack(">8I", tags[b"cHRM"]))
            white_point, primaries = points[:2], points[2:]
        if b"gAMA" in tags:
            gamma = int.from_bytes(tags[b"gAMA"]) / 1e5
            curve = plain if _USUAL_GAMMA[0] < gamma < _USUAL_GAMMA[1] else _LEVELS ** (1 / gamma)
    if curve is plain and np.allclose(white_point + primaries, _D65 + _PRIMARIES[1], atol=0.002):
        return None
    return imagecodecs.cms_profile(
        "gray" if is_grey else "rgb",
        whitepoint=[*white_point, 1],
        primaries=None if is_grey else np.insert(primaries, [2, 4, 6], 1).tolist(),
        transferfunction=from_unit(curve, 65535, np.uint16),
    )


def _pq_light() -> np.ndarray:
    """Follows SMPTE ST 2084."""
    root = _LEVELS ** (1 / 78.84375)
    return ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125) / _PQ_WHITE


def _hlg_light() -> np.ndarray:
    """Follows ITU-R BT.2100."""
    bright = (np.exp((_LEVELS - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.where(_LEVELS <= 0.5, _LEVELS**2 / 3, bright) / _HLG_WHITE
