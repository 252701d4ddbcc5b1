"""`lfsr view`."""

import lfsr_cli
from lfsr_cli.cli.batch import Inputs, Out, run_batch
from lfsr_cli.cli.command import Call, Json, command


@command(lfsr_cli.view, everyday="--scale --as-is --exposure --white-balance --recursive --overwrite")
def view(call: Call, inputs: Inputs, out: Out, as_json: Json = False) -> None:
    """Make a web page in which to look around and refocus.

    The page is one file that works from disk. It zooms, compares the enlarged picture with the input, and saves what
    you compose. A folder of pages gets an index.

    \b
    Example:
      lfsr view IMG_0001.LFR -s 4 -o capture.html
    """
    run_batch(call, inputs, out, as_json)
