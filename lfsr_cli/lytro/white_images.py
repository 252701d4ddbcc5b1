"""Lists the white images in archives and folders. Archives are read in place."""

import contextlib
import functools
import logging
import re
import tarfile
from collections.abc import Callable, Iterator
from pathlib import Path

from lfsr_cli.errors import InputError, about
from lfsr_cli.files.identity import is_folder
from lfsr_cli.files.listings import Listings
from lfsr_cli.files.names import is_clutter
from lfsr_cli.lytro.container import Container, find, is_container, parse_json
from lfsr_cli.lytro.frames import CONTAINER_SUFFIXES, Frame, is_capture, open_capture, sidecar_info, tagged

log = logging.getLogger(__name__)

_MEMBER = re.compile(r"(.*mod_\d+)\.(raw|txt)", re.IGNORECASE)
_ARCHIVE = re.compile(r"caldata.*\.tar|data\.c\.\d+", re.IGNORECASE)
_FOLDER = re.compile(r"caldata.*|unitdata|cameras|sn-.*|t1calib|calibration|[ab]?\d{9,11}", re.IGNORECASE)
_FOLDERS_ABOVE = 3  # A card has DCIM/100PHOTO/ under the archive, and a library has two levels too.
_LARGEST_MEMBER = 2**28
Read = Callable[[], bytes]


@functools.lru_cache(16)
def whites_at(path: Path, listings: Listings) -> list[Frame]:
    """Lists those in the file or folder that the user gave. A capture given so is a photograph of a white wall."""
    with about(path, InputError):
        if is_folder(path):
            return _whites_in(_files_under(path))
        if is_container(path) and is_capture(path, listings):
            return [open_capture(path, listings)]
        # One volume, or one half of a pair, stands for them all.
        siblings = [file for file in listings.of(path.parent) if file.stem == path.stem and _is_calibration(file)]
        return _whites_in(sorted({path, *siblings}))


@functools.lru_cache(64)
def whites_around(folder: Path, listings: Listings) -> list[Frame]:
    places = [folder, *folder.parents][: _FOLDERS_ABOVE + 1]
    return [white for place in places for white in _whites_beside(place, listings)]


@functools.lru_cache(64)
def _whites_beside(place: Path, listings: Listings) -> list[Frame]:
    """Nobody asked for these, so what is wrong with one of them only draws a warning."""
    entries = []
    with contextlib.suppress(OSError):
        entries = listings.of(place)
    # Only a file that looks like calibration is opened, or every photograph around would be.
    names = (entry for entry in entries if _has_usual_name(entry) or entry.suffix.lower() == ".tar")
    files = [entry for entry in names if _has_usual_name(entry) or _starts_as_calibration(entry)]
    for folder in (entry for entry in entries if _FOLDER.fullmatch(entry.name) and is_folder(entry)):
        files += _files_under(folder)
    return _whites_in(files, lenient=True)


def _has_usual_name(file: Path) -> bool:
    return bool(_MEMBER.fullmatch(file.name) or _ARCHIVE.fullmatch(file.name))


def _starts_as_calibration(file: Path) -> bool:
    """Tells a renamed archive by its first few members, since a backup could have millions."""
    with contextlib.suppress(tarfile.TarError, OSError), tarfile.open(file, "r:") as archive:
        first_members = zip(range(200), archive, strict=False)
        return any(_MEMBER.fullmatch(member.name) for _, member in first_members)
    return False


def _is_calibration(file: Path) -> bool:
    if is_clutter(file.name) or not file.is_file():
        return False
    if _has_usual_name(file) or _starts_as_calibration(file):
        return True
    with contextlib.suppress(InputError, OSError):
        return file.suffix.lower() not in CONTAINER_SUFFIXES and find(Container(file).contents, "files") is not None
    return False


def _files_under(folder: Path) -> list[Path]:
    return [file for file in sorted(folder.rglob("*")) if _is_calibration(file)]


def _whites_in(files: list[Path], lenient: bool = False) -> list[Frame]:
    @contextlib.contextmanager
    def reading(name: object) -> Iterator[None]:
        try:
            with about(name, InputError):
                yield
        except InputError as error:
            if not lenient:
                raise
            log.warning("%s", error)

    members: dict[str, Read] = {}
    for file in files:  # All are listed first, since the halves of a frame may be in different volumes.
        with reading(file if lenient else file.name):
            members.update(_members(file))
    readers = {name.lower(): read for name, read in members.items()}
    whites = []
    for name, read in members.items():
        is_sensor_data = _MEMBER.fullmatch(name) and name.lower().endswith(".raw")
        if is_sensor_data and (read_sidecar := readers.get(name[:-3].lower() + "txt")):
            short_name = name[name.lower().rindex("mod_") :]
            with reading(short_name):
                document = parse_json(read_sidecar())
                if not tagged(document, "darkFrame") and tagged(document, "modulationFrame") is not False:
                    whites.append(Frame(short_name, sidecar_info(document), read))
    return whites


def _members(file: Path) -> Iterator[tuple[str, Read]]:
    if _MEMBER.fullmatch(file.name):
        yield str(file), file.read_bytes
    elif is_container(file):
        container = Container(file)
        entries = find(container.contents, "files")
        for entry in entries if isinstance(entries, list) else []:
            yield f"{file.parent}/{find(entry, 'name')}", functools.partial(container.read, find(entry, "dataRef"))
    else:
        for member in _tar_members(file):
            yield f"{file}/{member.name}", functools.partial(_read_range, file, member.offset_data, member.size)


def _tar_members(file: Path) -> list[tarfile.TarInfo]:
    try:
        with tarfile.open(file, "r:") as archive:
            files = [member for member in archive if member.isfile() and member.size <= _LARGEST_MEMBER]
    except tarfile.TarError as error:
        raise InputError("is not a whole tar archive; transfer the pairing data from the camera again") from error
    return [member for member in files if not is_clutter(member.name.rpartition("/")[2])]


def _read_range(file: Path, start: int, length: int) -> bytes:
    with file.open("rb") as opened:
        opened.seek(start)
        return opened.read(length)
