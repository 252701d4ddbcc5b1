"""`lfsr depth`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from lfsr_cli.cli.batch import Batch, batch_command
from lfsr_cli.errors import UsageError

if TYPE_CHECKING:
    from lfsr_cli.batch.task import Task


@batch_command
def depth(
    batch: Batch,
    truth: Annotated[Path | None, Option(metavar="PFM", help="The true disparity, to score against.")] = None,
    border: Annotated[int, Option(min=0, metavar="N", help="Pixels at each edge that are not scored.")] = 15,
) -> "Task":
    """Estimate the disparity of the central view.

    It is written as a PFM and a coloured PNG, in pixels a view. Positive (red) is nearer.

    \b
    Example:
      lfsr depth cotton/ --truth cotton/gt_disp_lowres.pfm -o cotton.pfm
    """
    from lfsr_cli.batch.tasks import Depth

    if truth and (len(batch.inputs) > 1 or batch.recursive):
        raise UsageError("--truth scores one input")
    if truth and truth.resolve() in (
        batch.out.resolve(),
        batch.out.with_suffix(".pfm").resolve() if batch.out.name else None,
    ):
        raise UsageError(f"{batch.out}: writing here would replace the truth; choose another output")
    return Depth(reading=batch.reading(), truth=truth and truth.absolute(), border=border)
