"""Writes small stand-ins for BasicLFSR's scenes and the challenge's, in their folders: python make_scenes.py FOLDER

The textures are three of scikit-image's photographs: the astronaut (NASA, public domain), and the cat by Stefan van der
Walt and the cup by Rachel Michetti (both CC0).
"""

import sys
from pathlib import Path

import numpy as np
from skimage import data

import lfsr_cli
from lfsr_cli.imaging.resize import matlab_resize
from lfsr_cli.synthetic.scenes import Layer, disc, render


def scene(far: np.ndarray, near: np.ndarray, side: int) -> np.ndarray:
    back, front = (matlab_resize(picture / np.float32(255), 0.6) for picture in (far, near))
    cover = disc((side, side), (0.55 * side, 0.4 * side), 0.3 * side)
    return render([Layer(back, -1.1), Layer(front, 0.9, opacity=cover)], (5, 5), (side, side))


folder = Path(sys.argv[1])
astronaut, cat, cup = data.astronaut(), data.chelsea(), data.coffee()
scenes = {
    "datasets/Studio/training/astronaut": scene(astronaut, cup, 192),
    "datasets/Studio/test/cat": scene(cup[::-1], cat, 96),
    "datasets/Garden/test/cup": scene(cat[:, ::-1], cup[:, ::-1], 96),
    "challenge/Real/one": matlab_resize(scene(cat, cup, 96), 0.25),
    "challenge/Synth/two": matlab_resize(scene(cup, cat, 96), 0.25),
}
for name, views in scenes.items():
    lfsr_cli.save(views, folder / f"{name}.mat", overwrite=True)
