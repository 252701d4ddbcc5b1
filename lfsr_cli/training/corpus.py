"""The light fields and photographs to train on."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from lfsr_cli.errors import InputError, about
from lfsr_cli.formats import reading as table
from lfsr_cli.formats.hdf5 import read_true_luma
from lfsr_cli.formats.search import find_sources
from lfsr_cli.geometry.normalised_views import NormalisedViews
from lfsr_cli.imaging.colour import colour_channels, from_unit, to_full_range
from lfsr_cli.imaging.samples import usable_view
from lfsr_cli.lightfield import central_views

log = logging.getLogger(__name__)

VIEWS = 5


@dataclass(frozen=True)
class TrainingScene:
    path: Path
    weight: float
    """How often it is drawn: by its side and its detail."""
    held: np.ndarray | None
    """None for BasicLFSR's thousands of patch files, which are read as they are drawn."""

    def views(self) -> np.ndarray:
        """Full-range grey (5, 5, H, W)."""
        if self.held is not None:
            return self.held
        with about(self.path, InputError):
            return to_full_range(central_views(read_true_luma(self.path, None), VIEWS)[..., 0])


@dataclass(frozen=True)
class Corpus:
    scenes: list[TrainingScene] = field(default_factory=list)
    photographs: list[np.ndarray] = field(default_factory=list)
    """8-bit RGB."""

    def summary(self) -> dict[str, object]:
        """For the checkpoint's record, which may be published: names, but no folders."""
        names = [scene.path.name for scene in self.scenes if scene.held is not None]
        return {
            "light_fields": names,
            "basiclfsr_patches": len(self.scenes) - len(names),
            "photographs": len(self.photographs),
        }


def load_corpus(paths: Sequence[Path], reading: table.ReadOptions) -> Corpus:
    """Swapped or reversed view axes are corrected. A bad file stops it: a model must not silently miss its data."""
    corpus = Corpus()
    for source in find_sources(paths, reading, recursive=True):
        light_field = table.read(source.path, reading)
        if light_field.metadata.form == "basiclfsr":
            corpus.scenes.append(TrainingScene(source.path, 128.0, None))
        elif light_field.grid == (1, 1):
            colour = colour_channels(usable_view(light_field.data[0, 0], light_field.white))
            corpus.photographs.append(from_unit(colour, 255, np.uint8).repeat(3 // colour.shape[2], 2))
        elif min(light_field.grid) < VIEWS:
            raise InputError(
                f"{source.path}: has {light_field.grid[0]}x{light_field.grid[1]} views, and training takes 5x5"
            )
        else:
            levelled = NormalisedViews.of(light_field.central(VIEWS))
            views = levelled.views / levelled.gains[..., None, None]
            detail = min(5.0, 255 * float(np.abs(np.diff(views[2, 2], axis=0, prepend=views[2, 2, :1])).mean()))
            corpus.scenes.append(
                TrainingScene(source.path, (1e-3 + detail * views[0, 0].size) ** 0.5, views.astype(np.float16))
            )
    return corpus
