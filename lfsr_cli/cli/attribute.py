"""`lfsr attribute`."""

import json
from dataclasses import astuple
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lfsr_cli.cli import options
from lfsr_cli.cli.reporting import log, reporting
from lfsr_cli.errors import InputError, UsageError, about
from lfsr_cli.models.catalogue import AUTO, BICUBIC, CLEAN


def attribute(
    source: Annotated[Path, Argument(metavar="INPUT", help="The light field that the network enlarges.")],
    out: Annotated[Path, Option("--out", "-o", metavar="FIGURE", help="A .png, .pdf or .svg file.")],
    at: Annotated[
        str | None, Option(metavar="X,Y", help="The window's centre, in output pixels.  [default: the middle]")
    ] = None,
    window: Annotated[int, Option(metavar="N", help="The window's side, in output pixels.")] = 16,
    model: options.Model = CLEAN,
    scale: options.Scale = None,
    reduce: Annotated[
        bool, Option("--reduce", help="INPUT is the truth: reduce it first, as `evaluate` does.")
    ] = False,
    patch: Annotated[
        int, Option(min=4, max=128, metavar="N", help="The side of the input that the network sees.")
    ] = 32,
    steps: Annotated[int, Option(min=1, metavar="N", help="Along the path from the blurred input.")] = 50,
    blur: Annotated[float, Option(min=0.1, max=20, metavar="SIGMA", help="The blur at the start of the path.")] = 1.2,
    model_files: options.ModelFiles = None,
    layout: options.InputLayout = None,
    grid: options.Grid = None,
    calibration: options.Calibration = None,
    device: options.Device = "auto",
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    verbose: options.Verbose = False,
) -> None:
    """Draw which input pixels a window of the output depends on.

    \b
    Example:
      lfsr attribute scene.mat --reduce -s 4 --at 200,150 -o map.png
    """
    with reporting(quiet, verbose) as reporter:
        from lfsr_cli.diagnostics import attribution
        from lfsr_cli.documents import figures
        from lfsr_cli.evaluation.scenes import Degradation, load_scene
        from lfsr_cli.files import atomic
        from lfsr_cli.formats import reading as table
        from lfsr_cli.lightfield import LightField
        from lfsr_cli.models.hardware import Hardware
        from lfsr_cli.models.registry import Models

        if model in (AUTO, BICUBIC):
            raise UsageError("attribution needs a network, which auto and bicubic are not")
        figures.check_figure_name(out)
        if out.resolve() == source.resolve():
            raise UsageError(f"{out}: writing here would replace the input")
        atomic.check_replaceable(out, overwrite)
        models, reading = Models([model], scale, model_files or ()), options.reading(layout, grid, None, calibration, 5)
        network = models.network(model)
        if network.config.scale != models.scale:
            raise UsageError(f"{model} enlarges {network.config.scale}x in one pass; leave out -s")
        if reduce:
            light_field = LightField.from_array(load_scene(source, reading, models.scale, Degradation()).small)
        else:
            light_field = table.read(source, reading)
        x, y = options.point(at) or (models.scale * side // 2 for side in light_field.data.shape[3:1:-1])
        place = attribution.Window(x - window // 2, y - window // 2, window)
        with reporter.progress() as progress, about(source, InputError):
            found = attribution.attribute(
                network, light_field, place, Hardware.choose(device).device, patch, steps, blur, progress
            )
        with atomic.staged(out, overwrite) as staged:
            title = f"{model} at {models.scale}x: diffusion index {found.diffusion_index:.2f}"
            figures.draw_attribution(staged, found.values, found.views, found.output, astuple(found.window), title)
        log.info("wrote %s", out)
        magnitudes = abs(found.values).sum((2, 3))
        facts = {
            "model": model,
            "weights_sha256": models.sha256(model),
            "diffusion_index": found.diffusion_index,
            "target_change": found.target_change,
            "attribution_sum": float(found.values.sum()),
            "share_per_view": (magnitudes / (magnitudes.sum() or 1)).tolist(),
        }
        print(json.dumps(facts, indent=2) if as_json else f"diffusion index {found.diffusion_index:.2f}")
