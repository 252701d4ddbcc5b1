"""Makes stdout and stderr behave alike on every system."""

import errno
import io
import os
import sys
from typing import Any


class _WindowsPipe(io.FileIO):
    """Windows calls a write to a pipe without a reader an invalid argument."""

    _is_broken = False

    def write(self, data: Any) -> int:
        if self._is_broken:  # Python tries what is left again at exit, and would report a second failure.
            return len(data)
        try:
            return super().write(data)
        except OSError as error:
            if error.errno == errno.EINVAL:
                self._is_broken = True
                raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from error
            raise


def prepare_streams() -> None:
    """Names come out as they went in, whatever the locale."""
    sys.stdout = _as_utf8(sys.stdout, "surrogateescape")
    sys.stderr = _as_utf8(sys.stderr, "backslashreplace")


def _as_utf8(stream: Any, errors: str) -> Any:
    if isinstance(stream, io.TextIOWrapper):
        if os.name == "nt" and not stream.isatty():
            stream = io.TextIOWrapper(io.BufferedWriter(_WindowsPipe(stream.fileno(), "w", closefd=False)))
        stream.reconfigure(encoding="utf-8", errors=errors, line_buffering=True)
    return stream
