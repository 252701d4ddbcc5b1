"""Names of files: those that a system leaves lying about, and those too long to be made."""

import os
import zlib

_LONGEST_NAME = 255  # Most file systems allow this many bytes.
_SYSTEM_NAMES = {"thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "$recycle.bin", "system volume information"}
_SYSTEM_NAMES |= {"@eadir", "lost+found", "icon\r"}


def is_clutter(name: str) -> bool:
    """Tells hidden files, such as a Mac's `._` twins, and what file managers and network drives keep for themselves."""
    return name.startswith(".") or name.lower() in _SYSTEM_NAMES


def fitting_name(stem: str, ending: str) -> str:
    """Joins the two. A stem that is too long is cut, and marked with its checksum so that it stays distinct."""
    if len(os.fsencode(stem + ending)) <= _LONGEST_NAME:
        return stem + ending
    ending = f"~{zlib.crc32(os.fsencode(stem)):08x}{ending}"
    while len(os.fsencode(stem + ending)) > _LONGEST_NAME:
        stem = stem[:-1]
    return stem + ending
