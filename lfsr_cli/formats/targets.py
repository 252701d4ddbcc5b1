"""Where and how one light field is to be written."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lfsr_cli.errors import UsageError
from lfsr_cli.formats import images
from lfsr_cli.formats.forms import ARRAY_FORMS, IMAGE_FORMS, Form
from lfsr_cli.lightfield import LightField

WRITABLE_SUFFIXES = {*ARRAY_FORMS, *images.FORMAT_OF_SUFFIX}


@dataclass(frozen=True)
class Target:
    path: Path
    form: Form | None
    """None for an image file that takes the layout of its input."""
    image_format: str = "png"

    @classmethod
    def named(cls, stem: Path, form: Form | None, image_format: str) -> Self:
        """With the extension that the form calls for."""
        suffix = images.IMAGE_FORMATS[image_format].suffixes[0] if form in (None, *IMAGE_FORMS) else f".{form}"
        return cls(stem if form == Form.VIEWS else stem.with_name(stem.name + suffix), form, image_format)

    @classmethod
    def at(cls, path: Path, form: Form | None = None, image_format: str | None = None) -> Self:
        """Exactly `path`: a file of the kind that its extension stands for, or else a folder of views."""
        if not names_a_file(path):
            if form not in (None, Form.VIEWS):
                raise UsageError(f"{path}: the form {form} needs a file name with its extension")
            return cls(path, Form.VIEWS, image_format or "png")
        suffix = path.suffix.lower()
        if suffix not in WRITABLE_SUFFIXES:
            raise UsageError(f"{path}: {suffix} is not written; use {', '.join(sorted(WRITABLE_SUFFIXES))} or a folder")
        if form is not None and form not in ([ARRAY_FORMS[suffix]] if suffix in ARRAY_FORMS else IMAGE_FORMS):
            raise UsageError(f"{path}: --to {form} cannot be written to a {suffix} file; change one of them")
        if image_format not in (None, images.FORMAT_OF_SUFFIX.get(suffix)):
            raise UsageError(f"{path}: -f {image_format} cannot be written to a {suffix} file; change one of them")
        return cls(path, form or ARRAY_FORMS.get(suffix), images.FORMAT_OF_SUFFIX.get(suffix, "png"))

    def form_for(self, light_field: LightField) -> Form:
        if self.form is not None or light_field.grid == (1, 1):
            return self.form or Form.CENTER
        if layout := {"mosaic": Form.MOSAIC, "lenslet": Form.LENSLET, "eslf": Form.LENSLET}.get(
            light_field.metadata.form or ""
        ):
            return layout
        rows, columns = light_field.grid
        raise UsageError(f"{self.path}: an image of {rows}x{columns} views needs --to center, mosaic or lenslet")


def names_a_file(path: Path) -> bool:
    return path.suffix.lower() in {*WRITABLE_SUFFIXES, *images.READABLE_SUFFIXES} and not path.is_dir()
