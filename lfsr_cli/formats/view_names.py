"""Reads a grid of views from file names alone."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from lfsr_cli.errors import InputError
from lfsr_cli.lightfield import MAX_VIEWS_PER_SIDE, Position

_CAMERA_POSITION = re.compile(r"-?\d+\.\d+")  # the Stanford gantry's, after the view's indices
_NUMBER = re.compile(r"\d+")
_VIEW_WORDS = re.compile(r"view|input_cam|(?<![a-z])sai(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Series:
    """Files whose names differ only in their numbers."""

    files: dict[tuple[int, ...], Path]
    """By those numbers, in order."""

    @property
    def varying(self) -> list[int]:
        return [place for place, column in enumerate(zip(*self.files, strict=True)) if len(set(column)) > 1]

    @property
    def named_as_views(self) -> bool:
        """Whether the names settle that this is a light field, as running numbers do not."""
        worded = _VIEW_WORDS.match(next(iter(self.files.values())).stem)
        return bool(worded) or self._indexed() is not None

    def arrange(self, grid: Position | None = None) -> list[list[Path]]:
        """Rows of views. With `grid`, the files fill it in order."""
        if grid is not None:
            if len(self.files) != grid[0] * grid[1]:
                raise InputError(f"{len(self.files)} views do not fill a {grid[0]}x{grid[1]} grid")
            return _in_rows(list(self.files.values()), grid[1])
        if (indexed := self._indexed()) is None:
            return self._from_running_numbers()
        rows, columns = (range(min(axis), max(axis) + 1) for axis in zip(*indexed, strict=True))
        _refuse_missing([f"row {u} column {v}" for u, v in product(rows, columns) if (u, v) not in indexed])
        return [[indexed[u, v] for v in columns] for u in rows]

    def _indexed(self) -> dict[Position, Path] | None:
        """By view row and column, if the names give both."""
        varying = self.varying
        if len(varying) > 1:
            indexed = {(numbers[varying[-2]], numbers[varying[-1]]): path for numbers, path in self.files.items()}
        else:
            indexed = {divmod(numbers[varying[0]], 10): path for numbers, path in self.files.items()}
        rows, columns = (max(axis) - min(axis) + 1 for axis in zip(*indexed, strict=True))
        if len(varying) == 1:  # such as 11 to 99 without the tens; a plain run has every last digit
            return indexed if 1 < rows == columns < 10 and len(indexed) > 0.8 * rows * columns else None
        if max(rows, columns) > MAX_VIEWS_PER_SIDE or len(indexed) <= max(rows, columns, rows * columns / 3):
            return None
        if len(indexed) < len(self.files):
            raise InputError("holds the views of several light fields; put each in a folder of its own")
        return indexed

    def _from_running_numbers(self) -> list[list[Path]]:
        place, files = self.varying[-1], list(self.files.values())
        present = {numbers[place] for numbers in self.files}
        span = range(min(present), max(present) + 1)
        absent = [f"number {number}" for number in span[: MAX_VIEWS_PER_SIDE**2] if number not in present]
        first = next(iter(self.files))
        if (
            len(first) >= 2
            and place >= len(first) - 2
            and max(first[-2:]) <= MAX_VIEWS_PER_SIDE
            and self.named_as_views
        ):
            _refuse_missing(absent)
            return _in_rows(files, len(files) if place == len(first) - 1 else 1)  # one row or column of an R_C grid
        side = math.isqrt(len(span))
        if side * side == len(span) and len(present) == len(files):
            _refuse_missing(absent)
            return _in_rows(files, side)
        if math.isqrt(len(files)) ** 2 == len(files) and _is_cut_from_grid(sorted(present)):
            return _in_rows(files, math.isqrt(len(files)))
        raise InputError(
            f"{len(files)} views numbered {span[0]} to {span[-1]} make no square grid; "
            "add any that are missing, or give --grid UxV, or --layout single if they are separate pictures"
        )


def main_series(images: Sequence[Path]) -> Series | None:
    """The largest series among `images`, which leaves out thumbnails, masks and other strays."""
    groups: dict[str, dict[tuple[int, ...], Path]] = defaultdict(dict)
    for path in images:
        stem = _CAMERA_POSITION.sub("", path.stem)
        groups[_NUMBER.sub("#", stem).lower() + path.suffix.lower()][tuple(map(int, _NUMBER.findall(stem)))] = path
    ranked = [
        Series(dict(sorted(files.items())))
        for files in sorted(groups.values(), key=len, reverse=True)
        if len(files) > 1
    ]
    rivals = [series for series in ranked if len(series.files) == len(ranked[0].files) and series.named_as_views]
    if len(rivals) > 1:
        names = " and ".join(next(iter(series.files.values())).name for series in rivals[:2])
        raise InputError(f"holds two sets of views, like {names}; put each in a folder of its own")
    return next(iter(rivals + ranked), None)


def _is_cut_from_grid(numbers: list[int]) -> bool:
    """Such as the central 5x5 of 81 running numbers."""
    side = math.isqrt(len(numbers))
    stride = numbers[side] - numbers[0]
    return numbers == [numbers[0] + stride * u + v for u, v in product(range(side), repeat=2)]


def _in_rows(files: list[Path], columns: int) -> list[list[Path]]:
    return [files[start : start + columns] for start in range(0, len(files), columns)]


def _refuse_missing(missing: list[str]) -> None:
    if missing:
        rest = f" and {len(missing) - 8} more" if len(missing) > 8 else ""
        raise InputError(f"views are missing: {', '.join(missing[:8])}{rest}")
