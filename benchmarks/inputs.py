"""Generates the inputs of speed.py, once: python benchmarks/inputs.py FOLDER"""

import shutil
import sys
from pathlib import Path

import cv2
import numpy as np
from skimage import data

import lfsr_cli
from lfsr_cli.imaging.colour import from_unit
from lfsr_cli.lightfield import central_views
from lfsr_cli.synthetic.camera import F01, ILLUM
from lfsr_cli.synthetic.lytro_files import write_tar
from lfsr_cli.synthetic.scenes import Layer, disc, noise_texture, render

ROOT = Path(__file__).parents[1]


def scene(side: int, size: tuple[int, int]) -> np.ndarray:
    """8-bit views of a disc before a slanted wall, with a little noise."""
    random = np.random.default_rng(0)
    wall = Layer(noise_texture(size, random), -0.8, slope=(0.5 / size[0], 0))
    front = Layer(noise_texture(size, random), 0.9, opacity=disc(size, (size[0] / 2, size[1] / 3), size[0] / 4))
    views = render([wall, front], (side, side), size)
    return np.array([[noisy(view, random) for view in row] for row in views])


def noisy(picture: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return from_unit(picture + random.standard_normal(picture.shape, np.float32) / 400, 255, np.uint8)


def write_captures(folder: Path) -> None:
    for camera in (F01.but(width=3280, height=3280), ILLUM.but(width=7728, height=5368)):
        values = camera.expose((data.astronaut() / np.float32(255)) ** 2.2, 0.3)
        (folder / f"{camera.model}.lfp").write_bytes(camera.capture(values))
        write_tar(folder / f"{camera.model}-white.tar", camera.white_files(1))


def main(folder: Path) -> None:
    shutil.rmtree(draft := folder.with_name(folder.name + "-draft"), ignore_errors=True)
    draft.mkdir(parents=True)
    write_captures(draft)
    np.save(draft / "small.npy", lfsr_cli.load(ROOT / "examples/wall").data)
    np.save(draft / "truth.npy", scene(5, (512, 512)))
    np.save(draft / "medium.npy", scene(5, (434, 625)))
    np.save(draft / "huge.npy", huge := scene(17, (1024, 1024)))
    np.save(draft / "large.npy", central_views(huge, 9))
    for name, size in (("2mp", (1732, 1155)), ("24mp", (6000, 4000))):
        photograph = cv2.resize(data.coffee() / np.float32(255), size, interpolation=cv2.INTER_CUBIC)
        lfsr_cli.save(noisy(photograph, np.random.default_rng(0)), draft / f"{name}.jpg")
    draft.rename(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
