"""Writes an evaluation to files."""

import contextlib
import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from lfsr_cli.documents.pages import render_page
from lfsr_cli.errors import UsageError
from lfsr_cli.evaluation.reports import tables
from lfsr_cli.evaluation.reports.comparison import FULL_ERROR, Comparison
from lfsr_cli.evaluation.reports.tables import Report
from lfsr_cli.files import atomic
from lfsr_cli.files.names import fitting_name
from lfsr_cli.formats.targets import Out
from lfsr_cli.forms import FIGURE_SUFFIXES

_TEXTS: dict[str, Callable[[Report], str]] = {
    ".json": lambda report: json.dumps(report, indent=2) + "\n",
    ".csv": tables.as_csv,
    ".md": tables.as_markdown,
    ".tex": tables.as_latex,
}
_SUFFIXES = (*_TEXTS, ".html")


def claim_reports(out: Out, overwrite: bool) -> list[Path]:
    """Lists the files that writing there may replace. It raises, before any work, if another is in the way."""
    if out.is_file:
        atomic.check_free(out.require_suffix((*_SUFFIXES, *FIGURE_SUFFIXES)), overwrite)
        return [out.path] if overwrite else []
    if out.path.is_file():
        raise UsageError(f"{out.path}: a report is a folder, or a file ending in {', '.join(_SUFFIXES)}")
    recorded = _recorded_files(out.path)
    for path in _report_files(out):
        if os.path.lexists(path) and path not in recorded:
            raise atomic.in_the_way(path)
        atomic.check_free(path, overwrite)
    return recorded


def write_reports(out: Out, report: Report, comparisons: list[list[Comparison]], replaceable: list[Path]) -> None:
    """Writes one file, or into a folder one of each kind and the heat maps."""
    paths = _report_files(out)
    scenes = [
        (each, results) for crops, results in zip(comparisons, tables.by_scene(report), strict=True) for each in crops
    ]
    with atomic.staged(paths[0], replaceable) as staging:
        for path in paths:
            suffix = path.suffix.lower()
            if suffix in FIGURE_SUFFIXES:
                _figures().draw_comparisons(staging.folder / path.name, scenes)
                continue
            text = _TEXTS[suffix](report) if suffix in _TEXTS else _page(report, scenes)
            (staging.folder / path.name).write_text(text, "utf-8", "backslashreplace", newline="")
        for name, results in {} if out.is_file else _heat_maps(report).items():
            _figures().draw_heat_maps(staging.folder / name, results, "\n".join(tables.provenance(report)))


def _figures() -> ModuleType:
    from lfsr_cli.evaluation.reports import figures  # Matplotlib is slow to import.

    return figures


def _report_files(out: Out) -> list[Path]:
    return [out.path] if out.is_file else [out.path / f"report{suffix}" for suffix in _SUFFIXES]


def _recorded_files(folder: Path) -> list[Path]:
    """An earlier `report.json` is the record of what lfsr wrote into its folder."""
    with contextlib.suppress(OSError, ValueError, TypeError, KeyError, IndexError):
        earlier = json.loads((folder / "report.json").read_bytes())
        if earlier["lfsr_version"]:
            return [*_report_files(Out(folder, is_file=False)), *(folder / name for name in _heat_maps(earlier))]
    return []


def _heat_maps(report: Report) -> dict[str, list[Report]]:
    """Gives the results of each light field, by the name of its figure."""
    return {
        fitting_name(f"views_{number}_" + re.sub(r"[^\w.-]", "_", results[0]["scene"]), ".png"): results
        for number, results in enumerate(tables.by_scene(report), 1)
        if len(results[0]["psnr_per_view"]) > 1
    }


def _page(report: Report, scenes: list[tuple[Comparison, list[Report]]]) -> str:
    return render_page(
        "report.html",
        tables=[tables.paper_table(report), tables.score_table(report)],
        provenance=tables.provenance(report),
        scenes=scenes,
        errors=report["errors"],
        ranks=tables.ranks,
        full_error=FULL_ERROR,
    )
