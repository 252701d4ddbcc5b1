"""Scores pictures from simulated raw captures, from file to picture and with no white image, as RGB PSNR at 4x.

    python benchmarks/captures.py scratch/ [-m auto] [-m photo]

The scenes are made of scikit-image's photographs, which no shipped network has seen. The captures and their truths stay
in the folder, so that another version of lfsr can be scored on the same files.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import skimage.data

import lfsr_cli

TEXTURES = ("astronaut", "chelsea", "coffee", "rocket", "immunohistochemistry", "retina")
ISO_GAINS = {"low": 1.5, "high": 12}
SIDE = 96
BORDER = 16


def write_captures(folder: Path, count: int) -> None:
    """The `other` optics lie outside what `still` was trained on in their crosstalk, aberration and fall-off."""
    from lfsr_cli.synthetic.camera import F01, ILLUM
    from lfsr_cli.synthetic.optics import Optics
    from lfsr_cli.training.captures import Shot, drawn_optics
    from lfsr_cli.training.corpus import Corpus

    corpus = Corpus(photographs=[getattr(skimage.data, name)() for name in TEXTURES])
    for index, (kind, camera, iso, number) in enumerate(
        product(("usual", "other"), (ILLUM, F01), ISO_GAINS, range(count))
    ):
        random = np.random.default_rng([2**20, index])
        path = folder / f"{kind} optics, {camera.model}, {iso} ISO" / f"{number}.lfr"
        path.parent.mkdir(parents=True, exist_ok=True)
        other = Optics(blur=random.uniform(0.25, 0.9), crosstalk=1.3, aberration=0.15, dip=0.65, rim=3)
        optics = drawn_optics(random) if kind == "usual" else other
        while True:
            shot = Shot.drawn(corpus, camera, SIDE, random, for_training=False)
            path.write_bytes(shot.camera.capture(shot.sensor_values(optics, ISO_GAINS[iso], random)))
            if decoded_size(path) == shot.size:  # A row of lenses on the very edge may be in only one of them.
                break
        np.save(path.with_suffix(".npy"), shot.truth(1))


def decoded_size(capture: Path) -> tuple[int, ...] | None:
    try:
        return lfsr_cli.load(capture, views=1).data.shape[2:4]
    except lfsr_cli.LfsrError as error:
        print(f"Another scene is drawn for {error}")
        return None


def score(capture: Path, model: str) -> float:
    picture = lfsr_cli.upscale(lfsr_cli.load(capture), 4, model, center_only=True)
    error = picture.data[0, 0] / picture.white - np.load(capture.with_suffix(".npy"))
    return -10 * np.log10(np.square(error[BORDER:-BORDER, BORDER:-BORDER]).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("-m", dest="models", action="append")
    parser.add_argument("--count", type=int, default=4, help="captures of each kind")
    arguments = parser.parse_args()
    models = arguments.models or ["bicubic", "photo", "auto"]
    if not any(arguments.folder.glob("*/*.lfr")):
        write_captures(arguments.folder, arguments.count)
    print("| simulated camera |", " | ".join(models), "|")
    for kind in sorted(arguments.folder.iterdir(), reverse=True):
        means = (np.mean([score(capture, model) for capture in kind.glob("*.lfr")]) for model in models)
        print(f"| {kind.name} |", " | ".join(f"{mean:.2f}" for mean in means), "|", flush=True)


if __name__ == "__main__":
    main()
