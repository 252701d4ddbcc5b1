"""Figures, in any format that Matplotlib writes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

FIGURE_SUFFIXES = (".png", ".pdf", ".svg")


@contextmanager
def figure_in(path: Path, width: float, height: float) -> Iterator[Figure]:
    """Gives a figure of so many inches, and saves it when it is drawn."""
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 9}):  # Names may hold dollar signs.
        figure = Figure((width, height), dpi=130, layout="constrained")
        yield figure
        figure.savefig(path)
