"""Other people's networks, from a model file as BasicLFSR has them. This is the one place that runs outside code."""

import argparse
import functools
import hashlib
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType

import torch
from torch import Tensor, nn

from lfsr_cli.errors import LfsrError, ModelError, UsageError
from lfsr_cli.files.identity import digest
from lfsr_cli.models.network import TRAINING_PATCH, Colour, Description, Network, bicubic_planes
from lfsr_cli.models.options import SCALES, Precision
from lfsr_cli.models.tensor_names import State

_VIEWS = 5
_folders_on_path: list[str] = []
"""Those of the model file that ran last. They stay on `sys.path`, for what it imports only when it is called."""


class ExternalNetwork(Network):
    """Wraps a network that takes its views as one mosaic."""

    def __init__(self, network: nn.Module, scale: int, file: Path) -> None:
        super().__init__()
        self.network = network
        self.file = file
        # It is known to work only in fp32, and on the patches that it was trained on.
        self.description = Description(
            scale=scale,
            views=_VIEWS,
            colour=Colour.LUMA,
            tile=TRAINING_PATCH,
            overlap=8,
            smallest_input=TRAINING_PATCH,
            precisions=(Precision.FP32,),
        )

    def forward(self, inputs: Tensor) -> Tensor:
        batch, rows, columns, height, width = inputs.shape
        scale = self.description.scale
        mosaic = inputs.transpose(2, 3).reshape(batch, 1, rows * height, columns * width)
        with _blamed_on(self.file):
            out = self.network(mosaic, [rows, columns])
            shape = tuple(out.shape)
        if shape != (due := (batch, 1, scale * rows * height, scale * columns * width)):
            raise ModelError(f"{self.file}: its network gives {shape} where {due} is due; check -s")
        return out.reshape(batch, rows, -1, columns, scale * width).transpose(2, 3)

    def detail(self, inputs: Tensor, window: int | None = None, margin: int = 0) -> Tensor:
        return self(inputs) - bicubic_planes(inputs, self.description.scale)


class ModelFile:
    """A Python file with `get_model`. It is run when it is first needed, apart from any other such file."""

    def __init__(self, path: Path) -> None:
        if path.suffix != ".py" or not path.is_file():
            raise UsageError(f"{path}: --model-file takes a Python file")
        self.path = path
        self.helpers: set[Path] = set()
        """The files beside it, or in its toolbox, that it has imported."""
        self._source = path.read_bytes()
        self.sha256 = hashlib.sha256(self._source).hexdigest()
        # Such files import from their own folder, and from the toolbox's root, two above model/SR.
        folders = path.resolve().parents
        self._folders = [str(folder) for folder in folders[: 3 if folders[0].parent.name == "model" else 1]]

    def digests(self) -> list[str]:
        """Gives the hashes of all the outside code that makes the network."""
        return [self.sha256, *sorted(digest(helper, "sha256") for helper in self.helpers)]

    def build(self, scale: int) -> nn.Module:
        options = argparse.Namespace(
            angRes=_VIEWS, angRes_in=_VIEWS, angRes_out=_VIEWS, scale_factor=scale, task="SR", model_name=self.path.stem
        )
        with _blamed_on(self.path):
            if _folders_on_path != self._folders or "_module" not in vars(self):
                _import_from(self._folders)
            network = self._module.get_model(options)
            self.helpers.update(_imported_from(self._folders).values())
            network.state_dict()
        return network

    @functools.cached_property
    def _module(self) -> ModuleType:
        name = f"lfsr_model_file_{self.sha256[:12]}"
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(self.path.resolve())
        arguments = sys.argv
        sys.argv = arguments[:1]  # BasicLFSR parses the command line as it is imported.
        try:
            exec(compile(self._source, module.__file__, "exec"), vars(module))
        finally:
            sys.argv = arguments
        return module


def load_external(file: ModelFile, checkpoint: Path, state: State, scale: int | None) -> ExternalNetwork | None:
    """Gives None if the tensors do not fit the file's network. With no `scale`, it is the one at which they fit."""
    fitting: dict[int, ExternalNetwork] = {}
    for each in SCALES:
        try:
            network = file.build(each)
        except ModelError:
            if each == scale or (each == SCALES[-1] and not fitting):  # A network may support one scale only.
                raise
            continue
        if _shapes(network.state_dict()) == _shapes(state):
            network.load_state_dict(state)
            fitting[each] = ExternalNetwork(network, each, file.path).eval().requires_grad_(False)
    if len(fitting) < 2:
        return next(iter(fitting.values()), None)
    named = re.search(r"_([24])x_", checkpoint.name)
    if not (chosen := int(named[1]) if named else scale):
        raise UsageError(f"{checkpoint}: its tensors fit both scales; give -s")
    return fitting[chosen]


def _shapes(state: State) -> dict[str, torch.Size]:
    return {key: tensor.shape for key, tensor in state.items()}


def _import_from(folders: list[str]) -> None:
    """Forgets the last file's helpers, since another toolbox or a later edit may have others of the same names."""
    for name in _imported_from(_folders_on_path):
        del sys.modules[name]
    for folder in _folders_on_path:
        if folder in sys.path:
            sys.path.pop(len(sys.path) - 1 - sys.path[::-1].index(folder))
    _folders_on_path[:] = folders
    sys.path += folders


def _imported_from(folders: list[str]) -> dict[str, Path]:
    """Finds the modules that were imported through these entries of `sys.path`, with their files."""
    found = {}
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        stems = (str(Path(folder, *name.split("."))) for folder in folders if str(file).startswith(folder))
        is_ours = name.partition(".")[0] in (__name__.partition(".")[0], "__main__")
        if not is_ours and any(file in (f"{stem}.py", str(Path(stem, "__init__.py"))) for stem in stems):
            found[name] = Path(str(file))
    return found


@contextmanager
def _blamed_on(file: Path) -> Iterator[None]:
    """It also keeps what the file prints out of stdout, which may be JSON."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (LfsrError, torch.OutOfMemoryError):
        raise
    except Exception as error:
        raise ModelError(f"{file}: {type(error).__name__}: {(str(error).splitlines() or [''])[0]}") from error
