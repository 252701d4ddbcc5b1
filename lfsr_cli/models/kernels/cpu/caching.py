"""The cache of compiled kernels. It is Numba's, with a key that covers more, and with no trust in what it finds."""

import contextlib
import inspect
import pickle
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba.core import caching, serialize

SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))


def constants_in(function: Callable[..., Any]) -> dict[str, float]:
    """Finds the global numbers that Numba compiles into a kernel and the routines that it calls, such as `LEAK`."""
    constants = {}
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        if isinstance(value, int | float):
            constants[f"{function.__module__}.{name}"] = value
        elif inspect.isfunction(value):
            constants |= constants_in(value)
    return constants


class _WithChecksum(caching.CompileResultCacheImpl):
    """Damaged machine code would crash the process, or compute something else."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        payload = serialize.dumps(super().reduce(compiled))
        return zlib.crc32(payload), payload

    def rebuild(self, context: Any, stored: tuple[int, bytes]) -> Any:
        checksum, payload = stored
        if zlib.crc32(payload) != checksum:
            raise ValueError("the cached kernel is damaged")
        return super().rebuild(context, pickle.loads(payload))


class KernelCache(caching.FunctionCache):
    _impl_class = _WithChecksum

    def load_overload(self, signature: Any, context: Any) -> Any:
        """What cannot be loaded, as after a power cut, is compiled again."""
        try:
            return super().load_overload(signature, context)
        except Exception:  # noqa: BLE001 - Unpickling raises whatever damaged bytes lead it to.
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):  # The cache only saves time.
            super().save_overload(signature, compiled)

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        return *super()._index_key(signature, codegen), tuple(sorted(constants_in(self._py_func).items()))
