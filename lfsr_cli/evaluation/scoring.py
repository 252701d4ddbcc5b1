"""Scores methods on scenes."""

import functools
import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from lfsr_cli.errors import InputError, UsageError, about
from lfsr_cli.evaluation.methods import Method, matlab_method, model_method, prediction_method
from lfsr_cli.evaluation.options import MATLAB_BICUBIC, Crop, Degradation, EvaluateOptions, Protocol
from lfsr_cli.evaluation.predictions import PredictionFolder
from lfsr_cli.evaluation.reports.comparison import Comparison, worst_crop
from lfsr_cli.evaluation.reports.tables import SINGLE_BICUBIC
from lfsr_cli.evaluation.scenes import Scene, Truth, scene_name, scene_of
from lfsr_cli.formats.hdf5 import stored_scale
from lfsr_cli.formats.options import ReadOptions
from lfsr_cli.formats.reading import Reader
from lfsr_cli.formats.search import find_sources
from lfsr_cli.geometry.disparity import estimate_disparity
from lfsr_cli.geometry.normalised_views import NormalisedViews
from lfsr_cli.imaging.colour import to_full_range
from lfsr_cli.imaging.scores import psnr, ssim
from lfsr_cli.lightfield import LightField, center_of, central_views
from lfsr_cli.models.catalogue import BICUBIC, CLEAN, SINGLE_IMAGE
from lfsr_cli.models.counting import count
from lfsr_cli.models.external import as_network
from lfsr_cli.models.hardware import Hardware
from lfsr_cli.models.options import USUAL_VIEWS, Precision
from lfsr_cli.models.registry import Models, labelled
from lfsr_cli.parallel import parallel_map
from lfsr_cli.progress import Progress, part_of, unreported
from lfsr_cli.upscaling.options import CAPTURE_VIEWS, UpscaleOptions

log = logging.getLogger(__name__)

MEASURES = ("psnr", "ssim", "ssim_range_1", "consistency")
Row = dict[str, Any]


@dataclass(frozen=True)
class Evaluation:
    report: dict[str, Any]
    """It is plain data, as `--json` prints it."""
    comparisons: list[list[Comparison]]
    """Each scene that was scored has one for each of its crops."""


