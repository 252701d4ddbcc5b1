"""The local attribution map (Gu and Dong, CVPR 2021), over all the views of a light field."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from lfsr_cli.errors import InputError, UsageError
from lfsr_cli.imaging.colour import (
    GREY_WEIGHTS,
    colour_channels,
    studio_luma,
    to_full_range,
    to_studio_range,
)
from lfsr_cli.imaging.samples import usable_view
from lfsr_cli.imaging.sharpening import blur
from lfsr_cli.lightfield import LightField, center_of, each_view
from lfsr_cli.models.checkpoints import Network
from lfsr_cli.models.hardware import exact_fp32
from lfsr_cli.models.spbp import SPBP
from lfsr_cli.progress import Progress, unreported


@dataclass(frozen=True)
class Window:
    """A square in the central view of the output, by its top left pixel."""

    x: int
    y: int
    side: int

    def cut(self, picture: Tensor) -> Tensor:
        return picture[self.y : self.y + self.side, self.x : self.x + self.side]


@dataclass(frozen=True)
class Attribution:
    values: np.ndarray
    """(U, V, h, w): each input pixel's part in `target_change`."""
    target_change: float
    """How much more gradient the window has for the real input than for the blurred one."""
    views: np.ndarray
    """(U, V, h, w): the luma of the patch that the network saw."""
    output: np.ndarray
    """The central view of its output."""
    window: Window
    """Within that output."""

    @property
    def diffusion_index(self) -> float:
        """100 (1 - G), with G the Gini coefficient of the magnitudes: the higher, the more pixels take part."""
        ordered = np.sort(np.abs(self.values), axis=None).astype(float)
        ranks = 2 * np.arange(1, ordered.size + 1) - ordered.size - 1
        return 100 * (1 - float(ranks @ ordered / (ordered.size * ordered.sum()))) if ordered.any() else 0.0


def attribute(
    network: Network,
    light_field: LightField,
    window: Window,
    device: torch.device,
    patch: int = 32,
    steps: int = 50,
    sigma: float = 1.2,
    progress: Progress = unreported,
) -> Attribution:
    """Integrates the gradient of the window's detail along a path from a blurred input to the real one."""
    colours, window = _patch_around(window, light_field, network, patch)
    network = network.to(device)
    center = center_of(colours.shape)

    def blurred(share: float) -> Tensor:
        width = sigma * (1 - share)
        views = each_view(lambda view: blur(view, width), colours) if width else colours
        return torch.from_numpy(views).to(device)

    def output(views: Tensor) -> Tensor:
        weights = views.new_tensor(GREY_WEIGHTS)
        if isinstance(network, SPBP):
            return to_studio_range(network(views[center].permute(2, 0, 1)[None])[0].permute(1, 2, 0) @ weights)
        return network(to_studio_range(views @ weights)[None])[0][center]

    def target(picture: Tensor) -> Tensor:
        inside = window.cut(picture)
        return (inside.diff(dim=0)[:, :-1] ** 2 + inside.diff(dim=1)[:-1] ** 2 + 1e-12).sqrt().sum()

    values = torch.zeros(colours.shape[:4], device=device)
    with exact_fp32():
        for step in range(steps):
            middle = blurred((step + 0.5) / steps).requires_grad_()
            (gradient,) = torch.autograd.grad(target(output(middle)), middle)
            values += (gradient * (blurred((step + 1) / steps) - blurred(step / steps))).sum(-1)
            progress((step + 1) / steps)
        with torch.no_grad():
            real = output(blurred(1))
            change = float(target(real) - target(output(blurred(0))))
    return Attribution(values.cpu().numpy(), change, studio_luma(colours), real.cpu().numpy(), window)


def _patch_around(window: Window, light_field: LightField, network: Network, patch: int) -> tuple[np.ndarray, Window]:
    """RGB views (U, V, h, w, 3), and the window as it lies in their enlargement."""
    scale, side = network.config.scale, 5 if isinstance(network, SPBP) else network.config.views_per_side
    views = light_field.central(side)
    if not isinstance(network, SPBP) and views.grid != (side, side):
        raise InputError(f"has {views.grid[0]}x{views.grid[1]} views and the network takes {side}x{side}")
    height, width = views.data.shape[2:4]
    if min(window.x, window.y) < 0 or window.x + window.side > scale * width or window.y + window.side > scale * height:
        raise UsageError(f"the window must lie inside the output, which is {scale * width}x{scale * height} pixels")
    if not 2 <= window.side <= scale * (patch - 2):
        raise UsageError(f"the window's side must be from 2 to {scale * (patch - 2)}; for more, raise --patch")
    top, left = (
        int(np.clip((start + window.side // 2) // scale - patch // 2, 0, max(0, length - patch)))
        for start, length in ((window.y, height), (window.x, width))
    )
    cut = views.data[:, :, top : top + patch, left : left + patch]
    colours = each_view(lambda view: colour_channels(usable_view(view, views.white)), cut)
    if views.metadata.form == "basiclfsr":  # already in studio range
        colours = to_full_range(colours)
    return colours.repeat(3 // colours.shape[4], 4), Window(
        window.x - scale * left, window.y - scale * top, window.side
    )
