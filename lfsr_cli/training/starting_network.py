"""The network that a run starts from."""

from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any

import torch

from lfsr_cli.errors import UsageError
from lfsr_cli.models.ablations import ABLATIONS
from lfsr_cli.models.catalogue import AUTO, BICUBIC, MODEL_NAMES
from lfsr_cli.models.m2mt import HEADS, M2MT, PUBLISHED
from lfsr_cli.models.registry import Models
from lfsr_cli.models.spbp import SPBP, SPBPConfig


@dataclass(frozen=True)
class Size:
    """What the user asked for; None is the published value."""

    blocks: int | None = None
    channels: int | None = None
    width: int | None = None
    ablation: str | None = None


def starting_network(
    kind: str, scale: int | None, start: str | None, size: Size, seed: int
) -> tuple[M2MT | SPBP, dict[str, str | None] | None]:
    """With the name and hash of its checkpoint, if it has one."""
    torch.manual_seed(seed)
    if start is None:
        return _fresh(kind, Models([], scale).scale, size), None
    if start in (AUTO, BICUBIC) or any(astuple(size)):
        raise UsageError("--from takes a trained network, which sets the size; leave out the options that change it")
    models = Models([start], scale if start in MODEL_NAMES else None)
    network = models.network(start)
    if not isinstance(network, M2MT if kind == "m2mt" else SPBP):
        raise UsageError(f"{start} is not the network that this preset trains; change --preset")
    if scale not in (None, network.config.scale):
        if not (isinstance(network, M2MT) and (network.config.scale, scale) == (4, 2)):
            raise UsageError(
                f"{start} enlarges {network.config.scale}x; only M2MT-Net can go on at another scale, from 4x to 2x"
            )
        network = _halved(network)
    assert isinstance(network, M2MT | SPBP)
    return network, {"name": Path(start).name, "sha256": models.sha256(start)}


def _fresh(kind: str, scale: int, size: Size) -> M2MT | SPBP:
    if kind == "spbp":
        if size.width or size.ablation or scale != 2:
            raise UsageError("SPBP is trained at 2x, and has no --width or --ablation")
        return SPBP(SPBPConfig(scale, size.channels or 32, size.blocks or 10))
    if size.ablation not in (None, *ABLATIONS):
        raise UsageError(f"unknown ablation {size.ablation!r}; use {', '.join(ABLATIONS)}")
    if (size.channels or HEADS) % HEADS or (size.channels or 16) < 16:
        raise UsageError(f"--channels must be 16 or more, and a multiple of the {HEADS} heads")
    asked = {"blocks": size.blocks, "channels": size.channels, "correlation_width": size.width}
    sizes: dict[str, Any] = {name: value for name, value in asked.items() if value}
    return M2MT(replace(PUBLISHED[scale], ablation=size.ablation, **sizes))


def _halved(network: M2MT) -> M2MT:
    """Each sub-pixel at 2x starts as the mean of the four that it covers at 4x."""
    state, channels = network.state_dict(), network.config.channels
    state["tail.expand.weight"] = (
        state["tail.expand.weight"].view(2, 2, 2, 2, channels, channels).mean((1, 3)).flatten(0, 2)
    )
    state["tail.taps.weight"] = 0.3 * state["tail.taps.weight"]
    halved = M2MT(replace(network.config, scale=2))
    halved.load_state_dict(state)
    return halved