class Evaluator:
    """Making one finds the truths and loads the models, so that a wrong one is reported before any work."""

    def __init__(
        self, truths: Sequence[Truth], options: EvaluateOptions, degradation: Degradation, reading: ReadOptions
    ) -> None:
        self._options = options
        self._degradation = degradation
        is_strict = options.protocol == Protocol.BASICLFSR
        self._found = find_sources([truth for truth in truths if isinstance(truth, Path)], Reader(reading), True)
        self._truths = [*self._found.paths, *(truth for truth in truths if not isinstance(truth, Path))]
        self._precision = Precision.FP32 if is_strict and options.precision == Precision.AUTO else options.precision
        self._hardware = Hardware.choose(options.device, self._precision)
        self._models = _loaded(options, stored_scale(self._found.paths) or 2)
        self._method = functools.cache(self._model_method)
        bicubic, *own = map(self._method, self._models.names)
        every_view = Reader(replace(reading, views=None), capture_views=CAPTURE_VIEWS)
        others = [prediction_method(each, i, every_view, len(self._truths)) for i, each in enumerate(options.pred, 1)]
        baselines = [bicubic, *([matlab_method()] if MATLAB_BICUBIC in options.models else [])]
        self._methods = _with_labels(baselines, [*own, *others], options.labels)
        grids = [each.network.description.views for each in own if each.network and each.network.description.is_outside]
        self._reader = Reader(reading, (grids or [USUAL_VIEWS])[0] if is_strict else None, CAPTURE_VIEWS)
        names = {
            scene_name(truth) if isinstance(truth, Path) else f"scene {i}" for i, truth in enumerate(self._truths, 1)
        }
        if unknown := {crop.scene for crop in options.crops} - {None, *names}:
            raise UsageError(f"--crop names {unknown.pop()}, which is not among the scenes")
        # If one method makes only the central view, all are scored on it, so that they can be compared.
        self._center_only = any(method.center_only for method in self._methods)
        if self._center_only and options.consistency:
            raise UsageError("--consistency needs every view, and one of the models makes a single picture")

    @property
    def inputs(self) -> list[Path]:
        """Lists what is read, which no report may replace."""
        predictions = [path for method in self._methods for path in method.inputs]
        named = [path for path in self._options.paths() if path.is_file()]
        return [*self._found.paths, *predictions, *named]

    def run(self, progress: Progress = unreported, saved: PredictionFolder | None = None) -> Evaluation:
        """A scene that fails is reported and left out for every method, so that the means stay comparable."""
        scored: list[tuple[bool, list[Row]]] = []
        comparisons, errors = [], []
        used = {method.label: method for method in self._methods}
        for index, truth in enumerate(self._truths):
            try:
                scene = scene_of(truth, self._reader, self._models.scale, self._degradation, index + 1)
                methods = self._methods_for(scene)
                with about(truth if isinstance(truth, Path) else scene.name, InputError):
                    step = part_of(progress, index, len(self._truths))
                    rows, shown = _score_scene(scene, methods, self._options, self._center_only, saved, step)
            except InputError as error:
                log.exception("%s", error)
                errors.append(str(error))
                continue
            used |= {method.label: method for method in methods}
            scored.append((scene.is_single, rows))
            comparisons.append(shown)
        if len({tuple(row["model"] for row in rows) for _, rows in scored}) > 1:
            used[SINGLE_BICUBIC] = used[BICUBIC]
            for rows in (rows for is_single, rows in scored if is_single):
                rows[0]["model"] = SINGLE_BICUBIC
        self._found.report()
        return Evaluation(self._report([row for _, rows in scored for row in rows], used, errors), comparisons)

    def _model_method(self, name: str) -> Method:
        options = self._options
        upscaling = UpscaleOptions(model=name, tta=options.tta, device=options.device, precision=self._precision)
        return model_method(self._models, upscaling, options.protocol)

    def _methods_for(self, scene: Scene) -> list[Method]:
        if self._options.models or self._options.pred:
            return self._methods
        return [*self._methods, self._method(SINGLE_IMAGE if scene.is_single else CLEAN)]

    def _costs(self, methods: dict[str, Method]) -> dict[str, Row]:
        """They are for one 32-pixel patch."""
        networks = {label: method.network for label, method in methods.items() if method.network}
        return {
            label: count(network).as_data(network.description.area_for(self._models.scale))
            for label, network in networks.items()
        }

    def _report(self, results: list[Row], methods: dict[str, Method], errors: list[str]) -> dict[str, Any]:
        sets = _means(results, ("model", "set"))
        precisions = dict.fromkeys(str(method.precision) for method in methods.values() if method.precision)
        return {
            "lfsr_version": version("lfsr"),
            "protocol": self._options.protocol.value,
            "scale": self._models.scale,
            "center_only": self._center_only,
            "device": str(self._hardware.device),
            "precision": " and ".join(precisions) or self._hardware.precision.value,
            **asdict(self._degradation),
            "weights_sha256": {label: method.weights_sha256 for label, method in methods.items()},
            "model_file_sha256": {
                label: sha256 for label, each in methods.items() if (sha256 := each.model_file_sha256)
            },
            **({"costs": self._costs(methods)} if self._options.costs else {}),
            "results": results,
            "sets": sets,
            "overall": _means(sets, ("model",)),
            "errors": errors,
            "passed_over": self._found.passed_over_as_data(),
        }


def _loaded(options: EvaluateOptions, default_scale: int) -> Models:
    """Keeps the order in which names and modules were given."""
    given = [model for model in options.models if model != MATLAB_BICUBIC]
    modules = {i: as_network(model, options.angular) for i, model in enumerate(given) if not isinstance(model, str)}
    scale = options.scale or next((network.description.scale for network in modules.values()), None)
    names = [model for model in given if isinstance(model, str)]
    models = Models([BICUBIC, *names], scale, options.model_file, default_scale, options.angular)
    for index, network in modules.items():
        name = type(given[index]).__name__
        if not network.description.passes_for(models.scale):
            raise UsageError(f"{name} enlarges {network.description.scale}x, not {models.scale}x")
        place = 1 + sum(model != BICUBIC for model in given[:index])
        models.add(f"{name} {index + 1}" if name in models.names else name, network, place)
    return models


