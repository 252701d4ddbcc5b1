"""Runs a network over whole views, tile by tile."""

import logging
import threading
from collections.abc import Callable, Sequence

import numpy as np
import torch

from lfsr_cli.errors import ModelError
from lfsr_cli.geometry.normalised_views import NormalisedViews
from lfsr_cli.geometry.shear import best_shear, sheared
from lfsr_cli.imaging.colour import LUMA_RANGE, to_studio_range
from lfsr_cli.models.engine import Engine
from lfsr_cli.models.external import ExternalNetwork
from lfsr_cli.models.hardware import is_out_of_memory
from lfsr_cli.models.spbp import SPBP
from lfsr_cli.progress import Progress
from lfsr_cli.upscaling.ensemble import self_ensemble
from lfsr_cli.upscaling.tiles import blend_tiles
from lfsr_cli.upscaling.windows import ViewWindow

ATTENTION_WINDOW = 32  # the patch size of training, ours and the authors'
SMALLEST_TILE = 16
_SMALLEST_INPUT = 8  # in less, the networks see borders on both sides and shift the brightness
M2MT_TILE, M2MT_OVERLAP = 216, 8  # an Illum frame takes nine such tiles, and under 2 GB
_SPBP_TILE, _SPBP_OVERLAP = 192, 12


class TiledNetwork:
    def __init__(self, engine: Engine, tile: int | None = None, ensemble: bool = False) -> None:
        network = engine.network
        self.engine, self.ensemble, self.scale = engine, ensemble, network.config.scale
        self.takes_views = not isinstance(network, SPBP)
        self.views_per_side = 1 if isinstance(network, SPBP) else network.config.views_per_side
        # An outside network is known to work only on the patches that it was trained on.
        outside = isinstance(network, ExternalNetwork)
        self.tile = tile or (ATTENTION_WINDOW if outside else M2MT_TILE if self.takes_views else _SPBP_TILE)
        self._smallest_input = ATTENTION_WINDOW if outside else _SMALLEST_INPUT
        self._busy = threading.Lock()  # a second light field waits, and its tiles take no memory meanwhile

    def view_details(
        self, field: NormalisedViews, plane: np.ndarray, window: ViewWindow, progress: Progress
    ) -> np.ndarray:
        """What the network adds to bicubic for each of the window's outputs. `plane` is shaped like its views."""

        def enlarge(rows: slice, columns: slice) -> list[np.ndarray]:
            region = field.shown(window.positions), rows, columns
            canvas, starts = sheared(plane, *region, best_shear(field.views, *region))
            details = self._run(to_studio_range(canvas))
            height, width = (self.scale * (pixels.stop - pixels.start) for pixels in (rows, columns))
            corners = ((place, self.scale * starts[place]) for place in window.outputs.values())
            return [details[place][y : y + height, x : x + width] / LUMA_RANGE for place, (y, x) in corners]

        return self._blend(enlarge, field.views.shape[2:], M2MT_OVERLAP, progress)

    def picture(self, colour: np.ndarray, progress: Progress) -> np.ndarray:
        """SPBP's enlargement of (H, W, 1 or 3)."""

        def enlarge(rows: slice, columns: slice) -> np.ndarray:
            tile = colour[rows, columns].transpose(2, 0, 1)
            return self._run(tile) if len(tile) == 3 else self._run(tile.repeat(3, 0)).mean(0, keepdims=True)

        return np.dstack(list(self._blend(enlarge, colour.shape[:2], _SPBP_OVERLAP, progress)))

    def _run(self, tile: np.ndarray) -> np.ndarray:
        def network(inputs: torch.Tensor) -> torch.Tensor:
            return self.engine(inputs, ATTENTION_WINDOW)

        height, width = tile.shape[-2:]
        rows, columns = (max(0, self._smallest_input - side) for side in (height, width))
        padding = [(0, 0)] * (tile.ndim - 2) + [(extra // 2, extra - extra // 2) for extra in (rows, columns)]
        inputs = torch.from_numpy(np.pad(tile, padding, "edge"))[None]
        outputs = (self_ensemble(network, inputs) if self.ensemble else network(inputs))[0].numpy()
        top, left = rows // 2 * self.scale, columns // 2 * self.scale
        return outputs[..., top : top + height * self.scale, left : left + width * self.scale]

    def _blend(
        self,
        enlarge: Callable[[slice, slice], Sequence[np.ndarray] | np.ndarray],
        size: tuple[int, ...],
        overlap: int,
        progress: Progress,
    ) -> np.ndarray:
        while True:
            try:
                with self._busy:
                    progress(0)  # which raises if the run was cancelled during the wait
                    return blend_tiles(enlarge, size, self.scale, self.tile, overlap, progress)
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
                smaller = min(self.tile, max(size)) // 2
                if smaller < SMALLEST_TILE:
                    raise ModelError(
                        "out of memory even with the smallest tiles; free some, or try another --device"
                    ) from error
            self.tile = smaller
            logging.getLogger(__name__).info("Out of memory; going on with tiles of %d pixels.", smaller)
