"""Keeps an index in a folder of the viewer's pages."""

import contextlib
import logging
from pathlib import Path

from lfsr_cli.batch.ledger import Entry, State, records_in
from lfsr_cli.batch.picture_tasks import INDEX_NAME, View
from lfsr_cli.errors import OutputError, about
from lfsr_cli.files import atomic
from lfsr_cli.rendering.viewer import index_page

log = logging.getLogger(__name__)


def update_index(out: Path) -> Path | None:
    """Lists the pages of this run and of earlier ones. An index that is someone else's, or was edited, stays."""
    entry = Entry(out, out / INDEX_NAME)
    if len(_pages_in(out)) < 2:
        return None
    try:
        with contextlib.ExitStack() as held:
            with about(entry.target, OutputError):
                if lock := entry.lock(patience=-1):
                    held.callback(lock.release)
            record = entry.read()
            is_ours = record and record.command == "index" and record.state() != State.EDITED
            with atomic.staged(entry.target, [entry.target] if is_ours else [], entry.folder) as staging:
                (staging.folder / INDEX_NAME).write_text(index_page(out, _pages_in(out)), "utf-8", "backslashreplace")
                entry.record({"command": "index"}, staging, {})
    except OutputError as error:
        log.warning("no index was written: %s", error)
        return None
    log.info("%s lists the pages", entry.target)
    return entry.target


def _pages_in(out: Path) -> list[Path]:
    records = [record for record in records_in(out) if record.command == View.command]
    return [page for record in records for page in record.files if page.is_file()]
