"""`lfsr evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from lfsr_cli.cli import options
from lfsr_cli.cli.reporting import print_table, reporting


def evaluate(
    truths: Annotated[
        list[Path], Argument(metavar="TRUTH", help="True light fields or images, or trees of them; - is stdin.")
    ],
    scale: options.Scale = None,
    models: options.ModelList = None,
    pred: Annotated[list[Path] | None, Option(metavar="PATH", help="Another method's output. May be repeated.")] = None,
    protocol: Annotated[
        str, Option(metavar="basiclfsr|upscale", help="That toolbox's test, or what `upscale` writes.")
    ] = "basiclfsr",
    tta: options.Tta = False,
    consistency: Annotated[bool, Option("--consistency", help="Also compare disparity with the truth's.")] = False,
    blur: Annotated[float, Option(min=0, max=50, metavar="SIGMA", help="Blur before reducing, in pixels.")] = 0,
    noise: Annotated[float, Option(min=0, max=255, metavar="SIGMA", help="Noise after reducing, in 1/255.")] = 0,
    seed: Annotated[int, Option(min=0, metavar="N", help="For the noise.")] = 0,
    out: Annotated[
        list[Path] | None,
        Option(
            "--out",
            "-o",
            metavar="OUT",
            help="A .json, .csv, .md, .tex or .html file, or a folder for all and heat maps.",
        ),
    ] = None,
    model_files: options.ModelFiles = None,
    views: options.Views = None,
    layout: options.InputLayout = None,
    grid: options.Grid = None,
    calibration: options.Calibration = None,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    verbose: options.Verbose = False,
) -> None:
    """Score models against true light fields, view by view.

    Each truth is reduced and enlarged again. Bicubic is always scored.
    With no -m and no --pred, so is m2mt, or spbp-l for single images.

    \b
    Examples:
      lfsr evaluate data_for_test/SR_5x5_4x -m m2mt -m mine.pth -o report/
      lfsr evaluate scene.mat -s 4 --pred their_output/
    """
    with reporting(quiet, verbose) as reporter:
        from lfsr_cli.evaluation import scoring as evaluation
        from lfsr_cli.evaluation.reports.writing import report_paths, write_reports
        from lfsr_cli.evaluation.scenes import Degradation

        settings = evaluation.Settings(
            models=models or (),
            predictions=pred or (),
            scale=scale,
            protocol=protocol,
            tta=tta,
            consistency=consistency,
            degradation=Degradation(blur, noise, seed),
            model_files=model_files or (),
            device=device,
            precision=precision,
            reading=options.reading(layout, grid, views, calibration),
        )
        for path in out or ():
            report_paths(path, overwrite)
        with reporter.progress() as progress:
            result = evaluation.evaluate(options.inputs(truths), settings, progress)
        try:  # the files first, since a pipe may close; and the scores even if the files fail
            for path in (out or ()) if result.report["results"] else ():
                write_reports(path, result.report, result.comparisons, overwrite)
        finally:
            if as_json:
                print(json.dumps(result.report, indent=2))
            elif result.report["results"]:
                _print(result.report)
        raise typer.Exit(1 if result.report["errors"] else 0)


def _print(report: dict[str, Any]) -> None:
    import numpy as np

    from lfsr_cli.evaluation.reports.tables import provenance, score_table

    table = score_table(report)
    print_table(table.header, table.rows, table.text_columns)
    for model in report["weights_sha256"]:
        grids = [np.array(row["psnr_per_view"]) for row in report["results"] if row["model"] == model]
        if len({grid.shape for grid in grids}) == 1 and grids[0].size > 1:
            print(f"\nPSNR of each view, {model}")
            print_table([], [[f"{score:.2f}" for score in row] for row in np.mean(grids, 0)], 0)
    print("", *provenance(report), sep="\n")
