"""Puts one light field through one network, and rebuilds each view's colour and alpha around the result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from lfsr_cli.geometry.levelled import Levelled
from lfsr_cli.imaging.colour import colour_channels, grey
from lfsr_cli.imaging.resize import bicubic
from lfsr_cli.imaging.samples import usable_view
from lfsr_cli.imaging.sharpening import blur, undo_unsharp
from lfsr_cli.lightfield import LightField, Position
from lfsr_cli.models.catalogue import PHOTO
from lfsr_cli.progress import Progress, part_of, unreported
from lfsr_cli.upscaling import chroma, windows
from lfsr_cli.upscaling.tiled_network import TiledNetwork
from lfsr_cli.upscaling.treatment import Treatment


@dataclass(frozen=True)
class Enlargement:
    light_field: LightField
    field: Levelled
    treatment: Treatment
    network: TiledNetwork
    alpha_network: Callable[[], TiledNetwork]
    scale: int
    chroma: str

    def pictures(self, wanted: Position | None, progress: Progress) -> Iterator[tuple[Position, np.ndarray]]:
        """Every view, or the one `wanted`, by its stored position: float32 with white at 1, not yet clamped."""
        corrected = self.field.position_of(wanted) if wanted else None
        enlarge = self._by_windows if self.network.takes_views else self._view_by_view
        for position, picture in enlarge(corrected, progress):
            u, v = self.field.origins[position].tolist()
            if self.light_field.data.shape[4] % 2 == 0:
                picture = np.dstack([picture, self._alpha(self._view(position)[..., -1:])])
            yield (u, v), picture

    def _by_windows(self, wanted: Position | None, progress: Progress) -> Iterator[tuple[Position, np.ndarray]]:
        field, side, planes = self.field, self.network.views_per_side, self._planes()
        guided = self.chroma == "guided" or (self.chroma == "auto" and self.treatment.model == PHOTO)
        join = chroma.with_guided_chroma if guided else chroma.with_bicubic_chroma
        cover = [windows.around(wanted, field.grid, side)] if wanted else windows.cover(field.grid, side)
        for index, window in enumerate(cover):
            step = part_of(progress, index, len(cover))
            details = {
                name: self.network.view_details(field, plane, window, part_of(step, i, len(planes)))
                for i, (name, plane) in enumerate(planes.items())
            }
            for position in window.outputs:
                detail = {
                    name: views.pop(0) for name, views in details.items()
                }  # the memory goes as the views come out
                if field.dead[position]:
                    yield position, bicubic(self._colour(self._view(position)), self.scale)
                    continue
                view, gain = self._view(position), self.treatment.trust / field.gains[position]
                luma = detail["grey"] / field.gains[position]
                picture = join(self._colour(view), luma * self._trust(luma, field.gains[position]), self.scale)
                if "blue" in detail:
                    chroma.add_chroma_detail(picture, gain * detail["blue"], gain * detail["red"])
                yield position, picture

    def _planes(self) -> dict[str, np.ndarray]:
        """What goes through the network, each (U, V, H, W)."""
        field = self.field

        def plane(of_view: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
            return np.array([[of_view(self._view((u, v))) for v in range(field.grid[1])] for u in range(field.grid[0])])

        planes, gains = {"grey": field.views}, field.gains[..., None, None]
        if self.treatment.sharpening:
            planes["grey"] = gains * plane(lambda view: grey(self._colour(view)))
        if self.chroma == "network" and self.light_field.data.shape[4] >= 3:
            differences = np.moveaxis(plane(lambda view: chroma.colour_differences(self._colour(view))), -1, 0)
            planes["blue"], planes["red"] = 0.5 + gains * differences
        return planes

    def _view_by_view(self, wanted: Position | None, progress: Progress) -> Iterator[tuple[Position, np.ndarray]]:
        positions = [wanted] if wanted else [(u, v) for u, v in np.ndindex(self.field.grid)]
        for index, position in enumerate(positions):
            colour, gain = self._colour(self._view(position)), self.field.gains[position]
            picture = self._enlarged(self.network, gain * colour, part_of(progress, index, len(positions)))
            picture /= gain
            if self.treatment.trust < 1 or self.treatment.noise_power:
                plain = bicubic(colour, self.scale)
                picture -= plain
                picture *= self._trust(grey(picture), gain)[..., None]
                picture += plain
            yield position, picture

    def _alpha(self, alpha: np.ndarray) -> np.ndarray:
        """By SPBP: a matte is clipped at both ends, which the `m2mt` weights never saw. Flat areas stay exact."""
        plain = bicubic(alpha, self.scale)
        if not np.ptp(alpha):
            return plain
        edges = cv2.morphologyEx(plain, cv2.MORPH_GRADIENT, np.ones((3, 3)))[..., None] > 1e-5
        return np.where(edges, self._enlarged(self.alpha_network(), alpha, unreported), plain)

    def _enlarged(self, network: TiledNetwork, picture: np.ndarray, progress: Progress) -> np.ndarray:
        if network.scale == self.scale:
            return network.picture(picture, progress)
        picture = network.picture(picture, part_of(progress, 0, 5))  # the second pass is four fifths of the work
        return network.picture(picture, lambda share: progress((1 + 4 * share) / 5))

    def _trust(self, detail: np.ndarray, gain: float) -> np.ndarray:
        """How much to keep of the grey `detail` (H, W) that a network added: none where it is only sharpened noise."""
        trust, noise = np.full((1, 1), self.treatment.trust, np.float32), self.treatment.noise_power
        if not noise:
            return trust
        return trust * (1 - np.float32(noise / gain**2) / (blur(np.square(detail), 1.5 * self.scale) + 1e-12)).clip(0)

    def _view(self, position: Position) -> np.ndarray:
        return usable_view(self.light_field.data[tuple(self.field.origins[position])], self.light_field.white)

    def _colour(self, view: np.ndarray) -> np.ndarray:
        colour = np.ascontiguousarray(colour_channels(view))
        return undo_unsharp(colour, self.treatment.sharpening) if self.treatment.sharpening else colour
