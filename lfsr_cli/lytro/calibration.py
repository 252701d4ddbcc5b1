"""Finds the white image for a capture. Archives are read in place."""

import functools
import logging
import re
import tarfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from lfsr_cli.errors import InputError, about
from lfsr_cli.lytro.container import Container, find, parse_json
from lfsr_cli.lytro.frames import Frame, sidecar_info, tagged

log = logging.getLogger(__name__)

_MEMBER = re.compile(r"(.*mod_\d+)\.(raw|txt)", re.IGNORECASE)
_ARCHIVE = re.compile(r"caldata.*\.tar|data\.c\.\d+", re.IGNORECASE)
_FOLDER = re.compile(r"caldata.*|unitdata|cameras|sn-.*|t1calib|calibration|[ab]?\d{9,10}", re.IGNORECASE)
_FOLDERS_ABOVE = 3  # a card has DCIM/100PHOTO/ under the archive, and a library has two levels too
_LARGEST_MEMBER = 2**28
Members = dict[str, Callable[[], bytes]]


@dataclass(frozen=True)
class Choice:
    white: Frame | None
    description: str


def choose_white(capture: Frame, path: Path, given: Path | None = None) -> Choice:
    """The embedded white image, or else the same camera's that is nearest in zoom, then in focus."""
    if capture.embedded_white:
        return Choice(capture.embedded_white, "embedded white image")
    wanted, whites = capture.info, _whites_at(given) if given else _whites_around(path.resolve().parent)
    if given and not whites:
        raise InputError(f"{given} holds no white images; give a caldata-*.tar, a data.C.* file or a folder of either")
    fitting = [
        white
        for white in whites
        if (white.info.width, white.info.height) == (wanted.width, wanted.height)
        and wanted.serial in (None, white.info.serial)
    ]
    if not fitting:
        if whites:
            seen = ", ".join(sorted({str(white.info.serial) for white in whites}))
            log.warning("%s: taken with camera %s, but the white images are of %s", path, wanted.serial, seen)
        return Choice(None, "no white image; measured on the photograph")
    white = min(
        fitting,
        key=lambda white: (
            abs(white.info.zoom_step - wanted.zoom_step),
            abs(white.info.focus_step - wanted.focus_step),
            -white.info.exposure_seconds,  # the F01 has a dim and a bright frame for each setting
        ),
    )
    return Choice(white, f"white image {white.name} (zoom {white.info.zoom_step:g}, focus {white.info.focus_step:g})")


def _whites_at(path: Path) -> list[Frame]:
    with about(path, InputError):
        if path.is_dir():
            files = [
                file
                for file in sorted(path.rglob("*"))
                if _MEMBER.fullmatch(file.name) or _ARCHIVE.fullmatch(file.name)
            ]
        else:  # one volume, or one half of a pair, stands for them all
            files = sorted(
                {path, *(file for file in path.parent.iterdir() if file.stem == path.stem and file.is_file())}
            )
            files = [
                file for file in files if file == path or _ARCHIVE.fullmatch(file.name) or _MEMBER.fullmatch(file.name)
            ]
        return _whites_in(_stamped(files))


def _whites_around(folder: Path) -> list[Frame]:
    """Calibration that nobody asked for must not stop a decode."""
    whites = []
    for place in [folder, *folder.parents][: _FOLDERS_ABOVE + 1]:
        try:
            entries = sorted(place.iterdir())
        except OSError:
            continue
        files = [entry for entry in entries if _ARCHIVE.fullmatch(entry.name) or _MEMBER.fullmatch(entry.name)]
        starts = {file.stem.lower(): file for file in files}.values()
        for start in [*starts, *(entry for entry in entries if _FOLDER.fullmatch(entry.name) and entry.is_dir())]:
            try:
                whites += _whites_at(start)
            except InputError as error:
                log.warning("%s", error)
    return whites


def _stamped(files: list[Path]) -> tuple[tuple[Path, int, int], ...]:
    return tuple((file, (status := file.stat()).st_size, status.st_mtime_ns) for file in files)


@functools.lru_cache(256)
def _whites_in(files: tuple[tuple[Path, int, int], ...]) -> list[Frame]:
    members: Members = {}
    for file, _, _ in files:  # all first: a frame's halves may be in different volumes
        members.update(_members(file))
    readers = {name.lower(): read for name, read in members.items()}
    whites = []
    for name, read in members.items():
        if (
            (match := _MEMBER.fullmatch(name))
            and match[2].lower() == "raw"
            and (sidecar := readers.get(name[:-3].lower() + "txt"))
        ):
            document = parse_json(sidecar())
            if not tagged(document, "darkFrame") and tagged(document, "modulationFrame") is not False:
                whites.append(Frame(name[name.lower().rindex("mod_") :], sidecar_info(document), read))
    return whites


def _members(file: Path) -> Iterator[tuple[str, Callable[[], bytes]]]:
    if _MEMBER.fullmatch(file.name):
        yield str(file), file.read_bytes
    elif file.suffix.lower() == ".tar":
        for member in _tar_members(file):
            yield f"{file}/{member.name}", functools.partial(_read_range, file, member.offset_data, member.size)
    else:
        container = Container(file)
        entries = find(container.contents, "files")
        for entry in entries if isinstance(entries, list) else []:
            yield f"{file.parent}/{find(entry, 'name')}", functools.partial(container.read, find(entry, "dataRef"))


def _tar_members(file: Path) -> list[tarfile.TarInfo]:
    try:
        with tarfile.open(file, "r:") as archive:
            return [member for member in archive if member.isfile() and member.size <= _LARGEST_MEMBER]
    except tarfile.TarError as error:
        raise InputError("is not a whole tar archive; transfer the pairing data from the camera again") from error


def _read_range(file: Path, start: int, length: int) -> bytes:
    with file.open("rb") as opened:
        opened.seek(start)
        return opened.read(length)
