"""What an input on the command line may stand for: the names that match it, or those on stdin."""

import glob
import os
import re
import sys
from typing import Any

from lfsr_cli.errors import UsageError

_SHELL_EXPANDS = os.name != "nt"
# The mark of UTF-16, or a line end or an extension that it has spelled with NULs.
_UTF16 = re.compile(rb"\A\xff\xfe|\A\xfe\xff|\0\n\0|\.\0[^\0]\0")


def with_wildcards(given: Any) -> Any:
    """Expands `*` and `?` in one input or a list of them, where the shell leaves that to the program."""
    if _SHELL_EXPANDS or given is None:
        return given
    if not isinstance(given, str):
        return [path for pattern in given for path in _matches(pattern)]
    path, *others = _matches(given)
    if others:
        raise UsageError(f"{given}: matches {1 + len(others)} names, and this command takes one")
    return path


def with_stdin(given: list[str]) -> list[str]:
    """Lets `-` stand for the paths on stdin, which come one a line or ended by NUL."""
    paths = [path for path in given if path != "-"]
    if len(paths) < len(given):
        content = sys.stdin.buffer.read()
        if _UTF16.search(content):
            raise UsageError("the list on stdin is in UTF-16; give it in UTF-8")
        text = content.decode("utf-8-sig", "surrogateescape")
        names = text.split("\0") if "\0" in text else map(str.strip, text.splitlines())
        paths += [name for name in names if name.strip()]
    return paths


def _matches(pattern: str) -> list[str]:
    """Brackets stand for themselves. A pattern that matches nothing stays, so that it is reported as missing."""
    return sorted(glob.glob(pattern.replace("[", "[[]"))) or [pattern]  # noqa: PTH207 - Path.glob takes no drive.
