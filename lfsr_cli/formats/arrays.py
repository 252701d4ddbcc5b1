"""What the array forms share: picking the light field among a file's variables, and reading its axes."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from lfsr_cli.errors import InputError, LfsrError
from lfsr_cli.lightfield import LightField, Metadata, Position, central_slices, five_axes

VARIABLE, RECORD_VARIABLE = "LF", "lfsr"


def pick_variable(shapes: Mapping[str, tuple[int, ...]]) -> str:
    """`LF`, or else the only one with the axes of a light field, or else the only picture."""
    if VARIABLE in shapes:
        return VARIABLE
    fields = [name for name, shape in shapes.items() if len(shape) >= 4]
    candidates = fields or [name for name, shape in shapes.items() if len(shape) >= 2 and min(shape[:2]) > 4]
    if len(candidates) != 1:
        found = f"several candidates ({', '.join(candidates[:5])})" if candidates else "no array of views"
        raise InputError(f"holds {found}; save the light field under the name {VARIABLE}")
    return candidates[0]


def views_shape(shape: tuple[int, ...], grid: Position | None) -> tuple[int, ...]:
    """(U, V, H, W, C), checked against the limits. With `grid`, the first axis may run over all the views."""
    is_stack = grid and len(shape) in (3, 4) and shape[0] == grid[0] * grid[1] and shape[:2] != grid
    return five_axes((*grid, *shape[1:]) if grid and is_stack else shape)


def wanted_views(shape: tuple[int, ...], grid: Position | None, count: int | None) -> tuple[slice, ...]:
    """Along the first two axes of a stored array. Empty where those are not the grid's. It checks the limits."""
    is_grid = views_shape(shape, grid)[:2] == shape[:2] and len(shape) >= 4
    return central_slices(shape, count) if is_grid else ()


def shape_of_part(shape: tuple[int, ...], wanted: tuple[slice, ...]) -> tuple[int, ...]:
    return (*(side.stop - side.start for side in wanted), *shape[len(wanted) :])


def as_light_field(
    array: np.ndarray, path: Path, form: str, grid: Position | None, stored_shape: tuple[int, ...] | None = None
) -> LightField:
    """`array` may be only the `wanted_views` of one with `stored_shape`."""
    rows, columns, *view = views_shape(stored_shape or array.shape, grid)
    kept = array.shape[:2] if stored_shape and array.shape != stored_shape else (rows, columns)
    metadata = Metadata(source=path, form=form, stored_grid=(rows, columns))
    return LightField.from_array(array.reshape(*kept, *view), metadata)


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """The libraries raise whatever damaged bytes lead them to."""
    try:
        yield
    except (LfsrError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"cannot be read as {kind} of numbers; it is cut short, damaged or something else") from error
