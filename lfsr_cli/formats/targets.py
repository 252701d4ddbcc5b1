"""Where and how one light field is to be written."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from lfsr_cli.errors import UsageError
from lfsr_cli.files.identity import is_folder
from lfsr_cli.files.names import fitting_name
from lfsr_cli.formats.images.writing import Encoding
from lfsr_cli.formats.options import DEFAULT_QUALITY, PictureOptions
from lfsr_cli.forms import ARRAY_FORMS, FORMAT_OF_SUFFIX, LOOP_FORMATS, LOOP_FORMS, STILL_FORMATS, Form, ImageFormat
from lfsr_cli.lightfield import LightField
from lfsr_cli.options import AnyPath

_STILL_FORMS = [Form.CENTER, Form.PREVIEW, Form.MOSAIC, Form.LENSLET, Form.QUILT, Form.STEREO, Form.ANAGLYPH]
_FORMS_OF_SUFFIX = {
    **{suffix: [form] for suffix, form in ARRAY_FORMS.items()},
    **dict.fromkeys(FORMAT_OF_SUFFIX, _STILL_FORMS),
    ".webp": [*_STILL_FORMS, *LOOP_FORMS],
    ".gif": [Form.ANIMATION, Form.VIDEO],
    ".mp4": [Form.VIDEO, Form.ANIMATION],
}
_USUAL_FORMATS: dict[Form | None, ImageFormat] = {
    Form.VIDEO: ImageFormat.MP4,
    Form.ANIMATION: ImageFormat.WEBP,
    Form.PREVIEW: ImageFormat.JPEG,
}
_WRITTEN_BACK_AS = {
    Form.MOSAIC: Form.MOSAIC,
    Form.FRAMES: Form.MOSAIC,
    Form.LENSLET: Form.LENSLET,
    Form.ESLF: Form.LENSLET,
    Form.QUILT: Form.QUILT,
}
_EXTENSION = re.compile(r"\.([a-z][a-z0-9]{1,3}|7z|3gp|hdf5)", re.IGNORECASE)  # Not as in 2024.05, v1.2 or scan.final.


@dataclass(frozen=True)
class Out:
    """The place that the user named for the output: a file if it has an extension, and otherwise a folder."""

    path: Path
    is_file: bool

    @classmethod
    def parse(cls, given: AnyPath) -> Self:
        """A folder that exists, or a name that ends in a slash, is a folder whatever it is called."""
        text = str(given)
        if not text.strip():
            raise UsageError("the name of the output is empty; write . for the working folder")
        path = Path(given)
        is_file = bool(_EXTENSION.fullmatch(path.suffix)) and not text.endswith(("/", "\\")) and not is_folder(path)
        return cls(path, is_file)

    def require_suffix(self, suffixes: Collection[str], or_folder: bool = True) -> Path:
        if self.path.suffix.lower() not in suffixes:
            folder = ", or end it in / for a folder" if or_folder else ""
            raise UsageError(f"{self.path}: the name must end in {', '.join(sorted(suffixes))}{folder}")
        return self.path


@dataclass(frozen=True)
class Target:
    path: Path
    form: Form | None = None
    """It is None for an image that takes the layout of its input, and for what is no light field."""
    encoding: Encoding = field(default_factory=Encoding)
    exact: bool = False
    """Whether the user chose this very name."""

    @classmethod
    def named(cls, stem: Path, form: Form | None, options: PictureOptions, ending: str = "") -> Self:
        """Adds `ending` to the name, and then the extension that the form calls for."""
        image_format = options.image_format or (
            ImageFormat.TIFF if options.linear else _USUAL_FORMATS.get(form, ImageFormat.PNG)
        )
        if image_format not in (LOOP_FORMATS if form in LOOP_FORMS else STILL_FORMATS):
            raise UsageError(
                "a video or an animation is MP4, WebP or GIF, and nothing else is MP4 or GIF; change --to or -f"
            )
        if form in ARRAY_FORMS.values():
            ending += f".{form}"
        elif form != Form.VIEWS:
            ending += image_format.suffix
        return cls(with_ending(stem, ending), form, _encoding(image_format, options))

    @classmethod
    def at(cls, out: Out, form: Form | None, options: PictureOptions) -> Self:
        """Takes exactly that place: a file of the kind that its extension stands for, or else a folder of views."""
        if not out.is_file:
            if form not in (None, Form.VIEWS):
                raise UsageError(f"{out.path}: the form {form} needs a file name with its extension")
            return cls(out.path, Form.VIEWS, cls.named(Path("views"), Form.VIEWS, options).encoding)
        path = out.require_suffix(_FORMS_OF_SUFFIX)
        suffix = path.suffix.lower()
        fitting = _FORMS_OF_SUFFIX[suffix]
        own_format = ImageFormat(suffix[1:]) if fitting[0] in LOOP_FORMS else FORMAT_OF_SUFFIX.get(suffix)
        if form is not None and form not in fitting:
            raise UsageError(f"{path}: --to {form} cannot be written to a {suffix} file; change one of them")
        if options.image_format not in (None, own_format):
            raise UsageError(
                f"{path}: -f {options.image_format} cannot be written to a {suffix} file; change one of them"
            )
        encoding = _encoding(own_format or ImageFormat.PNG, options)
        return cls(path, form if fitting[0] == Form.CENTER else fitting[0], encoding, exact=True)

    def form_for(self, light_field: LightField) -> Form:
        if self.form is not None or light_field.grid == (1, 1):
            return Form.CENTER if self.form in (None, Form.PREVIEW) else self.form
        if light_field.metadata.form in _WRITTEN_BACK_AS:
            return _WRITTEN_BACK_AS[light_field.metadata.form]
        rows, columns = light_field.grid
        source = light_field.metadata.source or "the light field"
        raise UsageError(f"{source}: an image of {rows}x{columns} views needs --to center, mosaic or lenslet")


def with_ending(stem: Path, ending: str) -> Path:
    return stem.with_name(fitting_name(stem.name, ending))


def _encoding(image_format: ImageFormat, options: PictureOptions) -> Encoding:
    if options.quality != DEFAULT_QUALITY and image_format != ImageFormat.JPEG:
        raise UsageError("--quality is for JPEG; add -f jpeg, or leave it out")
    if options.linear and image_format != ImageFormat.TIFF:
        raise UsageError("--linear is for TIFF; add -f tiff or end the name in .tif, or leave it out")
    return Encoding(image_format, options.quality, options.linear)
