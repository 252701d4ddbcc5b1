"""An evaluation's figures: the comparison that papers print, and each view's score."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import SubFigure

from lfsr_cli.documents.figures import figure_in, wrapped
from lfsr_cli.evaluation.reports.comparison import Comparison
from lfsr_cli.evaluation.reports.tables import Report, ranks

_PANEL = 1.5  # This is in inches, as is the next.
_CELL = 0.42
_MAPS_ACROSS = 3
_SLICE_HEIGHT = 0.22


def draw_comparisons(path: Path, scenes: list[tuple[Comparison, list[Report]]]) -> None:
    """Draws a row for each crop: the scene, the truth and each method, over epipolar slices and any disparity maps."""
    columns = 1 + max(len(comparison.panels) for comparison, _ in scenes)
    heights = [_PANEL * sum(_lines_of(comparison)) + 0.6 for comparison, _ in scenes]
    with figure_in(path, _PANEL * columns + 0.2, sum(heights)) as figure:
        rows = figure.subfigures(len(scenes), 1, squeeze=False, height_ratios=heights)[:, 0]
        for row, (comparison, results) in zip(rows, scenes, strict=True):
            _draw_row(row, comparison, results, columns)


def _lines_of(comparison: Comparison) -> list[float]:
    """Gives the heights of the crops, the slices and the disparity maps, as far as there are any."""
    truth, last = comparison.panels[0], comparison.panels[-1]
    slices = [] if last.epipolar_slice is None else [_SLICE_HEIGHT]
    maps = [] if truth.disparity is None else [min(1.3, len(truth.disparity) / truth.disparity.shape[1]) + 0.12]
    return [1, *slices, *maps]


def _draw_row(row: SubFigure, comparison: Comparison, results: list[Report], columns: int) -> None:
    lines, truth = _lines_of(comparison), comparison.panels[0]
    grid = row.add_gridspec(len(lines), columns, height_ratios=lines, wspace=0.01, hspace=0.01)
    _show(row.add_subplot(grid[0, 0]), truth.whole, wrapped(comparison.scene, 22))
    places = [None, *ranks([result["psnr"] for result in results], "{:.2f}")]
    for column, (panel, result) in enumerate(zip(comparison.panels, [None, *results], strict=True), 1):
        score = "{psnr:.2f} / {ssim:.4f}".format(**result) if result else "PSNR / SSIM"
        axes = _show(row.add_subplot(grid[0, column]), panel.crop, f"{wrapped(panel.label, 22)}\n{score}")
        axes.title.set_fontweight("bold" if places[column - 1] == 1 else "normal")
        if panel.epipolar_slice is not None and comparison.panels[-1].epipolar_slice is not None:
            _show(row.add_subplot(grid[1, column]), panel.epipolar_slice, aspect="auto").set_box_aspect(_SLICE_HEIGHT)
        if panel.disparity is not None and truth.disparity is not None:
            scale = Normalize(*np.quantile(truth.disparity, (0.01, 0.99)).tolist())
            axes = _show(row.add_subplot(grid[-1, column]), panel.disparity, cmap="turbo", norm=scale)
            axes.set_xlabel(f"{result['consistency']:.2f}" if result else "disparity MSE x 100", size=8, labelpad=2)
    if truth.disparity is not None:
        legend = row.add_subplot(grid[-1, 0])
        legend.axis("off")
        row.colorbar(axes.images[0], legend.inset_axes((0.8, 0.05, 0.08, 0.9)), location="left", label="disparity")


def _show(axes: Axes, picture: np.ndarray, title: str = "", **style: Any) -> Axes:
    axes.imshow(picture, interpolation="none", **style)
    axes.set(xticks=[], yticks=[], frame_on=False)
    axes.set_title(title, size=8, pad=3)
    return axes


def draw_heat_maps(path: Path, results: list[Report], note: str) -> None:
    """Draws the PSNR of each view of one scene, with one scale of colours for all the models."""
    scores = np.array([result["psnr_per_view"] for result in results])
    count, rows, columns = scores.shape
    across = min(count, _MAPS_ACROSS)
    down = math.ceil(count / across)
    scale = Normalize(scores.min(), scores.max())
    with figure_in(path, max(6.0, _CELL * columns * across + 1.2), (_CELL * rows + 0.5) * down + 1) as figure:
        grid = figure.subplots(down, across, squeeze=False)
        for axes in grid.flat[count:]:
            axes.axis("off")
        for axes, result, views in zip(grid.flat, results, scores, strict=False):
            _show(axes, views, f"{wrapped(result['model'], 6 * columns)}\n{result['psnr']:.2f} dB", norm=scale)
            for (u, v), score in np.ndenumerate(views):
                colour = "black" if scale(score) > 0.55 else "white"
                axes.text(v, u, f"{score:.2f}", ha="center", va="center", color=colour, size=7, in_layout=False)
        figure.colorbar(grid[0, 0].images[0], ax=grid, shrink=0.8, label="PSNR (dB)")
        figure.suptitle(f"{results[0]['scene']}: PSNR of each view")
        figure.supxlabel(note, size=5)
