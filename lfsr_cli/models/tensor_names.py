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


def differences(wanted: State, given: State) -> dict[str, list[str]]:
    """Lists the keys that keep `given` from loading, each kind under the words that introduce it."""
    kinds = {
        "it lacks": [key for key in wanted if key not in given],
        "it has the unknown": [key for key in given if key not in wanted],
        "its shapes differ in": [
            f"{key} ({tuple(given[key].shape)}, not {tuple(tensor.shape)})"
            for key, tensor in wanted.items()
            if key in given and given[key].shape != tensor.shape
        ],
    }
    return {kind: keys for kind, keys in kinds.items() if keys}


def count_keys(state: State, pattern: str) -> int:
    return sum(re.fullmatch(pattern, key) is not None for key in state)
