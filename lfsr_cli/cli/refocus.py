"""`lfsr refocus`."""

import lfsr_cli
from lfsr_cli.cli.batch import Inputs, Out, run_batch
from lfsr_cli.cli.command import Call, Json, command


@command(lfsr_cli.refocus)
def refocus(call: Call, inputs: Inputs, out: Out, as_json: Json = False) -> None:
    """Make a photograph with the focus and aperture of your choice.

    \b
    Examples:
      lfsr refocus IMG_0001.LFR -s 4 --at 300,200 --aperture f/1 -o portrait.jpg
      lfsr refocus scene/ --stack 8 -o out/
    """
    run_batch(call, inputs, out, as_json)
