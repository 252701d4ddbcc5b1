"""`lfsr upscale`."""

import lfsr_cli
from lfsr_cli.cli.batch import Inputs, Out, run_batch
from lfsr_cli.cli.command import Call, Json, command


@command(
    lfsr_cli.upscale,
    everyday="--scale --to --format --model --strength --exposure --white-balance --recursive --overwrite",
)
def upscale(call: Call, inputs: Inputs, out: Out, as_json: Json = False) -> None:
    """Enlarge light fields or single images 2x or 4x.

    For one ordinary picture from a capture, add --to center. Otherwise the output is a light field like the input, and
    a raw capture gives a folder of its central 5x5 views. If you run a command again, it skips what is already done.

    \b
    Examples:
      lfsr upscale IMG_0001.LFR -s 4 --to center -o picture.png
      lfsr upscale DCIM/ -r -s 4 --to center -f jpeg -o pictures/
      lfsr upscale IMG_0001.LFR -s 4 --motion sway -o clip.mp4
      lfsr upscale scene/ -o out/
      lfsr upscale photo.jpg -o large.jpg
    """
    run_batch(call, inputs, out, as_json)
