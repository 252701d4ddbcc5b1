"""The decorators that compile the kernels, and what the user sees and can do while they compile."""

import contextlib
import logging
import signal
import threading
from collections.abc import Callable
from typing import Any

import numba
from numba.core import event
from numba.extending import intrinsic, register_jitable

from lfsr_cli.models.kernels.cpu.caching import SOURCES, KernelCache

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}

# Unlike `njit`, `register_jitable` does not compile a function again for each constant that it is given.
routine = register_jitable(forceinline=False, _nrt=False, **_OPTIONS)
"""Decorates a function that only kernels call. It counts no references, so it can neither make nor return an array."""
inlined = register_jitable(forceinline=True, **_OPTIONS)
"""Decorates a function that only kernels call, and that is too small to be worth a call."""


@intrinsic
def compiled_once(_: Any) -> Any:
    """Keeps LLVM from copying the routine that calls this into each of its own callers, which slows the first run."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.function.attributes.add("noinline")

    return numba.types.none(), generate


def kernel(function: Callable[..., None]) -> Any:
    """Decorates a kernel that Python calls."""
    function.__qualname__ += f"_{SOURCES:08x}"  # Numba's cache notices changes only in a kernel's own file.
    dispatcher = numba.njit(function, nogil=True, **_OPTIONS)
    with contextlib.suppress(RuntimeError):  # Neither the package's folder nor the user's cache can be written to.
        dispatcher._cache = KernelCache(function)
    return dispatcher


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
        """Numba requires this method."""


class _HeldInterrupt(event.Listener):
    """Holds Ctrl-C back until a kernel is compiled. LLVM's callbacks would print it and then go on."""

    def __init__(self) -> None:
        self._depth = 0
        self._handler: Any = None
        self._received: list[int] = []

    def on_start(self, _: event.Event) -> None:
        if threading.current_thread() is threading.main_thread():
            self._depth += 1
            if self._depth == 1 and callable(signal.getsignal(signal.SIGINT)):
                self._handler = signal.signal(signal.SIGINT, lambda number, frame: self._received.append(number))

    def on_end(self, _: event.Event) -> None:
        if threading.current_thread() is not threading.main_thread():
            return
        self._depth -= 1
        if self._depth == 0 and self._handler:
            signal.signal(signal.SIGINT, self._handler)
            self._handler = None
            if self._received:
                self._received.clear()
                signal.raise_signal(signal.SIGINT)


event.register("numba:compile", _CompileNotice())
event.register("numba:compiler_lock", _HeldInterrupt())
