"""Writes a loop as MP4, or as an animated WebP or GIF."""

import contextlib
import importlib.util
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import Image

from lfsr_cli.errors import OutputError, UsageError
from lfsr_cli.formats.images.pillow_formats import as_pillow_image
from lfsr_cli.formats.images.profiles import profile_of
from lfsr_cli.forms import ImageFormat
from lfsr_cli.progress import Progress
from lfsr_cli.rendering.motion import frames_of_loop
from lfsr_cli.rendering.options import MotionOptions
from lfsr_cli.rendering.scene import Scene

_VIDEO_RATE, _VIDEO_SECONDS = 30, 4
_ANIMATION_RATE, _ANIMATION_SECONDS, _LONGEST_ANIMATION = 20, 1.6, 8
_LONGEST_SIDE = {ImageFormat.WEBP: 2048, ImageFormat.GIF: 1024}
_PHONE_SIDES = np.array([2160, 3840])  # Phones decode H.264 up to this size.
# Without the colour tags, players guess between two matrices. With the index first, playing starts at once.
_H264 = (
    "-vf scale=out_color_matrix=bt709 -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1 "
    "-profile:v high -preset veryfast -crf 18 -movflags +faststart"
)


def check_loop(image_format: ImageFormat, options: MotionOptions) -> None:
    """Refuses, before any work, what cannot be written."""
    if image_format != ImageFormat.MP4 and (options.seconds or 0) > _LONGEST_ANIMATION:
        raise UsageError(f"an animated {image_format} lasts at most {_LONGEST_ANIMATION} seconds; write an MP4")
    if image_format == ImageFormat.MP4 and not importlib.util.find_spec("imageio_ffmpeg"):
        raise UsageError("MP4 needs an encoder, which `pip install imageio-ffmpeg` adds; or write a WebP or GIF")


def write_loop(path: Path, scene: Scene, options: MotionOptions, image_format: ImageFormat, progress: Progress) -> None:
    if image_format == ImageFormat.MP4:
        count = round(_VIDEO_RATE * (options.seconds or _VIDEO_SECONDS))
        sides = np.sort(scene.disparity.shape)
        longest_side = (_PHONE_SIDES / sides).min() * sides[1]
    else:
        count = round(_ANIMATION_RATE * (options.seconds or _ANIMATION_SECONDS))
        longest_side = _LONGEST_SIDE[image_format]

    def frames() -> Iterator[np.ndarray]:
        for number, frame in enumerate(frames_of_loop(scene, options, count, longest_side), 1):
            yield frame
            progress(number / count)

    if image_format == ImageFormat.MP4:
        _write_mp4(path, frames())
    else:
        _write_animation(path, map(as_pillow_image, frames()), image_format, profile_of(scene.metadata, is_grey=False))


def _write_mp4(path: Path, frames: Iterator[np.ndarray]) -> None:
    import imageio.v2 as imageio

    first = next(frames)
    height, width = first.shape[:2]
    settings = {"fps": _VIDEO_RATE, "quality": None, "macro_block_size": 1, "ffmpeg_log_level": "quiet"}
    try:
        with imageio.get_writer(path.absolute(), "FFMPEG", output_params=_H264.split(), **settings) as writer:  # type: ignore[arg-type]
            for frame in chain([first], frames):
                writer.append_data(
                    np.pad(frame, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
                )  # H.264 needs even sides.
    except OSError as error:
        raise OutputError("the video's encoder stopped; the disk may be full") from error
    # The encoder does not report a failure in its last step, which puts the index first.
    with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
        if b"moov" in file.read(64):
            return
    raise OutputError("the video could not be finished; the disk may be full")


def _write_animation(
    path: Path, frames: Iterator[Image.Image], image_format: ImageFormat, profile: bytes | None
) -> None:
    first = next(frames)
    if image_format == ImageFormat.GIF:  # All frames share one palette, or colours would flicker.
        palette = first.convert("RGB").quantize(256, Image.Quantize.FASTOCTREE, kmeans=1)
        first, *rest = (frame.convert("RGB").quantize(palette=palette) for frame in chain([first], frames))
        options = {}
    else:
        rest, options = list(frames), {"quality": 88, "method": 2, "icc_profile": profile}
    first.save(
        path, image_format, save_all=True, append_images=rest, duration=1000 // _ANIMATION_RATE, loop=0, **options
    )
