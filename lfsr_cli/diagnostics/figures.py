"""The figures of `bench` and `attribute`."""

from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.patches import Rectangle

from lfsr_cli.diagnostics.attribution import Attribution
from lfsr_cli.documents.figures import figure_in, wrapped

_COSTS = {
    "parameters": ("parameters (millions)", 1e6),
    "gmacs_fvcore": ("operations (G, as fvcore counts)", 1),
    "peak_memory_bytes": ("memory (MB)", 1e6),
    "seconds": ("time (s)", 1),
}
_MARKERS = "osD^vP*X"


def draw_cost(path: Path, results: list[dict[str, Any]], note: str) -> None:
    costs = {key: shown for key, shown in _COSTS.items() if key in results[0]}
    with figure_in(path, 2.6 * len(costs) + 1, 3.4 + 0.1 * len(results)) as figure:
        panels = figure.subplots(1, len(costs), sharey=True)
        for axes, (key, (label, unit)) in zip(panels, costs.items(), strict=True):
            points = [
                axes.plot(result[key] / unit, result["psnr"], marker, clip_on=False)[0]
                for result, marker in zip(results, cycle(_MARKERS))
            ]
            axes.set(xlabel=label, xlim=(0, 1.1 * max(result[key] for result in results) / unit or 1))
            axes.locator_params(nbins=4)
            axes.ticklabel_format(style="plain", useOffset=False)
            axes.margins(y=0.12)
            axes.grid(alpha=0.3)
        panels[0].set_ylabel("PSNR (dB)")
        labels = [wrapped(result["model"], 30) for result in results]
        figure.legend(points, labels, loc="outside upper center", ncols=len(costs), frameon=False)
        figure.supxlabel(note, size=7)


def draw_attributions(path: Path, found: dict[str, Attribution]) -> None:
    """Draws a column for each model, with one scale of colours for all."""

    def mosaic(planes: np.ndarray) -> np.ndarray:
        spaced = np.pad(planes, ((0, 0), (0, 0), (0, 1), (0, 1)), constant_values=np.nan)
        return np.block([list(row) for row in spaced])[:-1, :-1]

    most = max(np.abs(each.values).max() for each in found.values()) or 1
    with figure_in(path, 3.6 * len(found) + 1.2, 6.4) as figure:
        grid = figure.subplots(2, len(found), squeeze=False, height_ratios=(2, 3))
        for (above, below), (label, each) in zip(grid.T, found.items(), strict=True):
            window, strength = each.window, mosaic(np.sqrt(np.abs(each.values) / most))
            above.imshow(each.output, cmap="gray", vmin=0, vmax=1)
            above.add_patch(
                Rectangle((window.x - 0.5, window.y - 0.5), window.side, window.side, fill=False, color="red")
            )
            above.set_title(f"{wrapped(label, 40)}\ndiffusion index {each.diffusion_index:.2f}")
            below.imshow(mosaic(each.views), cmap="gray", vmin=-1, vmax=1)
            image = below.imshow(strength, cmap="Reds", vmin=0, vmax=1, alpha=np.nan_to_num(strength * 3).clip(0, 1))
            for axes in (above, below):
                axes.set(xticks=[], yticks=[], frame_on=False)
        grid[0, 0].set_ylabel("the output, and the window")
        grid[1, 0].set_ylabel("what it draws on, in every view")
        figure.colorbar(image, ax=grid[1], shrink=0.8, label="square root of relative attribution")
