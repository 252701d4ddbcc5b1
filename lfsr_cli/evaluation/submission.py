"""A submission to the NTIRE challenge: every view of every scene as an 8-bit BMP, in one ZIP."""

import logging
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from lfsr_cli.errors import InputError, UsageError, about
from lfsr_cli.evaluation.scenes import scene_name
from lfsr_cli.formats.reading import Reader
from lfsr_cli.imaging.colour import colour_channels, from_unit, in_full_range, to_unit
from lfsr_cli.lightfield import LightField
from lfsr_cli.progress import Progress, part_of
from lfsr_cli.upscaling.upscaler import Upscaler

log = logging.getLogger(__name__)

SCALE, VIEWS = 4, 5
_KINDS = {"real": "Real", "synth": "Synth"}
_KIND_IN_NAME = re.compile(r"(?<![a-z])(real|synth)(etic)?(?![a-z])", re.IGNORECASE)


def folders_in_zip(sources: Sequence[Path]) -> dict[str, Path]:
    """Gives each scene its folder, under Real or Synth as the nearest folder above it is named."""
    folders: dict[str, Path] = {}
    for source in sources:
        kinds = (_KIND_IN_NAME.search(folder.name) for folder in source.absolute().parents)
        if not (kind := next(filter(None, kinds), None)):
            raise UsageError(f"{source}: lies in no folder with Real or Synth in its name, so its place is unknown")
        folder = f"{_KINDS[kind[1].lower()]}/{scene_name(source).partition('.')[0]}"
        if folders.setdefault(folder, source) != source:
            raise UsageError(f"{folders[folder]} and {source} would both be {folder}; give the scenes of one phase")
    for lacking in set(_KINDS.values()) - {folder.partition("/")[0] for folder in folders}:
        log.warning("no scene lies under %s, and the challenge expects both kinds", lacking)
    return folders


def write_submission(
    path: Path, folders: dict[str, Path], reader: Reader, upscaler: Upscaler, progress: Progress
) -> list[dict[str, Any]]:
    results = []
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for index, (folder, source) in enumerate(folders.items()):
            stored = in_full_range(reader.read(source))
            with about(source, InputError, system_errors=False):
                if stored.grid != (VIEWS, VIEWS):
                    raise InputError("has {}x{} views, and the challenge takes 5x5".format(*stored.grid))
                views = LightField(to_unit(colour_channels(stored.data), stored.white), 1.0)
                stream = upscaler.run(views, progress=part_of(progress, index, len(folders))).stream
                for (u, v), view in stream.views:
                    picture = from_unit(view, 255, np.uint8).repeat(3 // view.shape[2], 2)
                    archive.writestr(f"{folder}/View_{u}_{v}.bmp", cv2.imencode(".bmp", picture[..., ::-1])[1].data)
            log.info("%s: enlarged to %s", source, folder)
            results.append({"input": str(source), "folder": folder, "size": list(stream.shape[2:4])})
    return results
