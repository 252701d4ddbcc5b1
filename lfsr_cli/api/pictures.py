"""Making pictures of light fields. Each function returns its result, or with `out` runs a batch that writes them."""

from dataclasses import replace
from typing import TYPE_CHECKING

from lfsr_cli.api.inputs import Data, Inputs, as_paths, as_source, naming, refuse_without_out
from lfsr_cli.batch.options import BatchOptions
from lfsr_cli.errors import UsageError
from lfsr_cli.formats.options import PictureOptions, ReadOptions, WriteOptions
from lfsr_cli.forms import Form
from lfsr_cli.options import AnyPath, spread_options
from lfsr_cli.progress import Progress, unreported
from lfsr_cli.rendering.options import DepthOptions, EnlargeOptions, MotionOptions, RefocusOptions, ViewerOptions
from lfsr_cli.upscaling.options import CAPTURE_VIEWS, UpscaleOptions

if TYPE_CHECKING:
    import numpy as np

    from lfsr_cli.lightfield import LightField

_RARE = ("tta", "chroma", "model_file", "angular")


@spread_options("scale", "model")
def upscale(
    light_field: Inputs,
    *,
    out: AnyPath | None = None,
    center_only: bool = False,
    progress: Progress = unreported,
    upscaling: UpscaleOptions,
    writing: WriteOptions,
    motion: MotionOptions,
    reading: ReadOptions,
    batch: BatchOptions,
) -> "LightField | Data":
    """Enlarges a light field or a single image. The result has the input's type, range and channels.

    Args:
        light_field: A `LightField`, an array or a path. With `out`, any files and folders.
        out: Where to write, as `lfsr upscale -o` does. The summary of the batch is then returned.
        center_only: Make only the central view, as `to="center"` does.
        progress: A function that is told the share of the work that is done, from 0 to 1.
    """
    from lfsr_cli.batch.run import run_batch
    from lfsr_cli.batch.tasks import Upscale
    from lfsr_cli.formats.reading import Reader

    center_only = center_only or writing.to == Form.CENTER
    writing = replace(writing, to=Form.CENTER) if center_only else writing
    task = Upscale(
        reader=Reader(reading, capture_views=CAPTURE_VIEWS), upscaling=upscaling, writing=writing, motion=motion
    )
    if out is not None:
        return run_batch(task, as_paths(light_field), out, batch, progress)
    refuse_without_out(replace(writing, to=None) if center_only else writing, motion, batch)
    source = as_source(light_field)
    views = task.take(source, center_only)
    with naming(source):
        return task.upscaled(views, center_only, progress).stream.collect()


@spread_options(omit=_RARE)
def refocus(
    light_field: Inputs,
    *,
    out: AnyPath | None = None,
    progress: Progress = unreported,
    focus: RefocusOptions,
    enlarging: EnlargeOptions,
    writing: PictureOptions,
    reading: ReadOptions,
    batch: BatchOptions,
) -> "LightField | list[LightField] | Data":
    """Makes a photograph with a chosen focus and aperture. It is a single image, and a `stack` is a list of them.

    Args:
        light_field: A `LightField`, an array or a path. With `out`, any files and folders.
        out: Where to write, as `lfsr refocus -o` does. The summary of the batch is then returned.
        progress: A function that is told the share of the work that is done, from 0 to 1.
    """
    from lfsr_cli.batch.picture_tasks import Refocus
    from lfsr_cli.batch.run import run_batch
    from lfsr_cli.formats.reading import Reader

    task = Refocus(reader=Reader(reading), upscaling=enlarging.if_asked(), focus=focus, writing=writing)
    if out is not None:
        return run_batch(task, as_paths(light_field), out, batch, progress)
    refuse_without_out(writing, batch)
    source = as_source(light_field)
    views = task.reader.take(source)
    with naming(source):
        pictures = list(task.refocused(views, progress)[0].pictures)
    return pictures if focus.stack else pictures[0]


@spread_options(omit=(*_RARE, "strength"))
def depth(
    light_field: Inputs,
    *,
    out: AnyPath | None = None,
    progress: Progress = unreported,
    scoring: DepthOptions,
    enlarging: EnlargeOptions,
    reading: ReadOptions,
    batch: BatchOptions,
) -> "np.ndarray | Data":
    """Estimates the disparity of the central view, as float32 (H, W) in pixels a view. Positive is nearer.

    Args:
        light_field: A `LightField`, an array or a path. With `out`, any files and folders.
        out: Where to write, as `lfsr depth -o` does. The summary of the batch is then returned, with any scores.
        progress: A function that is told the share of the work that is done, from 0 to 1.
    """
    from lfsr_cli.batch.picture_tasks import Depth
    from lfsr_cli.batch.run import run_batch
    from lfsr_cli.formats.reading import Reader

    task = Depth(reader=Reader(reading), upscaling=enlarging.if_asked(), scoring=scoring)
    if scoring.truth and (out is None or batch.recursive or len(as_paths(light_field)) > 1):
        raise UsageError("--truth scores the one input that is written to an output")
    if out is not None:
        return run_batch(task, as_paths(light_field), out, batch, progress)
    refuse_without_out(scoring, batch)
    source = as_source(light_field)
    views = task.reader.take(source)
    with naming(source):
        return task.searched(views, progress)[0].full_size_disparity()


@spread_options()
def view(
    light_field: Inputs,
    *,
    out: AnyPath | None = None,
    progress: Progress = unreported,
    viewer: ViewerOptions,
    upscaling: UpscaleOptions,
    reading: ReadOptions,
    batch: BatchOptions,
) -> str | Data:
    """Makes a web page in which to look around and refocus, and returns its HTML.

    Args:
        light_field: A `LightField`, an array or a path. With `out`, any files and folders.
        out: Where to write, as `lfsr view -o` does. The summary of the batch is then returned.
        progress: A function that is told the share of the work that is done, from 0 to 1.
    """
    from lfsr_cli.batch.gallery import update_index
    from lfsr_cli.batch.picture_tasks import View
    from lfsr_cli.batch.run import run_batch
    from lfsr_cli.formats.reading import Reader
    from lfsr_cli.formats.targets import Out

    task = View(reader=Reader(reading), viewer=viewer, upscaling=None if viewer.as_is else upscaling)
    if out is not None:
        place = Out.parse(out)
        summary = run_batch(task, as_paths(light_field), out, batch, progress)
        index = None if place.is_file or batch.dry_run else update_index(place.path)
        return summary | ({"index": str(index)} if index else {})
    refuse_without_out(batch)
    source = as_source(light_field)
    views = task.reader.take(source)
    with naming(source):
        return task.page(views, progress)[0]
