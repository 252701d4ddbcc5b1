"""Helps a network translate between its own names for its tensors and those in the authors' checkpoints."""

import re

from torch import Tensor

State = dict[str, Tensor]


def renamed(state: State, layers: dict[str, str]) -> State:
    """Unknown keys stay as they are, for the strict load to refuse."""
    parts = ((key.rpartition("."), tensor) for key, tensor in state.items())
    return {layers.get(layer, layer) + dot + kind: tensor for (layer, dot, kind), tensor in parts}


def inverted(layers: dict[str, str]) -> dict[str, str]:
    return {ours: theirs for theirs, ours in layers.items()}


def count_keys(state: State, pattern: str) -> int:
    return sum(re.fullmatch(pattern, key) is not None for key in state)
