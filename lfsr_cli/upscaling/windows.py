"""Covers a grid of any size with the square windows of views that a network takes."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from lfsr_cli.lightfield import Position, grid_positions


@dataclass(frozen=True)
class ViewWindow:
    positions: np.ndarray
    """Gives the view in each place, as (side, side, 2). Around a grid that is too small, its edge views repeat."""
    outputs: dict[Position, Position]
    """The views taken from this window, each with its place."""


def cover(grid: Position, side: int) -> list[ViewWindow]:
    """Gives as few windows as cover the grid. Each view is taken from the one in which it is most central."""
    windows = []
    for (top, rows), (left, columns) in product(*(_runs(length, side).items() for length in grid)):
        outputs = {(u, v): (u - top, v - left) for u, v in product(rows, columns)}
        windows.append(ViewWindow(_positions(grid, top, left, side), outputs))
    return windows


def around(view: Position, grid: Position, side: int) -> ViewWindow:
    """Gives the best window for one view alone."""
    top, left = (
        min(max(0, index - side // 2), length - side) if length >= side else (length - side) // 2
        for index, length in zip(view, grid, strict=True)
    )
    return ViewWindow(_positions(grid, top, left, side), {view: (view[0] - top, view[1] - left)})


def _runs(length: int, side: int) -> dict[int, list[int]]:
    """Says where along one axis each window starts, and which indices it gives."""
    if length <= side:
        return {(length - side) // 2: list(range(length))}
    starts = np.linspace(0, length - side, math.ceil(length / side)).round().astype(int)
    nearest = np.abs(np.arange(length)[:, None] - (starts + (side - 1) / 2)).argmin(1)
    return {int(start): np.flatnonzero(nearest == i).tolist() for i, start in enumerate(starts)}


def _positions(grid: Position, top: int, left: int, side: int) -> np.ndarray:
    places = grid_positions((side, side))
    return (places + np.array([top, left])).clip(0, np.subtract(grid, 1))
