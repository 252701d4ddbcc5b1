"""Lytro's container (`.lfp`, `.lfr`, `data.C.n`): sections named by their SHA-1, and a table of contents in JSON."""

import hashlib
import json
import struct
from pathlib import Path
from typing import Any

from lfsr_cli.errors import InputError

SIGNATURE = b"\x89LFP\r\n\x1a\n"
_CONTENTS, _DATA = b"\x89LFM\r\n\x1a\n", b"\x89LFC\r\n\x1a\n"
_SECTION_HEADER = struct.Struct(">8s4xI45s35x")
_FIRST_SECTION = 16
_MOST_SECTIONS = 10_000


def is_container(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(SIGNATURE)) == SIGNATURE


class Container:
    """Opening reads only the section headers and the table of contents."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._sections: dict[str, tuple[int, int]] = {}
        contents = None
        size = path.stat().st_size
        position = _FIRST_SECTION
        with path.open("rb") as file:
            if file.read(len(SIGNATURE)) != SIGNATURE:
                raise InputError("is not a Lytro file")
            for _ in range(_MOST_SECTIONS):
                file.seek(position)
                header = file.read(_SECTION_HEADER.size)
                if not header.strip(b"\0"):
                    break
                kind, length, name = _SECTION_HEADER.unpack(header.ljust(_SECTION_HEADER.size, b"\0"))
                start = position + _SECTION_HEADER.size
                if kind not in (_CONTENTS, _DATA) or start + length > size:
                    raise InputError(f"is cut short or damaged at byte {position:,}; copy it from the camera again")
                self._sections[name.decode("latin-1").lower()] = start, length
                contents = name.decode("latin-1") if kind == _CONTENTS else contents
                position = (start + length + 15) // 16 * 16
        if contents is None:
            raise InputError("is cut short: it has no table of contents; copy it from the camera again")
        self.contents = parse_json(self.read(contents))

    def __contains__(self, name: object) -> bool:
        """A reference may name a section that is not there."""
        return isinstance(name, str) and name.lower() in self._sections

    def read(self, name: Any) -> bytes:
        if name not in self:
            raise InputError("lacks a section that its table of contents names")
        start, length = self._sections[name.lower()]
        with self.path.open("rb") as file:
            file.seek(start)
            payload = file.read(length)
        if f"sha1-{hashlib.sha1(payload).hexdigest()}" != name.lower():
            raise InputError(f"has a bad checksum in the section at byte {start:,}; copy it from the camera again")
        return payload


def parse_json(content: bytes) -> Any:
    """Reads the first value only, since the F01 leaves stray bytes after it."""
    try:
        return json.JSONDecoder().raw_decode(content.decode("utf-8-sig", "replace").lstrip())[0]
    except (ValueError, RecursionError) as error:
        raise InputError("has metadata that is not JSON in UTF-8") from error


def find(tree: Any, *paths: str) -> Any:
    """Gives the value at the first of some dotted paths that exists, or None."""
    for path in paths:
        value = tree
        for key in path.split("."):
            if key == "0" and isinstance(value, list):
                value = next(iter(value), None)
            else:
                value = value.get(key) if isinstance(value, dict) else None
        if value is not None:
            return value
    return None
