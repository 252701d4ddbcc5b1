"""The network that a run starts from."""

from dataclasses import astuple
from pathlib import Path

import torch

from lfsr_cli.errors import UsageError
from lfsr_cli.files.identity import digest
from lfsr_cli.models.architectures import ARCHITECTURES
from lfsr_cli.models.catalogue import MODEL_NAMES
from lfsr_cli.models.external import ExternalNetwork
from lfsr_cli.models.model_file import ModelFile
from lfsr_cli.models.network import Description, Network, Size, TrainableNetwork
from lfsr_cli.models.options import USUAL_VIEWS
from lfsr_cli.models.registry import Models
from lfsr_cli.training.options import TrainOptions


def starting_network(options: TrainOptions) -> tuple[TrainableNetwork, dict[str, str | None] | None]:
    """Gives it together with the name and hash of its checkpoint, if it has one."""
    torch.manual_seed(options.seed)
    architecture = ARCHITECTURES[options.recipe.network]
    size = Size(options.blocks, options.channels, options.width, options.ablation)
    start, scale = options.start, options.scale
    if options.model_file and start is None:
        return ExternalNetwork.of_file(ModelFile(options.model_file), scale or 2, options.angular or USUAL_VIEWS), None
    if start is None:
        return architecture.untrained(scale, size), None
    if any(astuple(size)):
        raise UsageError("--from takes a trained network, which sets the size; leave out the options that change it")
    if options.model_file:
        models = Models([start], scale, [options.model_file], views=options.angular)
    else:
        models = Models([start], scale if start in MODEL_NAMES else None)
    models.checkpoint(start)
    network = models.network(start)
    assert isinstance(network, TrainableNetwork)
    if not network.description.is_outside:  # What an outside network freezes stays frozen.
        network.requires_grad_()
    if network.title != architecture.title and not options.model_file:
        raise UsageError(f"{start} is not the network that this preset trains; change --preset")
    if scale and scale != network.description.scale:
        if not (rescaled := network.for_scale(scale)):
            raise UsageError(f"{start} enlarges {network.description.scale}x, and cannot go on at {scale}x")
        network = rescaled
    return network, {"name": Path(start).name, "sha256": models.sha256(start)}


def held_to(name: str, description: Description) -> tuple[Network, dict[str, str | None]]:
    """Gives the network that `--hold` names, and what the record says of it."""
    models = Models([name], description.scale)
    sha256, network = digest(models.checkpoint(name), "sha256"), models.network(name)
    if (network.description.planes, network.description.scale) != (description.planes, description.scale):
        raise UsageError(f"--hold takes a network of the same views and scale, which {name} is not")
    return network, {"hold": sha256}
