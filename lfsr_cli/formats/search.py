"""Turns the paths that a user names into inputs."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from lfsr_cli.errors import InputError
from lfsr_cli.formats import view_folder as views
from lfsr_cli.formats.reading import RAW_SUFFIXES, READABLE_SUFFIXES, ReadOptions
from lfsr_cli.formats.sidecar import sidecar_of
from lfsr_cli.forms import Layout
from lfsr_cli.lytro.frames import is_capture


@dataclass(frozen=True)
class Source:
    path: Path
    stem: Path
    """Its place within what was named, without an extension, for its output to mirror."""


def find_sources(
    paths: Sequence[Path], options: ReadOptions, recursive: bool = False, outputs: Collection[Path] = ()
) -> list[Source]:
    """A folder is one light field if it holds views, and otherwise stands for the files and folders of views in it.

    A search passes over `outputs`, given as resolved paths.
    """

    def search(folder: Path) -> Iterator[Path]:
        for entry in sorted(folder.iterdir()):
            if (
                entry.name.startswith((".", "__MACOSX", "$RECYCLE", "System Volume Information"))
                or entry.resolve() in outputs
            ):
                continue
            if _is_light_field(entry, options) if entry.is_dir() else _is_input(entry):
                yield entry
            elif recursive and entry.is_dir() and not entry.is_symlink():
                yield from search(entry)

    found: dict[Path, Source] = {}
    sidecars = {sidecar_of(path) for path in paths}  # which a shell's * names along with their files
    for path in (path for path in paths if path not in sidecars):
        inside = search(path) if path.is_dir() and not _is_light_field(path, options) else ()
        sources = [_source(entry, entry.relative_to(path)) for entry in inside]
        # What holds nothing stays in the list, so that reading it reports why.
        for source in sources or [_source(path, Path((path.resolve().name if path.is_dir() else path.name) or "root"))]:
            found.setdefault(source.path.resolve(), source)
    return list(found.values())


def _source(path: Path, name: Path) -> Source:
    return Source(path, name if path.is_dir() else name.with_suffix(""))


def _is_input(file: Path) -> bool:
    suffix = file.suffix.lower()
    return file.is_file() and (is_capture(file) if suffix in RAW_SUFFIXES else suffix in READABLE_SUFFIXES)


def _is_light_field(folder: Path, options: ReadOptions) -> bool:
    try:
        if not views.images_in(folder) or options.layout not in (None, Layout.VIEWS):
            return False
        return options.layout == Layout.VIEWS or options.grid is not None or views.holds_views(folder)
    except (InputError, OSError):
        return True  # a faulty one, which reading will report
