"""One loader for both networks, from safetensors or the authors' `.pth` files."""

import pickle
from pathlib import Path

import safetensors.torch
import torch

from lfsr_cli.errors import ModelError
from lfsr_cli.models import published_layout
from lfsr_cli.models.m2mt import HEADS, M2MT
from lfsr_cli.models.published_layout import State
from lfsr_cli.models.spbp import SPBP

Network = M2MT | SPBP


def load_network(path: Path) -> Network:
    """The trained network in a checkpoint, in fp32 on the CPU. Its kind, scale and size come from the tensors."""
    published = read_tensors(path)
    try:
        network, state = _build(published)
        network.load_state_dict({key: tensor.float().contiguous() for key, tensor in state.items()}, assign=True)
    except (KeyError, ValueError, RuntimeError, IndexError, ZeroDivisionError) as error:
        cause = f"no tensor {error}" if isinstance(error, KeyError) else str(error).strip().splitlines()[-1].strip()
        raise ModelError(f"{path}: not a whole M2MT-Net or SPBP checkpoint ({cause[:200]})") from error
    if not all(tensor.isfinite().all() for tensor in network.parameters()):
        raise ModelError(f"{path}: the weights hold NaN or infinity; use an earlier checkpoint")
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


def _build(published: State) -> tuple[Network, State]:
    # On the meta device no time goes into random weights, and none can survive the load.
    if published_layout.is_m2mt(published):
        config, state = published_layout.import_m2mt(published)
        if config.channels % HEADS:
            raise ValueError(f"{config.channels} channels do not divide among {HEADS} heads")
        with torch.device("meta"):
            return M2MT(config), state
    if published_layout.is_spbp(published):
        spbp_config, state = published_layout.import_spbp(published)
        return SPBP(spbp_config), state
    raise ValueError("its tensors have the names of neither")
