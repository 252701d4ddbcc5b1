"""Scores methods on scenes."""

import functools
import logging
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from lfsr_cli.errors import InputError, UsageError, about
from lfsr_cli.evaluation.methods import Method, model_method, prediction_method
from lfsr_cli.evaluation.options import Degradation, EvaluateOptions, Protocol
from lfsr_cli.evaluation.reports.comparison import Comparison
from lfsr_cli.evaluation.reports.tables import SINGLE_BICUBIC
from lfsr_cli.evaluation.scenes import Scene, Truth, scene_of
from lfsr_cli.formats.hdf5 import stored_scale
from lfsr_cli.formats.options import ReadOptions
from lfsr_cli.formats.reading import Reader
from lfsr_cli.formats.search import find_sources
from lfsr_cli.geometry.disparity import estimate_disparity
from lfsr_cli.imaging.scores import psnr, ssim
from lfsr_cli.lightfield import center_of, central_views
from lfsr_cli.models.catalogue import BICUBIC, CLEAN, SINGLE_IMAGE
from lfsr_cli.models.hardware import Hardware
from lfsr_cli.models.options import Precision
from lfsr_cli.models.registry import Models
from lfsr_cli.parallel import parallel_map
from lfsr_cli.progress import Progress, part_of, unreported
from lfsr_cli.upscaling.options import CAPTURE_VIEWS, UpscaleOptions

log = logging.getLogger(__name__)

MEASURES = ("psnr", "ssim", "ssim_range_1", "consistency")
_TOOLBOX_VIEWS = 5
Row = dict[str, Any]


@dataclass(frozen=True)
class Evaluation:
    report: dict[str, Any]
    """It is plain data, as `--json` prints it."""
    comparisons: list[Comparison]


class Evaluator:
    """Making one finds the truths and loads the models, so that a wrong one is reported before any work."""

    def __init__(
        self, truths: Sequence[Truth], options: EvaluateOptions, degradation: Degradation, reading: ReadOptions
    ) -> None:
        self._options = options
        self._degradation = degradation
        is_strict = options.protocol == Protocol.BASICLFSR
        self._reader = Reader(reading, _TOOLBOX_VIEWS if is_strict else None, CAPTURE_VIEWS)
        self._found = find_sources([truth for truth in truths if isinstance(truth, Path)], self._reader, recursive=True)
        self._truths = [*self._found.paths, *(truth for truth in truths if not isinstance(truth, Path))]
        self._precision = Precision.FP32 if is_strict and options.precision == Precision.AUTO else options.precision
        self._hardware = Hardware.choose(options.device, self._precision)
        self._models = Models(
            [BICUBIC, *options.models], options.scale, options.model_file, stored_scale(self._found.paths) or 2
        )
        self._method = functools.cache(self._model_method)
        every_view = Reader(replace(reading, views=None), capture_views=CAPTURE_VIEWS)
        self._methods = [
            *map(self._method, self._models.names),
            *(prediction_method(path, every_view, len(self._truths) == 1) for path in options.pred),
        ]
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

    def run(self, progress: Progress = unreported) -> Evaluation:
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
                    rows, comparison = _score_scene(scene, methods, self._options.consistency, self._center_only, step)
            except InputError as error:
                log.exception("%s", error)
                errors.append(str(error))
                continue
            used |= {method.label: method for method in methods}
            scored.append((scene.is_single, rows))
            comparisons.append(comparison)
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
            "results": results,
            "sets": sets,
            "overall": _means(sets, ("model",)),
            "errors": errors,
            "passed_over": self._found.passed_over_as_data(),
        }


def _score_scene(
    scene: Scene, methods: list[Method], consistency: bool, center_only: bool, progress: Progress
) -> tuple[list[Row], Comparison]:
    true_disparity = _disparity(scene.truth) if consistency and not scene.is_single else None
    scored_views = 1 if center_only else None
    truth = central_views(scene.truth, scored_views)
    rows, comparison = [], None
    for index, method in enumerate(methods):
        # The first is bicubic, which takes no time.
        luma = method.enlarge(scene, part_of(progress, max(0, index - 1), max(1, len(methods) - 1)))
        luma = central_views(luma, scored_views)
        scores = _scores_per_view(luma, truth, scene)
        row: Row = {"model": method.label, "set": scene.set, "scene": scene.name}
        row |= {name: values.mean().item() for name, values in scores.items()}
        if true_disparity is not None:
            row["consistency"] = 100 * float(np.square(_disparity(luma) - true_disparity).mean())
        rows.append(row | {f"{name}_per_view": values.tolist() for name, values in scores.items()})
        comparison = comparison or Comparison(scene.set, scene.name, truth, where_wrong=luma)
        comparison.add(method.label, luma, truth)
    assert comparison is not None
    return rows, comparison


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


def _disparity(luma: np.ndarray) -> np.ndarray:
    return estimate_disparity(np.ascontiguousarray(luma), center_of(luma.shape), np.ones(luma.shape[:2], bool))


def _means(rows: Iterable[Row], keys: tuple[str, ...]) -> list[Row]:
    groups: dict[tuple[str, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[key] for key in keys), []).append(row)
    return [
        dict(zip(keys, names, strict=True))
        | {name: float(np.mean([row[name] for row in group])) for name in MEASURES if all(name in row for row in group)}
        for names, group in groups.items()
    ]
