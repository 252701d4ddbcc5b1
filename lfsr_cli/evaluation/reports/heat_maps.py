"""The figure of each view's score."""

from pathlib import Path
from typing import Any

import numpy as np

from lfsr_cli.documents.figures import figure_in


def draw_heat_maps(path: Path, results: list[dict[str, Any]], note: str) -> None:
    """Draws the PSNR of each view of one scene. Each model has its own colours, since views differ by little."""
    rows, columns = np.shape(results[0]["psnr_per_view"])
    with figure_in(path, max(6.0, 0.5 * columns * len(results) + 1), 0.5 * rows + 1.2) as figure:
        for axes, result in zip(figure.subplots(1, len(results), squeeze=False)[0], results, strict=True):
            scores = np.array(result["psnr_per_view"])
            image = axes.imshow(scores, cmap="viridis")
            for (u, v), score in np.ndenumerate(scores):
                colour = "black" if image.norm(score) > 0.55 else "white"
                axes.text(v, u, f"{score:.2f}", ha="center", va="center", color=colour, size=7)
            axes.set(title=f"{result['model']}: {result['psnr']:.2f} dB", xticks=[], yticks=[])
        figure.suptitle(f"{results[0]['scene']}: PSNR of each view")
        figure.supxlabel(note, size=5)
