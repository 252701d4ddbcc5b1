"""Reads from the names of files how they might be arranged as views."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from lfsr_cli.formats.arrangements import Arrangement, grids_for
from lfsr_cli.lightfield import MAX_VIEWS_PER_SIDE, Position

_CAMERA_POSITION = re.compile(r"(_-?\d+\.\d+){2,3}_?$")  # The Stanford gantry puts it after the view's indices.
_NUMBER = re.compile(r"\d+")
_ROW_AND_COLUMN = re.compile(r"(?<![a-z])view_\d{1,3}_\d{1,3}$", re.IGNORECASE)
_HCI_NAME = re.compile(r"(?<![a-z])input_cam\d{3}$", re.IGNORECASE)
_LEAST_FILLED = 1 / 3  # Some copies of HCI's scenes have only 33 of their 81 views.
_MOST_NAMED = 8


@dataclass(frozen=True)
class Series:
    """Files whose names differ only in their numbers."""

    files: dict[tuple[int, ...], Path]
    """They are keyed by those numbers, and in order."""

    @property
    def first(self) -> Path:
        return next(iter(self.files.values()))

    @property
    def has_rows_and_columns(self) -> bool:
        """Whether they are named `view_R_C` or as BasicLFSR's results, which proves them views and places them."""
        return bool(_ROW_AND_COLUMN.search(self.first.stem)) or is_toolbox_result(self.first)

    @property
    def is_named_as_views(self) -> bool:
        return self.has_rows_and_columns or bool(_HCI_NAME.search(self.first.stem))

    @property
    def gives_indices(self) -> bool:
        """Whether the names hold two numbers that may be a row and a column."""
        return self.has_rows_and_columns or len(self._varying) > 1

    @property
    def _varying(self) -> list[int]:
        return [place for place, column in enumerate(zip(*self.files, strict=True)) if len(set(column)) > 1]

    def filling(self, grid: Position) -> Arrangement[Path]:
        """Arranges the files in their order, in a grid that the user gave."""
        if len(self.files) != grid[0] * grid[1]:
            return self.refused(f"{len(self.files)} views do not fill a {grid[0]}x{grid[1]} grid")
        return Arrangement.in_rows(list(self.files.values()), grid)

    def refused(self, fault: str) -> Arrangement[Path]:
        return replace(Arrangement.in_rows(list(self.files.values()), (1, len(self.files))), fault=fault)

    def candidates(self) -> Iterator[Arrangement[Path]]:
        """Yields every arrangement that the names allow, the likeliest first."""
        varying = self._varying
        if self.has_rows_and_columns:
            yield from self._by_indices(lambda numbers: (numbers[-2], numbers[-1]), least_filled=0)
            return
        place = varying[-1]
        if len(varying) > 1:
            yield from self._by_indices(lambda numbers: (numbers[varying[-2]], numbers[place]), _LEAST_FILLED)
        elif len({numbers[place] % 10 for numbers in self.files}) < 10:  # They run from 11 to 99 without the tens.
            digits = self._by_indices(lambda numbers: divmod(numbers[place], 10), least_filled=0.8)
            yield from (candidate for candidate in digits if 1 < candidate.grid[0] == candidate.grid[1])
        running = {numbers[place]: path for numbers, path in self.files.items()}
        if len(varying) > 1:
            running = dict(enumerate(self.files.values()))
        yield from _by_running_numbers(running)

    def _by_indices(
        self, indices_of: Callable[[tuple[int, ...]], Position], least_filled: float
    ) -> Iterator[Arrangement[Path]]:
        indexed = {indices_of(numbers): path for numbers, path in self.files.items()}
        (top, bottom), (left, right) = ((min(axis), max(axis)) for axis in zip(*indexed, strict=True))
        grid = bottom - top + 1, right - left + 1
        if max(grid) > MAX_VIEWS_PER_SIDE or len(indexed) <= least_filled * grid[0] * grid[1]:
            return
        arrangement = Arrangement(grid, {(u - top, v - left): path for (u, v), path in indexed.items()})
        if len(indexed) < len(self.files):
            yield replace(arrangement, fault="holds the views of several light fields; put each in a folder of its own")
        else:
            yield with_gaps_named(arrangement, lambda u, v: f"row {u + top} column {v + left}")


def is_toolbox_result(view: Path) -> bool:
    """BasicLFSR writes a scene's views as `SCENE/views/SCENE_R_C.bmp`."""
    folder = view.absolute().parent
    return folder.name == "views" and bool(re.fullmatch(rf"{re.escape(folder.parent.name)}_\d+_\d+", view.stem))


def series_among(images: Sequence[Path]) -> list[Series]:
    """Lists those with at least two files, the longest first."""
    groups: dict[str, dict[tuple[int, ...], Path]] = defaultdict(dict)
    for path in images:
        stem = _CAMERA_POSITION.sub("", path.stem)
        pattern = _NUMBER.sub("#", stem).lower() + path.suffix.lower()
        groups[pattern][tuple(map(int, _NUMBER.findall(stem)))] = path
    longest_first = sorted(groups.values(), key=len, reverse=True)
    return [Series(dict(sorted(files.items()))) for files in longest_first if len(files) > 1]


def with_gaps_named(arrangement: Arrangement[Path], name: Callable[[int, int], str]) -> Arrangement[Path]:
    if not (gaps := arrangement.gaps):
        return arrangement
    rest = f" and {len(gaps) - _MOST_NAMED} more" if len(gaps) > _MOST_NAMED else ""
    return replace(arrangement, fault=f"views are missing: {', '.join(name(*gap) for gap in gaps[:_MOST_NAMED])}{rest}")


def _by_running_numbers(files: dict[int, Path]) -> Iterator[Arrangement[Path]]:
    numbers = list(files)
    span = numbers[-1] - numbers[0] + 1

    def with_gaps(grid: Position, start: int) -> Arrangement[Path]:
        in_order = [files.get(start + index) for index in range(grid[0] * grid[1])]
        return with_gaps_named(Arrangement.in_rows(in_order, grid), lambda u, v: f"number {start + u * grid[1] + v}")

    if span > len(files) > _LEAST_FILLED * span and not _is_regular(numbers):
        yield from (with_gaps(grid, numbers[0]) for grid in grids_for(span))
    else:
        yield from (Arrangement.in_rows(list(files.values()), grid) for grid in grids_for(len(files)))
    side = math.isqrt(span - 1) + 1
    if span < side**2 < len(files) / _LEAST_FILLED and side <= MAX_VIEWS_PER_SIDE:  # A copy may have lost either end.
        for start in (numbers[0], numbers[-1] - side**2 + 1):
            if start >= 0:
                yield with_gaps((side, side), start)


def _is_regular(numbers: list[int]) -> bool:
    """Tells every other view of a row, or a square cut from a larger grid, such as the central 5x5 of 81."""
    side, first = math.isqrt(len(numbers)), numbers[0]
    step, stride = numbers[1] - first, numbers[side] - first
    in_a_row = [first + step * index for index in range(len(numbers))]
    return numbers in (in_a_row, [first + stride * u + step * v for u, v in product(range(side), repeat=2)])
