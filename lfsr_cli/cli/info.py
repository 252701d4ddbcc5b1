"""`lfsr info`."""

import json
from typing import Annotated, Any

import typer

from lfsr_cli.cli import options
from lfsr_cli.cli.reporting import log, reporting
from lfsr_cli.errors import InputError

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


def info(
    inputs: options.Inputs,
    decode: Annotated[
        bool, typer.Option("--decode", help="Decode raw captures, for their exact size and their disparity.")
    ] = False,
    recursive: options.Recursive = False,
    layout: options.InputLayout = None,
    grid: options.Grid = None,
    calibration: options.Calibration = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    verbose: options.Verbose = False,
) -> None:
    """Say what an input is.

    Its form, grid, size, depth, disparity and orientation, and for a capture the camera and calibration.

    \b
    Example:
      lfsr info DCIM/ -r --json
    """
    with reporting(quiet, verbose):
        from lfsr_cli.diagnostics.description import describe
        from lfsr_cli.formats.search import find_sources

        reading = options.reading(layout, grid, None, calibration)
        results, errors = [], []
        for source in find_sources(options.inputs(inputs), reading, recursive):
            try:
                results.append(describe(source.path, reading, decode))
            except InputError as error:
                log.exception("%s", error)
                errors.append({"path": str(source.path), "error": str(error)})
                continue
            if not as_json:
                print(_as_text(results[-1]))
        if as_json:
            print(json.dumps({"results": results, "errors": errors}, indent=2))
        raise typer.Exit(1 if errors else 0)


def _as_text(facts: dict[str, Any]) -> str:
    several, measured = facts["grid"] != [1, 1], facts["size_is_exact"]
    disparity = facts["disparity_range"] and "{:+} to {:+} pixels a view".format(*facts["disparity_range"])
    camera = {
        key: f"{value:.4g}" if isinstance(value, float) else value for key, value in (facts["camera"] or {}).items()
    }
    lines = {
        "form": facts["form"],
        "grid": "{} rows x {} columns of views".format(*facts["grid"]) if several else "a single image",
        "size": "about " * (not measured)
        + f"{facts['width']} wide x {facts['height']} high, {_CHANNELS[facts['channels']]}",
        "depth": f"{facts['dtype']}, white at {facts['white']:g}",
        "disparity": disparity if measured else "add --decode to measure it",
        "orientation": several
        and measured
        and (facts["orientation"] or "unknown: too little parallax or texture to tell"),
        "camera": ", ".join(form.format(camera[key]) for key, form in _CAMERA_FACTS.items() if key in camera),
        "calibration": facts["calibration"],
    }
    return "\n".join([facts["path"], *(f"  {name:12} {text}" for name, text in lines.items() if text)])
