"""Loads and saves the networks that lfsr defines, as safetensors or the authors' `.pth` files."""

import contextlib
import json
import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from lfsr_cli.errors import ModelError
from lfsr_cli.models.architectures import ARCHITECTURES
from lfsr_cli.models.network import BuiltInNetwork
from lfsr_cli.models.tensor_names import State


def architecture_of(stored: State) -> type[BuiltInNetwork] | None:
    return next((each for each in ARCHITECTURES.values() if each.recognises(stored)), None)


def load_network(path: Path, tried_files: Sequence[Path] = ()) -> BuiltInNetwork:
    """Gives the trained network in fp32 on the CPU. Its kind, scale and size come from the tensors.

    `tried_files` are the model files that did not fit it, for the message.
    """
    stored = read_tensors(path)
    architecture = architecture_of(stored)
    if architecture is None:
        tried = [*(each.title for each in ARCHITECTURES.values()), *map(str, tried_files)]
        raise ModelError(f"{path}: its tensors fit none of {', '.join(tried)}; give its own --model-file")
    try:
        network, state = architecture.from_checkpoint(stored, read_record(path))
        network.load_state_dict({key: tensor.float().contiguous() for key, tensor in state.items()}, assign=True)
    except (KeyError, TypeError, ValueError, RuntimeError, IndexError, ZeroDivisionError) as error:
        cause = f"no tensor {error}" if isinstance(error, KeyError) else str(error).strip().splitlines()[-1].strip()
        raise ModelError(f"{path}: not a whole {architecture.title} checkpoint ({cause[:200]})") from error
    return network.eval().requires_grad_(False)


def read_tensors(path: Path) -> State:
    """Gives a checkpoint's tensors under the authors' names. Nothing in the file is run."""
    try:
        if path.suffix.lower() == ".safetensors":
            content = safetensors.torch.load_file(path)
        else:
            content = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise ModelError(f"{path}: not a checkpoint of plain tensors; save its state_dict alone") from error
    except Exception as error:  # The unpickler raises whatever the bytes lead it to.
        raise ModelError(f"{path}: cannot be read as a checkpoint; is it complete?") from error
    state = content.get("state_dict", content) if isinstance(content, dict) else None
    if not isinstance(state, dict) or not all(isinstance(value, torch.Tensor) for value in state.values()):
        raise ModelError(f"{path}: holds no state_dict of tensors")
    if not all(tensor.isfinite().all() for tensor in state.values()):
        raise ModelError(f"{path}: the weights hold NaN or infinity; use an earlier checkpoint")
    return {str(key).removeprefix("module."): tensor for key, tensor in state.items()}


def read_record(path: Path) -> dict[str, Any]:
    """Gives the recipe and data of a checkpoint that `lfsr train` wrote. It is empty for any other."""
    if path.suffix.lower() != ".safetensors":
        return {}
    with safetensors.safe_open(path, "pt") as file, contextlib.suppress(KeyError, TypeError, ValueError):
        return dict(json.loads(file.metadata()["lfsr"]))
    return {}


def save_checkpoint(path: Path, network: BuiltInNetwork, state: State, record: dict[str, Any]) -> None:
    """Writes `state`, which has the network's own names, as `.pth` or as safetensors."""
    stored = network.to_checkpoint(state, for_authors=path.suffix == ".pth")
    state = {key: tensor.contiguous().clone() for key, tensor in stored.items()}
    with path.open("wb") as file:
        if path.suffix == ".pth":
            torch.save({"state_dict": state, "lfsr": record}, file)
        else:
            file.write(safetensors.torch.save(state, {"lfsr": json.dumps(record)}))
