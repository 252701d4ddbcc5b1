"""Writes an evaluation to files."""

import json
import re
from collections.abc import Callable
from pathlib import Path

from lfsr_cli.documents.pages import render_page
from lfsr_cli.errors import UsageError
from lfsr_cli.evaluation.reports import tables
from lfsr_cli.evaluation.reports.comparison import FULL_ERROR, Comparison
from lfsr_cli.evaluation.reports.tables import Report
from lfsr_cli.files import atomic

_TEXTS: dict[str, Callable[[Report], str]] = {
    ".json": lambda report: json.dumps(report, indent=2) + "\n",
    ".csv": tables.as_csv,
    ".md": tables.as_markdown,
    ".tex": tables.as_latex,
}
_SUFFIXES = (*_TEXTS, ".html")


def report_paths(out: Path, overwrite: bool) -> list[Path]:
    """One file if `out` has a report's extension, or else one of each kind in that folder. Checked before the work."""
    is_file = out.suffix.lower() in _SUFFIXES and not out.is_dir()
    if not is_file and (out.is_file() or out.suffix.lower() in (".png", ".pdf", ".txt", ".xlsx")):
        raise UsageError(f"{out}: a report is a folder, or a file ending in {', '.join(_SUFFIXES)}")
    paths = [out] if is_file else [out / f"report{suffix}" for suffix in _SUFFIXES]
    for path in paths:
        atomic.check_replaceable(path, overwrite)
    return paths


def write_reports(out: Path, report: Report, comparisons: list[Comparison], overwrite: bool) -> None:
    paths, count = report_paths(out, overwrite), len(report["weights_sha256"])
    scenes = [report["results"][first : first + count] for first in range(0, len(report["results"]), count)]
    for path in paths:
        suffix = path.suffix.lower()
        text = _TEXTS[suffix](report) if suffix in _TEXTS else _page(report, comparisons, scenes)
        with atomic.staged(path, overwrite) as place:
            place.write_text(text, "utf-8", "backslashreplace", newline="")
    for number, results in enumerate(scenes if paths != [out] else [], 1):
        if len(results[0]["psnr_per_view"]) > 1:
            from lfsr_cli.documents.figures import draw_heat_maps

            name = re.sub(r"[^\w.-]", "_", results[0]["scene"])
            with atomic.staged(out / f"views_{number}_{name}.png", overwrite) as place:
                draw_heat_maps(place, results, "\n".join(tables.provenance(report)))


def _page(report: Report, comparisons: list[Comparison], scenes: list[list[Report]]) -> str:
    return render_page(
        "report.html",
        tables=[tables.paper_table(report), tables.score_table(report)],
        provenance=tables.provenance(report),
        scenes=list(zip(comparisons, scenes, strict=True)),
        full_error=FULL_ERROR,
    )
