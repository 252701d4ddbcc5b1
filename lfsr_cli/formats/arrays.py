"""What the array forms share: picking the light field among a file's variables, and reading its axes."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lfsr_cli.errors import InputError, about
from lfsr_cli.formats.array_axes import check_axes, has_doubtful_axes
from lfsr_cli.forms import Form
from lfsr_cli.lightfield import LightField, Metadata, Position, central_slices, five_axes

log = logging.getLogger(__name__)

VARIABLE, SIDECAR_VARIABLE = "LF", "lfsr"
_SMALLEST_PICTURE = 5  # A smaller matrix is a colour matrix or a setting.
_MOST_NAMED = 8

Fetch = Callable[[tuple[slice, ...]], np.ndarray]
"""Reads the given part of a stored array's first two axes, or with no slices, the whole of it."""


@dataclass(frozen=True)
class ArrayRequest:
    """Says what is wanted of a file of arrays."""

    path: Path
    grid: Position | None
    count: int | None
    """How many of the central views to read along each side. None stands for all."""
    variable: str | None
    has_sidecar: bool

    def pick(self, shapes: Mapping[str, tuple[int, ...]]) -> str:
        """Takes the one asked for, or `LF`, or else the only one with the axes of views, or else the only picture."""
        fields = [name for name, shape in shapes.items() if len(shape) >= 4]
        pictures = [
            name for name, shape in shapes.items() if len(shape) in (2, 3) and min(shape[:2]) >= _SMALLEST_PICTURE
        ]
        listed = ", ".join([*fields, *pictures][:_MOST_NAMED])
        if self.variable and self.variable not in shapes:
            raise InputError(f"holds no array named {self.variable}; it has {listed or 'none of views'}")
        candidates = [self.variable] if self.variable else [VARIABLE] if VARIABLE in shapes else fields or pictures
        if not candidates:
            raise InputError("holds no array of views")
        if len(candidates) > 1:
            raise InputError(f"holds several candidates ({listed}); pick one with --variable")
        if len(fields) + len(pictures) > 1:
            log.info("%s: read %s of its arrays (%s); --variable picks another", self.path, candidates[0], listed)
        return candidates[0]

    def read(
        self, form: Form, shape: tuple[int, ...], fetch: Fetch, name: str | None = None, is_ours: bool = False
    ) -> LightField:
        """Only the wanted views are fetched, where the shape allows. The axes of what lfsr wrote are in no doubt."""
        with about(name, InputError, system_errors=False):
            full = self._views_shape(shape)
            is_grid = len(shape) >= 4 and full[:2] == shape[:2]
            in_doubt = (
                is_grid and has_doubtful_axes(shape) and not (is_ours or self.has_sidecar or self.grid == full[:2])
            )
            array = fetch(central_slices(shape, self.count) if is_grid and not in_doubt else ())
            if in_doubt:
                check_axes(array)
        views = array.reshape(*(array.shape[:2] if is_grid else full[:2]), *full[2:])
        return LightField.from_array(views, Metadata(self.path, form, stored_grid=(full[0], full[1]), variable=name))

    def _views_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        """Gives (U, V, H, W, C), checked against the limits. With a grid, the first axis may run over all the views."""
        grid = self.grid
        if grid and len(shape) in (3, 4) and shape[0] == grid[0] * grid[1] and shape[:2] != grid:
            return five_axes((*grid, *shape[1:]))
        return five_axes(shape)


def shape_of_part(shape: tuple[int, ...], wanted: tuple[slice, ...]) -> tuple[int, ...]:
    return (*(side.stop - side.start for side in wanted), *shape[len(wanted) :])
