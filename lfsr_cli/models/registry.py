"""From what the user calls a model to its network."""

import hashlib
import threading
from collections.abc import Sequence
from pathlib import Path

from lfsr_cli.errors import UsageError
from lfsr_cli.models.catalogue import MODEL_NAMES, shipped_path
from lfsr_cli.models.checkpoints import Network, load_network
from lfsr_cli.models.spbp import SPBP

SCALES = (2, 4)


class Models:
    """The models of one run, which share a scale. Each network is loaded once, when it is first needed."""

    def __init__(
        self,
        names: Sequence[str | Path],
        scale: int | None = None,
        model_files: Sequence[Path] = (),
        default_scale: int = 2,
    ) -> None:
        if scale not in (None, *SCALES):
            raise UsageError(f"the scale must be 2 or 4, not {scale}")
        self.names = list(dict.fromkeys(map(str, names)))
        self._networks: dict[str, Network] = {}
        self._loading = threading.Lock()
        checkpoints = [name for name in self.names if name not in MODEL_NAMES]
        if model_files and not checkpoints:
            raise UsageError("--model-file needs its checkpoint, as -m PATH")
        for name in checkpoints:
            if not Path(name).is_file():
                raise UsageError(f"{name}: no such model or file; the models are {', '.join(MODEL_NAMES)}")
            network = self._networks[name] = load_network(Path(name), model_files, scale)
            own = network.config.scale
            if scale not in (None, own) and not (isinstance(network, SPBP) and scale == own**2):
                raise UsageError(f"{name}: this checkpoint enlarges {own}x, not {scale}x")
            scale = scale or own
        self.scale = scale or default_scale

    def add(self, name: str, network: Network) -> None:
        self.names.append(name)
        self._networks[name] = network

    def network(self, name: str) -> Network:
        with self._loading:
            if name not in self._networks:
                self._networks[name] = load_network(self.path(name))
        return self._networks[name]

    def sha256(self, name: str) -> str | None:
        """Of the checkpoint's file. None for what has no one file."""
        path = self.path(name)
        has_file = path.is_file() and (name not in MODEL_NAMES or path != Path(name))
        return hashlib.sha256(path.read_bytes()).hexdigest() if has_file else None

    def path(self, name: str) -> Path:
        return shipped_path(name, self.scale) or Path(name)
