"""`lfsr refocus`."""

import math
from typing import TYPE_CHECKING, Annotated

from typer import Option

from lfsr_cli.cli import options
from lfsr_cli.cli.batch import Batch, batch_command
from lfsr_cli.errors import UsageError

if TYPE_CHECKING:
    from lfsr_cli.batch.task import Task


@batch_command
def refocus(
    batch: Batch,
    at: Annotated[str | None, Option(metavar="X,Y", help="Focus on this pixel.  [default: the middle]")] = None,
    disparity: Annotated[
        float | None, Option(min=-100, max=100, metavar="D", help="Or at this disparity; positive is nearer.")
    ] = None,
    stack: Annotated[
        int | None, Option(min=2, max=99, metavar="N", help="Or write N pictures, from near to far.")
    ] = None,
    all_in_focus: Annotated[bool, Option("--all-in-focus", help="Or keep everything sharp.")] = False,
    aperture: Annotated[
        float, Option(min=0, max=1, metavar="A", help="From 0, a pinhole, to 1, the whole grid.")
    ] = 1.0,
    image_format: options.Format = None,
    strip: options.Strip = False,
) -> "Task":
    """Make a photograph with the focus and aperture of your choice.

    \b
    Examples:
      lfsr refocus IMG_0001.LFR --at 300,200 -o portrait.jpg
      lfsr refocus scene/ --stack 8 -o out/
    """
    from lfsr_cli.batch.tasks import Refocus

    if sum((at is not None, disparity is not None, stack is not None, all_in_focus)) > 1:
        raise UsageError("give only one of --at, --disparity, --stack and --all-in-focus")
    if math.isnan(aperture + (disparity or 0)):
        raise UsageError("--disparity and --aperture take numbers")
    return Refocus(
        reading=batch.reading(),
        disparity=disparity,
        at=options.point(at),
        stack=stack,
        all_in_focus=all_in_focus,
        aperture=aperture,
        image_format=options.image_format(image_format),
        strip=strip,
    )
