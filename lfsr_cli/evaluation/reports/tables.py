"""An evaluation's scores as text: CSV, Markdown and LaTeX."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from lfsr_cli.models.catalogue import BICUBIC

Report = dict[str, Any]
SINGLE_BICUBIC = f"{BICUBIC} (single images)"
"""In a run that has a default model for each kind of scene, each is compared with bicubic on its own scenes."""

_MEASURES = {
    "psnr": ("PSNR", "{:.2f}"),
    "ssim": ("SSIM (published)", "{:.4f}"),
    "ssim_range_1": ("SSIM (range 1)", "{:.4f}"),
    "consistency": ("disparity MSE x100", "{:.2f}"),
}
_RUN = ("protocol", "scale", "device", "precision", "blur", "noise", "seed", "lfsr_version")
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


Cell = list[tuple[str, int]]
"""One or two figures, each with its place: 1 for the best, 2 for the second best, and otherwise 0."""


@dataclass(frozen=True)
class Table:
    header: list[str]
    cells: list[list[Cell]]
    text_columns: int

    @property
    def rows(self) -> list[list[str]]:
        return self.marked(lambda text, place: text)

    def marked(self, mark: Callable[[str, int], str]) -> list[list[str]]:
        return [[" / ".join(mark(*part) for part in cell) for cell in row] for row in self.cells]


def ranks(scores: Sequence[float | None], form: str, lower_is_better: bool = False) -> list[int]:
    """Gives each score's place. Those that print alike share it, and the last place is never marked."""
    printed = [None if score is None else float(form.format(score)) for score in scores]
    best = sorted({score for score in printed if score is not None}, reverse=not lower_is_better)[:-1][:2]
    return [best.index(score) + 1 if score is not None and score in best else 0 for score in printed]


def by_scene(report: Report) -> list[list[Report]]:
    """Groups the results. Those of each scene begin with bicubic's."""
    scenes: list[list[Report]] = []
    for row in report["results"]:
        if row["model"] in (BICUBIC, SINGLE_BICUBIC):
            scenes.append([])
        scenes[-1].append(row)
    return scenes


def score_table(report: Report) -> Table:
    """Lists each scene, then each set of several scenes, then the mean of several sets."""
    measures = [name for name in _MEASURES if any(name in row for row in report["results"])]
    rows = [(row["set"], row["scene"], row) for row in report["results"]]
    if len(report["results"]) > len(report["sets"]):
        rows += [(row["set"], "mean", row) for row in report["sets"]]
    if len(report["sets"]) > len(report["overall"]):
        rows += [("overall", "mean of sets", row) for row in report["overall"]]
    cells = []
    for names, group in _runs_of_models(rows):
        columns = [_column(group, name) for name in measures]
        cells += [
            [*map(_plain, (*names, row["model"])), *figures] for row, *figures in zip(group, *columns, strict=True)
        ]
    return Table(["set", "scene", "model", *(_MEASURES[name][0] for name in measures)], cells, 3)


def _runs_of_models(rows: list[tuple[str, str, Report]]) -> list[tuple[tuple[str, str], list[Report]]]:
    """Groups the rows that are compared with each other."""
    groups: dict[tuple[str, str], list[Report]] = {}
    for set_name, scene, row in rows:
        groups.setdefault((set_name, scene), []).append(row)
    return list(groups.items())


def paper_table(report: Report) -> Table:
    """Has a row for each model and a column for each set, as papers do."""
    models = [row["model"] for row in report["overall"]]
    columns = []
    for name in dict.fromkeys(row["set"] for row in report["sets"]):
        by_model = {row["model"]: row for row in report["sets"] if row["set"] == name}
        columns.append((name, [by_model.get(model, {}) for model in models]))
    if len(columns) > 1:
        columns.append(("mean", report["overall"]))
    cells = [[_plain(model), *map(_plain, _costs_of(report, model))] for model in models]
    for _, rows in columns:
        for row, psnr, ssim in zip(cells, _column(rows, "psnr"), _column(rows, "ssim"), strict=True):
            row.append(psnr + ssim)
    costs = ["parameters (M)", "operations (G)"] if "costs" in report else []
    return Table(["model", *costs, *(name for name, _ in columns)], cells, 1)


