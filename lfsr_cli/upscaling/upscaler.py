"""Chooses a model for a light field, runs it, and gives the views back in their own order, depth and colour."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lfsr_cli.errors import UsageError
from lfsr_cli.geometry.levelled import Levelled
from lfsr_cli.imaging.colour import colour_channels, from_unit, grey
from lfsr_cli.imaging.exif import camera_settings
from lfsr_cli.imaging.resize import bicubic
from lfsr_cli.imaging.samples import count_unusable, usable_view
from lfsr_cli.imaging.sharpening import blur, undo_unsharp
from lfsr_cli.lightfield import LightField, Position, ViewStream
from lfsr_cli.models.catalogue import AUTO, BICUBIC, MODEL_NAMES, PHOTO, SINGLE_IMAGE, shipped_path
from lfsr_cli.models.checkpoints import load_network
from lfsr_cli.models.runtime import Engine, Hardware
from lfsr_cli.progress import Progress, part_of, unreported
from lfsr_cli.upscaling import chroma, windows
from lfsr_cli.upscaling.tiled_network import SMALLEST_TILE, TiledNetwork
from lfsr_cli.upscaling.treatment import Treatment, choose_treatment

SCALES = (2, 4)
Enlargement = Callable[[np.ndarray], np.ndarray]
"""From the colour channels of one view, as floats with white at 1, to their enlargement."""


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
    """Holds the settings and the loaded networks for any number of light fields."""

    def __init__(
        self,
        model: str | Path = AUTO,
        scale: int | None = None,
        tta: bool = False,
        device: str = "auto",
        precision: str = "auto",
        tile: int | None = None,
    ) -> None:
        if scale not in (None, *SCALES):
            raise UsageError(f"the scale must be 2 or 4, not {scale}")
        if tile is not None and tile < SMALLEST_TILE:
            raise UsageError(f"tiles must be at least {SMALLEST_TILE} pixels a side, not {tile}")
        self.model, self.hardware = str(model), Hardware.choose(device, precision)
        self._load = functools.cache(lambda path: TiledNetwork(Engine(load_network(path), self.hardware), tile, tta))
        self.scale = (scale or SCALES[0]) if self.model in MODEL_NAMES else self._checkpoint_scale(scale)

    def run(self, light_field: LightField, center_only: bool = False, progress: Progress = unreported) -> Upscaled:
        wanted = light_field.center if center_only else None
        enlargements: Iterator[tuple[Position, Enlargement]]
        if self.model == BICUBIC:
            treatment, notes = Treatment(BICUBIC), []
            enlargements = ((view, lambda colour: bicubic(colour, self.scale)) for view in _views(light_field, wanted))
        else:
            field = Levelled.of(light_field)
            treatment = self._treatment(field, light_field.metadata.exif)
            takes_views = self._network(treatment.model).takes_views
            notes = [*filter(None, [treatment.reason]), *field.notes, *treatment.notes]
            enlargements = (self._by_windows if takes_views else self._view_by_view)(field, treatment, wanted, progress)
        *grid, height, width, channels = light_field.data.shape
        shape = (*((1, 1) if center_only else grid), height * self.scale, width * self.scale, channels)
        views = (
            ((0, 0) if center_only else position, self._finished(light_field, position, enlarge))
            for position, enlarge in enlargements
        )
        stream = ViewStream(shape, light_field.data.dtype, light_field.white, light_field.metadata, views)
        unusable = count_unusable(light_field.data, light_field.white)
        warnings = [f"{unusable:,} sample(s) were NaN or far out of range, and were replaced"] if unusable else []
        return Upscaled(stream, treatment.model, self.scale, notes, warnings)

    def _checkpoint_scale(self, wanted: int | None) -> int:
        if not Path(self.model).is_file():
            raise UsageError(f"{self.model}: no such model or file; the models are {', '.join(MODEL_NAMES)}")
        network = self._load(Path(self.model))
        if wanted not in (None, network.scale) and (network.takes_views or wanted != network.scale**2):
            raise UsageError(f"{self.model}: this checkpoint enlarges {network.scale}x, not {wanted}x; leave out -s")
        return wanted or network.scale

    def _network(self, model: str) -> TiledNetwork:
        return self._load(shipped_path(model, self.scale) or Path(model))

    def _treatment(self, field: Levelled, exif: bytes | None) -> Treatment:
        if self.model == AUTO:
            captured = str(camera_settings(exif).get("make")).lower().startswith("lytro")
            return choose_treatment(*field.specimen(), captured)
        if field.grid == (1, 1) and self._network(self.model).takes_views:
            return Treatment(SINGLE_IMAGE, f"a single image, and {self.model} needs several views")
        return Treatment(self.model)

    def _by_windows(
        self, field: Levelled, treatment: Treatment, wanted: Position | None, progress: Progress
    ) -> Iterator[tuple[Position, Enlargement]]:
        network = self._network(treatment.model)
        join = chroma.with_guided_chroma if treatment.model == PHOTO else chroma.with_bicubic_chroma
        if treatment.sharpening:
            for position in np.ndindex(field.grid):
                field.views[position] = undo_unsharp(field.views[position], treatment.sharpening)

        def enlarge(colour: np.ndarray, detail: np.ndarray, position: Position) -> np.ndarray:
            if field.dead[position]:
                return bicubic(colour, self.scale)
            detail *= treatment.trust / field.gains[position]
            return join(_softened(colour, treatment), detail, self.scale)

        side = network.views_per_side
        cover = (
            [windows.around(field.position_of(wanted), field.grid, side)] if wanted else windows.cover(field.grid, side)
        )
        for index, window in enumerate(cover):
            details = network.view_details(field, window, part_of(progress, index, len(cover)))
            for position in window.outputs:  # popped, so that the memory goes as the views come out
                stored = tuple(field.origins[position].tolist())
                yield stored, functools.partial(enlarge, detail=details.pop(0), position=position)

    def _view_by_view(
        self, field: Levelled, treatment: Treatment, wanted: Position | None, progress: Progress
    ) -> Iterator[tuple[Position, Enlargement]]:
        network = self._network(treatment.model)

        def enlarge(colour: np.ndarray, gain: float, progress: Progress) -> np.ndarray:
            colour = _softened(colour, treatment)
            picture = gain * colour
            if network.scale == self.scale:
                picture = network.picture(picture, progress)
            else:  # the second pass is four fifths of the work
                picture = network.picture(picture, lambda share: progress(share / 5))
                picture = network.picture(picture, lambda share: progress((1 + 4 * share) / 5))
            picture /= gain
            return _trusted_part(picture, bicubic(colour, self.scale), treatment, gain, self.scale)

        positions = [field.position_of(wanted)] if wanted else list(np.ndindex(field.grid))
        for index, position in enumerate(positions):
            step = part_of(progress, index, len(positions))
            stored = tuple(field.origins[position].tolist())
            yield stored, functools.partial(enlarge, gain=float(field.gains[position]), progress=step)

    def _finished(self, light_field: LightField, position: Position, enlarge: Enlargement) -> np.ndarray:
        view = usable_view(light_field.data[position], light_field.white)
        colour = np.ascontiguousarray(colour_channels(view))
        picture = enlarge(colour)
        if view.shape[2] > colour.shape[2]:
            picture = np.concatenate([picture, bicubic(view[..., -1:], self.scale)], -1)
        return from_unit(picture, light_field.white, light_field.data.dtype)


def _views(light_field: LightField, wanted: Position | None) -> list[Position]:
    return [wanted] if wanted else [(u, v) for u, v in np.ndindex(light_field.grid)]


def _softened(colour: np.ndarray, treatment: Treatment) -> np.ndarray:
    return undo_unsharp(colour, treatment.sharpening) if treatment.sharpening else colour


def _trusted_part(picture: np.ndarray, plain: np.ndarray, treatment: Treatment, gain: float, scale: int) -> np.ndarray:
    """Fades a network's picture toward bicubic where what it added is no stronger than sharpened noise."""
    picture -= plain
    picture *= treatment.trust
    if treatment.noise_power:
        power = blur(np.square(grey(picture)), 1.5 * scale)
        picture *= (1 - treatment.noise_power / gain**2 / (power + 1e-12)).clip(0)[..., None]
    picture += plain
    return picture
