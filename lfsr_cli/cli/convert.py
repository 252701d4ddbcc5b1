"""`lfsr convert`."""

from typing import TYPE_CHECKING

from lfsr_cli.cli import options
from lfsr_cli.cli.batch import Batch, batch_command
from lfsr_cli.forms import Form

if TYPE_CHECKING:
    from lfsr_cli.batch.task import Task


@batch_command
def convert(
    batch: Batch, to: options.To = None, image_format: options.Format = None, strip: options.Strip = False
) -> "Task":
    """Decode raw Lytro captures, or change the form.

    The output is a (U, V, H, W, C) .npy array unless --to, -f or the name of OUT says otherwise. A raw capture gives
    all its usable views: 9x9 from the Illum and 7x7 from the first-generation camera.

    \b
    Examples:
      lfsr convert IMG_0001.LFR -o capture.npy
      lfsr convert scene.mat --to views -o out/
    """
    from lfsr_cli.batch.tasks import Write

    reading = batch.reading(raw_views=1 if to == Form.CENTER else None)
    return Write(reading=reading, form=to, image_format=options.image_format(image_format), strip=strip)
