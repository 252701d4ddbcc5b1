"""Other people's networks, from a model file as BasicLFSR has them. This is the one place that runs outside code."""

import argparse
import functools
import importlib.util
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import torch
from torch import Tensor, nn

from lfsr_cli.errors import LfsrError, ModelError, UsageError
from lfsr_cli.models.m2mt import bicubic_views
from lfsr_cli.models.published_layout import State

_VIEWS = 5


@dataclass(frozen=True)
class ExternalConfig:
    scale: int
    file: Path
    views_per_side: int = _VIEWS


class ExternalNetwork(nn.Module):
    """Gives a network on view mosaics the calling contract of `M2MT`."""

    def __init__(self, network: nn.Module, config: ExternalConfig) -> None:
        super().__init__()
        self.network, self.config = network, config

    def forward(self, luma: Tensor) -> Tensor:
        batch, rows, columns, height, width = luma.shape
        mosaic = luma.transpose(2, 3).reshape(batch, 1, rows * height, columns * width)
        with _blamed_on(self.config.file):
            out = self.network(mosaic, [rows, columns])
            shape = tuple(out.shape)
        if shape != (due := (batch, 1, *(self.config.scale * side for side in mosaic.shape[2:]))):
            raise ModelError(f"{self.config.file}: its network gives {shape} where {due} is due; check -s")
        return out.reshape(batch, rows, -1, columns, self.config.scale * width).transpose(2, 3)

    def detail(self, luma: Tensor, window: int | None = None, margin: int = 0) -> Tensor:
        return self(luma) - bicubic_views(luma, self.config.scale)


def load_external(file: Path, checkpoint: Path, state: State, scale: int | None) -> ExternalNetwork | None:
    """None if the tensors do not fit the file's network. With no `scale`, it is the one at which they fit."""
    fitting: list[ExternalNetwork] = []
    for each in (2, 4):
        options = argparse.Namespace(
            angRes=_VIEWS, angRes_in=_VIEWS, angRes_out=_VIEWS, scale_factor=each, task="SR", model_name=file.stem
        )
        try:
            with _blamed_on(file):
                network = _module(file).get_model(options)
                shapes = {key: tensor.shape for key, tensor in network.state_dict().items()}
        except ModelError:
            if each == scale or (each == 4 and not fitting):  # a network may support one scale only
                raise
            continue
        if shapes == {key: tensor.shape for key, tensor in state.items()}:
            network.load_state_dict(state)
            fitting.append(ExternalNetwork(network, ExternalConfig(each, file)))
    if len(fitting) < 2:
        return next(iter(fitting), None)
    named = re.search(r"_([24])x_", checkpoint.name)
    if not (scale or named):
        raise UsageError(f"{checkpoint}: its tensors fit both scales; give -s")
    return fitting[(int(named[1]) if named else scale) == 4]


@functools.cache
def _module(file: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"lfsr_model_file_{file.stem}", file)
    if spec is None or spec.loader is None or not file.is_file():
        raise UsageError(f"{file}: --model-file takes a Python file")
    # Such files import from their own folder, and from the toolbox's root, two above model/SR.
    folders = file.resolve().parents
    sys.path += [str(folder) for folder in folders[: 3 if folders[0].parent.name == "model" else 1]]
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    arguments, sys.argv = sys.argv, sys.argv[:1]  # BasicLFSR parses the command line as it is imported
    try:
        spec.loader.exec_module(module)
    finally:
        sys.argv = arguments
    return module


@contextmanager
def _blamed_on(file: Path) -> Iterator[None]:
    """Also keeps what the file prints out of stdout, which may be JSON."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (LfsrError, torch.OutOfMemoryError):
        raise
    except Exception as error:
        raise ModelError(f"{file}: {type(error).__name__}: {(str(error).splitlines() or [''])[0]}") from error
