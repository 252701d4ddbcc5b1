"""The light fields and photographs to train on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from lfsr_cli.errors import InputError, about
from lfsr_cli.formats.hdf5 import read_basiclfsr_truth
from lfsr_cli.formats.reading import Reader
from lfsr_cli.formats.search import find_sources
from lfsr_cli.forms import Form
from lfsr_cli.geometry.normalised_views import NormalisedViews
from lfsr_cli.imaging.colour import colour_channels, from_unit, grey, in_full_range
from lfsr_cli.imaging.samples import usable_view
from lfsr_cli.lightfield import LightField, center_of, each_view
from lfsr_cli.models.options import USUAL_VIEWS
from lfsr_cli.parallel import parallel_map

_WEIGHT_OF_A_PATCH = 128.0  # That is the side of BasicLFSR's patches at 4x.
_FULL_DETAIL = 5.0  # A scene counts for no more once its pixels differ this much, in 1/255.


@dataclass(frozen=True)
class TrainingScene:
    path: Path
    weight: float
    """It is drawn in proportion to this, which follows its side and its detail."""
    held: np.ndarray | None
    """It is None for BasicLFSR's thousands of patch files, which are read as they are drawn."""

    def views(self, side: int) -> np.ndarray:
        """Gives full-range (side, side, H, W, 1 or 3)."""
        if self.held is not None:
            return self.held
        with about(self.path, InputError):
            return in_full_range(read_basiclfsr_truth(self.path, None).central(side)).data.astype(np.float32)


@dataclass(frozen=True)
class Corpus:
    scenes: list[TrainingScene] = field(default_factory=list)
    photographs: list[np.ndarray] = field(default_factory=list)
    """They are 8-bit RGB."""
    paths: list[Path] = field(default_factory=list)
    views: int = USUAL_VIEWS
    """A sample has so many a side."""
    channel: int | None = None
    """Samples of light fields show this channel of the colours, or with None, their grey."""

    def plane_of(self, colours: np.ndarray) -> np.ndarray:
        return grey(colours) if self.channel is None else colours[..., min(self.channel, colours.shape[-1] - 1)]

    def summary(self) -> dict[str, object]:
        """This goes into the checkpoint's record, which may be published, so it has names but no folders."""
        names = [scene.path.name for scene in self.scenes if scene.held is not None]
        return {
            "light_fields": names,
            "basiclfsr_patches": len(self.scenes) - len(names),
            "photographs": len(self.photographs),
        }


def load_corpus(
    paths: Sequence[Path], reader: Reader, out: Path | None = None, views: int = USUAL_VIEWS, in_colour: bool = False
) -> Corpus:
    """Swapped or reversed view axes are corrected. A bad file stops it, since a model must not miss its data unseen.

    The search does not enter the run's own folder `out`.
    """
    found = find_sources(paths, reader, recursive=True, out=out)
    found.report()

    def read(path: Path) -> np.ndarray | TrainingScene:
        light_field = reader.read(path, needed=views)
        if light_field.grid == (1, 1):
            colour = colour_channels(usable_view(light_field.data[0, 0], light_field.white))
            return from_unit(colour, 255, np.uint8).repeat(3 // colour.shape[2], 2)
        if min(light_field.grid) < views:
            rows, columns = light_field.metadata.stored_grid or light_field.grid
            raise InputError(f"{path}: has {rows}x{columns} views, and training takes {views}x{views}")
        if light_field.metadata.form == Form.BASICLFSR:
            return TrainingScene(path, _WEIGHT_OF_A_PATCH, None)
        return _held(path, light_field, in_colour)

    items = parallel_map(read, found.paths)
    scenes = [item for item in items if isinstance(item, TrainingScene)]
    return Corpus(scenes, [item for item in items if isinstance(item, np.ndarray)], found.paths, views)


def _held(path: Path, light_field: LightField, in_colour: bool) -> TrainingScene:
    normalised = NormalisedViews.of(light_field)
    views = (normalised.views / normalised.gains[..., None, None])[..., None]
    center = views[center_of(views.shape)]
    detail = min(_FULL_DETAIL, 255 * float(np.abs(np.diff(center, axis=0, prepend=center[:1])).mean()))
    if in_colour:
        views = each_view(
            lambda at: colour_channels(usable_view(light_field.data[tuple(at)], light_field.white)), normalised.origins
        )
    return TrainingScene(path, (1e-3 + detail * center.size) ** 0.5, views.astype(np.float16))
