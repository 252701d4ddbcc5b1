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
    ANIMATION = "animation"
    QUILT = "quilt"


ARRAY_FORMS = {".npy": Form.NPY, ".h5": Form.H5, ".hdf5": Form.H5, ".mat": Form.MAT}


class ImageFormat(StrEnum):
    PNG = "png"
    TIFF = "tiff"
    JPEG = "jpeg"
    WEBP = "webp"
    GIF = "gif"


class Layout(StrEnum):
    """What an input is, where it does not show."""

    VIEWS = "views"
    SINGLE = "single"
    MOSAIC = "mosaic"
    LENSLET = "lenslet"
