"""`lfsr convert`."""

import lfsr_cli
from lfsr_cli.cli.batch import Inputs, Out, run_batch
from lfsr_cli.cli.command import Call, Json, command


@command(lfsr_cli.convert, everyday="--to --format --views --exposure --white-balance --recursive --overwrite")
def convert(call: Call, inputs: Inputs, out: Out, as_json: Json = False) -> None:
    """Decode raw captures, or store a light field in another form.

    Nothing is enlarged. The output is a .npy array, unless --to, -f or the name of OUT says otherwise. Its axes are
    the row and column of the view, the row and column of the pixel, and the colour. A raw capture gives all its usable
    views, which are 9x9 from the Illum and 7x7 from the first-generation camera.

    \b
    Examples:
      lfsr convert IMG_0001.LFR -o capture.npy
      lfsr convert DCIM/ -r --to preview -o previews/
      lfsr convert scene.mat --to views -o out/
    """
    run_batch(call, inputs, out, as_json)
