"""Renders the example scene as a folder of views and as a raw capture: python examples/make_example.py OUT_FOLDER

The textures are scikit-image's CC0 photographs `brick` (CC0Textures), `coffee` (Rachel Michetti) and `chelsea`
(Stefan van der Walt).
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from skimage import data

import lfsr_cli
from lfsr_cli.imaging.colour import from_unit, srgb_to_linear, to_unit
from lfsr_cli.imaging.resize import matlab_resize
from lfsr_cli.lightfield import each_view
from lfsr_cli.synthetic.camera import ILLUM
from lfsr_cli.synthetic.optics import Optics, Surface, sensor_noise
from lfsr_cli.synthetic.scenes import Layer, disc, render

SIZE = (256, 384)
SCALE = 4


def cutout(
    picture: np.ndarray, middle: tuple[int, int], place: tuple[int, int], radius: int, disparity: float
) -> Layer:
    """A disc around `middle` of a photograph, seen at `place` in the central view."""
    small = matlab_resize(to_unit(picture, 255), 0.6)
    shift = np.subtract(place, np.multiply(middle, 0.6)).astype(int)
    rows, columns = (np.arange(side) - by for side, by in zip(SIZE, shift, strict=True))
    texture = small.take(rows, 0, mode="clip").take(columns, 1, mode="clip")
    return Layer(texture, disparity, opacity=disc(SIZE, place, radius))


def as_views(layers: list[Layer]) -> np.ndarray:
    views = matlab_resize(render(layers, (5, 5), SIZE), 1 / SCALE)
    return each_view(lambda view: from_unit(view, 255, np.uint8), views)


def as_capture(layers: list[Layer]) -> bytes:
    """A small Illum takes the scene at a raised ISO, with a string of lamps on the wall."""
    surfaces = [
        Surface(srgb_to_linear(layer.texture[: SIZE[0], : SIZE[1]].clip(0, 1)), layer.disparity / SCALE, layer.opacity)
        for layer in layers
    ]
    for x in range(20, 190, 38):
        cv2.circle(surfaces[0].colour, (x, 18 + round(16 * np.sin(x / 64))), 4, (12, 9, 5), cv2.FILLED)
    camera = ILLUM.but(width=1216, height=820)
    light = camera.light(surfaces, Optics(blur=0.35, crosstalk=0.5, dip=0.4, rim=6), SCALE)
    return camera.capture(camera.digitised(light + sensor_noise(light, 4, np.random.default_rng(0))))


wall = to_unit(data.brick(), 255)[..., None] * np.float32([1.25, 1.1, 0.95])
layers = [
    Layer(wall, -1.3, slope=(0.001, 0.001)),
    cutout(data.coffee(), (200, 285), (116, 262), 108, 0.6),
    cutout(data.chelsea(), (150, 245), (150, 110), 86, 1.7),
]
folder = Path(sys.argv[1])
lfsr_cli.save(as_views(layers), folder / "wall")
(folder / "card").mkdir(exist_ok=True)
(folder / "card/IMG_0001.LFR").write_bytes(as_capture(layers))
