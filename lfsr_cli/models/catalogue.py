"""The shipped checkpoints. Importing this does not import torch."""

from dataclasses import dataclass
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# The wheel holds the weights inside the package, a checkout beside it.
WEIGHTS_FOLDER = _PACKAGE / "weights" if (_PACKAGE / "weights").is_dir() else _PACKAGE.parent / "weights"

AUTO, BICUBIC, PHOTO, CLEAN, SINGLE_IMAGE = "auto", "bicubic", "photo", "m2mt", "spbp-l"


@dataclass(frozen=True)
class ShippedModel:
    name: str
    scale: int
    network: str
    purpose: str

    @property
    def path(self) -> Path:
        return WEIGHTS_FOLDER / f"{self.name}_x{self.scale}.safetensors"


SHIPPED = (
    *(ShippedModel(PHOTO, scale, "M2MT-Net", "captures: noise, blur, zipper") for scale in (2, 4)),
    *(ShippedModel(CLEAN, scale, "M2MT-Net", "clean light fields, benchmarks") for scale in (2, 4)),
    ShippedModel(SINGLE_IMAGE, 2, "SPBP", "single images"),
    ShippedModel("spbp-m", 2, "SPBP", "single images, faster"),
    ShippedModel("spbp-s", 2, "SPBP", "single images, fastest"),
)
MODEL_NAMES = (AUTO, *dict.fromkeys(model.name for model in SHIPPED), BICUBIC)


def shipped_path(name: str, scale: int) -> Path | None:
    """The checkpoint of that name for `scale`, or else its 2x one, which runs twice for 4x."""
    paths = {model.scale: model.path for model in SHIPPED if model.name == name}
    return paths.get(scale, paths.get(2))
