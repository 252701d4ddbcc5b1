"""The figures of `bench` and `attribute`."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.patches import Rectangle

from lfsr_cli.diagnostics.attribution import Attribution
from lfsr_cli.documents.figures import figure_in


def draw_cost(path: Path, results: list[dict[str, Any]], note: str) -> None:
    costs = {"gmacs": "multiply-adds (G)", "seconds": "seconds", "parameters": "parameters"}
    with figure_in(path, 10, 3.6) as figure:
        for axes, (key, label) in zip(figure.subplots(1, 3, sharey=True), costs.items(), strict=True):
            for result in results:
                axes.plot(result[key], result["psnr"], "o", label=result["model"])
            axes.set(xlabel=label, xlim=(0, 1.1 * max(result[key] for result in results)))
            axes.grid(alpha=0.3)
        figure.axes[0].set_ylabel("PSNR (dB)")
        figure.axes[-1].legend()
        figure.supxlabel(note, size=7)


def draw_attribution(path: Path, found: Attribution, title: str) -> None:
    def mosaic(planes: np.ndarray) -> np.ndarray:
        spaced = np.pad(planes, ((0, 0), (0, 0), (0, 1), (0, 1)), constant_values=np.nan)
        return np.block([list(row) for row in spaced])[:-1, :-1]

    window = found.window
    strength = np.sqrt(np.abs(found.values) / (np.abs(found.values).max() or 1))
    with figure_in(path, 10, 5.6) as figure:
        left, right = figure.subplots(1, 2, width_ratios=(2, 3))
        left.imshow(found.output, cmap="gray", vmin=0, vmax=1)
        left.add_patch(Rectangle((window.x - 0.5, window.y - 0.5), window.side, window.side, fill=False, color="red"))
        left.set_title("central view of the output, and the window")
        right.imshow(mosaic(found.views), cmap="gray", vmin=-1, vmax=1)
        image = right.imshow(mosaic(strength), cmap="Reds", alpha=np.nan_to_num(mosaic(strength) * 3).clip(0, 1))
        right.set_title("the input pixels that it draws on, in every view")
        figure.colorbar(image, shrink=0.6, label="square root of relative attribution")
        for axes in (left, right):
            axes.axis("off")
        figure.suptitle(title)
