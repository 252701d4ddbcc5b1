"""Puts one light field through one network, and rebuilds each view's colour and alpha around the result."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from lfsr_cli.geometry.normalised_views import NormalisedViews
from lfsr_cli.geometry.sectors import AlignedViews
from lfsr_cli.imaging.colour import colour_channels, from_unit, grey
from lfsr_cli.imaging.deringing import without_ringing
from lfsr_cli.imaging.resize import bicubic
from lfsr_cli.imaging.samples import usable_view
from lfsr_cli.imaging.sharpening import blur, undo_unsharp
from lfsr_cli.lightfield import LightField, Position, each_view, grid_positions
from lfsr_cli.models.catalogue import PHOTO
from lfsr_cli.models.network import Colour
from lfsr_cli.progress import Progress, part_of, unreported
from lfsr_cli.upscaling import chroma, windows
from lfsr_cli.upscaling.auto.treatment import Treatment
from lfsr_cli.upscaling.options import Chroma
from lfsr_cli.upscaling.tiled_network import TiledNetwork
from lfsr_cli.upscaling.tiles import enlarge_in_pieces

_NEARBY = np.ones((7, 7), np.uint8)
_MOST_OVERSHOOT = 2  # A thin line may go so many times the local contrast beyond the levels around it.


@dataclass(frozen=True)
class Enlargement:
    light_field: LightField
    field: NormalisedViews
    treatment: Treatment
    network: TiledNetwork
    alpha_network: Callable[[], TiledNetwork]
    scale: int
    chroma: Chroma

    def views(self, wanted: Position | None, progress: Progress) -> Iterator[tuple[Position, np.ndarray]]:
        """Yields every view, or the one `wanted`, by its stored position and in its stored type."""
        corrected = self.field.position_of(wanted) if wanted else None
        description = self.network.description
        enlarge = self._by_windows if description.takes_views else self._view_by_view
        enlarge = self._fused if description.fuses else enlarge
        for position, view in enlarge(corrected, progress):
            u, v = self.field.origins[position].tolist()
            yield (u, v), view

    def _fused(self, wanted: Position | None, progress: Progress) -> Iterator[tuple[Position, np.ndarray]]:
        assert wanted
        stored, view = self.light_field, self._view(wanted)
        aligned = AlignedViews.of(stored, self.field, wanted)
        picture = self.network.fused(aligned, progress)
        if self.scale < self.network.scale:
            picture = cv2.resize(
                picture, [self.scale * side for side in view.shape[1::-1]], interpolation=cv2.INTER_AREA
            )
        picture /= aligned.brightening
        picture = picture if view.shape[2] > 2 else grey(picture)[..., None]
        if not self.field.dead[wanted]:
            _keep_plausible(picture, self._colour(view))
        yield wanted, from_unit(self._with_alpha(picture, view), stored.white, stored.data.dtype)

    def _by_windows(self, wanted: Position | None, progress: Progress) -> Iterator[tuple[Position, np.ndarray]]:
        stored, field = self.light_field, self.field
        side = self.network.description.views
        planes = self._planes()
        guided = self.chroma == Chroma.GUIDED or (self.chroma == Chroma.AUTO and self.treatment.model == PHOTO)
        join = chroma.with_guided_chroma if guided else chroma.with_bicubic_chroma
        cover = [windows.around(wanted, field.grid, side)] if wanted else windows.cover(field.grid, side)
        for index, window in enumerate(cover):
            step = part_of(progress, index, len(cover))
            details = {
                name: self.network.view_details(field, plane, window, part_of(step, i, len(planes)))
                for i, (name, plane) in enumerate(planes.items())
            }
            for number, position in enumerate(window.outputs):
                view = self._view(position)
                gain = field.gains[position]
                if field.dead[position]:
                    picture = bicubic(self._colour(view), self.scale)
                elif "rgb" in details:
                    picture, detail = bicubic(self._colour(view), self.scale), np.moveaxis(details["rgb"][number], 0, 2)
                    picture += detail if picture.shape[2] == 3 else grey(detail)[..., None]
                else:
                    picture = join(self._colour(view), details["grey"][number] / gain, self.scale)
                    if "blue" in details:
                        blue, red = (details[name][number] / gain for name in ("blue", "red"))
                        chroma.add_chroma_detail(picture, blue, red)
                yield position, from_unit(self._with_alpha(picture, view), stored.white, stored.data.dtype)
            del details  # They go before the next window's are made.

    def _planes(self) -> dict[str, np.ndarray]:
        """Gives what goes through the network, each as (U, V, H, W), or with three colours before its pixels."""
        field = self.field

        def plane(of_view: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
            return each_view(lambda at: of_view(self._view(tuple(at))), grid_positions(field.grid))

        if self.network.description.colour == Colour.RGB:
            colours = np.moveaxis(plane(self._colour), -1, 2)
            return {"rgb": colours.repeat(3 // colours.shape[2], 2)}
        planes = {"grey": field.views}
        gains = field.gains[..., None, None]
        if self.treatment.sharpening:
            planes["grey"] = gains * plane(lambda view: grey(self._colour(view)))
        if self.chroma == Chroma.NETWORK and self.light_field.data.shape[4] >= 3:
            differences = np.moveaxis(plane(lambda view: chroma.colour_differences(self._colour(view))), -1, 0)
            planes["blue"], planes["red"] = 0.5 + gains * differences
        return planes

    def _view_by_view(self, wanted: Position | None, progress: Progress) -> Iterator[tuple[Position, np.ndarray]]:
        positions = [wanted] if wanted else [(u, v) for u, v in np.ndindex(self.field.grid)]
        for index, position in enumerate(positions):
            enlarge = functools.partial(self._one_picture, self.field.gains[position])
            step = part_of(progress, index, len(positions))
            yield position, enlarge_in_pieces(enlarge, self._stored(position), self.light_field.white, self.scale, step)

    def _one_picture(self, gain: float, view: np.ndarray, progress: Progress) -> np.ndarray:
        colour = self._colour(view)
        if self.treatment.ringing:
            colour = without_ringing(colour, self.treatment.ringing)
        picture = self._enlarged(self.network, gain * colour, progress)
        picture /= gain
        if self.treatment.trust < 1 or self.treatment.noise_power:
            plain = bicubic(colour, self.scale)
            picture -= plain
            picture *= self._trust(grey(picture), gain)[..., None]
            picture += plain
        return self._with_alpha(picture, view)

    def _with_alpha(self, picture: np.ndarray, view: np.ndarray) -> np.ndarray:
        return picture if view.shape[2] % 2 else np.dstack([picture, self._alpha(view[..., -1:])])

    def _alpha(self, alpha: np.ndarray) -> np.ndarray:
        """SPBP enlarges it, since `m2mt` never saw a picture clipped at both ends. Flat areas stay exact."""
        plain = bicubic(alpha, self.scale)
        if not np.ptp(alpha):
            return plain
        edges = cv2.morphologyEx(plain, cv2.MORPH_GRADIENT, np.ones((3, 3)))[..., None] > 1e-5
        return np.where(edges, self._enlarged(self.alpha_network(), alpha, unreported), plain)

    def _enlarged(self, network: TiledNetwork, picture: np.ndarray, progress: Progress) -> np.ndarray:
        if network.description.passes_for(self.scale) == 1:
            return network.picture(picture, progress)
        picture = network.picture(picture, part_of(progress, 0, 5))  # The second pass is four fifths of the work.
        return network.picture(picture, lambda share: progress((1 + 4 * share) / 5))

    def _trust(self, detail: np.ndarray, gain: float) -> np.ndarray:
        """Says how much to keep of the grey `detail` (H, W) that a network added. Of sharpened noise it keeps none."""
        trust = np.full((1, 1), self.treatment.trust, np.float32)
        noise = self.treatment.noise_power
        if not noise:
            return trust
        return trust * (1 - np.float32(noise / gain**2) / (blur(np.square(detail), 1.5 * self.scale) + 1e-12)).clip(0)

    def _stored(self, position: Position) -> np.ndarray:
        return self.light_field.data[tuple(self.field.origins[position])]

    def _view(self, position: Position) -> np.ndarray:
        return usable_view(self._stored(position), self.light_field.white)

    def _colour(self, view: np.ndarray) -> np.ndarray:
        colour = np.ascontiguousarray(colour_channels(view))
        return undo_unsharp(colour, self.treatment.sharpening) if self.treatment.sharpening else colour


def _keep_plausible(picture: np.ndarray, view: np.ndarray) -> None:
    """Bounds an enlarged picture, in place, by the contrast in its view. A flat or blown area so keeps its colour."""
    low, high = cv2.erode(view, _NEARBY), cv2.dilate(view, _NEARBY)
    room = _MOST_OVERSHOOT * (high - low)
    limits = (cv2.resize(limit, picture.shape[1::-1]).reshape(picture.shape) for limit in (low - room, high + room))
    np.clip(picture, next(limits), next(limits), out=picture)
