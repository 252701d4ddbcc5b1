"""The names of the forms in which light fields are stored or shown, and of the formats of image files."""

from enum import StrEnum


class Form(StrEnum):
    """`--to` and `--layout` each offer some of these, and `lfsr info` says which one an input has."""

    IMAGE = "image"
    CENTER = "center"
    PREVIEW = "preview"
    VIEWS = "views"
    MOSAIC = "mosaic"
    LENSLET = "lenslet"
    QUILT = "quilt"
    ANIMATION = "animation"
    VIDEO = "video"
    STEREO = "stereo"
    ANAGLYPH = "anaglyph"
    FRAMES = "frames"
    NPY = "npy"
    NPZ = "npz"
    H5 = "h5"
    MAT = "mat"
    RAW = "raw"
    ESLF = "eslf"
    LFTOOLBOX = "lftoolbox"
    BASICLFSR = "basiclfsr"
    BASICLFSR_TEST = "basiclfsr-test"
    BASICLFSR_TRAINING = "basiclfsr-training"


ARRAY_FORMS = {".npy": Form.NPY, ".h5": Form.H5, ".hdf5": Form.H5, ".mat": Form.MAT}
"""The forms of arrays that lfsr writes, by their extensions."""
PACKED_FORMS = (Form.MOSAIC, Form.LENSLET)
"""The forms that hold every view in one image, and lose nothing."""
TOOLBOX_FORMS = (Form.BASICLFSR_TEST, Form.BASICLFSR_TRAINING)
LOOP_FORMS = (Form.VIDEO, Form.ANIMATION)
SHOWN_FORMS = (*LOOP_FORMS, Form.STEREO, Form.ANAGLYPH, Form.QUILT)
"""The forms that are rendered from the central picture and its depth."""


class ImageFormat(StrEnum):
    PNG = "png"
    TIFF = "tiff"
    JPEG = "jpeg"
    WEBP = "webp"
    GIF = "gif"
    MP4 = "mp4"

    @classmethod
    def _missing_(cls, value: object) -> "ImageFormat | None":
        """Lets a format be spelled as its extension is."""
        return {"jpg": cls.JPEG, "tif": cls.TIFF}.get(str(value))

    @property
    def suffix(self) -> str:
        return {ImageFormat.JPEG: ".jpg", ImageFormat.TIFF: ".tif"}.get(self, f".{self}")


STILL_FORMATS = (ImageFormat.PNG, ImageFormat.TIFF, ImageFormat.JPEG, ImageFormat.WEBP)
LOOP_FORMATS = (ImageFormat.MP4, ImageFormat.WEBP, ImageFormat.GIF)
FORMAT_OF_SUFFIX = {
    **{image_format.suffix: image_format for image_format in STILL_FORMATS},
    ".tiff": ImageFormat.TIFF,
    ".jpeg": ImageFormat.JPEG,
}
FIGURE_SUFFIXES = (".png", ".pdf", ".svg")
