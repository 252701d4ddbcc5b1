"""A light field's grey views as the networks and the disparity search need them, with what it takes to undo that."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lfsr_cli.geometry import exposure
from lfsr_cli.geometry.orientation import Orientation, find_orientation
from lfsr_cli.geometry.shear import best_shear, sheared
from lfsr_cli.imaging.colour import grey
from lfsr_cli.imaging.crops import central_region
from lfsr_cli.imaging.samples import usable_view
from lfsr_cli.lightfield import LightField, Position, center_of, central_views, each_view, grid_positions

_SPECIMEN_SIDE = 768  # Only so much of a large view is examined.
_SHEAR_SIDE = 256
_NOTABLY_DIM = 1.5


@dataclass(frozen=True)
class NormalisedViews:
    """Its arrays are indexed by corrected view position; `origins` leads back to the stored one."""

    views: np.ndarray
    """They are float32 (U, V, H, W), and equally and fully bright."""
    gains: np.ndarray
    origins: np.ndarray
    dead: np.ndarray
    orientation: Orientation | None
    """How the views were stored, or None if they do not tell."""
    shear: int
    """The whole disparity of the middle of the scene."""
    notes: list[str]

    @classmethod
    def of(cls, light_field: LightField, as_stored: bool = False) -> Self:
        """With `as_stored`, the order and the brightness of the views stay as they are."""
        views = each_view(lambda view: grey(usable_view(view, light_field.white)), light_field.data)
        dead = exposure.dead_views(views.mean((2, 3)))
        if as_stored:
            return cls(views, np.ones(dead.shape, np.float32), grid_positions(dead.shape), dead, None, 0, [])
        found, shear = _geometry(views, dead)
        orientation = found or Orientation()
        views, dead, origins = map(orientation.correct, (views, dead, grid_positions(dead.shape)))
        reference = tuple(exposure.stand_ins(dead)[center_of(dead.shape)])
        relative = exposure.equalising_gains(views, dead, reference, shear)
        overall = exposure.brightening(views[reference])
        gains = (overall * relative).astype(np.float32)
        views *= gains[..., None, None]
        notes = {
            f"{orientation}, turned for the network": orientation != Orientation(),
            f"{dead.sum()} black view(s), kept from the network": dead.any(),
            "views of unequal brightness, equalised for the network": (relative != 1).any(),
            f"dim, brightened {overall:.0f} times for the network": overall > _NOTABLY_DIM,
        }
        return cls(views, gains, origins, dead, found, shear, [note for note, holds in notes.items() if holds])

    @property
    def grid(self) -> Position:
        return self.views.shape[0], self.views.shape[1]

    def position_of(self, stored: Position) -> Position:
        u, v = np.argwhere((self.origins == stored).all(-1))[0].tolist()
        return u, v

    def shown(self, positions: np.ndarray) -> np.ndarray:
        """Gives `positions` (..., 2) with live views standing in for dead ones."""
        return exposure.stand_ins(self.dead)[positions[..., 0], positions[..., 1]]

    def specimen(self) -> np.ndarray:
        """Gives the middle of the central views, aligned."""
        positions = central_views(exposure.stand_ins(self.dead), 5)
        rows, columns = central_region(self.views.shape, _SPECIMEN_SIDE)
        canvas, starts = sheared(self.views, positions, rows, columns, self.shear)
        top, left = starts.max((0, 1))
        seen_by_all = canvas[..., top : rows.stop - rows.start, left : columns.stop - columns.start]
        return seen_by_all if seen_by_all.size else canvas


def _geometry(views: np.ndarray, dead: np.ndarray) -> tuple[Orientation | None, int]:
    """Judges by the central views, each scaled to the same mean."""
    positions = central_views(exposure.stand_ins(dead), 3)
    central = views[positions[..., 0], positions[..., 1], *central_region(views.shape, _SPECIMEN_SIDE)]
    central /= 2 * np.maximum(central.mean((2, 3), keepdims=True), 1e-9)
    orientation = find_orientation(central)
    central = (orientation or Orientation()).correct(central)
    everywhere = grid_positions(central.shape[:2])
    return orientation, best_shear(central, everywhere, *central_region(central.shape, _SHEAR_SIDE))
