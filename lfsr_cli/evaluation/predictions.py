"""What methods make, outside of an evaluation: another method's output to be scored, and a folder of our own."""

import contextlib
import json
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from lfsr_cli.errors import InputError, UsageError, about
from lfsr_cli.evaluation.scenes import Scene, scene_name
from lfsr_cli.files import atomic
from lfsr_cli.files.names import fitting_name, is_clutter
from lfsr_cli.formats.reading import Reader
from lfsr_cli.formats.search import find_sources
from lfsr_cli.imaging.colour import studio_luma, to_unit
from lfsr_cli.lightfield import LightField, as_array, central_views, each_view

log = logging.getLogger(__name__)

_RECORD = "predictions.json"


class Predictions:
    """A path to one light field or to a tree of them, or from Python, arrays: one, a list, or a dict by scene."""

    def __init__(self, given: Any, reader: Reader, scenes: int) -> None:
        self._given, self._reader, self._scenes = given, reader, scenes
        self.files = find_sources([given], reader, recursive=True).paths if isinstance(given, Path) else []
        if not isinstance(given, Path | Mapping) and len(self._in_order) != scenes:
            raise UsageError(
                f"a method has {len(self._in_order)} predictions for {scenes} scenes; give pred=[[a, b, ...]]"
            )

    @property
    def _in_order(self) -> Sequence[Any]:
        return self._given if isinstance(self._given, Sequence) else [self._given]

    def luma_for(self, scene: Scene) -> np.ndarray:
        if self.files:
            path = self._file_for(scene)
            prediction = self._reader.read(path)
            with about(path, InputError):
                return _fitted(prediction, scene)
        if isinstance(self._given, Mapping) and scene.name not in self._given:
            raise InputError(f"there is no prediction named {scene.name}")
        found = self._given[scene.name] if isinstance(self._given, Mapping) else self._in_order[scene.number - 1]
        return _fitted(found if isinstance(found, LightField) else LightField.from_array(as_array(found)), scene)

    def _file_for(self, scene: Scene) -> Path:
        if self._scenes == len(self.files) == 1:
            return self.files[0]
        # The toolbox cuts a name at its first dot.
        for name in (scene.name, _as_file_name(scene.name), scene.name.partition(".")[0]):
            if named := [source for source in self.files if scene_name(source) == name]:
                break
        if len(named) > 1:
            named = [source for source in named if {scene.set, _as_file_name(scene.set)} & set(source.parts)]
        if len(named) != 1:
            raise InputError(f"{self._given} holds {len(named) or 'no'} predictions named {scene.name}")
        return named[0]


@dataclass
class PredictionFolder:
    """It has `MODEL/SET/SCENE.npy`, and a record of those files."""

    folder: Path
    _files: list[str] = field(default_factory=list)

    def add(self, label: str, scene: Scene, luma: np.ndarray) -> None:
        """Stores float RGB, unclipped, so that its luma is what was scored."""
        name = "/".join(map(_as_file_name, (label, scene.set, scene.name))) + ".npy"
        if name.casefold() in map(str.casefold, self._files):
            raise InputError(f"its prediction would replace another as {name}; rename the scene, or give --label")
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(self.folder / name, scene.in_colour(luma))
        self._files.append(name)
        (self.folder / _RECORD).write_text(json.dumps({"lfsr": 1, "files": self._files}, indent=1))


def claim_predictions(folder: Path, overwrite: bool) -> list[Path]:
    """Lists the files that saving there may replace. It raises, before any work, if the folder holds others."""
    recorded = []
    with contextlib.suppress(OSError, ValueError, TypeError, KeyError):
        names = json.loads((folder / _RECORD).read_bytes())["files"]
        recorded = [
            folder / _RECORD,
            *(path for path in folder.rglob("*.npy") if path.relative_to(folder).as_posix() in names),
        ]
    if recorded:
        atomic.check_free(recorded[0], overwrite)
    elif folder.exists() and not (folder.is_dir() and all(is_clutter(entry.name) for entry in folder.iterdir())):
        raise atomic.in_the_way(folder)
    return recorded


@contextlib.contextmanager
def saving(folder: Path | None, replaceable: list[Path]) -> Iterator[PredictionFolder | None]:
    if folder is None:
        yield None
    else:
        with atomic.staged(folder / _RECORD, replaceable) as staging:
            yield PredictionFolder(staging.folder)


def luma_of(light_field: LightField) -> np.ndarray:
    white = light_field.white
    return each_view(lambda view: studio_luma(to_unit(view, white, np.float64)).astype(np.float32), light_field.data)


def _as_file_name(name: str) -> str:
    return fitting_name(re.sub(r'[\\/:*?"<>|]|^\.', "_", name) or "_", ".npy").removesuffix(".npy")


def _fitted(prediction: LightField, scene: Scene) -> np.ndarray:
    rows, columns, height, width = scene.truth.shape
    views = central_views(prediction.data, max(rows, columns))
    if views.shape[:2] != (rows, columns) or views.shape[2:4] not in ((height, width), scene.full_size):
        found = "{0}x{1} views of {3}x{2}".format(*prediction.data.shape)
        raise InputError(f"has {found} pixels, but the truth has {rows}x{columns} views of {width}x{height}")
    cropped = LightField(views[:, :, :height, :width], prediction.white)
    luma = luma_of(cropped)
    if not np.isfinite(luma).all():
        raise InputError("holds NaN or infinity")
    if views.shape[4] > 2:
        return luma
    # One channel is full-range grey or a network's studio-range Y. They differ far more than any method errs.
    as_stored = to_unit(cropped.data[..., 0], cropped.white)
    is_studio = np.square(as_stored - scene.truth).mean() < np.square(luma - scene.truth).mean()
    log.info(
        "%s: read as %s",
        prediction.metadata.source or "a prediction",
        "studio-range luma" if is_studio else "full-range grey",
    )
    return as_stored if is_studio else luma
