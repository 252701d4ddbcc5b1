"""The network that a run starts from."""

from dataclasses import astuple
from pathlib import Path

import torch

from lfsr_cli.errors import UsageError
from lfsr_cli.models.architectures import ARCHITECTURES
from lfsr_cli.models.catalogue import MODEL_NAMES
from lfsr_cli.models.checkpoints import load_network
from lfsr_cli.models.network import BuiltInNetwork, Size
from lfsr_cli.models.registry import Models
from lfsr_cli.training.options import TrainOptions


def starting_network(options: TrainOptions) -> tuple[BuiltInNetwork, dict[str, str | None] | None]:
    """Gives it together with the name and hash of its checkpoint, if it has one."""
    torch.manual_seed(options.seed)
    architecture = ARCHITECTURES[options.recipe.network]
    size = Size(options.blocks, options.channels, options.width, options.ablation)
    start, scale = options.start, options.scale
    if start is None:
        return architecture.untrained(scale, size), None
    if any(astuple(size)):
        raise UsageError("--from takes a trained network, which sets the size; leave out the options that change it")
    models = Models([start], scale if start in MODEL_NAMES else None)
    network = load_network(models.checkpoint(start))
    if network.title != architecture.title:
        raise UsageError(f"{start} is not the network that this preset trains; change --preset")
    if scale and scale != network.description.scale:
        if not (rescaled := network.for_scale(scale)):
            raise UsageError(f"{start} enlarges {network.description.scale}x, and cannot go on at {scale}x")
        network = rescaled
    return network, {"name": Path(start).name, "sha256": models.sha256(start)}
