"""Muon for the matrices and Adam for the rest, and the conditioning of the networks that makes both work."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from lfsr_cli.models.m2mt import M2MT
from lfsr_cli.models.spbp import SPBP
from lfsr_cli.training.recipes import Recipe


class Muon(torch.optim.Optimizer):
    """Momentum, made orthogonal before the step (Jordan et al., 2024). Torch's own does not take convolutions."""

    def __init__(self, parameters: Iterable[Tensor], rate: float, decay: float) -> None:
        super().__init__(parameters, {"lr": rate, "decay": decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            by_shape: dict[torch.Size, list[Tensor]] = {}
            for weight in group["params"]:
                by_shape.setdefault(weight.shape, []).append(weight)
            for weights in by_shape.values():  # a few batched products in place of hundreds of small ones
                gradients = torch.stack([weight.grad for weight in weights]).flatten(2)  # type: ignore[misc]
                momentum = self.state[weights[0]].setdefault("momentum", torch.zeros_like(gradients))
                updates = _orthogonal(gradients.lerp(momentum.lerp_(gradients, 0.05), 0.95))
                size = 0.2 * max(updates.shape[1:]) ** 0.5  # that of Adam's step, so that one rate serves both
                for weight, update in zip(weights, updates, strict=True):
                    weight.mul_(1 - group["lr"] * group["decay"]).sub_(update.view_as(weight), alpha=group["lr"] * size)


def _orthogonal(matrices: Tensor) -> Tensor:
    """Five Newton-Schulz steps."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = (matrices.mT if tall else matrices).to(torch.bfloat16 if matrices.is_cuda else torch.float32)
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return (x.mT if tall else x).float().contiguous()


def make_optimisers(network: nn.Module, recipe: Recipe) -> list[torch.optim.Optimizer]:
    trained = [weight for weight in network.parameters() if weight.requires_grad]
    if recipe.optimiser == "adam":
        return [torch.optim.Adam(trained, recipe.rate)]
    matrices = {weight: None for weight in trained if weight.ndim > 1 and min(len(weight), weight[0].numel()) >= 16}
    rest = [weight for weight in trained if weight not in matrices]
    return [Muon(matrices, recipe.rate, recipe.decay), torch.optim.Adam(rest, recipe.rate, (0.9, 0.99), 1e-10)]


class _Gain(nn.Module):
    """Trains a layer in units in which its weights are of ordinary size. `mean_gain` is for each filter's mean."""

    def __init__(self, gain: float, mean_gain: float | None = None) -> None:
        super().__init__()
        self.gain, self.mean_gain = gain, mean_gain or gain

    def forward(self, weight: Tensor) -> Tensor:
        return self._scaled(weight, self.gain, self.mean_gain)

    def right_inverse(self, weight: Tensor) -> Tensor:
        return self._scaled(weight, 1 / self.gain, 1 / self.mean_gain)

    @staticmethod
    def _scaled(weight: Tensor, gain: float, mean_gain: float) -> Tensor:
        return gain * weight if gain == mean_gain else gain * weight + (mean_gain - gain) * weight.mean((2, 3), True)


def condition(network: M2MT | SPBP, fresh: bool) -> None:
    """Detail is about a tenth of brightness, so the first filters get a gain on it and the last layer a small one.

    The gains fold into the weights that are saved. A `fresh` network also gets its starting values.
    """
    if isinstance(network, M2MT):
        gains = {"first.convs.0": _Gain(8, mean_gain=1), "tail.taps": _Gain(0.1)}
    else:
        gains = {"first": _Gain(4 / 255), "tail.5": _Gain(25.5)}
        network.subtract_mean.requires_grad_(False)
        network.add_mean.requires_grad_(False)
    if fresh:
        _initialise(network, gains)
    for name, gain in gains.items():
        parametrize.register_parametrization(network.get_submodule(name), "weight", gain)


@torch.no_grad()
def _initialise(network: M2MT | SPBP, gains: dict[str, _Gain]) -> None:
    for name, weight in network.named_parameters():
        if not weight.requires_grad:
            continue
        if name.endswith("bias"):
            weight.zero_()
        elif name.endswith("leave.weight"):
            weight.mul_(0.3)
        elif weight.ndim == 4 and (isinstance(network, SPBP) or name.startswith("head")):
            nn.init.kaiming_normal_(weight, 0.6 if isinstance(network, SPBP) else 0.2)
    first, last = (network.get_parameter(f"{name}.weight") for name in gains)
    if isinstance(network, M2MT):
        first.normal_(0, 0.2).sub_(0.8 * first.mean((2, 3), True))
    last.normal_(0, 0.003 if isinstance(network, M2MT) else 0.007)
    for weight, gain in zip((first, last), gains.values(), strict=True):
        weight.copy_(gain(weight))
