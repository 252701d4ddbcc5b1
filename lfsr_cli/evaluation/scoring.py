"""Scores methods on scenes."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from lfsr_cli.errors import InputError, UsageError, about
from lfsr_cli.evaluation.methods import Method, model_method, prediction_method
from lfsr_cli.evaluation.reports.comparison import Comparison
from lfsr_cli.evaluation.scenes import Degradation, Scene, load_scene, make_scene
from lfsr_cli.formats import reading as table
from lfsr_cli.formats.hdf5 import stored_scale
from lfsr_cli.formats.search import find_sources
from lfsr_cli.geometry.disparity import estimate_disparity
from lfsr_cli.imaging.scores import psnr, ssim
from lfsr_cli.lightfield import LightField, center_of
from lfsr_cli.models.catalogue import BICUBIC, CLEAN, SINGLE_IMAGE
from lfsr_cli.models.hardware import Hardware
from lfsr_cli.models.registry import Models
from lfsr_cli.parallel import parallel_map
from lfsr_cli.progress import Progress, part_of, unreported

log = logging.getLogger(__name__)

PROTOCOLS = ("basiclfsr", "upscale")
MEASURES = ("psnr", "ssim", "ssim_range_1", "consistency")


@dataclass(frozen=True)
class Settings:
    models: Sequence[str | Path] = ()
    predictions: Sequence[Path] = ()
    scale: int | None = None
    protocol: str = "basiclfsr"
    tta: bool = False
    consistency: bool = False
    degradation: Degradation = field(default_factory=Degradation)
    model_files: Sequence[Path] = ()
    device: str = "auto"
    precision: str = "auto"
    reading: table.ReadOptions = field(default_factory=table.ReadOptions)


@dataclass(frozen=True)
class Evaluation:
    report: dict[str, Any]
    """Plain data, as `--json` prints it."""
    comparisons: list[Comparison]


def evaluate(truths: Sequence[Path | LightField], settings: Settings, progress: Progress = unreported) -> Evaluation:
    """A scene that fails is reported and left out for every method, so that the means stay comparable."""
    if settings.protocol not in PROTOCOLS:
        raise UsageError(f"the protocol must be {' or '.join(PROTOCOLS)}, not {settings.protocol!r}")
    strict = settings.protocol == "basiclfsr"
    reading = replace(settings.reading, views=settings.reading.views or (5 if strict else None), raw_views=5)
    paths = [
        source.path for source in find_sources([t for t in truths if isinstance(t, Path)], reading, recursive=True)
    ]
    inputs: list[Path | LightField] = [*paths, *(truth for truth in truths if isinstance(truth, LightField))]
    hardware = Hardware.choose(
        settings.device, "fp32" if strict and settings.precision == "auto" else settings.precision
    )
    models = Models([BICUBIC, *settings.models], settings.scale, settings.model_files, stored_scale(paths) or 2)
    methods = [model_method(models, name, settings.protocol, hardware, settings.tta) for name in models.names]
    methods += [
        prediction_method(path, replace(reading, views=None), len(inputs) == 1) for path in settings.predictions
    ]
    results, comparisons, errors = [], [], []
    for index, truth in enumerate(inputs):
        try:
            if isinstance(truth, Path):
                scene = load_scene(truth, reading, models.scale, settings.degradation)
            else:
                views = truth.central(reading.views or max(truth.grid))
                scene = make_scene(views, f"scene {index + 1}", "arrays", models.scale, settings.degradation)
            if len(methods) == 1 and not settings.models:
                default = SINGLE_IMAGE if scene.is_single else CLEAN
                methods.append(model_method(models, default, settings.protocol, hardware, settings.tta))
            with about(truth if isinstance(truth, Path) else scene.name, InputError):
                rows, comparison = _score_scene(
                    scene, methods, settings.consistency, part_of(progress, index, len(inputs))
                )
        except InputError as error:
            log.exception("%s", error)
            errors.append(str(error))
            continue
        results += rows
        comparisons.append(comparison)
    sets = _means(results, ("model", "set"))
    report = {
        "lfsr_version": version("lfsr"),
        "protocol": settings.protocol,
        "scale": models.scale,
        "device": str(hardware.device),
        "precision": hardware.precision,
        **asdict(settings.degradation),
        "weights_sha256": {method.label: method.weights_sha256 for method in methods},
        "results": results,
        "sets": sets,
        "overall": _means(sets, ("model",)),
        "errors": errors,
    }
    return Evaluation(report, comparisons)


def _score_scene(
    scene: Scene, methods: list[Method], consistency: bool, progress: Progress
) -> tuple[list[dict[str, Any]], Comparison]:
    true_disparity = _disparity(scene.truth) if consistency and not scene.is_single else None
    rows, comparison = [], None
    for index, method in enumerate(methods):
        luma = method.enlarge(scene, part_of(progress, max(0, index - 1), max(1, len(methods) - 1)))
        scores = _scores_per_view(luma, scene)
        row: dict[str, Any] = {"model": method.label, "set": scene.set, "scene": scene.name}
        row |= {name: values.mean().item() for name, values in scores.items()}
        if true_disparity is not None:
            row["consistency"] = 100 * float(np.square(_disparity(luma) - true_disparity).mean())
        rows.append(row | {f"{name}_per_view": values.tolist() for name, values in scores.items()})
        comparison = comparison or Comparison(scene.set, scene.name, scene.truth, where_wrong=luma)
        comparison.add(method.label, luma, scene.truth)
    assert comparison is not None
    return rows, comparison


def _scores_per_view(luma: np.ndarray, scene: Scene) -> dict[str, np.ndarray]:
    """`ssim` is the field's published form: range 2 for light fields, and MATLAB's for single images."""
    inside = (slice(scene.scale, -scene.scale),) * 2 if scene.is_single else ()

    def score(position: tuple[int, ...]) -> list[float]:
        pair = luma[position][inside], scene.truth[position][inside]
        return [psnr(*pair), *ssim(*pair, (1 if scene.is_single else 2, 1), sample_covariance=not scene.is_single)]

    scores = np.reshape(parallel_map(score, np.ndindex(luma.shape[:2])), (*luma.shape[:2], 3))
    return dict(zip(MEASURES, np.moveaxis(scores, -1, 0), strict=False))


def _disparity(luma: np.ndarray) -> np.ndarray:
    center = center_of(luma.shape)
    return estimate_disparity(np.ascontiguousarray(luma), center, np.ones(luma.shape[:2], bool))


def _means(rows: Iterable[dict[str, Any]], keys: tuple[str, ...]) -> list[dict[str, Any]]:
    groups: dict[tuple[str, ...], list[dict[str, Any]]] = {}
    for row in rows:
        groups.setdefault(tuple(row[key] for key in keys), []).append(row)
    return [
        dict(zip(keys, names, strict=True))
        | {name: float(np.mean([row[name] for row in group])) for name in MEASURES if all(name in row for row in group)}
        for names, group in groups.items()
    ]
