"""Runs a network over whole views, tile by tile."""

import functools
import logging
import math
from collections.abc import Callable, Sequence

import cv2
import numpy as np
import torch

from lfsr_cli.errors import ModelError
from lfsr_cli.geometry.normalised_views import NormalisedViews
from lfsr_cli.geometry.sectors import AlignedViews
from lfsr_cli.geometry.shear import best_shear, sheared
from lfsr_cli.imaging.colour import LUMA_RANGE, to_studio_range
from lfsr_cli.imaging.resize import bicubic
from lfsr_cli.models.devices import free_memory_of, is_out_of_memory, lock_of
from lfsr_cli.models.engine import Engine
from lfsr_cli.models.network import TRAINING_PATCH, Colour, bicubic_planes
from lfsr_cli.progress import Progress
from lfsr_cli.upscaling.ensemble import sector_ensemble, self_ensemble
from lfsr_cli.upscaling.options import SMALLEST_TILE
from lfsr_cli.upscaling.published_loop import enlarged_as_published
from lfsr_cli.upscaling.tiles import blend_tiles
from lfsr_cli.upscaling.windows import ViewWindow

_SHARE_OF_MEMORY = 0.6  # The rest is for the output, and for the next input of a batch.


class TiledNetwork:
    def __init__(self, engine: Engine, tile: int | None = None, ensemble: bool = False) -> None:
        self.engine = engine
        self.description = engine.description
        self.scale = engine.description.scale
        self._tile = tile
        self._ensemble = ensemble

    def view_details(
        self, field: NormalisedViews, plane: np.ndarray, window: ViewWindow, progress: Progress
    ) -> np.ndarray:
        """Gives what the network adds to bicubic in each of the window's outputs. `plane` is shaped like the views."""
        if self.description.is_outside:
            return self._details_as_published(
                plane[*np.moveaxis(field.shown(window.positions), -1, 0)], window, progress
            )

        def enlarge(rows: slice, columns: slice) -> list[np.ndarray]:
            region = field.shown(window.positions), rows, columns
            canvas, starts = sheared(plane, *region, best_shear(field.views, *region))
            details = self._run(to_studio_range(canvas))
            height, width = (self.scale * (pixels.stop - pixels.start) for pixels in (rows, columns))
            corners = ((place, self.scale * starts[place]) for place in window.outputs.values())
            return [details[place][y : y + height, x : x + width] / LUMA_RANGE for place, (y, x) in corners]

        return self._blend(enlarge, field.views.shape[2:], progress)

    def picture(self, colour: np.ndarray, progress: Progress) -> np.ndarray:
        """Enlarges (H, W, 1 or 3) with a network for single images."""

        def enlarge(rows: slice, columns: slice) -> np.ndarray:
            tile = colour[rows, columns].transpose(2, 0, 1)
            return self._run(tile) if len(tile) == 3 else self._run(tile.repeat(3, 0)).mean(0, keepdims=True)

        picture = bicubic(colour, self.scale)
        detail = cv2.merge(list(self._blend(enlarge, colour.shape[:2], progress)))
        return cv2.add(picture, detail, picture).reshape(picture.shape)

    def fused(self, views: AlignedViews, progress: Progress) -> np.ndarray:
        """Gives the RGB (H s, W s, 3) that a network which fuses views makes of them."""

        def enlarge(rows: slice, columns: slice) -> np.ndarray:
            planes = views.planes(rows, columns)
            once = functools.partial(self._run, once=True)
            return sector_ensemble(once, planes) if self._ensemble else once(planes)

        return cv2.merge(list(self._blend(enlarge, views.disparity.shape, progress)))

    def _details_as_published(self, views: np.ndarray, window: ViewWindow, progress: Progress) -> np.ndarray:
        """Takes grey (U, V, H, W), or RGB (U, V, 3, H, W) for a network that takes that."""
        is_luma = self.description.colour == Colour.LUMA
        inputs = to_studio_range(views) if is_luma else views
        with lock_of(self.engine.hardware.device):
            enlarged = enlarged_as_published(self.engine, inputs, self._ensemble, progress)
        enlarged -= bicubic_planes(torch.from_numpy(inputs)[None], self.scale)[0].numpy()
        return np.stack([enlarged[place] for place in window.outputs.values()]) / (LUMA_RANGE if is_luma else 1)

    def _run(self, tile: np.ndarray, once: bool = False) -> np.ndarray:
        def network(inputs: torch.Tensor) -> torch.Tensor:
            return self.engine(inputs, TRAINING_PATCH)

        height, width = tile.shape[-2:]
        rows, columns = (max(0, self.description.smallest_input - side) for side in (height, width))
        padding = [(0, 0)] * (tile.ndim - 2) + [(extra // 2, extra - extra // 2) for extra in (rows, columns)]
        inputs = torch.from_numpy(np.pad(tile, padding, "edge"))[None]
        is_ensemble = self._ensemble and not once
        outputs = self_ensemble(network, inputs, self.description.takes_views) if is_ensemble else network(inputs)
        top, left = rows // 2 * self.scale, columns // 2 * self.scale
        return outputs.numpy()[0, ..., top : top + height * self.scale, left : left + width * self.scale]

    def _blend(
        self,
        enlarge: Callable[[slice, slice], Sequence[np.ndarray] | np.ndarray],
        size: tuple[int, ...],
        progress: Progress,
    ) -> np.ndarray:
        """When memory runs out, the tiles are halved for this piece of work alone."""
        # A second light field waits here, so that its tiles take no memory meanwhile.
        with lock_of(self.engine.hardware.device):
            progress(0)  # This raises if the run was cancelled during the wait.
            tile = self._tile or self._tile_that_fits(size)
            while True:
                try:
                    return blend_tiles(enlarge, size, self.scale, tile, self.description.overlap, progress)
                except (RuntimeError, MemoryError) as error:
                    if not is_out_of_memory(error):
                        raise
                    tile = min(tile, max(size)) // 2
                    if tile < SMALLEST_TILE:
                        raise ModelError(
                            "out of memory even with the smallest tiles; free some, or try another --device"
                        ) from error
                logging.getLogger(__name__).info("Out of memory; going on with tiles of %d pixels.", tile)

    def _tile_that_fits(self, size: tuple[int, ...]) -> int:
        """A container that runs out of memory is killed, and a Mac swaps, so waiting for an error is not enough."""
        hardware, tile = self.engine.hardware, self.description.tile
        in_kernels, in_torch = self.description.bytes_a_pixel
        need = in_kernels if hardware.has_cpu_kernels and not hardware.half_type else in_torch
        room = _SHARE_OF_MEMORY * free_memory_of(hardware.device)
        while tile >= 4 * SMALLEST_TILE and need * math.prod(min(side, tile) for side in size) > room:
            tile //= 2
        return tile
