"""The local attribution map (Gu and Dong, CVPR 2021), over all the views of a light field."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lfsr_cli.diagnostics.options import AttributeOptions
from lfsr_cli.errors import InputError, UsageError
from lfsr_cli.imaging.colour import colour_channels, in_full_range, studio_luma
from lfsr_cli.imaging.samples import usable_view
from lfsr_cli.imaging.sharpening import blur
from lfsr_cli.lightfield import LightField, center_of, central_slices, each_view
from lfsr_cli.models.hardware import Hardware, exact_fp32
from lfsr_cli.models.network import Description, Network
from lfsr_cli.progress import Progress, unreported

_VIEWS_SHOWN = 5  # A network for single images is shown among the views that it ignores.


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
    """Each input pixel's part in `target_change`, as (U, V, h, w)."""
    target_change: float
    """How much more gradient the window has for the real input than for the blurred one."""
    views: np.ndarray
    """The luma of the patch that the network saw, as (U, V, h, w)."""
    output: np.ndarray
    """The central view of its output."""
    window: Window
    """Where the window lies within that output."""

    @property
    def diffusion_index(self) -> float:
        """It is 100 (1 - G), with G the Gini coefficient of the magnitudes, and grows as more pixels take part."""
        ordered = np.sort(np.abs(self.values), axis=None).astype(float)
        ranks = 2 * np.arange(1, ordered.size + 1) - ordered.size - 1
        return 100 * (1 - float(ranks @ ordered / (ordered.size * ordered.sum()))) if ordered.any() else 0.0

    def as_data(self) -> dict[str, Any]:
        magnitudes = np.abs(self.values).sum((2, 3))
        return {
            "diffusion_index": self.diffusion_index,
            "target_change": self.target_change,
            "attribution_sum": float(self.values.sum()),
            "share_per_view": (magnitudes / (magnitudes.sum() or 1)).tolist(),
        }


def attribute(
    network: Network,
    light_field: LightField,
    options: AttributeOptions,
    hardware: Hardware,
    progress: Progress = unreported,
) -> Attribution:
    """Integrates the gradient of the window's detail along a path from a blurred input to the real one."""
    description = network.description
    if description.fuses:
        raise UsageError("this model moves the views by their depth before its network, which no gradient can follow")
    steps = options.steps
    x, y = options.at or (description.scale * side // 2 for side in light_field.data.shape[3:1:-1])
    window = Window(x - options.window // 2, y - options.window // 2, options.window)
    colours, window = _patch_around(window, light_field, description, options.patch)
    device = hardware.device
    network = network.to(device).requires_grad_(False)
    # Half precision is too coarse for the small steps of the path.
    hardware = hardware.exact if hardware.half_type else hardware.among(description.precisions)

    def blurred(share: float) -> Tensor:
        width = options.blur * (1 - share)
        views = each_view(lambda view: blur(view, width), colours) if width else colours
        return torch.from_numpy(views).to(device)

    def output(views: Tensor) -> Tensor:
        inputs = description.inputs_from(views[central_slices(views.shape, description.views)])
        with hardware.differentiable():
            luma = description.luma_of(network(inputs))
        return luma[center_of(luma.shape)]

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


def _patch_around(
    window: Window, light_field: LightField, description: Description, patch: int
) -> tuple[np.ndarray, Window]:
    """Gives RGB views (U, V, h, w, 3), and the window as it lies in their enlargement."""
    scale = description.scale
    side = description.views if description.takes_views else _VIEWS_SHOWN
    views = in_full_range(light_field.central(side))
    if description.takes_views and views.grid != (side, side):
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
    within_patch = Window(window.x - scale * left, window.y - scale * top, window.side)
    return colours.repeat(3 // colours.shape[4], 4), within_patch
