"""Scores `upscale` against bicubic on clean, noisy and awkward versions of real scenes.

python benchmarks/quality.py SCALE SCENE_FOLDER... [--only CASE...] [--models MODEL...] [--crop N]

Scores are luma PSNR in dB, averaged over the views.
"""

import argparse
import functools
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import lfsr_cli
from lfsr_cli import lightfield
from lfsr_cli.imaging.colour import from_unit, studio_luma, to_unit
from lfsr_cli.imaging.crops import central_region
from lfsr_cli.imaging.resize import matlab_resize
from lfsr_cli.imaging.scores import psnr_of_error
from lfsr_cli.imaging.sharpening import blur, unsharp
from lfsr_cli.lightfield import LightField
from lfsr_cli.upscaling.options import UpscaleOptions
from lfsr_cli.upscaling.upscaler import Upscaler

Change = Callable[[np.ndarray], np.ndarray]


def each_view(change: Change) -> Change:
    return functools.partial(lightfield.each_view, change)


def compressed(suffix: str, setting: int, quality: int) -> Change:
    def compress(view: np.ndarray) -> np.ndarray:
        _, content = cv2.imencode(suffix, from_unit(view, 255, np.uint8)[..., ::-1], [setting, quality])
        return to_unit(cv2.imdecode(content, cv2.IMREAD_COLOR_RGB), 255)

    return each_view(compress)


def jpeg(quality: int) -> Change:
    return compressed(".jpg", cv2.IMWRITE_JPEG_QUALITY, quality)


def crisp(view: np.ndarray) -> np.ndarray:
    return cv2.filter2D(view, -1, np.array([[0, -0.25, 0], [-0.25, 2, -0.25], [0, -0.25, 0]]))


def shear(pixels: int) -> Change:
    def change(views: np.ndarray) -> np.ndarray:
        height, width = (side - 4 * pixels for side in views.shape[2:4])
        return np.array(
            [[views[u, v, u * pixels :, v * pixels :][:height, :width] for v in range(5)] for u in range(5)]
        )

    return change


def noise(views: np.ndarray, level: float = 5) -> np.ndarray:
    return views + np.random.default_rng(0).normal(0, level / 255, views.shape).astype(np.float32)


def as_bytes(views: np.ndarray) -> np.ndarray:
    return each_view(lambda view: from_unit(view, 255, np.uint8))(views)


def black_corners(views: np.ndarray) -> np.ndarray:
    views = views.copy()
    views[::4, ::4] = 0
    return views


def unequal(views: np.ndarray) -> np.ndarray:
    return views * np.random.default_rng(0).uniform(0.6, 1, (5, 5, 1, 1, 1)).astype(np.float32)


def wild(views: np.ndarray) -> np.ndarray:
    views[2, 2, 20, 30], views[1, 3, 40, 10] = np.nan, 1e9
    return views


def cases(scale: int) -> dict[str, tuple[Change | None, Change | None, list[str]]]:
    """For each: what changes the truth, what then spoils its reduction, and the models to score."""

    def capture(views: np.ndarray) -> np.ndarray:
        return noise(matlab_resize(each_view(lambda view: blur(view, 0.375 * scale))(views), 1 / scale))

    def box(view: np.ndarray) -> np.ndarray:
        return cv2.resize(view, None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_AREA)

    def lanczos(view: np.ndarray) -> np.ndarray:
        size = view.shape[1] // scale, view.shape[0] // scale
        return np.dstack([Image.fromarray(plane).resize(size, Image.Resampling.LANCZOS) for plane in cv2.split(view)])

    def after_reduction(change: Change) -> Change:
        return lambda views: change(matlab_resize(views, 1 / scale))

    return {
        "clean": (None, None, ["auto"]),
        "blur and noise": (None, capture, ["auto"]),
        "box filter": (None, each_view(box), ["auto"]),
        "soft": (each_view(lambda view: blur(view, scale)), None, ["auto"]),
        "soft, 8 bits": (each_view(lambda view: blur(view, scale)), after_reduction(as_bytes), ["auto"]),
        "2x2 grid": (lambda views: views[1:3, 1:3], None, ["auto"]),
        "1x5 grid": (lambda views: views[2:3], None, ["auto"]),
        "axes swapped": (lambda views: views.swapaxes(0, 1), None, ["auto"]),
        "axis reversed": (lambda views: views[::-1], None, ["auto"]),
        "disparity 4": (shear(4 * scale), None, ["auto"]),
        "disparity 8": (shear(8 * scale), None, ["auto"]),
        "black corners": (black_corners, None, ["auto"]),
        "unequal brightness": (unequal, None, ["auto"]),
        "3% brightness": (lambda views: 0.03 * views, None, ["auto"]),
        "JPEG 50": (None, after_reduction(jpeg(50)), ["auto"]),
        "JPEG 80": (None, after_reduction(jpeg(80)), ["auto"]),
        "sharpened": (None, after_reduction(each_view(lambda view: unsharp(view, 1))), ["auto"]),
        "sharpened by a 3x3 kernel": (None, after_reduction(each_view(crisp)), ["auto"]),
        "sharpened widely": (None, after_reduction(each_view(lambda view: unsharp(view, 0.6, 2.5))), ["auto"]),
        "Lanczos, 8 bits": (None, lambda views: as_bytes(each_view(lanczos)(views)), ["auto"]),
        "lossy WebP": (None, after_reduction(compressed(".webp", cv2.IMWRITE_WEBP_QUALITY, 80)), ["auto"]),
        "faint noise": (None, after_reduction(lambda views: noise(views, 1.5)), ["auto"]),
        "NaN and 1e9": (None, after_reduction(wild), ["auto"]),
    }


def score(upscaler: Upscaler, small: np.ndarray, truth: np.ndarray) -> str:
    result = upscaler.run(LightField.from_array(small))
    output = result.stream.collect()
    errors = np.square(studio_luma(to_unit(output.data, output.white)) - studio_luma(truth)).mean((2, 3), dtype=float)
    lit = truth.any((2, 3, 4))
    chosen = f" ({result.model})" if upscaler.options.model == "auto" else ""
    return f"{upscaler.options.model} {np.mean([psnr_of_error(error) for error in errors[lit]]):.2f}{chosen}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scale", type=int)
    parser.add_argument("scenes", type=Path, nargs="+")
    parser.add_argument("--only", nargs="+", metavar="CASE")
    parser.add_argument("--models", nargs="+", default=[], help="score these in place of each case's own")
    parser.add_argument("--crop", type=int, default=10**6, help="use only the middle of the truth")
    arguments = parser.parse_args()
    upscalers = {
        name: Upscaler(UpscaleOptions(model=name, scale=arguments.scale))
        for name in ("bicubic", "auto", "m2mt", "photo", *arguments.models)
    }
    for name, (change, spoil, models) in cases(arguments.scale).items():
        for path in arguments.scenes if name in (arguments.only or [name]) else []:
            scene = lfsr_cli.load(path, views=5)
            views = scene.data[:, :, *central_region(scene.data.shape[:4], arguments.crop)]
            height, width = (side // 4 * 4 for side in views.shape[2:4])
            truth = to_unit(views[:, :, :height, :width], scene.white)
            truth = change(truth) if change else truth
            small = spoil(truth) if spoil else matlab_resize(truth, 1 / arguments.scale)
            scores = [score(upscalers[model], small, truth) for model in ("bicubic", *(arguments.models or models))]
            print(f"{arguments.scale}x", name, path.name, *scores, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
