"""What a form cannot hold of a light field's metadata, as JSON: beside the file, or inside an `.h5` or `.mat`."""

import base64
import json
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from lfsr_cli.errors import InputError, about
from lfsr_cli.files.identity import is_folder
from lfsr_cli.files.names import fitting_name
from lfsr_cli.forms import Form, ImageFormat
from lfsr_cli.lightfield import LightField, Metadata, Position, ViewStream, five_axes

VERSION = 1
NAME_IN_FOLDER = "lfsr.json"
_BLOCKS = ("icc", "exif", "xmp")


@dataclass(frozen=True)
class Sidecar:
    shape: tuple[int, ...]
    layout: Form | None = None
    """How an image holds the views."""
    image_format: ImageFormat | None = None
    """That of the views in a folder."""
    white: float | None = None
    grey: bool = False
    """Whether grey with alpha is stored as RGBA."""
    metadata: Metadata = field(default_factory=Metadata)

    @classmethod
    def of_array(cls, stream: ViewStream) -> Self:
        """An array holds nothing but samples. Photo tools do not look here, so no location or serial number may."""
        white = stream.white if stream.dtype.kind == "f" and stream.white != 1 else None
        return cls(stream.shape, white=white, metadata=replace(stream.metadata.harmless(), quilt=None))

    @classmethod
    def parse(cls, text: str | bytes) -> Self:
        try:
            fields = json.loads(text)
            if fields["lfsr"] > VERSION:
                raise InputError("was written by a later lfsr; upgrade to read it")
            rows, columns, height, width, channels = (max(1, int(side)) for side in fields["shape"])
            return cls(
                five_axes((rows, columns, height, width, channels)),
                Form(fields["layout"]) if "layout" in fields else None,
                ImageFormat(fields["format"]) if "format" in fields else None,
                abs(float(fields.get("white", 0))) or None,
                bool(fields.get("grey")),
                _parsed_metadata(fields),
            )
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError) as error:
            raise InputError("is not metadata as lfsr writes it; mend it or delete it") from error

    @property
    def grid(self) -> Position:
        return self.shape[0], self.shape[1]

    @property
    def says_anything(self) -> bool:
        return self.text() != Sidecar(self.shape).text()

    def text(self) -> str:
        known = self.metadata
        fields = {
            "lfsr": VERSION,
            "shape": self.shape,
            "layout": self.layout,
            "format": self.image_format,
            "white": self.white,
            "grey": self.grey,
            "quilt": known.quilt,
            "dpi": known.dpi,
            "colour_tags": {name.decode(): _as_text(body) for name, body in known.colour_tags},
            **{name: _as_text(getattr(known, name)) for name in _BLOCKS},
        }
        return json.dumps({key: value for key, value in fields.items() if value}) + "\n"

    def applied_to(self, light_field: LightField) -> LightField:
        data, own = light_field.data, light_field.metadata
        if self.grey and data.shape[4] == 4:
            data = data[..., [0, 3]]
        white = self.white if self.white and data.dtype.kind == "f" else light_field.white
        names = (*_BLOCKS, "dpi", "colour_tags")
        completed = {name: getattr(own, name) or getattr(self.metadata, name) for name in names}
        return LightField(data, white, replace(own, **completed))


def sidecar_of(path: Path) -> Path:
    return path / NAME_IN_FOLDER if is_folder(path) else path.with_name(fitting_name(path.name, f".{NAME_IN_FOLDER}"))


def is_sidecar(path: Path) -> bool:
    return f".{path.name}".endswith(f".{NAME_IN_FOLDER}")


def read_sidecar(path: Path) -> Sidecar | None:
    """Reads the one that belongs to a file or a folder of views."""
    sidecar = sidecar_of(path)
    with about(sidecar.name, InputError):
        return Sidecar.parse(sidecar.read_bytes()) if os.path.lexists(sidecar) else None


def _as_text(block: bytes | None) -> str:
    return base64.b64encode(block or b"").decode()


def _parsed_metadata(fields: dict[str, Any]) -> Metadata:
    icc, exif, xmp = (base64.b64decode(fields.get(name, "")) or None for name in _BLOCKS)
    across, down = map(float, fields.get("dpi", (0, 0)))
    rows, columns = map(int, fields.get("quilt", (0, 0)))
    return Metadata(
        icc=icc,
        exif=exif,
        xmp=xmp,
        dpi=(across, down) if min(across, down) > 0 else None,
        quilt=(rows, columns) if min(rows, columns) > 0 else None,
        colour_tags=tuple(
            (name.encode(), base64.b64decode(body)) for name, body in fields.get("colour_tags", {}).items()
        ),
    )
