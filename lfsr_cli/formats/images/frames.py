"""An image file once it is open."""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from lfsr_cli.errors import InputError
from lfsr_cli.lightfield import MAX_VIEW_PIXELS, Metadata

_PILLOWS_LIMIT = threading.Lock()


@dataclass(frozen=True)
class Frames:
    """The pictures in one file, of which most files have one. Thumbnails and gain maps do not count."""

    count: int
    pixels: Callable[[int], np.ndarray]
    """Decodes a frame as (H, W[, C]) grey or RGB, with or without straight alpha."""
    metadata: Metadata


def check_pixel_count(width: int, height: int) -> None:
    """Readers call it with what a header says, before they allocate."""
    if width * height > MAX_VIEW_PIXELS:
        raise InputError(f"is too large: {width}x{height} is past the limit of {MAX_VIEW_PIXELS:,} pixels an image")


@contextlib.contextmanager
def past_pillows_limit() -> Iterator[None]:
    """Lets Pillow open what a 200-megapixel phone takes. Its limit is global, so that is lifted only for the header."""
    with _PILLOWS_LIMIT:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def animation_frames(content: bytes) -> Callable[[int], np.ndarray]:
    """Gives each frame as it is shown, laid over the earlier ones."""
    import imageio.v3  # It is slow to import, and few files need it.

    file = imageio.v3.imopen(content, "r", plugin="pillow")
    mode = functools.cache(lambda: "RGBA" if file.metadata(0)["mode"] in ("RGBA", "LA") else "RGB")
    reached = 0

    def frame(index: int) -> np.ndarray:
        nonlocal file, reached
        if index < reached:  # Pillow 11 loses its place when it winds a PNG back.
            file = imageio.v3.imopen(content, "r", plugin="pillow")
        reached = index
        return file.read(index=index, mode=mode())

    return frame
