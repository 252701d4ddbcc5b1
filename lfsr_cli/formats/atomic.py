"""An output appears whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lfsr_cli.errors import OutputError
from lfsr_cli.formats.record import NAME_IN_FOLDER, sidecar_of
from lfsr_cli.formats.views import WRITTEN_NAME


def check_replaceable(path: Path, overwrite: bool) -> None:
    if not path.exists():
        return
    if not overwrite:
        raise OutputError("exists already; add --overwrite to replace it")
    if path.is_dir():
        strangers = [entry.name for entry in path.iterdir() if not WRITTEN_NAME.fullmatch(entry.name)]
        if strangers := [name for name in strangers if name not in (NAME_IN_FOLDER, ".DS_Store", "Thumbs.db")]:
            raise OutputError(
                f"holds {strangers[0]}, which lfsr did not write; move that away or choose another output"
            )


@contextmanager
def staged(path: Path, overwrite: bool) -> Iterator[Path]:
    """A place to write a file or folder, which moves to `path` if nothing is raised."""
    check_replaceable(path, overwrite)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".lfsr-partial-", dir=path.parent) as staging:
        new = Path(staging, "new")
        yield new
        check_replaceable(path, overwrite)
        if path.exists() and (path.is_dir() or new.is_dir()):
            path.rename(Path(staging, "old"))
        if new.is_file():  # the sidecar first, so that the output is never there without it
            sidecar_of(path).unlink(missing_ok=True)
            if sidecar_of(new).exists():
                sidecar_of(new).replace(sidecar_of(path))
        new.replace(path)
