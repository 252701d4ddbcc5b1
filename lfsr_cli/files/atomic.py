"""The one place where lfsr replaces or deletes a file.

An output is written in a staging folder, and moves into place whole or not at all. It may displace only the files
that the caller lists as replaceable: those that a record says lfsr wrote, or the one that the user named.
"""

import contextlib
import os
import platform
import shutil
import time
import uuid
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from lfsr_cli.errors import OutputError, about, cause_of
from lfsr_cli.files.identity import identity, is_folder

_PREFIX = ".lfsr-partial-"
_IN_USE = (5, 32)  # Windows has these two codes for it.
_PAUSES = (0.01, 0.03, 0.1, 0.3, 1, 2)


class _NotPutBackError(OutputError):
    """The disk failed during a replace and again while that was undone, so the staging folder must stay."""


def check_free(path: Path, overwrite: bool) -> None:
    """Refuses, before any work is done, a file that the user named and that cannot be written."""
    if is_folder(path):
        raise OutputError(f"{path}: is a folder; move it away or write elsewhere")
    if os.path.lexists(path) and not overwrite:
        raise OutputError(f"{path}: exists already; add --overwrite to replace it")


def check_writable(folder: Path) -> None:
    """Refuses, before any work is done, a folder that cannot be written to or made. On Windows, only trying tells."""
    existing = next((each for each in (folder, *folder.absolute().parents) if each.exists()), folder)
    trial = existing / _staging_name()
    try:
        trial.mkdir()
    except OSError as error:
        raise OutputError(f"cannot be written to ({cause_of(error)}); choose another folder") from error
    shutil.rmtree(trial, ignore_errors=True)


def in_the_way(path: Path) -> OutputError:
    return OutputError(f"{path}: exists, and lfsr has no record of writing it; move it away or write elsewhere")


@dataclass
class Staging:
    folder: Path
    """What is written here appears in the destination, under the same names."""
    records: dict[Path, str] = field(default_factory=dict)
    """Texts to put in place together with the files, by their final paths. They replace their older selves."""

    def files(self) -> list[Path]:
        return sorted(path for path in self.folder.rglob("*") if path.is_file())


@contextlib.contextmanager
def staged(path: Path, replaceable: Collection[Path] = (), scratch: Path | None = None) -> Iterator[Staging]:
    """Gives a place in which to write `path`, and whatever belongs beside it.

    If nothing is raised, all of that moves into place and the `replaceable` files are gone. The place lies in
    `scratch`, which must be on the same file system.
    """
    scratch = scratch or path.parent
    home = scratch / _staging_name()
    with about(path, OutputError):
        sweep(scratch)
        (home / "new").mkdir(parents=True)
    keep = False
    try:
        with about(path, OutputError):
            staging = Staging(home / "new")
            yield staging
        moves = _moves(staging, path.parent, replaceable)
        with about(path, OutputError):
            for number, (target, text) in enumerate(staging.records.items()):
                # A record goes first, so that a run which is killed leaves an output known to be partial.
                moves.insert(0, (home / f"record {number}", target))
                moves[0][0].write_text(text, "utf-8")
            _commit(moves, [*replaceable, *staging.records], home / "old")
    except _NotPutBackError:
        keep = True
        raise
    finally:
        if not keep:
            shutil.rmtree(home, ignore_errors=True)


@contextlib.contextmanager
def staged_file(path: Path, overwrite: bool) -> Iterator[Path]:
    """Gives the place in which to write one file that the user named."""
    check_free(path, overwrite)
    with staged(path, [path] if overwrite else []) as staging:
        yield staging.folder / path.name


def sweep(scratch: Path, alone: bool = False) -> None:
    """Removes what killed runs left. Unless this run is known to be `alone` there, it must see that they are dead."""
    for folder in scratch.glob(f"{_PREFIX}*-*-*"):
        machine, process = folder.name.removeprefix(_PREFIX).split("-")[:2]
        if alone or (machine == _machine() and process.isdecimal() and not _is_running(int(process))):
            shutil.rmtree(folder, ignore_errors=True)


def _staging_name() -> str:
    return f"{_PREFIX}{_machine()}-{os.getpid()}-{uuid.uuid4().hex[:8]}"


def _machine() -> str:
    return f"{zlib.crc32(os.fsencode(platform.node())):08x}"


def _is_running(process: int) -> bool:
    import psutil  # It is slow to import, and seldom needed.

    return psutil.pid_exists(process)


def _moves(staging: Staging, destination: Path, replaceable: Collection[Path]) -> list[tuple[Path, Path]]:
    """Pairs each new entry with its place. A new folder moves as a whole, and one that exists gets its files."""
    allowed = set(map(identity, replaceable)) - {None}

    def moves_from(folder: Path, into: Path) -> Iterator[tuple[Path, Path]]:
        # Sidecars go first, so that an output is never there without its own.
        for entry in sorted(folder.iterdir(), key=lambda entry: (entry.suffix != ".json", entry.name)):
            target = into / entry.name
            if entry.is_dir() and is_folder(target):
                yield from moves_from(entry, target)
            elif os.path.lexists(target) and (is_folder(target) or identity(target) not in allowed):
                raise in_the_way(target)
            else:
                yield entry, target

    return list(moves_from(staging.folder, destination))


def _commit(moves: list[tuple[Path, Path]], displaced: list[Path], aside: Path) -> None:
    """Makes all the moves or none. The `displaced` files wait in `aside` until it is known which."""
    old = [path for path in dict.fromkeys(displaced) if path.is_file()]
    if len(moves) == 1 and old == [moves[0][1]]:
        _move(moves[0][0], old[0])  # The system does this much in one step.
        return
    steps = [(path, aside / str(number) / path.name) for number, path in enumerate(old)] + moves
    begun = []
    try:
        for source, target in steps:
            target.parent.mkdir(parents=True, exist_ok=True)
            begun.append((source, target))
            _move(source, target)
    except BaseException:
        try:
            for source, target in reversed(begun):
                if not os.path.lexists(source):
                    _move(target, source)
        except OSError as error:
            raise _NotPutBackError(f"could not be replaced, nor put back; its old files are in {aside}") from error
        raise


def _move(source: Path, target: Path) -> None:
    """Windows moves nothing that is open, and its virus scanners and indexers open every new file for a moment."""
    for pause in (*_PAUSES, None):
        try:
            source.replace(target)
            return
        except PermissionError as error:
            if pause is None or getattr(error, "winerror", None) not in _IN_USE:
                raise
            time.sleep(pause)
