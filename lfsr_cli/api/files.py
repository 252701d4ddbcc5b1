"""Reading, writing, converting and describing light fields."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from lfsr_cli.api.inputs import Data, Paths, as_paths, as_source
from lfsr_cli.batch.options import BatchOptions
from lfsr_cli.errors import InputError
from lfsr_cli.formats.options import ConvertOptions, ReadOptions, WriteOptions
from lfsr_cli.forms import TOOLBOX_FORMS
from lfsr_cli.models.options import USUAL_VIEWS
from lfsr_cli.options import AnyPath, Option, Overwrite, Recursive, spread_options
from lfsr_cli.progress import Progress, unreported
from lfsr_cli.rendering.options import MotionOptions

if TYPE_CHECKING:
    import numpy as np

    from lfsr_cli.lightfield import LightField

log = logging.getLogger(__name__)


@spread_options()
def load(path: AnyPath, *, reading: ReadOptions) -> "LightField":
    """Reads a light field or a single image, in any form.

    Args:
        path: A file, or a folder of views.
    """
    from lfsr_cli.formats.reading import Reader

    return Reader(reading).take(as_source(path))


@spread_options("to")
def save(
    light_field: "LightField | np.ndarray",
    path: AnyPath,
    *,
    writing: WriteOptions,
    motion: MotionOptions,
    overwrite: Overwrite = False,
) -> None:
    """Writes a light field. It appears whole or not at all.

    Args:
        light_field: What to write. An array is (U, V, H, W[, C]), or one (H, W[, C]) image.
        path: A file, whose extension says its form. A name without an extension becomes a folder of views.
    """
    from lfsr_cli.files import atomic
    from lfsr_cli.formats.targets import Out, Target
    from lfsr_cli.formats.writing import claim_place
    from lfsr_cli.lightfield import LightField
    from lfsr_cli.rendering.writing import check_motion, write_light_field

    if not isinstance(light_field, LightField):
        light_field = LightField.from_array(light_field)
    target = check_motion(Target.at(Out.parse(path), writing.to, writing), motion)
    target = replace(target, form=target.form_for(light_field))
    place = target.path if target.path.name not in ("", "..") else target.path.resolve()
    with atomic.staged(place, claim_place(target, overwrite, is_named=True)) as staging:
        write_light_field(light_field, replace(target, path=staging.folder / place.name), writing.strip, motion)


@spread_options()
def convert(
    inputs: Paths,
    out: AnyPath,
    *,
    progress: Progress = unreported,
    writing: ConvertOptions,
    motion: MotionOptions,
    reading: ReadOptions,
    batch: BatchOptions,
) -> Data:
    """Decodes raw captures or changes the form of light fields, and returns the summary of the batch.

    Args:
        inputs: Files, folders of views, or folders of these.
        out: A folder, or for one input a file with its extension.
        progress: A function that is told the share of the work that is done, from 0 to 1.
    """
    from lfsr_cli.batch.run import run_batch
    from lfsr_cli.batch.tasks import Convert
    from lfsr_cli.formats.reading import Reader
    from lfsr_cli.formats.targets import Target
    from lfsr_cli.rendering.writing import check_motion

    if writing.to in TOOLBOX_FORMS:
        from lfsr_cli.batch.toolbox_task import ForToolbox  # h5py is slow to import.

        check_motion(Target(Path(), writing.to), motion)
        task = ForToolbox(reader=Reader(reading, USUAL_VIEWS), writing=writing)
        return run_batch(task, as_paths(inputs), out, batch, progress)
    return run_batch(
        Convert(reader=Reader(reading), writing=writing, motion=motion), as_paths(inputs), out, batch, progress
    )


@spread_options(omit=("views",))
def info(
    inputs: Paths,
    *,
    decode: Annotated[
        bool,
        Option("Decode raw captures, to measure their size and disparity, and to compare them with their thumbnails."),
    ] = False,
    recursive: Recursive = False,
    reading: ReadOptions,
) -> Data:
    """Says what each input is, under `results`. Those that cannot be read are listed under `errors`.

    Args:
        inputs: Files, folders of views, or folders of these.
    """
    from lfsr_cli.diagnostics.description import describe
    from lfsr_cli.formats.reading import Reader
    from lfsr_cli.formats.search import find_sources

    reader = Reader(reading)
    found = find_sources(as_paths(inputs), reader, recursive)
    results, errors = [], []
    for path in found.paths:
        try:
            results.append(describe(path, reader, decode))
        except InputError as error:
            log.exception("%s", error)
            errors.append({"path": str(path), "error": str(error)})
    found.report()
    return {"results": results, "errors": errors, "passed_over": found.passed_over_as_data()}
