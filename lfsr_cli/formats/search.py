"""Turns the paths that a user names into inputs, and accounts for every other file that it meets."""

import contextlib
import errno
import logging
import os
import stat
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lfsr_cli.errors import InputError, NotAnInputError
from lfsr_cli.files.identity import identity, is_folder
from lfsr_cli.files.names import is_clutter
from lfsr_cli.formats.reading import Reader
from lfsr_cli.formats.sidecar import is_sidecar, sidecar_of
from lfsr_cli.formats.sniffing import form_of
from lfsr_cli.formats.view_finding import images_in
from lfsr_cli.forms import Form
from lfsr_cli.lytro.frames import is_capture

log = logging.getLogger(__name__)

_MOST_NAMED = 3


@dataclass(frozen=True)
class Source:
    path: Path
    stem: Path
    """Its place within what was named, without an extension, for its output to mirror."""
    was_named: bool


@dataclass
class Found:
    sources: list[Source] = field(default_factory=list)
    passed_over: dict[Path, str] = field(default_factory=dict)
    """Gives the reason for each, as the rest of a sentence that begins with its name."""

    @property
    def paths(self) -> list[Path]:
        return [source.path for source in self.sources]

    def pass_over(self, sources: Sequence[Source], reason: str) -> None:
        self.passed_over |= {source.path: reason for source in sources}
        self.sources = [source for source in self.sources if source.path not in self.passed_over]

    def report(self) -> None:
        """Logs a line for each reason for which something was passed over."""
        by_reason = defaultdict(list)
        for path, reason in self.passed_over.items():
            by_reason[reason].append(str(path))
        for reason, paths in by_reason.items():
            names = ", ".join(paths[:_MOST_NAMED]) + (", ..." if len(paths) > _MOST_NAMED else "")
            log.info("passed over %d (%s): %s %s", len(paths), names, "it" if len(paths) == 1 else "each", reason)

    def passed_over_as_data(self) -> list[dict[str, str]]:
        return [{"path": str(path), "reason": reason} for path, reason in self.passed_over.items()]


def find_sources(paths: Sequence[Path], reader: Reader, recursive: bool, out: Path | None = None) -> Found:
    """A folder stands for the light field that its views make, and for the files and folders of views in it.

    The search does not enter the output folder `out`.
    """
    search = _Search(reader, recursive, identity(out) if out else None)
    found = Found(passed_over=search.passed_over)
    sidecars = {sidecar_of(path) for path in paths if path.name}  # A shell's * names them along with their files.
    seen = set()
    for path in (path for path in paths if path not in sidecars):
        inside = list(search.folder(path, is_named=True)) if is_folder(path) else []
        # What holds nothing stays in the list, so that reading it reports why.
        for entry in inside or [path]:
            if (real := os.path.realpath(entry)) not in seen:
                seen.add(real)
                found.sources.append(_source(entry, path))
            else:
                found.passed_over[entry] = "is another input under a second name"
    for source in found.sources:  # It may have been named as well as met.
        found.passed_over.pop(source.path, None)
    return found


def _source(path: Path, named: Path) -> Source:
    if path != named:
        stem = path.relative_to(named)
    else:  # A drive has no name, whether it is there or not.
        stem = Path((path.resolve() if is_folder(path) else path).name or "root")
    return Source(path, stem if is_folder(path) else stem.with_suffix(""), was_named=path == named)


@dataclass
class _Search:
    reader: Reader
    recursive: bool
    out: object
    """The identity of the output folder."""
    passed_over: dict[Path, str] = field(default_factory=dict)

    def folder(self, folder: Path, is_named: bool) -> Iterator[Path]:
        may_enter = is_named or (self.recursive and not folder.is_symlink())
        try:
            views = self.reader.view_files(folder)
            entries = sorted(folder.iterdir()) if may_enter or (views and not folder.is_symlink()) else []
        except (InputError, OSError):
            yield folder  # Reading it reports what is wrong with it.
            return
        if views:
            yield folder
        elif not may_enter:
            self.passed_over[folder] = self._why_not_entered(folder)
        members = {*views.places.values(), sidecar_of(folder)} if views else set()
        # A few pictures among views are their masks and thumbnails. Many are a library that holds some views too.
        among_views = views is not None and len(images_in(folder, self.reader.listings)) <= 2 * len(views.places)
        for entry in (entry for entry in entries if entry not in members):
            if reason := self._reason_to_pass_over(entry, among_views):
                self.passed_over[entry] = reason
            elif not may_enter:
                self.passed_over[entry] = "lies in a subfolder, which -r searches"
            elif is_folder(entry):
                yield from self.folder(entry, is_named=False)
            else:
                yield entry

    def _why_not_entered(self, folder: Path) -> str:
        if folder.is_symlink():
            return "is a link to a folder, which is searched only if it is named"
        return "is a subfolder, which -r searches"

    def _reason_to_pass_over(self, entry: Path, among_views: bool) -> str | None:
        if is_clutter(entry.name):
            return "is hidden, or belongs to the system"
        try:
            mode = entry.stat().st_mode
        except OSError as error:
            if not entry.is_symlink():
                return None
            return "is a link that leads in a circle" if error.errno == errno.ELOOP else "is a link that leads nowhere"
        if stat.S_ISDIR(mode):
            return "is the output folder" if identity(entry) == self.out else None
        if not stat.S_ISREG(mode):
            return "is a device, a pipe or a socket"
        if is_sidecar(entry):
            return "is the sidecar of another file"
        try:
            form = form_of(entry)
        except NotAnInputError as error:
            return str(error) if os.access(entry, os.R_OK) else "may not be read"
        if form == Form.RAW:
            return None if is_capture(entry, self.reader.listings) else "holds no capture, but calibration or the like"
        if among_views and (form == Form.IMAGE or self._is_one_picture(entry)):
            return "is a picture that lies among views and is not one of them; name it to have it read"
        return None

    def _is_one_picture(self, array_file: Path) -> bool:
        """Datasets keep a scene's depth map or its cameras' positions beside its views."""
        with contextlib.suppress(InputError):
            return self.reader.read(array_file, needed=1).metadata.stored_grid == (1, 1)
        return True
