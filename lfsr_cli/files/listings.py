"""Remembers what folders hold for the length of one run, so that none is listed again for each file in it."""

import functools
import uuid
from dataclasses import dataclass, field
from pathlib import Path

from lfsr_cli.files.names import is_clutter


@dataclass(frozen=True)
class Listings:
    """It holds only the identity of the run. So it travels cheaply to a worker, and can key other caches too."""

    run: uuid.UUID = field(default_factory=uuid.uuid4)

    def of(self, folder: Path) -> list[Path]:
        """Lists the entries in order, without clutter."""
        return _entries(self, folder)

    def find(self, folder: Path, *names: str) -> Path | None:
        """Gives the entry that has the first of `names`, in small letters or capitals."""
        entries = _by_name(self, folder)
        return next((entries[name.lower()] for name in names if name.lower() in entries), None)


@functools.lru_cache(32)
def _entries(listings: Listings, folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if not is_clutter(entry.name))


@functools.lru_cache(32)
def _by_name(listings: Listings, folder: Path) -> dict[str, Path]:
    return {entry.name.lower(): entry for entry in listings.of(folder)}
