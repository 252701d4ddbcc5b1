"""Reads the recipes of version 1, which lfsr 0.1.0 wrote, so that its finished outputs still count as done."""

import contextlib
import hashlib
from pathlib import Path
from typing import Any

from lfsr_cli.batch.task import Recipe
from lfsr_cli.files.identity import digest, is_folder
from lfsr_cli.files.names import is_clutter
from lfsr_cli.formats.sniffing import form_of
from lfsr_cli.forms import Form

_DEFAULTS = {"chroma": "auto", "aperture": 1.0, "border": 15}
_VIEWER_VIEWS = 5  # A page held so many unless the user asked for others.
_RENAMED = {"form": "to"}
_KEPT_ELSEWHERE = ("task", "input", "reading", "upscaling", "truth")


def command_of(old: dict[str, Any]) -> str:
    if old.get("task") == "Write":
        return "upscale" if old.get("upscaling") else "convert"
    return str(old.get("task")).lower()


def upgraded(old: dict[str, Any], current: Recipe, source: Path) -> Recipe:
    """Gives the recipe of today that stands for `old`. What that did not record is taken to be as in `current`."""
    with contextlib.suppress(KeyError, TypeError, AttributeError):  # A damaged recipe matches no other.
        contents = {**current["contents"], "truth": current["contents"].get("truth", "?") if old.get("truth") else None}
        settings = _settings(old, is_capture=form_of(source) == Form.RAW)
        if old["task"] == "View" and settings.get("views") == _VIEWER_VIEWS and "views" not in current["settings"]:
            del settings["views"]
        return {
            "command": command_of(old),
            "input": current["input"] if old["input"] in _fingerprints(source) else None,
            "settings": settings,
            "contents": contents,
        }
    return {}


def _settings(old: dict[str, Any], is_capture: bool) -> dict[str, Any]:
    reading = old["reading"]
    settings = {_RENAMED.get(name, name): value for name, value in old.items() if name not in _KEPT_ELSEWHERE}
    settings |= old["upscaling"] or {"as_is": old["task"] == "View"}
    settings["layout"] = "image" if reading["layout"] == "single" else reading["layout"]
    settings["grid"] = reading["grid"]
    # `convert` had a count for captures only to save work, which today is no setting.
    settings["views"] = reading["views"] or (reading["raw_views"] if is_capture and old["upscaling"] else None)
    given = {name: value for name, value in settings.items() if value is not None and value is not False}
    return {name: value for name, value in given.items() if value != _DEFAULTS.get(name)}


def _fingerprints(source: Path) -> list[str]:
    """A folder's covered all its files. A file manager may have added its own since, so those are also left out."""
    if not is_folder(source):
        return [digest(source)]
    files = {file: digest(file) for file in sorted(source.iterdir()) if file.is_file() and file.name[0] != "."}
    without_clutter = [sha1 for file, sha1 in files.items() if not is_clutter(file.name)]
    return [hashlib.sha1("".join(parts).encode()).hexdigest() for parts in (files.values(), without_clutter)]