def _costs_of(report: Report, model: str) -> list[str]:
    if "costs" not in report:
        return []
    cost = report["costs"].get(model)
    return [f"{cost['parameters'] / 1e6:.3f}", f"{cost['gmacs_fvcore']:.2f}"] if cost else ["", ""]


def _plain(text: str) -> Cell:
    return [(text, 0)]


def _column(rows: list[Report], measure: str) -> list[Cell]:
    form = _MEASURES[measure][1]
    places = ranks([row.get(measure) for row in rows], form, lower_is_better=measure == "consistency")
    return [
        [(form.format(row[measure]), place)] if measure in row else [] for row, place in zip(rows, places, strict=True)
    ]


def provenance(report: Report) -> list[str]:
    spoiled = "; blur {blur:g} px, noise {noise:g}/255, seed {seed}" if report["blur"] or report["noise"] else ""
    return [
        ("lfsr {lfsr_version}; protocol {protocol} at {scale}x; {device}, {precision}" + spoiled + ".").format(
            **report
        ),
        "PSNR in dB, of luma. Published SSIM has range 2 for light fields and range 1 for single images.",
        *(["Operations are multiply-adds on one 32-pixel patch, as fvcore counts them."] if "costs" in report else []),
        *([f"{len(report['errors'])} scene(s) failed, and are left out of every mean."] if report["errors"] else []),
        *(["Only the central view is scored, since a model makes no other."] if report["center_only"] else []),
        *(f"{model}: weights SHA-256 {digest}" for model, digest in report["weights_sha256"].items() if digest),
        *(f"{model}: model file SHA-256 {digest}" for model, digest in report["model_file_sha256"].items()),
    ]


def as_csv(report: Report) -> str:
    """Has a row for each view, scene and set, and for the whole."""
    rows = []
    for result in report["results"]:
        for u, line in enumerate(result["psnr_per_view"]):
            for v in range(len(line)):
                scores = {name: result[f"{name}_per_view"][u][v] for name in _MEASURES if f"{name}_per_view" in result}
                names = {key: result[key] for key in ("model", "set", "scene")}
                rows.append({"level": "view", **names, "view_row": u, "view_column": v, **scores})
    rows += [
        {"level": level, **row}
        for level, key in (("scene", "results"), ("set", "sets"), ("overall", "overall"))
        for row in report[key]
    ]
    text = io.StringIO()
    columns = ["level", "model", "set", "scene", "view_row", "view_column", *_MEASURES, "weights_sha256", *_RUN]
    columns.append("model_file_sha256")
    writer = csv.DictWriter(text, columns, extrasaction="ignore")
    writer.writeheader()
    for row in rows:
        row |= {key: report[key].get(row["model"]) for key in ("weights_sha256", "model_file_sha256")}
        row |= {key: report[key] for key in _RUN}
        writer.writerow({key: _not_a_formula(value) for key, value in row.items()})
    return text.getvalue()


def as_markdown(report: Report) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", " ".join(text.split()))

    def lines(table: Table) -> str:
        rule = ["---"] * table.text_columns + ["---:"] * (len(table.header) - table.text_columns)
        return "\n".join(f"| {' | '.join(map(escaped, row))} |" for row in [table.header, rule, *table.rows])

    return (
        "\n\n".join([lines(paper_table(report)), lines(score_table(report)), *map(escaped, provenance(report))]) + "\n"
    )


def as_latex(report: Report) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\~^<>|&%$#_{}\[\]]", lambda match: _latex_symbol(match[0]), " ".join(text.split()))

    table = paper_table(report)
    marked = table.marked(lambda text, place: (r"%s", r"\textbf{%s}", r"\underline{%s}")[place] % escaped(text))
    header, *rows = (" & ".join(row) + r" \\" for row in [map(escaped, table.header), *marked])
    notes = [
        "% " + " ".join(line.split())
        for line in [
            "Cells are PSNR / published SSIM. The best is bold, and the second best is underlined.",
            *provenance(report),
        ]
    ]
    begin = r"\begin{tabular}{l" + "c" * (len(table.header) - 1) + "}"
    return "\n".join([*notes, begin, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", ""])


def _latex_symbol(character: str) -> str:
    return _LATEX.get(character) or ("{" + character + "}" if character in "[]" else "\\" + character)


def _not_a_formula(value: object) -> object:
    """A spreadsheet would run a name such as =SUM(A1)."""
    is_formula = isinstance(value, str) and value.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value
