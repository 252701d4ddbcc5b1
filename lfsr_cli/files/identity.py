"""Knows a file by what it is and what it holds, however its path is spelled."""

import hashlib
import os
from collections.abc import Hashable, Iterable
from pathlib import Path

from lfsr_cli.errors import UsageError


def identity(path: Path) -> Hashable | None:
    """Gives the same value for every name of one file or folder, and None where there is nothing."""
    try:
        status = path.stat()
    except OSError:
        return None
    # Some network drives give their files no numbers.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path).casefold()


def is_folder(path: Path) -> bool:
    """Unlike `Path.is_dir`, it never raises for a name that is too long or a place that is locked."""
    return os.path.isdir(path)  # noqa: PTH112


def digest(path: Path, algorithm: str = "sha1") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


class Inputs:
    """What a command reads, and so must never replace. A folder stands for itself and for every file in it."""

    def __init__(self, paths: Iterable[Path], with_contents: bool = True) -> None:
        self._identities: set[Hashable] = set()
        for path in paths:
            entries = path.glob("*") if with_contents and is_folder(path) else ()
            inside = [entry for entry in entries if not is_folder(entry)]
            self._identities.update(map(identity, [path, *inside]))
        self._identities.discard(None)

    def protect_from(self, outputs: Iterable[Path]) -> None:
        for path in outputs:
            if identity(path) in self._identities:
                raise UsageError(f"{path}: writing here would replace an input; choose another output")
