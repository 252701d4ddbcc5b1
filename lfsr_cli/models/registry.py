"""From what the user calls a model to its network."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lfsr_cli.errors import ModelError, UsageError
from lfsr_cli.files.identity import digest
from lfsr_cli.models.catalogue import MODEL_NAMES, shipped_path
from lfsr_cli.models.checkpoints import architecture_of, load_network, read_record, read_tensors
from lfsr_cli.models.external import ExternalNetwork, load_external
from lfsr_cli.models.model_file import ModelFile
from lfsr_cli.models.network import Network
from lfsr_cli.models.options import USUAL_VIEWS


class Models:
    """The models of one run, which share a scale. Each network is loaded once, when it is first needed."""

    def __init__(
        self,
        names: Sequence[str],
        scale: int | None = None,
        model_files: Sequence[Path] = (),
        default_scale: int = 2,
        views: int | None = None,
        untrained_too: bool = False,
    ) -> None:
        """`views` is the grid for model files. With `untrained_too`, one that has no checkpoint is built as it is."""
        self.names: list[str] = []
        """They are distinct. A checkpoint that is given for several model files has the file's name added."""
        self.model_files: dict[str, ModelFile] = {}
        """Holds the outside code of each model that has some."""
        self._networks: dict[str, Network] = {}
        self._checkpoints: dict[str, Path] = {}
        self._loading = threading.Lock()
        self._views = views
        files = [ModelFile(path) for path in model_files]
        checkpoints = [name for name in names if name not in MODEL_NAMES]
        for name in checkpoints:
            if not Path(name).is_file():
                raise UsageError(f"{name}: no such model or file; the models are {', '.join(MODEL_NAMES)}")
        if files and not (checkpoints or untrained_too):
            raise UsageError("--model-file needs its checkpoint, as -m PATH")
        own_files = iter(_paired_in_order(checkpoints, files))
        for name in names:
            if name not in MODEL_NAMES:
                name = self._load(name, next(own_files), files, scale, is_repeated=checkpoints.count(name) > 1)
                scale = scale or self._networks[name].description.scale
            if name not in self.names:
                self.names.append(name)
        self.scale = scale or default_scale
        for file in [file for file in files if file not in self.model_files.values()]:
            if not untrained_too:
                raise UsageError(
                    f"{file.path}: no checkpoint goes with it; give one -m that fits for each --model-file"
                )
            network = ExternalNetwork.of_file(file, self.scale, views or USUAL_VIEWS)
            self.add(str(file.path), network.eval().requires_grad_(False))
            self.model_files[str(file.path)] = file

    def add(self, name: str, network: Network, place: int | None = None) -> None:
        self.names.insert(len(self.names) if place is None else place, name)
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
        file, network = _with_its_file(path, own_file, files, scale, self._views)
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
    path: Path, own_file: ModelFile | None, files: list[ModelFile], scale: int | None, views: int | None
) -> tuple[ModelFile | None, Network]:
    """An ablation often fits its parent's checkpoint, so a file other than its own must be the only one that fits."""
    state, record = (read_tensors(path), read_record(path)) if files else ({}, {})
    tried = {}
    for file in sorted(files, key=lambda file: file is not own_file):
        tried[file] = found = load_external(file, path, state, record, scale, views)
        if file is own_file and not isinstance(found, str):
            return file, found
    fitting = [(file, found) for file, found in tried.items() if not isinstance(found, str)]
    if len(fitting) > 1:
        names = " and ".join(str(file.path) for file, _ in fitting)
        raise UsageError(f"{path}: fits {names}; give one --model-file for each checkpoint, in the same order")
    if tried and not fitting and not architecture_of(state):
        file, mismatch = next(iter(tried.items()))
        raise ModelError(f"{path}: does not fit {file.path}: {mismatch}")
    return fitting[0] if fitting else (None, load_network(path))


def labelled(names: Sequence[str], labels: Sequence[str]) -> dict[str, str]:
    """Gives each name its label, or itself where the labels run out."""
    if len(labels) > len(names):
        raise UsageError(f"there are {len(labels)} labels for {len(names)} models; give one --label for each, in order")
    shown = [*labels, *names[len(labels) :]]
    if len(set(shown)) < len(shown) or not all(label.strip() for label in labels):
        raise UsageError("each model needs a --label of its own")
    return dict(zip(names, shown, strict=True))
