"""Measuring networks: their scores, their cost, and what they draw on."""

import logging
import os
from pathlib import Path

from lfsr_cli.api.inputs import Data, Input, Inputs, Paths, as_source, as_sources, naming
from lfsr_cli.diagnostics.options import AttributeOptions, BenchOptions
from lfsr_cli.errors import InputError, Unwritten, UsageError
from lfsr_cli.evaluation.options import Degradation, EvaluateOptions
from lfsr_cli.formats.options import ReadOptions
from lfsr_cli.options import AnyPath, Options, Overwrite, spread_options
from lfsr_cli.progress import Progress, unreported
from lfsr_cli.upscaling.options import CAPTURE_VIEWS

log = logging.getLogger(__name__)


@spread_options("scale", "models")
def evaluate(
    truth: Inputs,
    *,
    out: Paths = (),
    keep_going: bool = False,
    progress: Progress = unreported,
    options: EvaluateOptions,
    degradation: Degradation,
    reading: ReadOptions,
    overwrite: Overwrite = False,
) -> Data:
    """Scores models against true light fields, view by view, and returns the report.

    Args:
        truth: One or several true light fields or images, each a `LightField`, an array, or a path to one or to many.
        out: One or several reports to write, each a .json, .csv, .md, .tex or .html file, or a folder for all five.
        keep_going: List a scene that fails under `errors`, as the command does. Otherwise it raises.
        progress: A function that is told the share of the work that is done, from 0 to 1.
    """
    from lfsr_cli.evaluation.reports.writing import claim_reports, write_reports
    from lfsr_cli.evaluation.scoring import Evaluator
    from lfsr_cli.files.identity import Inputs
    from lfsr_cli.formats.targets import Out

    places = [Out.parse(each) for each in ([out] if isinstance(out, str | os.PathLike) else out)]
    replaceable = {place: claim_reports(place, overwrite) for place in places}
    evaluator = Evaluator(as_sources(truth), options, degradation, reading)
    Inputs(evaluator.inputs).protect_from(path for paths in replaceable.values() for path in paths)
    result = evaluator.run(progress)
    if result.report["errors"] and not keep_going:
        raise InputError(result.report["errors"][0])
    with Unwritten.keeping(result.report):
        for place, paths in replaceable.items() if result.report["results"] else ():
            write_reports(place, result.report, result.comparisons, paths)
    return result.report


@spread_options()
def bench(
    truths: Inputs = (),
    *,
    plot: AnyPath | None = None,
    progress: Progress = unreported,
    options: BenchOptions,
    overwrite: Overwrite = False,
) -> Data:
    """Measures the parameters, multiply-adds, memory and time of networks, and returns the report.

    Args:
        truths: Scenes on which to score the models too, in any form that `evaluate` takes.
        plot: A .png, .pdf or .svg file in which to plot cost against PSNR. It needs scenes.
        progress: A function that is told the share of the work that is done, from 0 to 1.
    """
    from lfsr_cli.diagnostics.benchmark import Benchmark, provenance
    from lfsr_cli.files import atomic

    benchmark = Benchmark(as_sources(truths), options)
    if plot is None:
        return benchmark.run(progress)
    if benchmark.evaluator is None:
        raise UsageError("--plot needs scenes, and trained models to score on them")
    from lfsr_cli.diagnostics.figures import draw_cost

    figure = _claim_figure(plot, benchmark.evaluator.inputs, options, overwrite)
    report = benchmark.run(progress)
    with Unwritten.keeping(report), atomic.staged_file(figure, overwrite) as place:
        draw_cost(place, [result for result in report["results"] if "psnr" in result], provenance(report))
    return report


@spread_options(omit=("views",))
def attribute(
    light_field: Input,
    *,
    out: AnyPath | None = None,
    progress: Progress = unreported,
    options: AttributeOptions,
    reading: ReadOptions,
    overwrite: Overwrite = False,
) -> Data:
    """Finds which input pixels a window of a network's output depends on, and returns the figures that sum that up.

    Args:
        light_field: What the network enlarges, as a `LightField`, an array or a path.
        out: A .png, .pdf or .svg file in which to draw the map.
        progress: A function that is told the share of the work that is done, from 0 to 1.
    """
    from lfsr_cli.diagnostics import attribution
    from lfsr_cli.diagnostics.figures import draw_attribution
    from lfsr_cli.evaluation.scenes import scene_of
    from lfsr_cli.files import atomic
    from lfsr_cli.formats.reading import Reader
    from lfsr_cli.lightfield import LightField
    from lfsr_cli.models.hardware import Hardware
    from lfsr_cli.models.registry import Models

    source = as_source(light_field)
    figure = (
        None if out is None else _claim_figure(out, [source] if isinstance(source, Path) else [], options, overwrite)
    )
    models = Models([options.model], options.scale, options.model_file)
    network = models.network(options.model)
    if network.description.passes_for(models.scale) != 1:
        raise UsageError(f"{options.model} enlarges {network.description.scale}x in one pass; leave out -s")
    reader = Reader(reading, max(CAPTURE_VIEWS, network.description.views))
    if options.reduce:
        views = LightField.from_array(scene_of(source, reader, models.scale, Degradation()).small)
    else:
        views = reader.take(source)
    with naming(source):
        found = attribution.attribute(network, views, options, Hardware.choose(options.device).device, progress)
    if figure:
        with atomic.staged_file(figure, overwrite) as place:
            title = f"{options.model} at {models.scale}x: diffusion index {found.diffusion_index:.2f}"
            draw_attribution(place, found, title)
        log.info("wrote %s", figure)
    return {"model": options.model, **models.hashes(options.model), **found.as_data()}


def _claim_figure(name: AnyPath, inputs: list[Path], options: Options, overwrite: bool) -> Path:
    """Raises, before any work, if the figure cannot be written."""
    from lfsr_cli.documents.figures import FIGURE_SUFFIXES
    from lfsr_cli.files import atomic
    from lfsr_cli.files.identity import Inputs
    from lfsr_cli.formats.targets import Out

    path = Out.parse(name).require_suffix(FIGURE_SUFFIXES, or_folder=False)
    Inputs([*inputs, *options.paths()]).protect_from([path])
    atomic.check_free(path, overwrite)
    return path
