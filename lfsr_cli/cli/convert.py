"""`lfsr convert`."""

import typer

from lfsr_cli.cli import options
from lfsr_cli.cli.reporting import reporting
from lfsr_cli.formats.forms import Form


def convert(
    inputs: options.Inputs,
    out: options.Out,
    to: options.To = None,
    views: options.Views = None,
    image_format: options.Format = None,
    layout: options.InputLayout = None,
    grid: options.Grid = None,
    calibration: options.Calibration = None,
    overwrite: options.Overwrite = False,
    quiet: options.Quiet = False,
    verbose: options.Verbose = False,
) -> None:
    """Decode raw Lytro captures, or turn one form of light field into another.

    The output is a (U, V, H, W, C) .npy array unless --to or the name of OUT says otherwise. A raw capture gives all
    its usable views: 9x9 from the Illum and 7x7 from the first-generation camera.

    \b
    Examples:
      lfsr convert IMG_0001.LFR -o capture.npy
      lfsr convert scene.mat --to views -o out/
    """
    with reporting(quiet, verbose) as reporter:
        from lfsr_cli.batch import operations, runner
        from lfsr_cli.batch.jobs import plan_jobs
        from lfsr_cli.formats.finding import find_sources

        reading = options.reading(layout, grid, views, calibration, raw_views=1 if to == Form.CENTER else None)
        jobs = plan_jobs(find_sources(inputs, reading), out, to, image_format, default=Form.NPY)
        with reporter.progress() as progress:
            failures = runner.run_jobs(jobs, reading, operations.conversion, overwrite, progress)
        raise typer.Exit(1 if failures else 0)
