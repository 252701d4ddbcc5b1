"""The tensor names and orders of the authors' checkpoints, which lfsr's own files share."""

import math
import re

import torch
from torch import Tensor

from lfsr_cli.models.m2mt import M2MTConfig
from lfsr_cli.models.spbp import SPBPConfig

State = dict[str, Tensor]

_M2MT_BLOCK_LAYERS = {
    "0.conv.0": "before.convs.0",
    "0.conv.2": "before.convs.1",
    "0.attention.ff_in": "merge",
    "0.attention.norm": "pixel_attention.norm",
    "0.attention.qkv.0": "pixel_attention.query",
    "0.attention.qkv.1": "pixel_attention.key",
    "0.attention.qkv.2": "pixel_attention.value",
    "0.attention.ff_out": "split",
    "1.linear_in": "view_transformer.enter",
    "1.norm": "view_transformer.attention_norm",
    "1.attention.out_proj": "view_transformer.mix",
    "1.feed_forward.0": "view_transformer.mlp_norm",
    "1.feed_forward.1": "view_transformer.widen",
    "1.feed_forward.3": "view_transformer.narrow",
    "1.linear_out": "view_transformer.leave",
    **{f"1.conv.body.{2 * i}": f"after.convs.{i}" for i in range(3)},
}
_M2MT_OUTER_LAYERS = {
    "head.body.0": "first.convs.0",
    **{f"head.body.{2 * i + 2}": f"head.convs.{i}" for i in range(3)},
    "tail.0": "tail.expand",
    "tail.3": "tail.taps",
}
_BY_CHANNEL_THEN_VIEW = (("merge.weight", 1), ("split.weight", 0), ("split.bias", 0))
_SPBP_OUTER_LAYERS = {
    "sub_mean": "subtract_mean",
    "add_mean": "add_mean",
    "conv_in": "first",
    "prelu1": "head.0",
    "feat_in": "head.1",
    "prelu2": "head.2",
    "block.prelu": "group_activation",
    "block.compress_out": "tail.0",
    "prelu3": "tail.1",
    "conv4": "tail.2",
    "prelu": "tail.4",
    "conv_out": "tail.5",
}


def is_m2mt(state: State) -> bool:
    return "body.0.body.0.attention.ff_in.weight" in state


def is_spbp(state: State) -> bool:
    return "block.upPac.0.weight" in state


def import_m2mt(published: State) -> tuple[M2MTConfig, State]:
    """The network's size, read from its tensors, and the tensors as `M2MT` holds them."""
    channels = len(published["head.body.0.weight"])
    width, merged = published["body.0.body.0.attention.ff_in.weight"].shape
    config = M2MTConfig(
        scale=math.isqrt(len(published["tail.0.weight"]) // channels),
        blocks=_count(published, r"body\.\d+\.body\.0\.attention\.ff_in\.weight"),
        channels=channels,
        correlation_width=width,
        views_per_side=math.isqrt(merged // channels),
    )

    state = _renamed(published, _m2mt_layers(config))
    state["tail.expand.weight"] = _regrouped(state["tail.expand.weight"].flatten(1), 0, channels)
    state["tail.taps.weight"] = state["tail.taps.weight"].reshape(channels, 9).T
    for i in range(config.blocks):
        block = f"blocks.{i}."
        for key in (f"{block}before.convs.{j}.weight" for j in range(2)):
            state[key] = state[key].squeeze(2)
        for name, axis in _BY_CHANNEL_THEN_VIEW:
            state[block + name] = _regrouped(state[block + name], axis, channels)
        for kind in ("weight", "bias"):
            query_key, value = state.pop(f"body.{i}.body.1.attention.in_proj_{kind}").split(2 * channels)
            state[f"{block}view_transformer.query_key.{kind}"] = query_key
            state[f"{block}view_transformer.value.{kind}"] = value
    return config, state


def export_m2mt(config: M2MTConfig, ours: State) -> State:
    state = dict(ours)
    state["tail.expand.weight"] = _regrouped(state["tail.expand.weight"], 0, config.scale**2)[..., None, None]
    state["tail.taps.weight"] = state["tail.taps.weight"].T.reshape(1, -1, 3, 3)
    for i in range(config.blocks):
        block = f"blocks.{i}."
        for key in (f"{block}before.convs.{j}.weight" for j in range(2)):
            state[key] = state[key].unsqueeze(2)
        for name, axis in _BY_CHANNEL_THEN_VIEW:
            state[block + name] = _regrouped(state[block + name], axis, config.views_per_side**2)
        for kind in ("weight", "bias"):
            parts = [state.pop(f"{block}view_transformer.{layer}.{kind}") for layer in ("query_key", "value")]
            state[f"body.{i}.body.1.attention.in_proj_{kind}"] = torch.cat(parts)
    return _renamed(state, _inverted(_m2mt_layers(config)))


def import_spbp(published: State) -> tuple[SPBPConfig, State]:
    """The network's size, read from its tensors, and the tensors as `SPBP` holds them."""
    expanded, features = published["block.upPac.0.weight"].shape[:2]
    config = SPBPConfig(math.isqrt(expanded // features), features, _count(published, r"block\.upPac\.\d+\.weight"))
    return config, _renamed(published, _spbp_layers(config))


def export_spbp(config: SPBPConfig, ours: State) -> State:
    return _renamed(ours, _inverted(_spbp_layers(config)))


def _m2mt_layers(config: M2MTConfig) -> dict[str, str]:
    return _M2MT_OUTER_LAYERS | {
        f"body.{i}.body.{theirs}": f"blocks.{i}.{ours}"
        for i in range(config.blocks)
        for theirs, ours in _M2MT_BLOCK_LAYERS.items()
    }


def _spbp_layers(config: SPBPConfig) -> dict[str, str]:
    layers = dict(_SPBP_OUTER_LAYERS)
    for i in range(config.groups):
        layers[f"block.upPac.{i}"] = f"groups.{i}.up"
        layers[f"block.downBlocks.{i}"] = f"groups.{i}.down"
        layers[f"block.uptranBlocks.{i}"] = f"groups.{i + 1}.squeeze_low"
        layers[f"block.downtranBlocks.{i}"] = f"groups.{i + 1}.squeeze_high"
    return layers


def _inverted(layers: dict[str, str]) -> dict[str, str]:
    return {ours: theirs for theirs, ours in layers.items()}


def _regrouped(tensor: Tensor, axis: int, outer: int) -> Tensor:
    """Reorders an axis that runs over (`outer`, inner) to (inner, `outer`)."""
    return tensor.unflatten(axis, (outer, -1)).transpose(axis, axis + 1).flatten(axis, axis + 1)


def _count(state: State, pattern: str) -> int:
    return sum(re.fullmatch(pattern, key) is not None for key in state)


def _renamed(state: State, layers: dict[str, str]) -> State:
    """Unknown keys stay as they are, for the strict load to refuse."""
    parts = ((key.rpartition("."), tensor) for key, tensor in state.items())
    return {layers.get(layer, layer) + dot + kind: tensor for (layer, dot, kind), tensor in parts}
