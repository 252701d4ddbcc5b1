"""Where and how one light field is to be written."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lfsr_cli.errors import UsageError
from lfsr_cli.formats import images
from lfsr_cli.forms import ARRAY_FORMS, Form
from lfsr_cli.lightfield import LightField

_STILL_FORMS = [Form.CENTER, Form.MOSAIC, Form.LENSLET, Form.QUILT]
_FORMS_OF_SUFFIX = {
    **{suffix: [form] for suffix, form in ARRAY_FORMS.items()},
    **dict.fromkeys(images.FORMAT_OF_SUFFIX, _STILL_FORMS),
    ".webp": [*_STILL_FORMS, Form.ANIMATION],
    ".gif": [Form.ANIMATION],
}
_FILE_SUFFIXES = {*_FORMS_OF_SUFFIX, *images.READABLE_SUFFIXES, ".npz", ".pfm", ".html", ".htm", ".mp4"}


@dataclass(frozen=True)
class Target:
    path: Path
    form: Form | None = None
    """None for an image that takes the layout of its input, and for what is no light field."""
    image_format: str = "png"
    exact: bool = False
    """Whether the user chose this very name."""

    @classmethod
    def named(cls, stem: Path, form: Form | None, image_format: str | None) -> Self:
        """With the extension that the form calls for."""
        image_format = image_format or ("webp" if form == Form.ANIMATION else "png")
        if image_format not in (("webp", "gif") if form == Form.ANIMATION else images.IMAGE_FORMATS):
            raise UsageError("an animation is WebP or GIF, and nothing else is GIF; change --to or -f")
        suffix = ".gif" if image_format == "gif" else images.IMAGE_FORMATS[image_format].suffixes[0]
        suffix = "" if form == Form.VIEWS else f".{form}" if form in ARRAY_FORMS.values() else suffix
        return cls(stem.with_name(stem.name + suffix), form, image_format)

    @classmethod
    def at(cls, path: Path, form: Form | None = None, image_format: str | None = None) -> Self:
        """Exactly `path`: a file of the kind that its extension stands for, or else a folder of views."""
        if not names_a_file(path):
            if form not in (None, Form.VIEWS):
                raise UsageError(f"{path}: the form {form} needs a file name with its extension")
            return cls.named(path, Form.VIEWS, image_format)
        suffix = path.suffix.lower()
        if suffix not in _FORMS_OF_SUFFIX:
            raise UsageError(f"{path}: {suffix} is not written; use {', '.join(sorted(_FORMS_OF_SUFFIX))} or a folder")
        fitting, own_format = _FORMS_OF_SUFFIX[suffix], images.FORMAT_OF_SUFFIX.get(suffix, suffix[1:])
        if form is not None and form not in fitting:
            raise UsageError(f"{path}: --to {form} cannot be written to a {suffix} file; change one of them")
        if image_format not in (None, own_format):
            raise UsageError(f"{path}: -f {image_format} cannot be written to a {suffix} file; change one of them")
        return cls(path, fitting[0] if len(fitting) == 1 else form, own_format, exact=True)

    def form_for(self, light_field: LightField) -> Form:
        if self.form is not None or light_field.grid == (1, 1):
            return self.form or Form.CENTER
        if light_field.metadata.form in ("mosaic", "lenslet", "eslf"):
            return Form.MOSAIC if light_field.metadata.form == "mosaic" else Form.LENSLET
        rows, columns = light_field.grid
        source = light_field.metadata.source or "the light field"
        raise UsageError(f"{source}: an image of {rows}x{columns} views needs --to center, mosaic or lenslet")


def names_a_file(path: Path) -> bool:
    return path.suffix.lower() in _FILE_SUFFIXES and not path.is_dir()
