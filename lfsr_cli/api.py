"""The functions that `import lfsr_cli` offers."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lfsr_cli.batch.task import Upscaling
from lfsr_cli.errors import InputError, UsageError
from lfsr_cli.files import atomic
from lfsr_cli.formats import reading as table
from lfsr_cli.formats.targets import Target
from lfsr_cli.forms import Form, ImageFormat, Layout, named
from lfsr_cli.lightfield import LightField, Position
from lfsr_cli.progress import unreported
from lfsr_cli.rendering.writing import write_form

AnyPath = str | os.PathLike[str]
Input = LightField | np.ndarray | AnyPath


def load(
    path: AnyPath,
    *,
    layout: str | None = None,
    grid: Position | None = None,
    views: int | None = None,
    calibration: AnyPath | None = None,
) -> LightField:
    """Reads a light field or a single image. The keywords are the command line's options."""
    if any(count is not None and count < 1 for count in (views, *(grid or ()))):
        raise UsageError("grid and views take positive whole numbers")
    return table.read(
        Path(path),
        table.ReadOptions(named(Layout, layout), grid, views, Path(calibration) if calibration else None),
    )


def save(
    light_field: LightField | np.ndarray,
    path: AnyPath,
    to: str | None = None,
    *,
    image_format: str | None = None,
    overwrite: bool = False,
) -> None:
    """Writes the form that the extension of `path` stands for; with none, `path` becomes a folder of views."""
    light_field = _as_light_field(light_field)
    target = Target.at(Path(path), named(Form, to), named(ImageFormat, image_format))
    form = target.form_for(light_field)
    with atomic.staged(target.path, overwrite) as place:
        write_form(light_field.stream(), replace(target, path=place), form)


def upscale(
    light_field: Input,
    scale: int | None = None,
    model: AnyPath = "auto",
    *,
    tta: bool = False,
    center_only: bool = False,
    chroma: str = "auto",
    model_file: AnyPath | None = None,
    device: str = "auto",
    precision: str = "auto",
    tile: int | None = None,
) -> LightField:
    """Enlarges as `lfsr upscale` does. The result has the input's type, range and channels."""
    model_files = (Path(model_file),) if model_file else ()
    upscaling = Upscaling(os.fspath(model), scale, tta, precision, tile, model_files, chroma)
    return upscaling.run(_as_light_field(light_field), device, center_only, unreported).stream.collect()


def evaluate(
    truth: Input | Sequence[Input],
    scale: int | None = None,
    models: AnyPath | Sequence[AnyPath] = (),
    *,
    pred: AnyPath | None = None,
    protocol: str = "basiclfsr",
    tta: bool = False,
    consistency: bool = False,
    blur: float = 0,
    noise: float = 0,
    seed: int = 0,
    model_file: AnyPath | None = None,
    device: str = "auto",
    precision: str = "auto",
) -> dict[str, Any]:
    """Scores as `lfsr evaluate` does, and returns what its `--json` prints. A scene that fails raises."""
    from lfsr_cli.evaluation import scoring as evaluation
    from lfsr_cli.evaluation.scenes import Degradation

    truths = [truth] if isinstance(truth, LightField | np.ndarray | str | os.PathLike) else truth
    settings = evaluation.Settings(
        models=[os.fspath(model) for model in ([models] if isinstance(models, str | os.PathLike) else models)],
        predictions=[Path(pred)] if pred else [],
        scale=scale,
        protocol=protocol,
        tta=tta,
        consistency=consistency,
        degradation=Degradation(blur, noise, seed),
        model_files=[Path(model_file)] if model_file else [],
        device=device,
        precision=precision,
    )
    inputs = [Path(each) if isinstance(each, str | os.PathLike) else _as_light_field(each) for each in truths]
    report = evaluation.evaluate(inputs, settings).report
    if report["errors"]:
        raise InputError(report["errors"][0])
    return report


def _as_light_field(source: Input) -> LightField:
    if isinstance(source, LightField):
        return source
    return LightField.from_array(source) if isinstance(source, np.ndarray) else load(source)
