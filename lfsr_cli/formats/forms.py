"""The names of the forms and image formats. Importing this is quick, for `--help`."""

from enum import StrEnum


class Form(StrEnum):
    VIEWS = "views"
    CENTER = "center"
    NPY = "npy"


ARRAY_FORMS = {".npy": Form.NPY}
IMAGE_FORMS = (Form.CENTER,)
"""The forms that are one image file."""


class ImageFormat(StrEnum):
    PNG = "png"
    TIFF = "tiff"
    JPEG = "jpeg"
    WEBP = "webp"


class Layout(StrEnum):
    """What an input is, where it does not show."""

    VIEWS = "views"
    PHOTOS = "photos"
