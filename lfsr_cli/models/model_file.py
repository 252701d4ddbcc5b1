"""A model file as BasicLFSR has them. This is the one place that runs outside code."""

import argparse
import functools
import hashlib
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from torch import nn

from lfsr_cli.errors import LfsrError, ModelError, UsageError
from lfsr_cli.files.identity import digest

_RESULT_OF_PLUS = re.compile(rb"""\[["']SR["']\]|[{,]\s*["']SR["']\s*:|dict\(SR=""")
_folders_on_path: list[str] = []
"""Those of the model file that ran last. They stay on `sys.path`, for what it imports only when it is called."""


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

    @property
    def follows_plus(self) -> bool:
        """Whether it is written for BasicLFSR-plus, whose networks return their result under the key `SR`."""
        return bool(_RESULT_OF_PLUS.search(self._source))

    @property
    def weights_init(self) -> Callable[[nn.Module], Any] | None:
        return getattr(self._module, "weights_init", None)

    def digests(self) -> list[str]:
        """Gives the hashes of all the outside code that makes the network."""
        return [self.sha256, *sorted(digest(helper, "sha256") for helper in self.helpers)]

    def build(self, scale: int, views: int) -> nn.Module:
        options = argparse.Namespace(
            **dict.fromkeys(("angRes", "angRes_in", "angRes_out"), views),
            scale_factor=scale,
            task="SSR" if self.follows_plus else "SR",
            model_name=self.path.stem,
        )
        with blamed_on(self.path):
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
def blamed_on(file: Path | str) -> Iterator[None]:
    """It also keeps what the file prints out of stdout, which may be JSON."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (LfsrError, torch.OutOfMemoryError):
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {(str(error).splitlines() or [''])[0]}"
        if re.search("cuda|nvidia", cause, re.IGNORECASE) and not torch.cuda.is_available():
            libraries, stack = Path(torch.__file__).parents[1], traceback.extract_tb(error.__traceback__)
            frames = [each for each in stack if not Path(each.filename).is_relative_to(libraries)]
            place = f" at line {frames[-1].lineno} of {Path(frames[-1].filename).name}" if frames else ""
            cause = f"insists on CUDA{place}, and this machine has none; have it use the device of its input"
        raise ModelError(f"{file}: {cause}") from error
