"""Figures, in any format that Matplotlib writes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from lfsr_cli.errors import UsageError

FIGURE_SUFFIXES = (".png", ".pdf", ".svg")


def check_figure_name(path: Path) -> None:
    if path.suffix.lower() not in FIGURE_SUFFIXES:
        raise UsageError(f"{path}: a figure's name must end in {', '.join(FIGURE_SUFFIXES)}")


@contextmanager
def _figure(path: Path, width: float, height: float) -> Iterator[Figure]:
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 9}):  # names may hold dollar signs
        figure = Figure((width, height), dpi=130, layout="constrained")
        yield figure
        figure.savefig(path)


def draw_heat_maps(path: Path, results: list[dict[str, Any]], note: str) -> None:
    """PSNR for each view of one scene, a panel for each model. Each has its own colours: views differ by little."""
    rows, columns = np.shape(results[0]["psnr_per_view"])
    with _figure(path, max(6.0, 0.5 * columns * len(results) + 1), 0.5 * rows + 1.2) as figure:
        for axes, result in zip(figure.subplots(1, len(results), squeeze=False)[0], results, strict=True):
            scores = np.array(result["psnr_per_view"])
            image = axes.imshow(scores, cmap="viridis")
            for (u, v), score in np.ndenumerate(scores):
                colour = "black" if image.norm(score) > 0.55 else "white"
                axes.text(v, u, f"{score:.2f}", ha="center", va="center", color=colour, size=7)
            axes.set(title=f"{result['model']}: {result['psnr']:.2f} dB", xticks=[], yticks=[])
        figure.suptitle(f"{results[0]['scene']}: PSNR of each view")
        figure.supxlabel(note, size=5)


def draw_cost(path: Path, results: list[dict[str, Any]], note: str) -> None:
    costs = {"gmacs": "multiply-adds (G)", "seconds": "seconds", "parameters": "parameters"}
    with _figure(path, 10, 3.6) as figure:
        for axes, (key, label) in zip(figure.subplots(1, 3, sharey=True), costs.items(), strict=True):
            for result in results:
                axes.plot(result[key], result["psnr"], "o", label=result["model"])
            axes.set(xlabel=label, xlim=(0, 1.1 * max(result[key] for result in results)))
            axes.grid(alpha=0.3)
        figure.axes[0].set_ylabel("PSNR (dB)")
        figure.axes[-1].legend()
        figure.supxlabel(note, size=7)


def draw_attribution(
    path: Path, values: np.ndarray, views: np.ndarray, output: np.ndarray, window: tuple[int, int, int], title: str
) -> None:
    def mosaic(planes: np.ndarray) -> np.ndarray:
        spaced = np.pad(planes, ((0, 0), (0, 0), (0, 1), (0, 1)), constant_values=np.nan)
        return np.block([list(row) for row in spaced])[:-1, :-1]

    strength = np.sqrt(np.abs(values) / (np.abs(values).max() or 1))
    with _figure(path, 10, 5.6) as figure:
        left, right = figure.subplots(1, 2, width_ratios=(2, 3))
        left.imshow(output, cmap="gray", vmin=0, vmax=1)
        left.add_patch(Rectangle((window[0] - 0.5, window[1] - 0.5), window[2], window[2], fill=False, color="red"))
        left.set_title("central view of the output, and the window")
        right.imshow(mosaic(views), cmap="gray", vmin=-1, vmax=1)
        image = right.imshow(mosaic(strength), cmap="Reds", alpha=np.nan_to_num(mosaic(strength) * 3).clip(0, 1))
        right.set_title("the input pixels that it draws on, in every view")
        figure.colorbar(image, shrink=0.6, label="square root of relative attribution")
        for axes in (left, right):
            axes.axis("off")
        figure.suptitle(title)


def draw_training(path: Path, history: list[dict[str, float]]) -> None:
    with _figure(path, 9, 3.4) as figure:
        for axes, key, label in zip(
            figure.subplots(1, 2), ("loss", "psnr"), ("L1 loss", "validation PSNR (dB)"), strict=True
        ):
            entries = [entry for entry in history if key in entry]
            axes.plot([entry["step"] for entry in entries], [entry[key] for entry in entries], ".-")
            axes.set(xlabel="step", ylabel=label)
            axes.grid(alpha=0.3)
