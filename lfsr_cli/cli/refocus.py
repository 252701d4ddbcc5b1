"""`lfsr refocus`."""

import lfsr_cli
from lfsr_cli.cli.batch import Inputs, Out, run_batch
from lfsr_cli.cli.command import Call, Json, command


@command(
    lfsr_cli.refocus,
    everyday="--scale --at --aperture --stack --all-in-focus --format --exposure --white-balance "
    "--recursive --overwrite",
)
def refocus(call: Call, inputs: Inputs, out: Out, as_json: Json = False) -> None:
    """Make a photograph with the focus and aperture of your choice.

    To choose the focus by eye, open the page that `lfsr view` makes. Its Command button shows these options.

    \b
    Examples:
      lfsr refocus IMG_0001.LFR -s 4 --aperture f/1 -o portrait.jpg
      lfsr refocus scene/ --at 20,12 -o sharp_there.png
      lfsr refocus scene/ --stack 8 -o out/
    """
    run_batch(call, inputs, out, as_json)
