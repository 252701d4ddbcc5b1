"""An evaluation's scores as text: CSV, Markdown and LaTeX."""

import csv
import io
import re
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


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[str]]
    text_columns: int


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
    cells = [[*names, row["model"], *(_cell(row, name) for name in measures)] for *names, row in rows]
    return Table(["set", "scene", "model", *(_MEASURES[name][0] for name in measures)], cells, 3)


def paper_table(report: Report) -> Table:
    """Has a row for each model and a column for each set, as papers do."""
    sets = list(dict.fromkeys(row["set"] for row in report["sets"]))
    has_mean = len(sets) > 1
    rows = []
    for overall in report["overall"]:
        by_set = {row["set"]: row for row in report["sets"] if row["model"] == overall["model"]}
        means = [by_set.get(name) for name in sets] + ([overall] if has_mean else [])
        rows.append(
            [overall["model"], *(f"{_cell(row, 'psnr')} / {_cell(row, 'ssim')}" if row else "" for row in means)]
        )
    return Table(["model", *sets, "mean"] if has_mean else ["model", *sets], rows, 1)


def provenance(report: Report) -> list[str]:
    spoiled = "; blur {blur:g} px, noise {noise:g}/255, seed {seed}" if report["blur"] or report["noise"] else ""
    return [
        ("lfsr {lfsr_version}; protocol {protocol} at {scale}x; {device}, {precision}" + spoiled + ".").format(
            **report
        ),
        "PSNR in dB, of luma. Published SSIM has range 2 for light fields and range 1 for single images.",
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
    header, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in [table.header, *table.rows])
    notes = ["% " + " ".join(line.split()) for line in ["Cells are PSNR / published SSIM.", *provenance(report)]]
    begin = r"\begin{tabular}{l" + "c" * (len(table.header) - 1) + "}"
    return "\n".join([*notes, begin, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", ""])


def _latex_symbol(character: str) -> str:
    return _LATEX.get(character) or ("{" + character + "}" if character in "[]" else "\\" + character)


def _cell(row: dict[str, Any], measure: str) -> str:
    return _MEASURES[measure][1].format(row[measure]) if measure in row else ""


def _not_a_formula(value: object) -> object:
    """A spreadsheet would run a name such as =SUM(A1)."""
    is_formula = isinstance(value, str) and value.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value
