"""Muon for the matrices and Adam for the rest, and the conditioning of the networks that makes both work."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from lfsr_cli.models.network import TrainableNetwork
from lfsr_cli.training.recipes import Recipe


class Muon(torch.optim.Optimizer):
    """Momentum, made orthogonal before the step (Jordan et al., 2024). Torch's own does not take convolutions."""

    def __init__(self, parameters: Iterable[Tensor], rate: float, decay: float) -> None:
        super().__init__(parameters, {"lr": rate, "decay": decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            by_shape: dict[torch.Size, list[Tensor]] = {}
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                by_shape.setdefault(weight.shape, []).append(weight)
            for weights in by_shape.values():  # A few batched products do for hundreds of small ones.
                gradients = torch.stack([weight.grad for weight in weights]).flatten(2)  # type: ignore[misc]
                momentum = self.state[weights[0]].setdefault("momentum", torch.zeros_like(gradients))
                updates = _orthogonal(gradients.lerp(momentum.lerp_(gradients, 0.05), 0.95))
                size = 0.2 * max(updates.shape[1:]) ** 0.5  # Adam's step has this size, so one rate serves both.
                for weight, update in zip(weights, updates, strict=True):
                    weight.mul_(1 - group["lr"] * group["decay"]).sub_(update.view_as(weight), alpha=group["lr"] * size)


def _orthogonal(matrices: Tensor) -> Tensor:
    """Takes five Newton-Schulz steps."""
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
    optimisers: list[torch.optim.Optimizer] = [Muon(matrices, recipe.rate, recipe.decay)] if matrices else []
    return optimisers + ([torch.optim.Adam(rest, recipe.rate, (0.9, 0.99), 1e-10)] if rest else [])


class _Gain(nn.Module):
    """Trains a layer in units in which its weights are of ordinary size. `mean_gain` is for each filter's mean."""

    def __init__(self, gain: float, mean_gain: float) -> None:
        super().__init__()
        self.gain, self.mean_gain = gain, mean_gain

    def forward(self, weight: Tensor) -> Tensor:
        return self._scaled(weight, self.gain, self.mean_gain)

    def right_inverse(self, weight: Tensor) -> Tensor:
        return self._scaled(weight, 1 / self.gain, 1 / self.mean_gain)

    @staticmethod
    def _scaled(weight: Tensor, gain: float, mean_gain: float) -> Tensor:
        return gain * weight if gain == mean_gain else gain * weight + (mean_gain - gain) * weight.mean((2, 3), True)


def condition(network: TrainableNetwork, fresh: bool) -> None:
    """Has some layers train in the units that the network asks for. Their gains fold into the weights that are saved.

    A `fresh` network also gets its starting values.
    """
    for name in network.fixed_layers:
        network.get_submodule(name).requires_grad_(False)
    if fresh:
        with torch.no_grad():
            network.initialise()
    for name, gains in network.gains.items():
        layer, gain = network.get_submodule(name), _Gain(*gains)
        if fresh:
            weight = layer.get_parameter("weight").detach()
            weight.copy_(gain(weight))
        parametrize.register_parametrization(layer, "weight", gain)
