"""Decides whether a folder holds views or ordinary pictures.

A sidecar, or a name that only views have, is proof. Any other names only suggest arrangements, which the geometric
test then judges.
"""

import contextlib
import functools
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.files.listings import Listings
from lfsr_cli.formats.arrangements import Arrangement, best_proven
from lfsr_cli.formats.images.reading import IMAGE_SUFFIXES, read_image
from lfsr_cli.formats.sidecar import Sidecar, read_sidecar
from lfsr_cli.formats.view_folder import view_stems
from lfsr_cli.formats.view_names import Series, series_among, with_gaps_named
from lfsr_cli.forms import Form
from lfsr_cli.lightfield import Position

_FEWEST_VIEWS = 4  # Any two or three photographs of one scene show parallax.


def images_in(folder: Path, listings: Listings) -> list[Path]:
    return [path for path in listings.of(folder) if path.suffix.lower() in IMAGE_SUFFIXES and path.is_file()]


@functools.lru_cache(2**14)
def find_views(
    folder: Path, layout: Form | None, grid: Position | None, listings: Listings
) -> Arrangement[Path] | None:
    """Gives None for ordinary pictures. The answer is kept for the run, so that a search and a read share it."""
    images = images_in(folder, listings)
    if not images or layout not in (None, Form.VIEWS):
        return None
    if grid is None and (sidecar := read_sidecar(folder)):
        if recorded := _as_recorded(images, sidecar):
            return recorded
        layout, grid = Form.VIEWS, sidecar.grid  # The views have been renamed.
    if [path.stem for path in images] == list(view_stems((1, 1)).values()):
        return Arrangement.in_rows(images, (1, 1))
    every_series = series_among(images)
    named = [series for series in every_series if series.is_named_as_views]
    found: list[tuple[Series, Arrangement[Path]]] = []
    for series in named or every_series:
        if found and len(series.files) < len(found[0][0].files):
            break
        if arrangement := _arranged(series, grid, is_views=bool(named) or layout == Form.VIEWS):
            found.append((series, arrangement))
    if len(found) > 1:
        names = " and ".join(series.first.name for series, _ in found[:2])
        return replace(found[0][1], fault=f"holds two sets of views, like {names}; put each in a folder of its own")
    return found[0][1] if found else None


def _as_recorded(images: list[Path], sidecar: Sidecar) -> Arrangement[Path] | None:
    """The user may have added copies of the views in another format, or converted them all."""
    positions = {stem: position for position, stem in view_stems(sidecar.grid).items()}
    views = [path for path in images if path.stem in positions]
    counts = Counter(path.suffix for path in views)
    if not counts:
        return None
    written = sidecar.image_format and sidecar.image_format.suffix
    suffix = max(counts, key=lambda suffix: (counts[suffix], suffix == written))
    places = {positions[path.stem]: path for path in views if path.suffix == suffix}
    return with_gaps_named(Arrangement(sidecar.grid, places), lambda u, v: f"row {u + 1} column {v + 1}")


def _arranged(series: Series, grid: Position | None, is_views: bool) -> Arrangement[Path] | None:
    """`is_views` says that the files are known to be views, so that only their grid is in question."""
    if grid and (is_views or len(series.files) == grid[0] * grid[1]):
        return series.filling(grid)
    if not series.has_rows_and_columns and len(series.files) >= _FEWEST_VIEWS:
        proven = best_proven(series.candidates(), _samples)
        if proven or not is_views:
            return series.filling(grid) if proven and grid else proven
    if not is_views:
        return None
    likeliest = next(series.candidates(), None)
    if likeliest and (series.gives_indices or likeliest.grid[0] == likeliest.grid[1]):
        return likeliest
    return series.refused(
        f"its {len(series.files)} views show no grid; "
        "add any that are missing, or give --grid UxV, or --layout single if they are separate pictures"
    )


def _samples(path: Path) -> np.ndarray | None:
    with contextlib.suppress(InputError, OSError):  # It is reported when it is read for use.
        return read_image(path).data[0, 0]
    return None
