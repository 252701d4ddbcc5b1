"""Measuring networks: their scores, their cost, and what they draw on."""

import logging
import os
from pathlib import Path

from lfsr_cli.api.inputs import Data, Input, Inputs, Paths, as_paths, as_source, as_sources, naming
from lfsr_cli.diagnostics.options import AttributeOptions, BenchOptions
from lfsr_cli.errors import InputError, Unwritten, UsageError
from lfsr_cli.evaluation.options import Degradation, EvaluateOptions, SubmitOptions
from lfsr_cli.formats.options import ReadOptions
from lfsr_cli.forms import FIGURE_SUFFIXES
from lfsr_cli.models.catalogue import MODEL_NAMES
from lfsr_cli.models.options import Precision
from lfsr_cli.options import AnyPath, Options, Overwrite, spread_options
from lfsr_cli.progress import Progress, part_of, unreported
from lfsr_cli.upscaling.options import CAPTURE_VIEWS, UpscaleOptions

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
            A .pdf, .png or .svg file gets the figure that compares the models.
        keep_going: List a scene that fails under `errors`, as the command does. Otherwise it raises.
        progress: A function that is told the share of the work that is done, from 0 to 1.
    """
    from lfsr_cli.evaluation.predictions import claim_predictions, saving
    from lfsr_cli.evaluation.reports.writing import claim_reports, write_reports
    from lfsr_cli.evaluation.scoring import Evaluator
    from lfsr_cli.files.identity import Inputs
    from lfsr_cli.formats.targets import Out

    places = [Out.parse(each) for each in ([out] if isinstance(out, str | os.PathLike) else out)]
    replaceable = {place: claim_reports(place, overwrite) for place in places}
    evaluator = Evaluator(as_sources(truth), options, degradation, reading)
    earlier = claim_predictions(options.save, overwrite) if options.save else []
    Inputs(evaluator.inputs).protect_from(path for paths in (*replaceable.values(), earlier) for path in paths)
    with saving(options.save, earlier) as saved:
        result = evaluator.run(progress, saved)
    if result.report["errors"] and not keep_going:
        raise InputError(result.report["errors"][0])
    with Unwritten.keeping(result.report):
        for place, paths in replaceable.items() if result.report["results"] else ():
            write_reports(place, result.report, result.comparisons, paths)
    return result.report


@spread_options(omit=("views",))
def bench(
    truths: Inputs = (),
    *,
    plot: AnyPath | None = None,
    progress: Progress = unreported,
    options: BenchOptions,
    reading: ReadOptions,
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

    benchmark = Benchmark(as_sources(truths), options, reading)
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

    For several models, they are listed under `results`.

    Args:
        light_field: What the network enlarges, as a `LightField`, an array or a path.
        out: A .png, .pdf or .svg file in which to draw the map.
        progress: A function that is told the share of the work that is done, from 0 to 1.
    """
    from lfsr_cli.diagnostics import attribution
    from lfsr_cli.diagnostics.figures import draw_attributions
    from lfsr_cli.evaluation.scenes import scene_of
    from lfsr_cli.files import atomic
    from lfsr_cli.formats.reading import Reader
    from lfsr_cli.lightfield import LightField
    from lfsr_cli.models.hardware import Hardware
    from lfsr_cli.models.registry import Models, labelled

    source = as_source(light_field)
    figure = (
        None if out is None else _claim_figure(out, [source] if isinstance(source, Path) else [], options, overwrite)
    )
    models = Models(options.model, options.scale, options.model_file, views=options.angular)
    labels, networks = labelled(models.names, options.labels), {name: models.network(name) for name in models.names}
    for name, network in networks.items():
        if network.description.passes_for(models.scale) != 1:
            raise UsageError(f"{name} enlarges {network.description.scale}x in one pass; leave out -s")
    reader = Reader(reading, max(CAPTURE_VIEWS, *(network.description.views for network in networks.values())))
    if options.reduce:
        views = LightField.from_array(scene_of(source, reader, models.scale, Degradation()).small)
    else:
        views = reader.take(source)
    hardware, found = Hardware.choose(options.device, options.precision), {}
    with naming(source):
        for index, (name, network) in enumerate(networks.items()):
            found[name] = attribution.attribute(
                network, views, options, hardware, part_of(progress, index, len(networks))
            )
    if figure:
        with atomic.staged_file(figure, overwrite) as place:
            draw_attributions(place, {labels[name]: each for name, each in found.items()})
        log.info("wrote %s", figure)
    results = [{"model": labels[name], **models.hashes(name), **each.as_data()} for name, each in found.items()]
    return results[0] if len(results) == 1 else {"results": results}


@spread_options(omit=("views",))
def submit(
    scenes: Paths,
    *,
    out: AnyPath,
    progress: Progress = unreported,
    options: SubmitOptions,
    reading: ReadOptions,
    overwrite: Overwrite = False,
) -> Data:
    """Enlarges the scenes of the NTIRE challenge 4 times, writes the ZIP file that it takes, and lists what is in it.

    Args:
        scenes: The challenge's `.mat` files or the toolbox's `.h5`, in folders with Real or Synth in their names.
        out: The .zip file to write.
        progress: A function that is told the share of the work that is done, from 0 to 1.
    """
    from lfsr_cli.evaluation import submission
    from lfsr_cli.files import atomic
    from lfsr_cli.files.identity import Inputs
    from lfsr_cli.formats.reading import Reader
    from lfsr_cli.formats.search import find_sources
    from lfsr_cli.formats.targets import Out
    from lfsr_cli.upscaling.upscaler import Upscaler

    path, reader = Out.parse(out).require_suffix([".zip"], or_folder=False), Reader(reading, submission.VIEWS)
    found = find_sources(as_paths(scenes), reader, recursive=True)
    folders = submission.folders_in_zip(found.paths)
    Inputs([*found.paths, *options.paths(), *reading.paths()]).protect_from([path])
    upscaler = Upscaler(UpscaleOptions(**vars(options), scale=submission.SCALE, precision=Precision.FP32))
    if upscaler.makes_one_picture:
        raise UsageError("a submission needs every view, and this model makes one picture")
    if options.model in MODEL_NAMES:
        log.warning("the challenge allows only its own training data, which rules out lfsr's shipped weights")
    with atomic.staged_file(path, overwrite) as place:
        results = submission.write_submission(place, folders, reader, upscaler, progress)
    found.report()
    log.info("wrote %s", path)
    return {"results": results, "passed_over": found.passed_over_as_data()}


def _claim_figure(name: AnyPath, inputs: list[Path], options: Options, overwrite: bool) -> Path:
    """Raises, before any work, if the figure cannot be written."""
    from lfsr_cli.files import atomic
    from lfsr_cli.files.identity import Inputs
    from lfsr_cli.formats.targets import Out

    path = Out.parse(name).require_suffix(FIGURE_SUFFIXES, or_folder=False)
    Inputs([*inputs, *options.paths()]).protect_from([path])
    atomic.check_free(path, overwrite)
    return path
