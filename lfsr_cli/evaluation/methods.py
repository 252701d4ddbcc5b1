"""The things that can be scored. Each turns a scene into studio-range luma of the truth's size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lfsr_cli.errors import InputError, UsageError
from lfsr_cli.evaluation.options import MATLAB_BICUBIC, Protocol
from lfsr_cli.evaluation.predictions import Predictions, luma_of
from lfsr_cli.evaluation.scenes import Scene
from lfsr_cli.formats.reading import Reader
from lfsr_cli.imaging.colour import studio_luma
from lfsr_cli.imaging.resize import matlab_resize
from lfsr_cli.lightfield import LightField
from lfsr_cli.models.catalogue import AUTO, BICUBIC, SINGLE_IMAGE
from lfsr_cli.models.engine import Engine
from lfsr_cli.models.network import Colour, Network, bicubic_planes
from lfsr_cli.models.options import Precision
from lfsr_cli.models.registry import Models
from lfsr_cli.progress import Progress
from lfsr_cli.upscaling.options import UpscaleOptions
from lfsr_cli.upscaling.published_loop import enlarged_as_published
from lfsr_cli.upscaling.upscaler import Upscaler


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
    network: Network | None = None


def model_method(models: Models, options: UpscaleOptions, protocol: Protocol) -> Method:
    name = options.model
    is_strict = protocol == Protocol.BASICLFSR
    if name == AUTO and is_strict:
        raise UsageError("-m auto is not one network; `lfsr evaluate --protocol upscale` scores it")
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
        return luma_of(upscaler.run(small, progress=progress).stream.collect())

    if name == BICUBIC:
        return Method(name, enlarge)
    precision = (engine or upscaler).hardware.precision
    label = f"{name}+tta" if options.tta else name
    return Method(
        label,
        enlarge,
        precision,
        center_only=upscaler.makes_one_picture,
        network=engine.network if engine else None,
        **models.hashes(name),
    )


def matlab_method() -> Method:
    def enlarge(scene: Scene, progress: Progress) -> np.ndarray:
        small = luma_of(LightField(scene.small, 255.0 if scene.is_single else 1.0))
        return matlab_resize(small[..., None].astype(float), scene.scale)[..., 0].astype(np.float32)

    return Method(MATLAB_BICUBIC, enlarge)


def prediction_method(given: Any, number: int, reader: Reader, scenes: int) -> Method:
    """Scores another method's output. One that is in memory is known by its `number`."""
    predictions = Predictions(given, reader, scenes)
    label = str(given) if isinstance(given, Path) else f"prediction {number}"
    return Method(label, lambda scene, progress: predictions.luma_for(scene), inputs=predictions.files)


def _by_published_loop(engine: Engine, scene: Scene, tta: bool, progress: Progress) -> np.ndarray:
    side = engine.description.views
    if scene.truth.shape[:2] != (side, side):
        rows, columns = scene.truth.shape[:2]
        raise InputError(
            f"has {rows}x{columns} views and the network takes {side}x{side}; "
            "`lfsr evaluate --protocol upscale` takes any grid"
        )
    if engine.description.colour == Colour.LUMA:
        return enlarged_as_published(engine, scene.small_luma, tta, progress)
    colours = np.moveaxis(scene.small, -1, 2).repeat(3 // scene.small.shape[4], 2)
    return studio_luma(np.moveaxis(enlarged_as_published(engine, colours, tta, progress), 2, -1))
