"""`lfsr evaluate`."""

from typing import Annotated, Any

import typer
from typer import Argument, Option

import lfsr_cli
from lfsr_cli.cli.command import Call, Json, command, print_json
from lfsr_cli.cli.inputs import with_stdin
from lfsr_cli.cli.reporting import print_table
from lfsr_cli.errors import Unwritten


@command(lfsr_cli.evaluate, everyday="--scale --model --model-file --pred --label --overwrite")
def evaluate(
    call: Call,
    truths: Annotated[
        list[str],
        Argument(
            metavar="TRUTH",
            help="Give the full-size light fields or images, or folders that hold them. "
            "A lone - reads a list of them from standard input.",
        ),
    ],
    out: Annotated[
        list[str] | None,
        Option(
            "--out",
            "-o",
            metavar="OUT",
            help="Write this .json, .csv, .md, .tex or .html report, or this .pdf, .png or .svg figure. "
            "A folder gets all five reports and heat maps. It may be repeated.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Score models against true light fields, view by view.

    Each truth is reduced, enlarged again by each model, and compared with itself by PSNR and SSIM. Bicubic enlargement
    is always scored too. If you name no model, lfsr scores m2mt on light fields and spbp-l on single images.

    \b
    Examples:
      lfsr evaluate data_for_test/SR_5x5_4x -m m2mt -m mine.pth -o report/
      lfsr evaluate scene.mat -s 4 --pred their_output.npy
    """
    show = print_json if as_json else _print
    try:
        report = call(with_stdin(truths), out=out or (), keep_going=True)
    except Unwritten as error:
        show(error.report)
        raise
    show(report)
    raise typer.Exit(1 if report["errors"] else 0)


def _print(report: dict[str, Any]) -> None:
    import numpy as np

    from lfsr_cli.evaluation.reports.tables import paper_table, provenance, score_table

    if not report["results"]:
        return
    table = score_table(report)
    print_table(table.header, table.rows, table.text_columns)
    if "costs" in report:
        print()
        print_table((table := paper_table(report)).header, table.rows, table.text_columns)
    for model in report["weights_sha256"]:
        grids = [np.array(row["psnr_per_view"]) for row in report["results"] if row["model"] == model]
        if len({grid.shape for grid in grids}) == 1 and grids[0].size > 1:
            print(f"\nPSNR of each view, {model}")
            print_table([], [[f"{score:.2f}" for score in row] for row in np.mean(grids, 0)], 0)
    print("", *provenance(report), sep="\n")
