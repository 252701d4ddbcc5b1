"""The shipped checkpoints. Importing this does not import torch."""

import math
from dataclasses import dataclass
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# The wheel holds the weights inside the package, a checkout beside it.
WEIGHTS_FOLDER = _PACKAGE / "weights" if (_PACKAGE / "weights").is_dir() else _PACKAGE.parent / "weights"

AUTO = "auto"
BICUBIC = "bicubic"
PHOTO = "photo"
STILL = "still"
CLEAN = "m2mt"
SINGLE_IMAGE = "spbp-l"


@dataclass(frozen=True)
class ShippedModel:
    name: str
    scale: int
    network: str
    purpose: str

    @property
    def path(self) -> Path:
        return WEIGHTS_FOLDER / f"{self.name}_x{self.scale}.safetensors"

    def count_parameters(self) -> int:
        from safetensors import safe_open

        with safe_open(self.path, "numpy") as file:
            return sum(math.prod(file.get_slice(key).get_shape()) for key in file.keys())  # noqa: SIM118


SHIPPED = (
    ShippedModel(STILL, 4, "Still", "one picture from a capture, also at 2x"),
    *(ShippedModel(PHOTO, scale, "M2MT-Net", "captures: noise, blur, zipper") for scale in (2, 4)),
    *(ShippedModel(CLEAN, scale, "M2MT-Net", "clean light fields, benchmarks") for scale in (2, 4)),
    ShippedModel(SINGLE_IMAGE, 2, "SPBP", "single images"),
    ShippedModel("spbp-m", 2, "SPBP", "single images, faster"),
    ShippedModel("spbp-s", 2, "SPBP", "single images, fastest"),
)
MODEL_NAMES = (AUTO, *dict.fromkeys(model.name for model in SHIPPED), BICUBIC)


def shipped_path(name: str, scale: int) -> Path | None:
    """Gives the checkpoint of that name for `scale`, or else its only one, which then serves both scales."""
    paths = {model.scale: model.path for model in SHIPPED if model.name == name}
    return paths.get(scale, next(iter(paths.values()), None))
