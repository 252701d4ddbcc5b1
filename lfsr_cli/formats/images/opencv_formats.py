"""The plain formats that carry no metadata, read by OpenCV: BMP, the PPM family, JPEG 2000, Radiance and Sun raster."""

import re

import cv2
import numpy as np

from lfsr_cli.formats.images.frames import Frames, check_pixel_count
from lfsr_cli.imaging.colour import stretched_to_type
from lfsr_cli.lightfield import Metadata

SIGNATURE = rb"BM.{12}[\x0c-\x7c]\0\0\0|P[1-7Ff]\s+(#|\d|WIDTH)|\0\0\0\x0cjP  |#\?(RADIANCE|RGBE)|\x59\xa6\x6a\x95"

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # Failures are reported by lfsr, in one line.


def open_with_opencv(content: bytes) -> Frames:
    white = None
    if content.startswith((b"P5", b"P6")):  # These state their own white, such as 1023 in 16-bit words.
        width, height, white = map(int, re.sub(rb"#.*", b"", content[:4096]).split(maxsplit=4)[1:4])
        check_pixel_count(width, height)

    def pixels(index: int) -> np.ndarray:
        picture = np.asarray(cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED))
        if picture.shape[2:] in ((3,), (4,)):
            picture = cv2.cvtColor(picture, cv2.COLOR_BGR2RGB if picture.shape[2] == 3 else cv2.COLOR_BGRA2RGBA)
        if not picture.ndim:
            raise ValueError("OpenCV gave no picture")
        return stretched_to_type(picture, white) if white else picture

    return Frames(1, pixels, Metadata())
