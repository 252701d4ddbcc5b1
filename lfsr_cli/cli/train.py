"""`lfsr train`."""

from typing import Annotated

from typer import Argument, Option

import lfsr_cli
from lfsr_cli.cli.command import Call, command


@command(lfsr_cli.train, everyday="--preset --scale --from --model-file --steps --minutes --validate --overwrite")
def train(
    call: Call,
    out: Annotated[
        str, Option("--out", "-o", metavar="FOLDER", help="Keep the checkpoints here. A run resumes from it.")
    ],
    data: Annotated[
        list[str] | None, Argument(metavar="DATA", help="Give light fields, photographs, or folders that hold them.")
    ] = None,
) -> None:
    """Train or fine-tune one of lfsr's networks, or your own.

    Photographs become the textures of generated light fields. With no DATA, the textures are generated too. The same
    command resumes a run that was stopped.

    \b
    Examples:
      lfsr train scenes/ photographs/ -s 4 --minutes 60 -o run/
      lfsr train captures/ --preset photo --from photo --steps 2000 -o tuned/
      lfsr train data_for_training/ --model-file MyNet.py --preset basiclfsr -s 4 -o run/
      torchrun --nproc-per-node 4 -m lfsr_cli train scenes/ -o run/
    """
    call(data or (), out=out)
