"""The things that can be scored. Each turns a scene into studio-range luma of the truth's size."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from lfsr_cli.errors import InputError, UsageError, about
from lfsr_cli.evaluation.options import Protocol
from lfsr_cli.evaluation.published_loop import MARGIN, run_published_loop
from lfsr_cli.evaluation.scenes import Scene, scene_name
from lfsr_cli.formats.reading import Reader
from lfsr_cli.formats.search import find_sources
from lfsr_cli.imaging.colour import studio_luma, to_unit
from lfsr_cli.lightfield import LightField, central_views, each_view
from lfsr_cli.models.catalogue import AUTO, BICUBIC, SINGLE_IMAGE
from lfsr_cli.models.engine import Engine
from lfsr_cli.models.network import bicubic_planes
from lfsr_cli.models.options import Precision
from lfsr_cli.models.registry import Models
from lfsr_cli.progress import Progress, part_of
from lfsr_cli.upscaling import ensemble
from lfsr_cli.upscaling.options import UpscaleOptions
from lfsr_cli.upscaling.upscaler import Upscaler

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Method:
    label: str
    enlarge: Callable[[Scene, Progress], np.ndarray]
    precision: Precision | None = None
    weights_sha256: str | None = None
    model_file_sha256: str | None = None
    inputs: Sequence[Path] = ()
    """The predictions that it reads."""
    center_only: bool = False
    """Whether it makes the central view alone."""


def model_method(models: Models, options: UpscaleOptions, protocol: Protocol) -> Method:
    name = options.model
    is_strict = protocol == Protocol.BASICLFSR
    if name == AUTO and is_strict:
        raise UsageError("-m auto is not one network; add --protocol upscale to score it")
    upscaler = Upscaler(options, models)
    engine = None if name in (AUTO, BICUBIC) else upscaler.engine(name)

    def enlarge(scene: Scene, progress: Progress) -> np.ndarray:
        if engine and engine.description.takes_views:
            if scene.is_single:
                raise InputError(f"is a single image, which {name} cannot take; score it with -m {SINGLE_IMAGE}")
            if is_strict and not engine.description.fuses:
                return _by_published_loop(engine, scene, options.tta, progress)
        if is_strict and name == BICUBIC and not scene.is_single:
            return bicubic_planes(torch.from_numpy(scene.small_luma)[None], scene.scale)[0].numpy()
        small = LightField(scene.small, 255.0 if scene.is_single else 1.0)
        return _luma(upscaler.run(small, progress=progress).stream.collect())

    if name == BICUBIC:
        return Method(name, enlarge)
    precision = (engine or upscaler).hardware.precision
    label = f"{name}+tta" if options.tta else name
    return Method(label, enlarge, precision, center_only=upscaler.makes_one_picture, **models.hashes(name))


def prediction_method(path: Path, reader: Reader, only_scene: bool) -> Method:
    """`path` is another method's output: one light field for one scene, or a folder with one named after each."""
    sources = find_sources([path], reader, recursive=True).paths

    def enlarge(scene: Scene, progress: Progress) -> np.ndarray:
        named = [source for source in sources if scene_name(source) == scene.name]
        named = [source for source in named if scene.set in source.parts] if len(named) > 1 else named
        matches = sources if only_scene and len(sources) == 1 else named
        if len(matches) != 1:
            raise InputError(f"{path} holds {len(matches) or 'no'} predictions named {scene.name}")
        prediction = reader.read(matches[0])
        with about(matches[0], InputError):
            return _fitted(prediction, scene)

    return Method(str(path), enlarge, inputs=sources)


def _by_published_loop(engine: Engine, scene: Scene, tta: bool, progress: Progress) -> np.ndarray:
    side = engine.description.views
    if scene.truth.shape[:2] != (side, side):
        rows, columns = scene.truth.shape[:2]
        raise InputError(f"has {rows}x{columns} views and the network takes {side}x{side}; add --protocol upscale")
    passes = ensemble.PASSES if tta else 1
    steps = iter(range(passes))
    batch = engine.description.patches_at_once

    def whole(luma: torch.Tensor) -> torch.Tensor:
        def network(patches: torch.Tensor) -> torch.Tensor:
            return bicubic_planes(patches, scene.scale) + engine(patches, margin=MARGIN)

        step = part_of(progress, next(steps), passes)
        return torch.from_numpy(run_published_loop(network, luma[0].numpy(), scene.scale, batch, step))[None]

    luma = torch.from_numpy(scene.small_luma)[None]
    return (ensemble.self_ensemble(whole, luma, has_views=True) if tta else whole(luma))[0].numpy()


def _fitted(prediction: LightField, scene: Scene) -> np.ndarray:
    rows, columns, height, width = scene.truth.shape
    views = central_views(prediction.data, max(rows, columns))
    if views.shape[:2] != (rows, columns) or views.shape[2:4] not in ((height, width), scene.full_size):
        found = "{0}x{1} views of {3}x{2}".format(*prediction.data.shape)
        raise InputError(f"has {found} pixels, but the truth has {rows}x{columns} views of {width}x{height}")
    cropped = LightField(views[:, :, :height, :width], prediction.white)
    luma = _luma(cropped)
    if not np.isfinite(luma).all():
        raise InputError("holds NaN or infinity")
    if views.shape[4] > 2:
        return luma
    # One channel is full-range grey or a network's studio-range Y. They differ far more than any method errs.
    as_stored = to_unit(cropped.data[..., 0], cropped.white)
    is_studio = np.square(as_stored - scene.truth).mean() < np.square(luma - scene.truth).mean()
    log.info("%s: read as %s", prediction.metadata.source, "studio-range luma" if is_studio else "full-range grey")
    return as_stored if is_studio else luma


def _luma(light_field: LightField) -> np.ndarray:
    white = light_field.white
    return each_view(lambda view: studio_luma(to_unit(view, white, np.float64)).astype(np.float32), light_field.data)
