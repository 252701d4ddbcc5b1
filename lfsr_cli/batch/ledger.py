"""Remembers what each output in a folder was made from, so that a rerun knows what is done."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

import filelock

from lfsr_cli.errors import OutputError
from lfsr_cli.files import atomic

FOLDER_NAME = ".lfsr"
VERSION = 1


class State(Enum):
    NEW = "new"
    PARTIAL = "partial"
    DONE = "done"


@dataclass(frozen=True)
class Entry:
    """One output's record, lock and staging place."""

    out: Path
    target: Path

    @property
    def folder(self) -> Path:
        name = hashlib.sha1(os.fsencode(self.target.relative_to(self.out).as_posix())).hexdigest()[:20]
        return self.out / FOLDER_NAME / name

    def lock(self, timeout: float) -> filelock.BaseFileLock:
        """The system releases it when its process dies."""
        self.folder.mkdir(parents=True, exist_ok=True)
        return filelock.FileLock(self.folder / "lock", timeout=timeout)

    def check(self, recipe: dict[str, Any]) -> tuple[State, dict[str, Any]]:
        """With the record, if there is one. Raises if going on would replace something that the user may want."""
        record = _read(self.folder / "record.json")
        files = {self.out / name: digest for name, digest in record.get("files", {}).items()}
        present = [path for path in files if path.is_file()]
        if not present and not (files and self.target.is_dir()):
            atomic.check_replaceable(self.target, overwrite=False)
            return State.NEW, {}
        problems = {
            "was made from another input": record["recipe"].get("input") != recipe["input"],
            "was made with other settings": record["recipe"] != json.loads(json.dumps(recipe)),
            "was changed since lfsr wrote it": any(fingerprint(path) != files[path] for path in present),
        }
        if problem := next((problem for problem, holds in problems.items() if holds), None):
            raise OutputError(f"{self.target}: {problem}; add --overwrite to replace it")
        return State.DONE if len(present) == len(files) else State.PARTIAL, record

    def record(self, recipe: dict[str, Any], staged: Path, facts: dict[str, Any]) -> None:
        """Called before the files move into place: a run killed in between leaves an output known to be partial."""
        home = self.target.parent.relative_to(self.out)
        files = {
            (home / file.relative_to(staged)).as_posix(): fingerprint(file)
            for file in sorted(staged.rglob("*"))
            if file.is_file()
        }
        draft = staged.parent / "record.json"
        draft.write_text(json.dumps({"lfsr": VERSION, "recipe": recipe, "files": files, "facts": facts}, indent=1))
        draft.replace(self.folder / "record.json")


def recorded_outputs(out: Path) -> Iterator[Path]:
    """Resolved: every file that lfsr wrote there, and its folders of views."""
    for path in (out / FOLDER_NAME).glob("*/record.json"):
        record = _read(path)
        yield from (
            (out / name).resolve() for name in [*record.get("files", ()), *record.get("facts", {}).get("outputs", ())]
        )


def fingerprint(path: Path) -> str:
    """Of a file's content, or of the files directly in a folder."""
    if path.is_dir():
        files = [file for file in sorted(path.iterdir()) if file.is_file() and not file.name.startswith(".")]
        return hashlib.sha1("".join(map(fingerprint, files)).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha1").hexdigest()


def _read(path: Path) -> dict[str, Any]:
    """A damaged record is no record, which keeps its outputs from being replaced."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        record = json.loads(path.read_bytes())
        if record["lfsr"] == VERSION and all(isinstance(record[key], dict) for key in ("recipe", "files", "facts")):
            return record
    return {}
