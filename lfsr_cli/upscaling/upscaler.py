"""Chooses a model for a light field, runs it, and gives the views back in their own order, depth and colour."""

import functools
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from lfsr_cli.errors import InputError, UsageError, about
from lfsr_cli.exif import camera_settings
from lfsr_cli.geometry.normalised_views import NormalisedViews
from lfsr_cli.imaging.resize import bicubic
from lfsr_cli.imaging.samples import check_samples
from lfsr_cli.lightfield import LightField, Position, ViewStream, five_axes
from lfsr_cli.models.catalogue import AUTO, BICUBIC, MODEL_NAMES, SINGLE_IMAGE
from lfsr_cli.models.engine import Engine
from lfsr_cli.models.hardware import Hardware
from lfsr_cli.models.registry import Models
from lfsr_cli.progress import Progress, unreported
from lfsr_cli.upscaling.auto.treatment import Treatment, choose_treatment
from lfsr_cli.upscaling.chroma import METHODS
from lfsr_cli.upscaling.enlargement import Enlargement
from lfsr_cli.upscaling.tiled_network import SMALLEST_TILE, TiledNetwork
from lfsr_cli.upscaling.tiles import enlarge_in_pieces

_ALPHA_MODEL = "spbp-s"


@dataclass(frozen=True)
class Upscaled:
    stream: ViewStream
    """The work is done as this is read."""
    model: str
    scale: int
    notes: list[str]
    """Why this model, and what was done to the input on its way in."""
    warnings: list[str]

    @property
    def summary(self) -> str:
        return f"{self.scale}x with {self.model}" + (f" ({'; '.join(self.notes)})" if self.notes else "")


class Upscaler:
    """Holds the settings and the loaded networks for any number of light fields, on any number of threads."""

    def __init__(
        self,
        models: Models,
        model: str,
        hardware: Hardware,
        tile: int | None = None,
        tta: bool = False,
        chroma: str = "auto",
    ) -> None:
        if tile is not None and tile < SMALLEST_TILE:
            raise UsageError(f"tiles must be at least {SMALLEST_TILE} pixels a side, not {tile}")
        if chroma not in METHODS:
            raise UsageError(f"unknown chroma method {chroma!r}; use {', '.join(METHODS)}")
        self.model, self.scale, self.hardware, self.chroma = model, models.scale, hardware, chroma
        self.identity = model if model in MODEL_NAMES else models.sha256(model)
        self._tiled = functools.cache(lambda name: TiledNetwork(Engine(models.network(name), hardware), tile, tta))
        self._loading = threading.Lock()

    @classmethod
    def of(
        cls,
        model: str | Path = AUTO,
        scale: int | None = None,
        tta: bool = False,
        device: str = "auto",
        precision: str = "auto",
        tile: int | None = None,
        model_files: Sequence[Path] = (),
        chroma: str = "auto",
    ) -> Self:
        """From options as the user gives them. Outside networks may not bear less than fp32."""
        hardware = Hardware.choose(device, "fp32" if model_files and precision == "auto" else precision)
        return cls(Models([model], scale, model_files), str(model), hardware, tile, tta, chroma)

    def run(self, light_field: LightField, center_only: bool = False, progress: Progress = unreported) -> Upscaled:
        (*grid, height, width, channels), wanted = light_field.data.shape, light_field.center if center_only else None
        shape = (*((1, 1) if center_only else grid), height * self.scale, width * self.scale, channels)
        with about(f"at {self.scale}x", InputError):
            five_axes(shape)
        warnings = check_samples(light_field)
        if self.model == BICUBIC:
            model, notes, enlarged = BICUBIC, [], self._bicubic(light_field, wanted)
        else:
            field = NormalisedViews.of(light_field)
            treatment = self._treatment(field, light_field)
            model, notes = treatment.model, [*filter(None, [treatment.reason]), *field.notes, *treatment.notes]
            networks = self._network(model), functools.partial(self._network, _ALPHA_MODEL)
            enlargement = Enlargement(light_field, field, treatment, *networks, self.scale, self.chroma)
            enlarged = enlargement.views(wanted, progress)
        views = (((0, 0) if center_only else position, view) for position, view in enlarged)
        stream = ViewStream(shape, light_field.data.dtype, light_field.white, light_field.metadata, views)
        return Upscaled(stream, model, self.scale, notes, warnings)

    def _network(self, model: str) -> TiledNetwork:
        with self._loading:
            return self._tiled(model)

    def _treatment(self, field: NormalisedViews, light_field: LightField) -> Treatment:
        if self.model == AUTO:
            captured = str(camera_settings(light_field.metadata.exif).get("make")).lower().startswith("lytro")
            return choose_treatment(
                *field.specimen(),
                captured,
                light_field.data.dtype == np.uint8,
                lambda model: self._network(model).engine,
            )
        if field.grid == (1, 1) and self._network(self.model).takes_views:
            return Treatment(SINGLE_IMAGE, f"a single image, and {self.model} needs several views")
        return Treatment(self.model)

    def _bicubic(self, light_field: LightField, wanted: Position | None) -> Iterator[tuple[Position, np.ndarray]]:
        def enlarge(piece: np.ndarray, _: Progress) -> np.ndarray:
            return bicubic(piece, self.scale)

        for u, v in [wanted] if wanted else np.ndindex(light_field.grid):
            yield (u, v), enlarge_in_pieces(enlarge, light_field.data[u, v], light_field.white, self.scale, unreported)
