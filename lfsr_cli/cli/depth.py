"""`lfsr depth`."""

import lfsr_cli
from lfsr_cli.cli.batch import Inputs, Out, run_batch
from lfsr_cli.cli.command import Call, Json, command


@command(lfsr_cli.depth, everyday="--grey --scale --recursive --overwrite")
def depth(call: Call, inputs: Inputs, out: Out, as_json: Json = False) -> None:
    """Make a map of how near each part of the picture is.

    With --grey, the map is one picture for a photo editor. Otherwise it is a PFM file of disparities, which say how
    many pixels each point moves from one view to the next, and a PNG in which near is red.

    \b
    Examples:
      lfsr depth IMG_0001.LFR --grey -s 4 -o depth.png
      lfsr depth scene/ --truth truth.pfm -o scene.pfm
    """
    run_batch(call, inputs, out, as_json)
