"""Tells from its first bytes what kind of file an input is."""

import contextlib
import re
import zipfile
from pathlib import Path

from lfsr_cli.errors import NotAnInputError
from lfsr_cli.files.identity import is_folder
from lfsr_cli.formats.images import tiff
from lfsr_cli.formats.images.reading import IMAGE_SUFFIXES, is_image
from lfsr_cli.forms import ARRAY_FORMS, Form
from lfsr_cli.lytro import container, frames

HEIC = "is HEIC, which lfsr does not read; export it as JPEG or TIFF"
UNKNOWN_KIND = "is no picture, array or capture that lfsr reads"
_FORM_OF_SUFFIX = {
    **ARRAY_FORMS,
    ".npz": Form.NPZ,
    **dict.fromkeys([*frames.CONTAINER_SUFFIXES, ".raw"], Form.RAW),
    **dict.fromkeys(IMAGE_SUFFIXES, Form.IMAGE),
}
_FORM_OF_SIGNATURE = {container.SIGNATURE: Form.RAW, b"\x93NUMPY": Form.NPY, b"\x89HDF": Form.H5}
_MATLAB_SIGNATURE = re.compile(rb"MATLAB \d\.\d MAT-file")
_HEIC_SIGNATURE = re.compile(rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1)", re.DOTALL)
_OTHER_RAW_SIGNATURE = re.compile(rb"II\*\0....CR|....ftypcrx |FUJIFILM|IIR[OS]|MMOR|IIU\0|\0MRM|FOVb", re.DOTALL)
_OTHER_RAW_SUFFIX = re.compile(r"\.(dng|nef|nrw|cr[23w]|arw|sr[2fw]|pef|raf|orf|rw2|3fr|iiq|erf|mos|kdc|dcr)")


def form_of(path: Path) -> Form:
    """Gives VIEWS for a folder, or RAW, IMAGE, NPY, NPZ, H5 or MAT.

    A file whose content does not tell goes by its extension, so that reading it says what is wrong with it.
    """
    if is_folder(path):
        return Form.VIEWS
    suffix, start = path.suffix.lower(), b""
    with contextlib.suppress(OSError), path.open("rb") as file:
        start = file.read(64)
    if _OTHER_RAW_SIGNATURE.match(start) or _OTHER_RAW_SUFFIX.fullmatch(suffix):
        raise NotAnInputError(tiff.OTHER_RAW)
    if is_image(start):
        return Form.IMAGE
    if _HEIC_SIGNATURE.match(start):
        raise NotAnInputError(HEIC)
    if _MATLAB_SIGNATURE.match(start) or (start.startswith(b"\x89HDF") and suffix == ".mat"):  # Octave has no header.
        return Form.MAT
    if start.startswith(b"PK\3\4") and _holds_arrays(path):
        return Form.NPZ
    shown = next((form for signature, form in _FORM_OF_SIGNATURE.items() if start.startswith(signature)), None)
    if form := shown or _FORM_OF_SUFFIX.get(suffix):
        return form
    raise NotAnInputError(UNKNOWN_KIND)


def _holds_arrays(path: Path) -> bool:
    with contextlib.suppress(zipfile.BadZipFile, OSError, ValueError), zipfile.ZipFile(path) as archive:
        return all(name.endswith(".npy") for name in archive.namelist())
    return False
