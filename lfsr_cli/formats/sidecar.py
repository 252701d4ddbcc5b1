"""What a form cannot hold of a light field's metadata, as JSON: beside the file, or inside an `.h5` or `.mat`."""

import base64
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from lfsr_cli.errors import InputError
from lfsr_cli.forms import Layout
from lfsr_cli.lightfield import LightField, Position, ViewStream

VERSION = 1
NAME_IN_FOLDER = "lfsr.json"


@dataclass(frozen=True)
class Record:
    shape: tuple[int, ...]
    layout: Layout | None = None
    white: float | None = None
    icc: bytes | None = None
    exif: bytes | None = None
    grey: bool = False

    @classmethod
    def of(cls, stream: ViewStream) -> Self:
        white = stream.white if stream.dtype.kind == "f" and stream.white != 1 else None
        return cls(stream.shape, None, white, stream.metadata.icc, stream.metadata.exif)

    @classmethod
    def parse(cls, text: str | bytes) -> Self:
        try:
            fields = json.loads(text)
            if fields["lfsr"] > VERSION:
                raise InputError("was written by a later lfsr; upgrade to read it")
            icc, exif = (base64.b64decode(fields[key]) if key in fields else None for key in ("icc", "exif"))
            rows, columns, height, width, channels = (max(1, int(side)) for side in fields["shape"])
            layout = Layout(fields["layout"]) if "layout" in fields else None
            return cls(
                (rows, columns, height, width, channels),
                layout,
                abs(float(fields.get("white", 0))) or None,
                icc,
                exif,
                bool(fields.get("grey")),
            )
        except (ValueError, TypeError, KeyError, OverflowError) as error:
            raise InputError("is not metadata as lfsr writes it; mend it or delete it") from error

    @property
    def grid(self) -> Position:
        return self.shape[0], self.shape[1]

    @property
    def says_anything(self) -> bool:
        return any((self.layout, self.white, self.icc, self.exif, self.grey))

    def text(self) -> str:
        blocks = {
            key: base64.b64encode(block).decode() for key, block in (("icc", self.icc), ("exif", self.exif)) if block
        }
        fields = {
            "lfsr": VERSION,
            "shape": self.shape,
            "layout": self.layout,
            "white": self.white,
            "grey": self.grey,
            **blocks,
        }
        return json.dumps({key: value for key, value in fields.items() if value}) + "\n"

    def applied_to(self, light_field: LightField) -> LightField:
        known = light_field.metadata
        data = light_field.data[..., [0, 3]] if self.grey and light_field.data.shape[4] == 4 else light_field.data
        white = self.white if self.white and light_field.data.dtype.kind == "f" else light_field.white
        return LightField(data, white, replace(known, icc=known.icc or self.icc, exif=known.exif or self.exif))


def sidecar_of(path: Path) -> Path:
    return path / NAME_IN_FOLDER if path.is_dir() else path.with_name(f"{path.name}.{NAME_IN_FOLDER}")
