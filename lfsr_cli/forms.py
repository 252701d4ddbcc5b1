"""The names of the forms and image formats. Importing this is quick, for `--help`."""

from enum import StrEnum
from typing import TypeVar

from lfsr_cli.errors import UsageError

Name = TypeVar("Name", bound=StrEnum)


class Form(StrEnum):
    VIEWS = "views"
    CENTER = "center"
    NPY = "npy"
    H5 = "h5"
    MAT = "mat"
    MOSAIC = "mosaic"
    LENSLET = "lenslet"
    ANIMATION = "animation"
    QUILT = "quilt"


ARRAY_FORMS = {".npy": Form.NPY, ".h5": Form.H5, ".hdf5": Form.H5, ".mat": Form.MAT}


class ImageFormat(StrEnum):
    PNG = "png"
    TIFF = "tiff"
    JPEG = "jpeg"
    WEBP = "webp"
    GIF = "gif"

    @classmethod
    def _missing_(cls, value: object) -> "ImageFormat | None":
        """As extensions are spelled."""
        return {"jpg": cls.JPEG, "tif": cls.TIFF}.get(str(value))


class Layout(StrEnum):
    """What an input is, where it does not show."""

    VIEWS = "views"
    SINGLE = "single"
    MOSAIC = "mosaic"
    LENSLET = "lenslet"


def named(kind: type[Name], text: str | None) -> Name | None:
    try:
        return None if text is None else kind(text.lower())
    except ValueError:
        raise UsageError(f"{text!r} is none of {', '.join(kind)}") from None
