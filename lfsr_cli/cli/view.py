"""`lfsr view`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from lfsr_cli.cli import options
from lfsr_cli.cli.batch import Batch, batch_command
from lfsr_cli.models.catalogue import AUTO

if TYPE_CHECKING:
    from lfsr_cli.batch.task import Task


@batch_command
def view(
    batch: Batch,
    as_is: Annotated[bool, Option("--as-is", help="Do not upscale first.")] = False,
    scale: options.Scale = None,
    model: options.Model = AUTO,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
) -> "Task":
    """Make a web page in which to look around and refocus.

    The page is one file that works from disk. It holds the central 5x5 views, upscaled, and a wipe that compares them
    with the input.

    \b
    Example:
      lfsr view IMG_0001.LFR -o capture.html
    """
    from lfsr_cli.batch.task import Upscaling
    from lfsr_cli.batch.tasks import View

    return View(
        reading=batch.reading(views=5), upscaling=None if as_is else Upscaling(model, scale, precision=precision)
    )
