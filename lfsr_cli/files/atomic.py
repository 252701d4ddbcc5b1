"""An output appears whole or not at all."""

import glob
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lfsr_cli.errors import OutputError, about
from lfsr_cli.formats.sidecar import NAME_IN_FOLDER, sidecar_of

_OURS_TO_DELETE = re.compile(rf"(view_\d\d+|focus)_\d\d+\.\w+|{NAME_IN_FOLDER}|\.DS_Store|Thumbs\.db")


def check_replaceable(path: Path, overwrite: bool) -> None:
    with about(path, OutputError):
        if path.exists() and not overwrite:
            raise OutputError("exists already; add --overwrite to replace it")
        for entry in path.iterdir() if path.is_dir() else ():
            if not _OURS_TO_DELETE.fullmatch(entry.name):
                raise OutputError(f"holds {entry.name}, which lfsr did not write; move that away or write elsewhere")


@contextmanager
def staged(
    path: Path, overwrite: bool, scratch: Path | None = None, approve: Callable[[Path], None] = lambda folder: None
) -> Iterator[Path]:
    """A place of the same name as `path`. It, and whatever is written beside it, moves there if nothing is raised.

    The place lies in `scratch`, which must be on the same file system. `approve` sees its folder before the move.
    """
    check_replaceable(path, overwrite)
    scratch = scratch or path.parent
    with about(path, OutputError):
        scratch.mkdir(parents=True, exist_ok=True)
        staging = Path(tempfile.mkdtemp(prefix=_prefix(path), dir=scratch))
    try:
        with about(path, OutputError):
            (folder := staging / "new").mkdir()
            yield folder / path.name
        # Sidecars go first, so that an output is never there without its own.
        entries = sorted(folder.iterdir(), key=lambda entry: not entry.name.endswith(NAME_IN_FOLDER))
        for entry in entries:
            check_replaceable(path.parent / entry.name, overwrite or entry.name.endswith(NAME_IN_FOLDER))
        with about(path, OutputError):
            approve(folder)
            path.parent.mkdir(parents=True, exist_ok=True)
            if (folder / path.name).is_file() and not path.is_dir():
                sidecar_of(path).unlink(missing_ok=True)
            for entry in entries:
                target = path.parent / entry.name
                if target.exists() and (target.is_dir() or entry.is_dir()):
                    target.rename(staging / f"old {entry.name}"[:200])
                entry.replace(target)
        sweep(path, scratch)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def sweep(path: Path, scratch: Path) -> None:
    """Removes what killed runs left of their attempts at `path`."""
    for staging in scratch.glob(glob.escape(_prefix(path)) + "*"):
        shutil.rmtree(staging, ignore_errors=True)


def _prefix(path: Path) -> str:
    return f".{path.name[-50:]}.lfsr-partial-"
