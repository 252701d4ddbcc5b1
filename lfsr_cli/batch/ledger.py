"""Remembers what each output in a folder was made from, so that a rerun knows what is done and what is lfsr's."""

import contextlib
import hashlib
import json
import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path, PurePosixPath
from typing import Any

import filelock

from lfsr_cli.batch import old_records
from lfsr_cli.batch.task import Facts, Recipe
from lfsr_cli.errors import OutputError
from lfsr_cli.files.atomic import Staging
from lfsr_cli.files.identity import digest
from lfsr_cli.formats.sidecar import is_sidecar

log = logging.getLogger(__name__)

FOLDER_NAME = ".lfsr"
VERSION = 2
_RECORD_NAME = "record.json"
_OTHER_CONTENTS = {
    "white_image": "another white image",
    "model_file": "another model file",
    "truth": "another truth",
    "depth": "another depth map",
}


class State(Enum):
    ABSENT = auto()
    PARTIAL = auto()
    WHOLE = auto()
    EDITED = auto()


@dataclass(frozen=True)
class Record:
    version: int
    recipe: Recipe
    files: dict[Path, str]
    """Gives the SHA-1 of every file that lfsr wrote."""
    facts: Facts

    @property
    def command(self) -> str | None:
        return old_records.command_of(self.recipe) if self.version == 1 else self.recipe.get("command")

    def state(self) -> State:
        present = [path for path in self.files if path.is_file()]
        if all(map(is_sidecar, present)):
            return State.ABSENT
        if any(digest(path) != self.files[path] for path in present):
            return State.EDITED
        return State.WHOLE if len(present) == len(self.files) else State.PARTIAL

    def why_stale(self, recipe: Recipe, source: Path) -> str | None:
        """Says how `recipe` differs from the one that made the output, if it does."""
        made = old_records.upgraded(self.recipe, recipe, source) if self.version == 1 else self.recipe
        if made.get("input") != recipe["input"]:
            return "was made from another input"
        if (made.get("command"), made.get("settings")) != (recipe["command"], recipe["settings"]):
            return "was made with other settings"
        changed = [
            name for name in _OTHER_CONTENTS if made.get("contents", {}).get(name) != recipe["contents"].get(name)
        ]
        return f"was made with {_OTHER_CONTENTS[changed[0]]}" if changed else None


@dataclass(frozen=True)
class Entry:
    """One output's record, lock and staging place."""

    out: Path
    target: Path

    @property
    def folder(self) -> Path:
        name = hashlib.sha1(os.fsencode(self.target.relative_to(self.out).as_posix())).hexdigest()[:20]
        return self.out / FOLDER_NAME / name

    def lock(self, patience: float) -> filelock.BaseFileLock | None:
        """Takes the lock, which the system releases when this process dies. Raises filelock.Timeout if it is held.

        On a file system without locks it gives None. Two runs may then both make the output, and one of them fails.
        """
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.folder / "lock", timeout=patience)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise
        except (OSError, NotImplementedError) as error:
            log.debug("%s: going on without a lock: %s", self.folder, error)
            return None
        return lock

    def read(self) -> Record | None:
        record = _read(self.folder / _RECORD_NAME, self.out)
        if record and record.version > VERSION:
            raise OutputError(f"{self.target}: was made by a later lfsr; upgrade, or write elsewhere")
        return record

    def record(self, recipe: Recipe, staging: Staging, facts: Facts) -> None:
        """Has the record of what is staged move into place together with it."""
        home = self.target.parent.relative_to(self.out)
        files = {(home / file.relative_to(staging.folder)).as_posix(): digest(file) for file in staging.files()}
        fields = {"lfsr": VERSION, "recipe": recipe, "files": files, "facts": facts}
        staging.records[self.folder / _RECORD_NAME] = json.dumps(fields, indent=1)


def records_in(out: Path) -> Iterator[Record]:
    for path in (out / FOLDER_NAME).glob(f"*/{_RECORD_NAME}"):
        if record := _read(path, out):
            yield record


def _read(path: Path, out: Path) -> Record | None:
    """A damaged record is no record, which keeps its outputs from being replaced."""
    with contextlib.suppress(OSError, ValueError, TypeError, KeyError):
        fields: dict[str, Any] = json.loads(path.read_bytes())
        files = {out / name: sha1 for name, sha1 in dict(fields["files"]).items() if _lies_inside(name)}
        return Record(int(fields["lfsr"]), dict(fields["recipe"]), files, dict(fields["facts"]))
    return None


def _lies_inside(name: str) -> bool:
    """An output folder may come from someone else, and its records must not reach beyond it."""
    return not (Path(name).anchor or ".." in Path(name).parts or PurePosixPath(name).is_absolute())
