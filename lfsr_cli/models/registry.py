"""From what the user calls a model to its network."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lfsr_cli.errors import UsageError
from lfsr_cli.files.identity import digest
from lfsr_cli.models.catalogue import MODEL_NAMES, shipped_path
from lfsr_cli.models.checkpoints import architecture_of, load_network, read_tensors
from lfsr_cli.models.external import ModelFile, load_external
from lfsr_cli.models.network import Network


class Models:
    """The models of one run, which share a scale. Each network is loaded once, when it is first needed."""

    def __init__(
        self,
        names: Sequence[str],
        scale: int | None = None,
        model_files: Sequence[Path] = (),
        default_scale: int = 2,
    ) -> None:
        self.names: list[str] = []
        """They are distinct. A checkpoint that is given for several model files has the file's name added."""
        self.model_files: dict[str, ModelFile] = {}
        """Holds the outside code of each model that has some."""
        self._networks: dict[str, Network] = {}
        self._checkpoints: dict[str, Path] = {}
        self._loading = threading.Lock()
        files = [ModelFile(path) for path in model_files]
        checkpoints = [name for name in names if name not in MODEL_NAMES]
        for name in checkpoints:
            if not Path(name).is_file():
                raise UsageError(f"{name}: no such model or file; the models are {', '.join(MODEL_NAMES)}")
        if files and not checkpoints:
            raise UsageError("--model-file needs its checkpoint, as -m PATH")
        own_files = iter(_paired_in_order(checkpoints, files))
        for name in names:
            if name not in MODEL_NAMES:
                name = self._load(name, next(own_files), files, scale, is_repeated=checkpoints.count(name) > 1)
                scale = scale or self._networks[name].description.scale
            if name not in self.names:
                self.names.append(name)
        if unused := [file.path for file in files if file not in self.model_files.values()]:
            raise UsageError(f"{unused[0]}: no checkpoint goes with it; give one -m that fits for each --model-file")
        self.scale = scale or default_scale

    def add(self, name: str, network: Network) -> None:
        self.names.append(name)
        self._networks[name] = network

    def network(self, name: str) -> Network:
        with self._loading:
            if name not in self._networks:
                self._networks[name] = load_network(self.checkpoint(name))
        return self._networks[name]

    def checkpoint(self, name: str) -> Path:
        if path := self._checkpoint(name):
            return path
        raise UsageError(f"{name} is not one trained network; give a checkpoint, or another name from `lfsr models`")

    def sha256(self, name: str) -> str | None:
        """Gives the hash of the checkpoint, or None for a model that has no one file."""
        path = self._checkpoint(name)
        return digest(path, "sha256") if path else None

    def hashes(self, name: str) -> dict[str, Any]:
        """Gives what a report records of a model: the hash of its checkpoint, and that of its model file."""
        file = self.model_files.get(name)
        return {"weights_sha256": self.sha256(name), **({"model_file_sha256": file.sha256} if file else {})}

    def _checkpoint(self, name: str) -> Path | None:
        return self._checkpoints.get(name) or shipped_path(name, self.scale)

    def _load(
        self, name: str, own_file: ModelFile | None, files: list[ModelFile], scale: int | None, is_repeated: bool
    ) -> str:
        """Loads a checkpoint, and gives the name by which it is known from then on."""
        path = Path(name)
        file, network = _with_its_file(path, own_file, files, scale)
        if scale and not network.description.passes_for(scale):
            raise UsageError(f"{name}: this checkpoint enlarges {network.description.scale}x, not {scale}x")
        if file:
            name = f"{name} ({file.path})" if is_repeated else name
            self.model_files[name] = file
        self._networks[name] = network
        self._checkpoints[name] = path
        return name


def _paired_in_order(checkpoints: list[str], files: list[ModelFile]) -> Sequence[ModelFile | None]:
    """Gives each checkpoint its file, if there is one for each, or one for each that lfsr cannot load by itself."""
    if len(files) == len(checkpoints):
        return files
    needs_file = [bool(files) and not architecture_of(read_tensors(Path(name))) for name in checkpoints]
    remaining = iter(files if sum(needs_file) == len(files) else ())
    return [next(remaining, None) if is_needed else None for is_needed in needs_file]


def _with_its_file(
    path: Path, own_file: ModelFile | None, files: list[ModelFile], scale: int | None
) -> tuple[ModelFile | None, Network]:
    """An ablation often fits its parent's checkpoint, so a file other than its own must be the only one that fits."""
    state = read_tensors(path) if files else {}
    if own_file and (network := load_external(own_file, path, state, scale)):
        return own_file, network
    others = [file for file in files if file is not own_file]
    fitting = [(file, network) for file in others if (network := load_external(file, path, state, scale))]
    if len(fitting) > 1:
        names = " and ".join(str(file.path) for file, _ in fitting)
        raise UsageError(f"{path}: fits {names}; give one --model-file for each checkpoint, in the same order")
    return fitting[0] if fitting else (None, load_network(path, [file.path for file in files]))
