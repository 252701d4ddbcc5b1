"""Super-resolution for light fields. Arrays are (view row, view column, pixel row, pixel column, colour)."""

from typing import TYPE_CHECKING, Any

from lfsr_cli.api.files import convert, info, load, save
from lfsr_cli.api.measuring import attribute, bench, evaluate, submit
from lfsr_cli.api.networks import export, list_models, train
from lfsr_cli.api.pictures import depth, refocus, upscale, view
from lfsr_cli.errors import LfsrError

if TYPE_CHECKING:
    from lfsr_cli.lightfield import LightField

__all__ = [
    "LfsrError",
    "LightField",
    "attribute",
    "bench",
    "convert",
    "depth",
    "evaluate",
    "export",
    "info",
    "list_models",
    "load",
    "refocus",
    "save",
    "submit",
    "train",
    "upscale",
    "view",
]


def __getattr__(name: str) -> Any:
    """`LightField` is imported on first use, so that `lfsr --help` does not wait for NumPy and OpenCV."""
    if name != "LightField":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from lfsr_cli.lightfield import LightField

    return LightField
