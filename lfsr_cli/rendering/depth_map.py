"""A disparity map as numbers and as a picture."""

from pathlib import Path

import cv2
import numpy as np

from lfsr_cli.formats.images import write_image
from lfsr_cli.imaging.colour import from_unit
from lfsr_cli.lightfield import Metadata


def write_depth_map(path: Path, disparity: np.ndarray) -> None:
    """Writes `path` as .pfm and as .png, in which near is red and far is blue."""
    path.with_suffix(".pfm" if path.suffix.lower() != ".pfm" else path.suffix).write_bytes(
        cv2.imencode(".pfm", disparity)[1].data
    )
    low, high = np.quantile(disparity, (0.005, 0.995)).tolist()
    shades = from_unit(0.5 + 0.9 * (disparity - (low + high) / 2) / max(high - low, 0.2), 255, np.uint8)
    colours = cv2.applyColorMap(shades, cv2.COLORMAP_TURBO)[..., ::-1]
    write_image(
        path.with_suffix(".png" if path.suffix.lower() != ".png" else path.suffix), colours, 255, Metadata(), "png"
    )
