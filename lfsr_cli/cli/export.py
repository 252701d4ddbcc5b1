"""`lfsr export`."""

from typing import Annotated

from typer import Argument, Option

import lfsr_cli
from lfsr_cli.cli.command import Call, command


@command(lfsr_cli.export, everyday="--scale --half --overwrite")
def export(
    call: Call,
    model: Annotated[
        str, Argument(metavar="MODEL", help="Give a name that `lfsr models` lists, or a checkpoint file.")
    ],
    out: Annotated[str, Option("--out", "-o", metavar="FILE", help="Write this .pth or .safetensors file.")],
) -> None:
    """Write a checkpoint that the papers' own code loads.

    \b
    Example:
      lfsr export run/best.safetensors -o mine.pth
    """
    call(model, out)
