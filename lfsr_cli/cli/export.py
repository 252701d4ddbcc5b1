"""`lfsr export`."""

from typing import Annotated

from typer import Argument, Option

import lfsr_cli
from lfsr_cli.cli.command import Call, command


@command(lfsr_cli.export)
def export(
    call: Call,
    model: Annotated[str, Argument(metavar="MODEL", help="A name from `lfsr models`, or a checkpoint.")],
    out: Annotated[str, Option("--out", "-o", metavar="FILE", help="Write this .pth or .safetensors file.")],
) -> None:
    """Write a checkpoint that the papers' own code loads.

    \b
    Example:
      lfsr export run/best.safetensors -o mine.pth
    """
    call(model, out)
