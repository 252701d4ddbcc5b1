"""Scores `depth` on generated scenes, as MSE x 100 and the share of pixels that are off by over 0.07.

    python benchmarks/depth.py [--seed N] [--count N]

The scenes are up to three slanted, cut-out photographs of scikit-image's, in 5x5 views of 160 pixels. The captures are
such scenes through the simulated Illum, in 9x9 views.
"""

import argparse
from collections.abc import Callable

import cv2
import numpy as np
import skimage.data

import lfsr_cli
from lfsr_cli.imaging.colour import from_unit
from lfsr_cli.lightfield import each_view, grid_positions
from lfsr_cli.synthetic.camera import ILLUM
from lfsr_cli.synthetic.scenes import Layer, render
from lfsr_cli.training import samples
from lfsr_cli.training.captures import Shot
from lfsr_cli.training.corpus import Corpus
from lfsr_cli.training.degradation import sensor_noise

TEXTURES = ("astronaut", "chelsea", "coffee", "immunohistochemistry")
SIDE = 160
BORDER = 10
Scene = tuple[np.ndarray, np.ndarray]


def smooth_noise(side: int, random: np.random.Generator) -> np.ndarray:
    return cv2.resize(random.standard_normal((5, 5), np.float32), (side, side), interpolation=cv2.INTER_CUBIC)


def layered(
    corpus: Corpus, random: np.random.Generator, contrast: float = 1, noise: float = 0.5, gloss: float = 0
) -> Scene:
    layers, truth = [], np.zeros((SIDE, SIDE), np.float32)
    canvas, line = SIDE + 32, np.arange(SIDE) - (SIDE - 1) / 2
    for disparity in np.sort(random.uniform(-1.8, 1.8, 3)):
        texture = samples.photograph_texture(corpus, canvas, random)
        shading = random.uniform(0.25, 0.75) + 0.08 * smooth_noise(canvas, random)
        texture = contrast * texture + (1 - contrast) * shading[..., None]
        down, right = random.uniform(-1, 1, 2) ** 3 / SIDE
        cover = samples.cutout(canvas, random) if layers else None
        layers.append(Layer(texture, disparity, (down, right), cover))
        truth = np.where(
            cover is None or cover[16:-16, 16:-16] > 0.5, disparity + down * line[:, None] + right * line, truth
        )
    views = render(layers, (5, 5), (SIDE, SIDE))
    sheen = np.stack([smooth_noise(SIDE, random) for _ in range(2)])
    views *= 1 + gloss * np.tensordot(grid_positions((5, 5)) - 2, sheen, 1)[..., None]
    views += noise / 255 * sensor_noise(views.shape[:4], random)[..., None]
    return each_view(lambda view: from_unit(view, 255, np.uint8), views), truth


def captured(corpus: Corpus, random: np.random.Generator) -> Scene:
    shot = Shot.drawn(corpus, ILLUM, SIDE * 3 // 4, random, for_training=False)
    return shot.decoded(None, random)[0], cv2.resize(
        shot.disparity(), shot.size[::-1], interpolation=cv2.INTER_NEAREST_EXACT
    )


KINDS: dict[str, Callable[[Corpus, np.random.Generator], Scene]] = {
    "textured": layered,
    "faint texture": lambda corpus, random: layered(corpus, random, contrast=0.15),
    "glossy": lambda corpus, random: layered(corpus, random, contrast=0.15, gloss=0.006),
    "noise of 6/255": lambda corpus, random: layered(corpus, random, contrast=0.6, noise=6),
    "simulated captures": captured,
}


def scenes(kind: str, seed: int, count: int) -> list[Scene]:
    corpus = Corpus(photographs=[getattr(skimage.data, name)() for name in TEXTURES])
    return [KINDS[kind](corpus, np.random.default_rng([seed, number])) for number in range(count)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="the estimator's constants were set on seed 0")
    parser.add_argument("--count", type=int, default=12, help="scenes of each kind")
    arguments = parser.parse_args()
    print("| scenes | MSE x 100 | bad pixels |")
    for kind in KINDS:
        pairs = scenes(kind, arguments.seed, arguments.count)
        errors = [(lfsr_cli.depth(views) - truth)[BORDER:-BORDER, BORDER:-BORDER].ravel() for views, truth in pairs]
        error = np.concatenate(errors)
        print(f"| {kind} | {100 * np.square(error).mean():.2f} | {(np.abs(error) > 0.07).mean():.1%} |", flush=True)


if __name__ == "__main__":
    main()
