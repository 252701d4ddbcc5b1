"""Finds a JPEG with a hole in it. Decoders go on past one, and give a picture that is shifted or discoloured below."""

import re

import simplejpeg

from lfsr_cli.errors import InputError

_SURE_SIGNS = re.compile("premature end|bad Huffman|bad arithmetic|instead of RST", re.IGNORECASE)
_LOST_SECTOR = re.compile(rb"\0{256}[^\0\xff]|\xff{256}[^\xff\xd9]")
_END_OF_IMAGE = b"\xff\xd9"


def check_jpeg(content: bytes, scan_start: int) -> None:
    """It goes by libjpeg's warnings, on a decode at the smallest size. Most of those are harmless."""
    try:
        simplejpeg.decode_jpeg(content, "GRAY", min_height=1, min_width=1, strict=True)
    except ValueError as warning:
        # Bytes left over are padding in many cameras' files, and a sign of damage only if there is a blank in the data.
        scan = content[scan_start:].partition(_END_OF_IMAGE)[0]
        if _SURE_SIGNS.search(str(warning)) or _LOST_SECTOR.search(scan):
            raise InputError("is a JPEG that is cut short or has a hole in its data; copy it again") from warning
