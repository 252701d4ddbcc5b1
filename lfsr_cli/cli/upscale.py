"""`lfsr upscale`."""

import typer

from lfsr_cli.cli import options
from lfsr_cli.cli.reporting import reporting
from lfsr_cli.models.catalogue import AUTO


def upscale(
    inputs: options.Inputs,
    out: options.Out,
    scale: options.Scale = None,
    model: options.Model = AUTO,
    to: options.To = None,
    views: options.Views = None,
    tta: options.Tta = False,
    image_format: options.Format = None,
    layout: options.InputLayout = None,
    grid: options.Grid = None,
    calibration: options.Calibration = None,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    tile: options.Tile = "auto",
    overwrite: options.Overwrite = False,
    quiet: options.Quiet = False,
    verbose: options.Verbose = False,
) -> None:
    """Enlarge light fields or single images 2x or 4x.

    The output has the input's own form unless --to or the name of OUT says otherwise. A raw capture gives a
    folder of its central 5x5 views.

    \b
    Examples:
      lfsr upscale scene/ -o out/
      lfsr upscale IMG_0001.LFR -s 4 --to center -o picture.png
    """
    with reporting(quiet, verbose) as reporter:
        from lfsr_cli.batch import operations, runner
        from lfsr_cli.batch.jobs import plan_jobs
        from lfsr_cli.formats.finding import find_sources

        reading = options.reading(layout, grid, views, calibration, raw_views=5)
        jobs = plan_jobs(find_sources(inputs, reading), out, to, image_format)
        operation = operations.upscaling(model, scale, tta, device, precision, options.count_or("auto", tile, "--tile"))
        with reporter.progress() as progress:
            failures = runner.run_jobs(jobs, reading, operation, overwrite, progress)
        raise typer.Exit(1 if failures else 0)
