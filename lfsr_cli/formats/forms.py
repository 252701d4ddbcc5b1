"""The names of the forms and image formats. Importing this is quick, for `--help`."""

from enum import StrEnum


class Form(StrEnum):
    VIEWS = "views"
    CENTER = "center"
    NPY = "npy"
    H5 = "h5"
    MAT = "mat"
    MOSAIC = "mosaic"
    LENSLET = "lenslet"


ARRAY_FORMS = {".npy": Form.NPY, ".h5": Form.H5, ".hdf5": Form.H5, ".mat": Form.MAT}
IMAGE_FORMS = (Form.CENTER, Form.MOSAIC, Form.LENSLET)
"""The forms that are one image file."""


class ImageFormat(StrEnum):
    PNG = "png"
    TIFF = "tiff"
    JPEG = "jpeg"
    WEBP = "webp"


class Layout(StrEnum):
    """What an input is, where it does not show."""

    VIEWS = "views"
    SINGLE = "single"
    MOSAIC = "mosaic"
    LENSLET = "lenslet"
