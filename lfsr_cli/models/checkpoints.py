"""One loader for both networks, from safetensors or the authors' `.pth` files."""

import contextlib
import json
import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from lfsr_cli.errors import ModelError, UsageError
from lfsr_cli.models import published_layout
from lfsr_cli.models.external import ExternalNetwork, load_external
from lfsr_cli.models.m2mt import HEADS, M2MT, M2MTConfig
from lfsr_cli.models.published_layout import State
from lfsr_cli.models.spbp import SPBP, SPBPConfig

Network = M2MT | SPBP | ExternalNetwork


def load_network(path: Path, model_files: Sequence[Path] = (), scale: int | None = None) -> Network:
    """The trained network in a checkpoint, in fp32 on the CPU. Its kind, scale and size come from the tensors.

    The networks of `model_files` are tried first. `scale` is for those whose tensors do not show it.
    """
    published = read_tensors(path)
    if not all(tensor.isfinite().all() for tensor in published.values()):
        raise ModelError(f"{path}: the weights hold NaN or infinity; use an earlier checkpoint")
    for file in model_files:
        if external := load_external(file, path, published, scale):
            return external.eval().requires_grad_(False)
    ablated = read_record(path).get("network", {}) if "first.convs.0.weight" in published else {}
    if not (ablated or published_layout.is_m2mt(published) or published_layout.is_spbp(published)):
        others = (
            f", nor the network in {', '.join(map(str, model_files))}" if model_files else "; give its --model-file"
        )
        raise ModelError(f"{path}: its tensors fit neither M2MT-Net nor SPBP{others}")
    try:
        network, state = (M2MT(M2MTConfig(**ablated)), published) if ablated else _build(published)
        network.load_state_dict({key: tensor.float().contiguous() for key, tensor in state.items()}, assign=True)
    except (KeyError, TypeError, ValueError, RuntimeError, IndexError, ZeroDivisionError) as error:
        cause = f"no tensor {error}" if isinstance(error, KeyError) else str(error).strip().splitlines()[-1].strip()
        raise ModelError(f"{path}: not a whole M2MT-Net or SPBP checkpoint ({cause[:200]})") from error
    return network.eval().requires_grad_(False)


def read_tensors(path: Path) -> State:
    """A checkpoint's tensors under the authors' names. Nothing in the file is run."""
    try:
        if path.suffix.lower() == ".safetensors":
            content = safetensors.torch.load_file(path)
        else:
            content = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise ModelError(f"{path}: not a checkpoint of plain tensors; save its state_dict alone") from error
    except Exception as error:  # the unpickler raises whatever the bytes lead it to
        raise ModelError(f"{path}: cannot be read as a checkpoint; is it complete?") from error
    state = content.get("state_dict", content) if isinstance(content, dict) else None
    if not isinstance(state, dict) or not all(isinstance(value, torch.Tensor) for value in state.values()):
        raise ModelError(f"{path}: holds no state_dict of tensors")
    return {str(key).removeprefix("module."): tensor for key, tensor in state.items()}


def read_record(path: Path) -> dict[str, Any]:
    """The recipe and data of a checkpoint that `lfsr train` wrote. Empty for any other."""
    if path.suffix.lower() != ".safetensors":
        return {}
    with safetensors.safe_open(path, "pt") as file, contextlib.suppress(KeyError, TypeError, ValueError):
        return dict(json.loads(file.metadata()["lfsr"]))
    return {}


def save_checkpoint(path: Path, config: M2MTConfig | SPBPConfig, state: State, record: dict[str, Any]) -> None:
    """In the authors' layout, as `.pth` or safetensors. An ablation has no such layout, and keeps our own names."""
    if isinstance(config, SPBPConfig):
        state = published_layout.export_spbp(config, state)
    elif not config.ablation:
        state = published_layout.export_m2mt(config, state)
    elif path.suffix == ".pth":
        raise UsageError("the authors' code has no ablations, so there is no .pth of one")
    state = {key: tensor.contiguous().clone() for key, tensor in state.items()}
    with path.open("wb") as file:
        if path.suffix == ".pth":
            torch.save({"state_dict": state, "lfsr": record}, file)
        else:
            file.write(safetensors.torch.save(state, {"lfsr": json.dumps(record)}))


def _build(published: State) -> tuple[Network, State]:
    # On the meta device no time goes into random weights, and none can survive the load.
    if published_layout.is_m2mt(published):
        config, state = published_layout.import_m2mt(published)
        if config.channels % HEADS:
            raise ValueError(f"{config.channels} channels do not divide among {HEADS} heads")
        with torch.device("meta"):
            return M2MT(config), state
    spbp_config, state = published_layout.import_spbp(published)
    return SPBP(spbp_config), state
