"""Super-resolution for light fields. Arrays are (view row, view column, pixel row, pixel column, colour)."""

import importlib
from typing import TYPE_CHECKING, Any

from lfsr_cli.errors import LfsrError

if TYPE_CHECKING:
    from lfsr_cli.api import LightField, evaluate, load, save, upscale

__all__ = ["LfsrError", "LightField", "evaluate", "load", "save", "upscale"]


def __getattr__(name: str) -> Any:
    """On first use, so that `lfsr --help` does not wait for NumPy and OpenCV."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("lfsr_cli.api"), name)
