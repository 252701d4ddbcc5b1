"""`lfsr submit`."""

from typing import Annotated

from typer import Argument, Option

import lfsr_cli
from lfsr_cli.cli.command import Call, Json, command, print_json


@command(lfsr_cli.submit, everyday="--model --model-file --tta --overwrite")
def submit(
    call: Call,
    inputs: Annotated[
        list[str],
        Argument(metavar="SCENES", help="Give the challenge's scenes, in folders with Real or Synth in their names."),
    ],
    out: Annotated[str, Option("--out", "-o", metavar="FILE.zip", help="Write the submission to this file.")],
    as_json: Json = False,
) -> None:
    """Make the ZIP file for the NTIRE light field challenge.

    It enlarges each scene 4 times with your network, and stores the views as the challenge asks. Nothing is uploaded.

    \b
    Example:
      lfsr submit NTIRE_Val_Real/ NTIRE_Val_Synth/ --model-file MyNet.py -m run/best.pth -o submission.zip
    """
    report = call(inputs, out=out)
    if as_json:
        print_json(report)
