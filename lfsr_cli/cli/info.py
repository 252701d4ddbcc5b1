"""`lfsr info`."""

from typing import Any

import typer

import lfsr_cli
from lfsr_cli.cli.batch import Inputs
from lfsr_cli.cli.command import Call, Json, command, print_json
from lfsr_cli.cli.inputs import with_stdin

_CHANNELS = {1: "grey", 2: "grey and alpha", 3: "RGB", 4: "RGB and alpha"}
_CAMERA_FACTS = {
    "make": "{}",
    "model": "{}",
    "taken": "{}",
    "focal_length_mm": "{} mm",
    "f_number": "f/{}",
    "exposure_seconds": "{} s",
    "iso": "ISO {}",
    "zoom_step": "zoom step {}",
    "focus_step": "focus step {}",
}
_THUMBNAIL_FACTS = {
    "likeness": "likeness {:.2f}",
    "stops": "exposure {:+.2f} EV",
    "red_stops": "red {:+.2f} EV",
    "blue_stops": "blue {:+.2f} EV",
}


@command(lfsr_cli.info, everyday="--decode --recursive")
def info(call: Call, inputs: Inputs, as_json: Json = False) -> None:
    """Say what an input is.

    It prints how many views there are, their size and type of number, how far things move between them, and whether the
    file holds a location. For a capture, it adds the camera's settings and the calibration that would be used.

    \b
    Example:
      lfsr info DCIM/ -r --json
    """
    report = call(with_stdin(inputs))
    if as_json:
        print_json(report)
    for facts in () if as_json else report["results"]:
        print(_as_text(facts))
    raise typer.Exit(1 if report["errors"] else 0)


def _comparison(found: dict[str, Any]) -> str:
    parts = [text.format(found[key]) for key, text in _THUMBNAIL_FACTS.items() if found[key] is not None]
    if found["turn"] != 1:
        parts.append(f"turned as by EXIF orientation {found['turn']}")
    followed = " and ".join(found["followed"])
    return ", ".join(parts) + (f"; lfsr follows it in {followed}" if followed else "; lfsr keeps to the metadata")


def _as_text(facts: dict[str, Any]) -> str:
    has_views = facts["grid"] != [1, 1]
    size = f"{facts['width']} wide x {facts['height']} high, {_CHANNELS[facts['channels']]}"
    camera = {
        key: f"{value:.4g}" if isinstance(value, float) else value for key, value in (facts["camera"] or {}).items()
    }
    lines = {
        "form": facts["form"],
        "variable": facts["variable"],
        "grid": "{} rows x {} columns of views".format(*facts["grid"]) if has_views else "a single image",
        "size": size if facts["size_is_exact"] else f"about {size}",
        "depth": f"{facts['dtype']}, white at {facts['white']:g}",
    }
    if not facts["size_is_exact"]:
        lines["disparity"] = "add --decode to measure it"
    elif has_views:
        lines["disparity"] = facts["disparity_range"] and "{:+} to {:+} pixels a view".format(*facts["disparity_range"])
        lines["orientation"] = facts["orientation"] or "unknown: too little parallax or texture to tell"
    lines["camera"] = ", ".join(form.format(camera[key]) for key, form in _CAMERA_FACTS.items() if key in camera)
    lines["location"] = (
        facts["has_location"] and "it says where it was taken (GPS); `lfsr convert --strip` leaves that out"
    )
    lines["calibration"] = facts["calibration"]
    lines["thumbnail"] = facts["against_thumbnail"] and _comparison(facts["against_thumbnail"])
    return "\n".join([facts["path"], *(f"  {name:12} {text}" for name, text in lines.items() if text)])
