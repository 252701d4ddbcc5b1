"""`lfsr convert`."""

import lfsr_cli
from lfsr_cli.cli.batch import Inputs, Out, run_batch
from lfsr_cli.cli.command import Call, Json, command


@command(lfsr_cli.convert)
def convert(call: Call, inputs: Inputs, out: Out, as_json: Json = False) -> None:
    """Decode raw Lytro captures, or change the form.

    The output is a (U, V, H, W, C) .npy array unless --to, -f or the name of OUT says otherwise. A raw capture gives
    all its usable views: 9x9 from the Illum and 7x7 from the first-generation camera.

    \b
    Examples:
      lfsr convert IMG_0001.LFR -o capture.npy
      lfsr convert scene.mat --to views -o out/
    """
    run_batch(call, inputs, out, as_json)
