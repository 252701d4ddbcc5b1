"""`lfsr upscale`."""

import lfsr_cli
from lfsr_cli.cli.batch import Inputs, Out, run_batch
from lfsr_cli.cli.command import Call, Json, command


@command(lfsr_cli.upscale)
def upscale(call: Call, inputs: Inputs, out: Out, as_json: Json = False) -> None:
    """Enlarge light fields or single images 2x or 4x.

    The output has the input's own form unless --to or the name of OUT says otherwise. A raw capture gives a
    folder of its central 5x5 views. A rerun into the same folder skips what is done.

    \b
    Examples:
      lfsr upscale IMG_0001.LFR -s 4 --to center -o picture.png
      lfsr upscale DCIM/ -r --to center -f jpeg -o pictures/
      lfsr upscale IMG_0001.LFR -s 4 --motion sway -o clip.mp4
      lfsr upscale scene/ -o out/
      lfsr upscale photo.jpg -o large.jpg
    """
    run_batch(call, inputs, out, as_json)
