"""Renders the example light field: python examples/make_example.py OUT_FOLDER

The textures are scikit-image's CC0 photographs `brick` (CC0Textures), `coffee` (Rachel Michetti) and `chelsea`
(Stefan van der Walt).
"""

import sys

import numpy as np
from skimage import data

import lfsr_cli
from lfsr_cli.imaging.colour import from_unit, to_unit
from lfsr_cli.imaging.resize import matlab_resize
from lfsr_cli.lightfield import each_view
from lfsr_cli.synthetic.scenes import Layer, disc, render

SIZE = (256, 384)


def cutout(
    picture: np.ndarray, middle: tuple[int, int], place: tuple[int, int], radius: int, disparity: float
) -> Layer:
    """A disc around `middle` of a photograph, seen at `place` in the central view."""
    small = matlab_resize(to_unit(picture, 255), 0.6)
    shift = np.subtract(place, np.multiply(middle, 0.6)).astype(int)
    rows, columns = (np.arange(side) - by for side, by in zip(SIZE, shift, strict=True))
    texture = small.take(rows, 0, mode="clip").take(columns, 1, mode="clip")
    return Layer(texture, disparity, opacity=disc(SIZE, place, radius))


wall = to_unit(data.brick(), 255)[..., None] * np.float32([1.25, 1.1, 0.95])
layers = [
    Layer(wall, -1.3, slope=(0.001, 0.001)),
    cutout(data.coffee(), (200, 285), (116, 262), 108, 0.6),
    cutout(data.chelsea(), (150, 245), (150, 110), 86, 1.7),
]
views = matlab_resize(render(layers, (5, 5), SIZE), 1 / 4)
lfsr_cli.save(each_view(lambda view: from_unit(view, 255, np.uint8), views), sys.argv[1])