def _with_labels(baselines: list[Method], methods: list[Method], labels: Sequence[str]) -> list[Method]:
    fixed = [method.label for method in baselines]
    methods = list({method.label: method for method in methods}.values())
    shown = labelled([*fixed, *(method.label for method in methods)], [*fixed, *labels])
    return [replace(method, label=shown[method.label]) for method in [*baselines, *methods]]


def _score_scene(
    scene: Scene,
    methods: list[Method],
    options: EvaluateOptions,
    center_only: bool,
    saved: PredictionFolder | None,
    progress: Progress,
) -> tuple[list[Row], list[Comparison]]:
    crops = _crops_of(scene, options.crops)
    disparity_of = _disparity_meter(scene) if options.consistency and not scene.is_single else lambda luma: None
    true_disparity, scored_views = disparity_of(scene.truth), 1 if center_only else None
    truth = central_views(scene.truth, scored_views)
    rows: list[Row] = []
    comparisons: list[Comparison] = []
    for index, method in enumerate(methods):
        # The first is bicubic, which takes no time.
        luma = method.enlarge(scene, part_of(progress, max(0, index - 1), max(1, len(methods) - 1)))
        if saved and method.precision:
            saved.add(method.label, scene, luma)
        luma = central_views(luma, scored_views)
        scores, disparity = _scores_per_view(luma, truth, scene), disparity_of(luma)
        row: Row = {"model": method.label, "set": scene.set, "scene": scene.name}
        row |= {name: values.mean().item() for name, values in scores.items()}
        if disparity is not None:
            row["consistency"] = 100 * float(np.square(disparity - true_disparity).mean())
        rows.append(row | {f"{name}_per_view": values.tolist() for name, values in scores.items()})
        comparisons = comparisons or [
            Comparison(scene, crop, true_disparity) for crop in crops or [worst_crop(luma, truth)]
        ]
        for comparison in comparisons:
            comparison.add(method.label, scene, luma, disparity)
    return rows, comparisons


def _crops_of(scene: Scene, crops: Sequence[Crop]) -> list[Crop]:
    own = [crop for crop in crops if crop.scene == scene.name] or [crop for crop in crops if crop.scene is None]
    height, width = scene.truth.shape[2:]
    for crop in own:
        if crop.x + crop.side > width or crop.y + crop.side > height:
            raise InputError(f"has {width}x{height} pixels, so the crop {crop} lies outside")
    return own


def _scores_per_view(luma: np.ndarray, truth: np.ndarray, scene: Scene) -> dict[str, np.ndarray]:
    """`ssim` is the field's published form: range 2 for light fields, and MATLAB's for single images."""
    inside = (slice(scene.scale, -scene.scale),) * 2 if scene.is_single else ()

    def score(position: tuple[int, ...]) -> list[float]:
        pair = luma[position][inside], truth[position][inside]
        conventional = ssim(*pair, data_range=1, sample_covariance=not scene.is_single)
        published = conventional if scene.is_single else ssim(*pair, data_range=2, sample_covariance=True)
        return [psnr(*pair), published, conventional]

    scores = np.reshape(parallel_map(score, np.ndindex(luma.shape[:2])), (*luma.shape[:2], 3))
    return dict(zip(MEASURES, np.moveaxis(scores, -1, 0), strict=False))


def _disparity_meter(scene: Scene) -> Callable[[np.ndarray], np.ndarray]:
    """Each view is made as bright as the truth's, and those are made equal, so that only geometry counts."""
    truth = NormalisedViews.of(LightField(to_full_range(scene.truth)[..., None], 1.0))
    levels = truth.views.mean((2, 3))

    def disparity_of(luma: np.ndarray) -> np.ndarray:
        views = to_full_range(luma[truth.origins[..., 0], truth.origins[..., 1]])
        views *= (levels / views.mean((2, 3)).clip(1e-6))[..., None, None]
        return estimate_disparity(views, center_of(truth.grid), ~truth.dead)

    return disparity_of


def _means(rows: Iterable[Row], keys: tuple[str, ...]) -> list[Row]:
    groups: dict[tuple[str, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[key] for key in keys), []).append(row)
    return [
        dict(zip(keys, names, strict=True))
        | {name: float(np.mean([row[name] for row in group])) for name in MEASURES if all(name in row for row in group)}
        for names, group in groups.items()
    ]
