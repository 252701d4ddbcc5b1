"""The decorators that compile the kernels, with their cache and the notice of a first run."""

import logging
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import event

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))

routine = numba.njit(no_cpython_wrapper=True, **_OPTIONS)
"""Decorates a function that only kernels call."""
inlined = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)


def kernel(function: Callable[..., None]) -> Any:
    """Decorates a kernel that Python calls."""
    function.__qualname__ += f"_{_SOURCES:08x}"  # Numba's cache notices changes only in a kernel's own file
    try:
        return numba.njit(function, nogil=True, cache=True, **_OPTIONS)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written to
        return numba.njit(function, nogil=True, **_OPTIONS)


class _CompileNotice(event.Listener):
    """Numba reports a compilation only when its cache has no copy."""

    given = False

    def on_start(self, _: event.Event) -> None:
        if not self.given:
            self.given = True
            logging.getLogger(__name__).info(
                "Compiling the CPU kernels. This takes some seconds, on the first run only."
            )

    def on_end(self, _: event.Event) -> None:
        """Numba requires it."""


event.register("numba:compile", _CompileNotice())
