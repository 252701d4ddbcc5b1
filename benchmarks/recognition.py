"""Counts how often lfsr takes ordinary pictures for a light field, and how often it misses a real one.

    python benchmarks/recognition.py ordinary PHOTOGRAPHS_FOLDER [--count 1080] [--first-seed 0]
    python benchmarks/recognition.py real LIGHT_FIELD...

The real light fields are read as they are, and then renamed to running numbers and packed into one image, each both
clean and with noise added.
"""

import argparse
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from ordinary import make_case

import lfsr_cli
from lfsr_cli.formats import packing
from lfsr_cli.formats.reading import Reader
from lfsr_cli.formats.search import find_sources
from lfsr_cli.forms import PACKED_FORMS
from lfsr_cli.imaging.colour import from_unit, to_unit
from lfsr_cli.lightfield import LightField, each_view

NOISE = (0, 5)
"""In 1/255, on each channel."""


def grids_read(path: Path) -> list[list[int] | str]:
    """Gives the grid of every input that is found there, or the message with which it is refused."""
    reader = Reader()
    grids: list[list[int] | str] = []
    for source in find_sources([path], reader, recursive=False).paths:
        try:
            light_field = reader.read(source, needed=1)
            grids.append(list(light_field.metadata.stored_grid or light_field.grid))
        except lfsr_cli.LfsrError as error:
            grids.append(str(error))
    return grids


def ordinary(photographs_folder: Path, seeds: range, scratch: Path) -> None:
    photographs = [lfsr_cli.load(path, layout="single").data[0, 0] for path in sorted(photographs_folder.iterdir())]
    kinds, mistaken = Counter(), 0
    for seed in seeds:
        path = make_case(scratch, seed, photographs)
        kinds[path.stem.rpartition("_")[0]] += 1
        if wrong := [grid for grid in grids_read(path) if grid != [1, 1]]:
            print(f"{path.name}: {wrong[0]}", flush=True)
            mistaken += 1
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    print(f"{mistaken} of {len(seeds)} were not read as ordinary pictures: {dict(kinds)}")


def disguises(views: np.ndarray, scratch: Path) -> Iterator[Path]:
    """Writes the views with no sidecar and no telling name."""
    (folder := scratch / "renamed").mkdir(exist_ok=True)
    for number, position in enumerate(np.ndindex(views.shape[:2]), 1):
        cv2.imwrite(folder / f"IMG_{number:04}.png", views[position])
    yield folder
    shutil.rmtree(folder)
    for form in PACKED_FORMS:
        cv2.imwrite(path := scratch / f"{form}.png", packing.joined(LightField(views, 255).stream(), form))
        yield path


def real(paths: list[Path], scratch: Path) -> None:
    random = np.random.default_rng(0)
    tried = missed = 0
    for path in paths:
        stored = lfsr_cli.load(path)
        for noise in NOISE:

            def spoiled(view: np.ndarray, white: float = stored.white, noise: float = noise) -> np.ndarray:
                grain = random.normal(0, noise / 255, view.shape).astype(np.float32)
                return from_unit(to_unit(view, white) + grain, 255, np.uint8)

            for disguise in disguises(each_view(spoiled, stored.data), scratch):
                tried += 1
                if (found := grids_read(disguise)) != [list(stored.grid)]:
                    print(f"{path.name} {stored.data.shape}, noise {noise}, {disguise.stem}: {found[0]}", flush=True)
                    missed += 1
    print(f"{missed} of {tried} disguises of {len(paths)} light fields were missed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["ordinary", "real"])
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--count", type=int, default=1080)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.kind == "real":
            real(arguments.paths, Path(scratch))
        else:
            seeds = range(arguments.first_seed, arguments.first_seed + arguments.count)
            ordinary(arguments.paths[0], seeds, Path(scratch))


if __name__ == "__main__":
    main()
