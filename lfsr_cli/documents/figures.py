"""Figures, in any format that Matplotlib writes."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure


def wrapped(label: str, width: int) -> str:
    """Keeps a long name to three lines. Its end is kept, since the names of checkpoints differ there."""
    most = 3 * width - 8
    return textwrap.fill(label if len(label) <= most else "..." + label[-most:], max(width, 12))


@contextmanager
def figure_in(path: Path, width: float, height: float) -> Iterator[Figure]:
    """Gives a figure of so many inches, and saves it when it is drawn."""
    # Names may hold dollar signs, and journals refuse the default kind of font in a PDF.
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 9, "pdf.fonttype": 42}):
        figure = Figure((width, height), dpi=160, layout="constrained")
        yield figure
        figure.savefig(path)
