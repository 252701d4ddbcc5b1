"""A folder with one image for each view."""

import re
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path

import cv2
import numpy as np

from lfsr_cli.errors import InputError, about
from lfsr_cli.formats.images import IMAGE_FORMATS, READABLE_SUFFIXES, check_size, read_image, write_image
from lfsr_cli.formats.view_names import Series, main_series
from lfsr_cli.imaging.colour import grey, to_unit
from lfsr_cli.lightfield import LightField, Position, ViewStream, central_views, five_axes
from lfsr_cli.memory import large_zeros
from lfsr_cli.parallel import cores

WRITTEN_NAME = re.compile(r"view_\d\d+_\d\d+\.\w+")
_THREADS = min(8, cores())
_ALIKE = 0.7  # the correlation of neighbouring views' thumbnails; separate photographs stay near 0


def images_in(folder: Path) -> list[Path]:
    paths = sorted(folder.iterdir())
    return [p for p in paths if p.suffix.lower() in READABLE_SUFFIXES and not p.name.startswith(".") and p.is_file()]


def holds_views(folder: Path) -> bool:
    return _are_views(main_series(images_in(folder)))


def _are_views(series: Series | None) -> bool:
    """False for ordinary photographs, even numbered ones."""
    return series is not None and (series.named_as_views or _look_alike(series))


def read_views(folder: Path, grid: Position | None = None, count: int | None = None) -> LightField:
    images = images_in(folder)
    if len(images) == 1 and WRITTEN_NAME.fullmatch(images[0].name):
        return _read_view(images[0])
    series = main_series(images)
    if series is None or not (grid or _are_views(series)):
        advice = "if its pictures are views, give --grid UxV" if images else "-r searches the folders in it"
        raise InputError(f"holds no light field; {advice}")
    stored = np.array(series.arrange(grid))
    files = central_views(stored, count)
    first = _read_view(files[0, 0])
    five_axes((*stored.shape, *first.data.shape[2:]))
    data, white = large_zeros((*files.shape, *first.data.shape[2:]), first.data.dtype), first.white
    with ThreadPoolExecutor(_THREADS) as pool:
        decoded = chain([first], pool.map(_read_view, files.flat[1:]))
        for position, view in zip(np.ndindex(files.shape), decoded, strict=True):
            if view.data.shape[2:4] != data.shape[2:4]:
                sizes = [f"{array.shape[3]}x{array.shape[2]}" for array in (view.data, data)]
                raise InputError(
                    f"{files.item(position).name} is {sizes[0]} pixels but {files[0, 0].name} is {sizes[1]}"
                )
            # An optimiser may have saved some views with fewer bits or channels than others.
            channels = max(_channels_to_hold(data.shape[4], view.data.shape[4]), data.shape[4])
            dtype = np.promote_types(data.dtype, view.data.dtype)
            data = _widened(data, channels, dtype)
            data[position] = _widened(view.data[0, 0], channels, dtype)
            white = max(white, view.white)
    return LightField(
        data, white, replace(first.metadata, source=folder, form="views", stored_grid=(len(stored), stored.shape[1]))
    )


def write_views(folder: Path, stream: ViewStream, image_format: str) -> None:
    check_size(stream.shape[2:4], image_format)
    folder.mkdir()
    suffix = IMAGE_FORMATS[image_format].suffixes[0]
    digits = max(2, len(str(max(stream.shape[:2]))))
    pending: deque[Future[None]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for (u, v), view in stream.views:
            path = folder / f"view_{u + 1:0{digits}}_{v + 1:0{digits}}{suffix}"
            pending.append(pool.submit(write_image, path, view, stream.white, stream.metadata, image_format))
            if len(pending) > _THREADS:  # so that views do not pile up in memory
                pending.popleft().result()
    for write in pending:
        write.result()


def _read_view(path: Path) -> LightField:
    with about(path.name, InputError):
        return read_image(path)


def _channels_to_hold(first: int, second: int) -> int:
    return (3 if max(first, second) >= 3 else 1) + (first % 2 == 0 or second % 2 == 0)


def _widened(samples: np.ndarray, channels: int, dtype: np.dtype) -> np.ndarray:
    if samples.dtype != dtype:
        if dtype != np.uint16:
            raise InputError("some views hold floats and others do not; save them alike")
        samples = samples * np.uint16(257)
    if samples.shape[-1] < 3 <= channels:
        samples = samples[..., [0, 0, *range(samples.shape[-1])]]
    if samples.shape[-1] < channels:
        opaque = np.iinfo(dtype).max if dtype.kind == "u" else 1
        samples = np.concatenate([samples, np.full_like(samples[..., :1], opaque)], -1)
    return samples


def _look_alike(series: Series) -> bool:
    """Judged on a few files from the middle, since the first views of a Lytro grid may be black."""
    files = list(series.files.values())
    start = max(0, len(files) // 2 - 2)
    pictures = []
    for path in files[start : start + 4]:
        try:
            pictures.append(read_image(path))
        except (InputError, OSError):
            continue  # reported when it is read for use
    if len(files) < 4 or len(pictures) < 2 or len({picture.data.shape[:4] for picture in pictures}) > 1:
        return False
    thumbnails = [
        cv2.resize(grey(to_unit(p.data[0, 0], p.white)), (16, 16), interpolation=cv2.INTER_AREA) for p in pictures
    ]
    likeness = [cv2.matchTemplate(a, b, cv2.TM_CCOEFF_NORMED)[0, 0] for a, b in pairwise(thumbnails)]
    return bool(min(thumbnail.std() for thumbnail in thumbnails) > 1e-4 and np.median(likeness) > _ALIKE)
