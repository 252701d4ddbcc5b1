"""Writes Lytro's containers and calibration archives, for the simulated camera."""

import hashlib
import io
import json
import tarfile
from collections.abc import Iterable, Mapping
from pathlib import Path


def as_json(document: object) -> bytes:
    return json.dumps(document).encode()


def name_of(payload: bytes) -> str:
    return "sha1-" + hashlib.sha1(payload).hexdigest()


def section(payload: bytes, kind: bytes = b"C") -> bytes:
    header = b"\x89LF" + kind + b"\r\n\x1a\n" + bytes(4) + len(payload).to_bytes(4, "big") + name_of(payload).encode()
    return header + bytes(35) + payload + bytes(-len(payload) % 16)


def container(sections: Iterable[bytes]) -> bytes:
    return b"\x89LFP\r\n\x1a\n\0\0\0\1\0\0\0\0" + b"".join(sections)


def volume(files: Mapping[str, bytes]) -> bytes:
    """Makes one of the F01's data.C.n."""
    contents = {"files": [{"name": "C:\\T1CALIB\\" + name, "dataRef": name_of(data)} for name, data in files.items()]}
    return container([section(as_json(contents), b"M"), *map(section, files.values())])


def write_tar(path: Path | str, files: Mapping[str, bytes], prefix: str = "unitdata/") -> None:
    with tarfile.open(path, "w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(prefix + name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
