"""Loads and saves the networks that lfsr defines, as safetensors or the authors' `.pth` files."""

import contextlib
import json
import pickle
import re
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from lfsr_cli.errors import ModelError
from lfsr_cli.models.architectures import ARCHITECTURES
from lfsr_cli.models.network import BuiltInNetwork, TrainableNetwork
from lfsr_cli.models.tensor_names import State

_PLACES_OF_WEIGHTS = ("state_dict", "model", "model_state_dict", "net", "network", "params_ema", "params")
_WRAPPERS = re.compile(r"^(module\.|_orig_mod\.)+")  # Torch adds these for several GPUs and for a compiled network.
_PROFILER = re.compile(r"(^|\.)total_(ops|params)$")  # The profiler thop leaves these behind.


def architecture_of(stored: State) -> type[BuiltInNetwork] | None:
    return next((each for each in ARCHITECTURES.values() if each.recognises(stored)), None)


def load_network(path: Path) -> BuiltInNetwork:
    """Gives the trained network in fp32 on the CPU. Its kind, scale and size come from the tensors."""
    stored = read_tensors(path)
    architecture = architecture_of(stored)
    if architecture is None:
        tried = [each.title for each in ARCHITECTURES.values()]
        raise ModelError(
            f"{path}: its tensors fit none of {', '.join(tried)}; "
            "`lfsr evaluate --model-file` and `lfsr upscale --model-file` take other networks"
        )
    try:
        network, state = architecture.from_checkpoint(stored, read_record(path))
        network.load_state_dict({key: tensor.float().contiguous() for key, tensor in state.items()}, assign=True)
    except (KeyError, TypeError, ValueError, RuntimeError, IndexError, ZeroDivisionError) as error:
        cause = f"no tensor {error}" if isinstance(error, KeyError) else str(error).strip().splitlines()[-1].strip()
        raise ModelError(f"{path}: not a whole {architecture.title} checkpoint ({cause[:200]})") from error
    return network.eval().requires_grad_(False)


def read_tensors(path: Path) -> State:
    """Gives a checkpoint's tensors under the authors' names. Nothing in the file is run."""
    content = _content(path)
    places = [content, *map(content.get, _PLACES_OF_WEIGHTS)] if isinstance(content, dict) else []
    state = next((each for each in places if _holds_only_tensors(each)), None)
    if state is None:
        keys = f", only {', '.join(list(map(str, content))[:6])}" if isinstance(content, dict) and content else ""
        raise ModelError(f"{path}: holds no state_dict of tensors{keys}; save the network's state_dict()")
    state = {_WRAPPERS.sub("", str(key)): tensor for key, tensor in state.items() if not _PROFILER.search(str(key))}
    if not all(tensor.isfinite().all() for tensor in state.values()):
        raise ModelError(f"{path}: the weights hold NaN or infinity; use an earlier checkpoint")
    return state


def _holds_only_tensors(place: object) -> bool:
    return isinstance(place, dict) and bool(place) and all(isinstance(value, torch.Tensor) for value in place.values())


class _Inert:
    """Stands in for whatever else was saved beside the weights, such as arguments or a NumPy score."""

    def __init__(self, *arguments: object) -> None:
        """Nothing is kept."""

    def __setstate__(self, state: object) -> None:
        """Nothing is kept."""


def _inert_dict(*arguments: object) -> OrderedDict:
    return OrderedDict()


def _content(path: Path) -> Any:
    try:
        if path.suffix.lower() == ".safetensors":
            return safetensors.torch.load(path.read_bytes())  # Windows would not replace a file that is mapped.
        names = torch.serialization.get_unsafe_globals_in_checkpoint(path) if zipfile.is_zipfile(path) else []
        stand_ins: list[Any] = [(_inert_dict if "dict" in name.lower() else _Inert, name) for name in names]
        with torch.serialization.safe_globals(stand_ins):
            return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise ModelError(f"{path}: not a checkpoint of plain tensors; save its state_dict alone") from error
    except Exception as error:  # The unpickler raises whatever the bytes lead it to.
        raise ModelError(f"{path}: cannot be read as a checkpoint; is it complete?") from error


def read_record(path: Path) -> dict[str, Any]:
    """Gives the recipe and data of a checkpoint that `lfsr train` wrote. It is empty for any other."""
    if path.suffix.lower() != ".safetensors":
        content = _content(path)
        return content["lfsr"] if isinstance(content, dict) and isinstance(content.get("lfsr"), dict) else {}
    with safetensors.safe_open(path, "pt") as file, contextlib.suppress(KeyError, TypeError, ValueError):
        return dict(json.loads(file.metadata()["lfsr"]))
    return {}


def save_checkpoint(path: Path, network: TrainableNetwork, state: State, record: dict[str, Any]) -> None:
    """Writes `state`, which has the network's own names, as `.pth` or as safetensors."""
    stored = network.to_checkpoint(state, for_authors=path.suffix == ".pth")
    state = {key: tensor.contiguous().clone() for key, tensor in stored.items()}
    with path.open("wb") as file:
        if path.suffix == ".pth":
            torch.save({"epoch": 0, "state_dict": state, "lfsr": record}, file)  # BasicLFSR needs an epoch.
        else:
            file.write(safetensors.torch.save(state, {"lfsr": json.dumps(record)}))
