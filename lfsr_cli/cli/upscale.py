"""`lfsr upscale`."""

from typing import TYPE_CHECKING

from lfsr_cli.cli import options
from lfsr_cli.cli.batch import Batch, batch_command
from lfsr_cli.models.catalogue import AUTO

if TYPE_CHECKING:
    from lfsr_cli.batch.task import Task


@batch_command
def upscale(
    batch: Batch,
    scale: options.Scale = None,
    model: options.Model = AUTO,
    to: options.To = None,
    image_format: options.Format = None,
    strip: options.Strip = False,
    tta: options.Tta = False,
    chroma: options.Chroma = "auto",
    model_files: options.ModelFiles = None,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    tile: options.Tile = "auto",
) -> "Task":
    """Enlarge light fields or single images 2x or 4x.

    The output has the input's own form unless --to or the name of OUT says otherwise. A raw capture gives a
    folder of its central 5x5 views. A rerun into the same folder skips what is done.

    \b
    Examples:
      lfsr upscale IMG_0001.LFR -s 4 --to center -o picture.png
      lfsr upscale DCIM/ -r --to center -f jpeg -o pictures/
      lfsr upscale scene/ -o out/
      lfsr upscale photo.jpg -o large.jpg
    """
    from lfsr_cli.batch.task import Upscaling
    from lfsr_cli.batch.tasks import Write

    tile_side = options.count_or("auto", tile, "--tile")
    upscaling = Upscaling(model, scale, tta, precision, tile_side, tuple(model_files or ()), chroma)
    return Write(
        reading=batch.reading(raw_views=5),
        upscaling=upscaling,
        form=to,
        image_format=options.image_format(image_format),
        strip=strip,
    )
