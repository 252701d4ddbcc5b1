import contextlib
import functools
import json
import tempfile
from pathlib import Path

import cv2
import numpy as np
from skimage import data

from lfsr_cli.imaging.colour import grey
from lfsr_cli.imaging.resize import matlab_resize
from lfsr_cli.synthetic.scenes import Layer, disc, render

ROOT = Path(__file__).parents[1]


@functools.cache
def photograph(name):
    return matlab_resize(getattr(data, name)().astype(np.float32) / 255, 0.6).clip(0, 1)


def scene(grid=(5, 5), size=(48, 64), disparity=0.0):
    """A cat in front of a cup, 0.6 and -0.7 pixels a view from `disparity`."""
    opacity = disc(size, (0.5 * size[0], 0.35 * size[1]), 0.3 * min(size))
    layers = [
        Layer(photograph("coffee"), disparity - 0.7),
        Layer(photograph("chelsea"), disparity + 0.6, opacity=opacity),
    ]
    return render(layers, grid, size)


def reduced(views, scale=2):
    return matlab_resize(views, 1 / scale)


def as_bytes(views):
    return (views.clip(0, 1) * 255).round().astype(np.uint8)


def psnr(views, truth):
    """Of the grey, averaged over the views."""
    return float(np.mean(-10 * np.log10(np.square(grey(views) - grey(truth)).mean((-1, -2)))))


def write_picture(path, rgb):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    order = [2, 1, 0, 3][: rgb.shape[2]] if rgb.shape[2] > 1 else [0]
    Path(path).write_bytes(cv2.imencode(Path(path).suffix, rgb[..., order])[1].tobytes())


def write_views(folder, views, name=lambda u, v: f"view_{u}_{v}.png"):
    for u, v in np.ndindex(views.shape[:2]):
        write_picture(Path(folder, name(u, v)), views[u, v])
    return Path(folder)


@functools.cache
def has_symbolic_links():
    """Windows allows them to few users, and Wine only pretends to make them."""
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(OSError):
        Path(folder, "link").symlink_to("nowhere")
        return Path(folder, "link").is_symlink()
    return False


def only_error(result):
    (line,) = [line for line in result.stderr.splitlines() if line.startswith("error: ")]
    assert "Traceback" not in result.stderr
    return line


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def statuses(result):
    return {Path(row["input"]).name: row["status"] for row in json.loads(result.stdout)["results"]}


def mosaic(views):
    return np.concatenate([np.concatenate(row, 1) for row in views])


def lenslet(views):
    return mosaic(views.transpose(2, 3, 0, 1, 4))


def sharpness(picture):
    return np.abs(np.diff(grey(np.asarray(picture, np.float32))))


def shift_between(first, second):
    """In pixels, right and down."""
    pair = (np.ascontiguousarray(grey(np.asarray(picture, np.float32)), np.uint8) for picture in (first, second))
    return tuple(np.median(cv2.calcOpticalFlowFarneback(*pair, None, 0.5, 3, 15, 10, 5, 1.1, 0), (0, 1)))
