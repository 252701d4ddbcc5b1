"""The names and orders of M2MT-Net's tensors in the authors' checkpoints, which lfsr's own files share."""

import math

import torch
from torch import Tensor

from lfsr_cli.models.m2mt.config import M2MTConfig
from lfsr_cli.models.tensor_names import State, count_keys, inverted, renamed

TELLING_KEY = "body.0.body.0.attention.ff_in.weight"
_BLOCK_LAYERS = {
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
_OUTER_LAYERS = {
    "head.body.0": "first.convs.0",
    **{f"head.body.{2 * i + 2}": f"head.convs.{i}" for i in range(3)},
    "tail.0": "tail.expand",
    "tail.3": "tail.taps",
}
_BY_CHANNEL_THEN_VIEW = (("merge.weight", 1), ("split.weight", 0), ("split.bias", 0))


def imported(published: State) -> tuple[M2MTConfig, State]:
    """Reads the network's size from its tensors, and gives the tensors as `M2MT` holds them."""
    channels = len(published["head.body.0.weight"])
    width, merged = published[TELLING_KEY].shape
    config = M2MTConfig(
        scale=math.isqrt(len(published["tail.0.weight"]) // channels),
        blocks=count_keys(published, r"body\.\d+\.body\.0\.attention\.ff_in\.weight"),
        channels=channels,
        correlation_width=width,
        views_per_side=math.isqrt(merged // channels),
    )

    state = renamed(published, _layers(config))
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


def exported(config: M2MTConfig, ours: State) -> State:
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
    return renamed(state, inverted(_layers(config)))


def _layers(config: M2MTConfig) -> dict[str, str]:
    return _OUTER_LAYERS | {
        f"body.{i}.body.{theirs}": f"blocks.{i}.{ours}"
        for i in range(config.blocks)
        for theirs, ours in _BLOCK_LAYERS.items()
    }


def _regrouped(tensor: Tensor, axis: int, outer: int) -> Tensor:
    """Reorders an axis that runs over (`outer`, inner) to (inner, `outer`)."""
    return tensor.unflatten(axis, (outer, -1)).transpose(axis, axis + 1).flatten(axis, axis + 1)
