"""Reads and writes a folder with one image for each view."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from lfsr_cli.errors import InputError, about
from lfsr_cli.formats.arrangements import Arrangement
from lfsr_cli.formats.gathering import gather_views
from lfsr_cli.formats.images.reading import read_image
from lfsr_cli.formats.images.writing import Encoding, write_image
from lfsr_cli.forms import Form
from lfsr_cli.lightfield import LightField, Position, ViewStream
from lfsr_cli.parallel import cores

_MOST_THREADS = 8


def view_stems(grid: tuple[int, ...]) -> dict[Position, str]:
    """Gives the names under which lfsr writes views, without their extension."""
    digits = max(2, len(str(max(grid))))
    return {(u, v): f"view_{u + 1:0{digits}}_{v + 1:0{digits}}" for u, v in np.ndindex(grid)}


def read_views(folder: Path, files: Arrangement[Path], count: int | None) -> LightField:
    """Reads the central `count` views a side, or with None, all of them."""

    def read(path: Path) -> LightField:
        with about(path.name, InputError):
            return read_image(path)

    with ThreadPoolExecutor(min(_MOST_THREADS, cores())) as pool:
        light_field = gather_views(files, count, lambda paths: pool.map(read, paths), lambda path: path.name)
    return replace(light_field, metadata=replace(light_field.metadata, source=folder, form=Form.VIEWS))


def write_views(folder: Path, stream: ViewStream, encoding: Encoding) -> None:
    encoding.check_size(stream.shape[2:4])
    folder.mkdir()
    stems = view_stems(stream.shape[:2])
    pending: deque[Future[None]] = deque()
    threads = min(_MOST_THREADS, cores())
    with ThreadPoolExecutor(threads) as pool:
        for position, view in stream.views:
            path = folder / (stems[position] + encoding.format.suffix)
            pending.append(pool.submit(write_image, path, view, stream.white, stream.metadata, encoding))
            if len(pending) > threads:  # Otherwise views would pile up in memory.
                pending.popleft().result()
    for write in pending:
        write.result()
