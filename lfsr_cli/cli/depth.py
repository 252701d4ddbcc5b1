"""`lfsr depth`."""

import lfsr_cli
from lfsr_cli.cli.batch import Inputs, Out, run_batch
from lfsr_cli.cli.command import Call, Json, command


@command(lfsr_cli.depth)
def depth(call: Call, inputs: Inputs, out: Out, as_json: Json = False) -> None:
    """Estimate the disparity of the central view.

    It is written as a PFM and a coloured PNG, in pixels a view. Positive (red) is nearer. With --grey it is
    one picture for a photo editor.

    \b
    Examples:
      lfsr depth IMG_0001.LFR --grey -s 4 -o depth.png
      lfsr depth cotton/ --truth cotton/gt_disp_lowres.pfm -o cotton.pfm
    """
    run_batch(call, inputs, out, as_json)
