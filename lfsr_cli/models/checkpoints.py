"""One loader for both networks, from safetensors or the authors' `.pth` files."""

import pickle
from collections.abc import Sequence
from pathlib import Path

import safetensors.torch
import torch

from lfsr_cli.errors import ModelError
from lfsr_cli.models import published_layout
from lfsr_cli.models.external import ExternalNetwork, load_external
from lfsr_cli.models.m2mt import HEADS, M2MT
from lfsr_cli.models.published_layout import State
from lfsr_cli.models.spbp import SPBP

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
    if not (published_layout.is_m2mt(published) or published_layout.is_spbp(published)):
        others = (
            f", nor the network in {', '.join(map(str, model_files))}" if model_files else "; give its --model-file"
        )
        raise ModelError(f"{path}: its tensors fit neither M2MT-Net nor SPBP{others}")
    try:
        network, state = _build(published)
        network.load_state_dict({key: tensor.float().contiguous() for key, tensor in state.items()}, assign=True)
    except (KeyError, ValueError, RuntimeError, IndexError, ZeroDivisionError) as error:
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
