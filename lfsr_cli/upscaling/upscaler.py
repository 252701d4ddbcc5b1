"""Chooses a model for a light field, runs it, and gives the views back in their own order, depth and colour."""

import functools
import logging
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lfsr_cli.errors import InputError, about
from lfsr_cli.geometry.normalised_views import NormalisedViews
from lfsr_cli.geometry.sectors import MOST_VIEWS
from lfsr_cli.imaging.resize import bicubic
from lfsr_cli.imaging.samples import check_samples
from lfsr_cli.lightfield import LightField, Position, ViewStream, five_axes
from lfsr_cli.metadata.exif import is_from_lytro
from lfsr_cli.models.catalogue import AUTO, BICUBIC, MODEL_NAMES, SINGLE_IMAGE, STILL
from lfsr_cli.models.engine import Engine
from lfsr_cli.models.hardware import Hardware
from lfsr_cli.models.registry import Models
from lfsr_cli.progress import Progress, unreported
from lfsr_cli.upscaling.auto.treatment import Treatment, for_image, for_views
from lfsr_cli.upscaling.enlargement import Enlargement
from lfsr_cli.upscaling.grain import with_grain
from lfsr_cli.upscaling.options import Chroma, UpscaleOptions
from lfsr_cli.upscaling.tiled_network import TiledNetwork
from lfsr_cli.upscaling.tiles import enlarge_in_pieces

log = logging.getLogger(__name__)

_ALPHA_MODEL = "spbp-s"
_LOADING = threading.Lock()


@dataclass(frozen=True)
class Upscaled:
    stream: ViewStream
    """The work is done as this is read."""
    model: str
    scale: int
    notes: list[str]
    """They say why this model was taken, and what was done to the input on its way in."""
    warnings: list[str]

    @property
    def summary(self) -> str:
        return f"{self.scale}x with {self.model}" + (f" ({'; '.join(self.notes)})" if self.notes else "")

    def announce(self) -> None:
        log.info("%s: %s", self.stream.metadata.source or "the light field", self.summary)


class Upscaler:
    """Holds the options and the loaded networks for any number of light fields, on any number of threads."""

    def __init__(self, options: UpscaleOptions, models: Models | None = None) -> None:
        """`models` are those of a run that has loaded several. `options.model` is then one of their names."""
        self.options = options
        self.hardware = Hardware.choose(options.device, options.precision)
        self.models = models or Models([options.model], options.scale, options.model_file, views=options.angular)
        self.scale = self.models.scale
        self._tiled = functools.cache(self._load)
        self._loading = threading.Lock()

    @functools.cached_property
    def identity(self) -> dict[str, Any]:
        """Says what network runs, by the content of its files and not by their names."""
        name = self.options.model
        identity = {"model": name if name in MODEL_NAMES else self.models.sha256(name), "scale": self.scale}
        file = self.models.model_files.get(name)
        return {**identity, "model_file": file.digests()} if file else identity

    @property
    def makes_one_picture(self) -> bool:
        """Whether the model that the user named gives the central view alone."""
        name = self.options.model
        return name == STILL if name in MODEL_NAMES else self.models.network(name).description.fuses

    @property
    def views_for_center(self) -> int:
        """Says how many views a side may have a part in the central view."""
        if self.options.model in (AUTO, BICUBIC):
            return MOST_VIEWS if self.options.model == AUTO else 1
        return self.models.network(self.options.model).description.views | 1

    def engine(self, model: str) -> Engine:
        return self._network(model).engine

    def run(self, light_field: LightField, center_only: bool = False, progress: Progress = unreported) -> Upscaled:
        *grid, height, width, channels = light_field.data.shape
        center_only = center_only or self.makes_one_picture
        wanted = light_field.center if center_only else None
        shape = (*((1, 1) if center_only else grid), height * self.scale, width * self.scale, channels)
        with about(f"at {self.scale}x", InputError):
            five_axes(shape)
        warnings = check_samples(light_field)
        model, notes = self.options.model, []
        if model == BICUBIC:
            enlarged = self._bicubic(light_field, wanted)
        else:
            is_outside = model not in MODEL_NAMES and self.models.network(model).description.is_outside
            field = NormalisedViews.of(light_field, as_stored=is_outside)
            treatment = self._treatment(field, light_field, center_only)
            model = treatment.model
            notes = [*filter(None, [treatment.reason]), *field.notes, *treatment.notes]
            networks = self._network(model), functools.partial(self._network, _ALPHA_MODEL)
            enlargement = Enlargement(light_field, field, treatment, *networks, self.scale, self.options.chroma)
            enlarged = enlargement.views(wanted, progress)
            if kept := 1 - self.options.strength:
                data, white = light_field.data, light_field.white
                enlarged = ((at, with_grain(view, data[at], white, kept)) for at, view in enlarged)
        views = (((0, 0) if center_only else position, view) for position, view in enlarged)
        stream = ViewStream(shape, light_field.data.dtype, light_field.white, light_field.metadata, views)
        return Upscaled(stream, model, self.scale, notes, warnings)

    def _network(self, model: str) -> TiledNetwork:
        with self._loading:
            return self._tiled(model)

    def _load(self, model: str) -> TiledNetwork:
        return TiledNetwork(Engine(self.models.network(model), self.hardware), self.options.tile, self.options.tta)

    def _treatment(self, field: NormalisedViews, light_field: LightField, center_only: bool) -> Treatment:
        model = self.options.model
        if model == AUTO and field.grid == (1, 1):
            picture = field.specimen()[0, 0]
            return for_image(picture, picture / field.gains[0, 0], light_field.metadata.is_smoothly_compressed)
        if model == AUTO:
            is_capture = is_from_lytro(light_field.metadata.exif)
            if is_capture and center_only and self.options.chroma == Chroma.AUTO:
                return Treatment(STILL, "one picture from a Lytro capture")
            return for_views(field.specimen(), is_capture, self.engine)
        if field.grid == (1, 1) and self.engine(model).description.takes_views:
            return Treatment(SINGLE_IMAGE, f"a single image, and {model} needs several views")
        return Treatment(model)

    def _bicubic(self, light_field: LightField, wanted: Position | None) -> Iterator[tuple[Position, np.ndarray]]:
        def enlarge(piece: np.ndarray, _: Progress) -> np.ndarray:
            return bicubic(piece, self.scale)

        for u, v in [wanted] if wanted else np.ndindex(light_field.grid):
            yield (u, v), enlarge_in_pieces(enlarge, light_field.data[u, v], light_field.white, self.scale, unreported)


def loaded_upscaler(options: UpscaleOptions) -> Upscaler:
    """Loads it once in a process, for as long as its files stay as they are."""
    with _LOADING:
        slot = _slot(options.absolute(), options)
        if not slot or slot[1] != _stamps(slot[0]):
            upscaler = Upscaler(options)
            slot[:] = upscaler, _stamps(upscaler)
        return slot[0]


@functools.lru_cache(16)
def _slot(*key: UpscaleOptions) -> list[Any]:
    return []


def _stamps(upscaler: Upscaler) -> dict[Path, int]:
    helpers = [helper for file in upscaler.models.model_files.values() for helper in file.helpers]
    return {path: path.stat().st_mtime_ns for path in [*upscaler.options.paths(), *helpers] if path.exists()}
