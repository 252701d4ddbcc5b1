"""An image file with several frames or pages. They are views if they prove it, and none is ever dropped."""

from dataclasses import replace

from lfsr_cli.errors import InputError
from lfsr_cli.formats.arrangements import Arrangement, best_proven, grids_for
from lfsr_cli.formats.gathering import gather_views
from lfsr_cli.formats.images.frames import Frames
from lfsr_cli.forms import Form
from lfsr_cli.lightfield import LightField, Position


def read_frames(frames: Frames, grid: Position | None, count: int | None) -> LightField:
    indices = range(frames.count)
    if grid and grid[0] * grid[1] != frames.count:
        raise InputError(f"its {frames.count} frames or pages do not fill a {grid[0]}x{grid[1]} grid")
    candidates = (Arrangement.in_rows(indices, each) for each in grids_for(frames.count))
    arrangement = Arrangement.in_rows(indices, grid) if grid else best_proven(candidates, frames.pixels)
    if arrangement is None:
        raise InputError(
            f"holds {frames.count} frames or pages that do not show the parallax of views; "
            "give --grid UxV if they are views, or else save each as a file of its own"
        )
    metadata = replace(frames.metadata, form=Form.FRAMES)
    return gather_views(
        arrangement,
        count,
        lambda wanted: (LightField.from_array(frames.pixels(index), metadata) for index in wanted),
        lambda index: f"frame {index + 1}",
    )
