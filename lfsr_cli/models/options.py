"""The options that pick a network and say where it runs. Several commands share each of them."""

import os
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from lfsr_cli.models.catalogue import MODEL_NAMES
from lfsr_cli.options import Choice, Many, Number, Option, Options, PathName, Text, Value

SCALES = (2, 4)
USUAL_VIEWS = 5
"""So many views a side is what the published networks take."""


class Precision(StrEnum):
    AUTO = "auto"
    FP32 = "fp32"
    INT16 = "int16"
    BF16 = "bf16"
    FP16 = "fp16"
    PLAIN = "plain"
    """fp32 in plain torch, with none of lfsr's kernels."""


def precisions_for(*widths: int, has_kernels: bool = True) -> tuple[Precision, ...]:
    """Lists those in which a network of these widths really runs. Only the CPU kernels have int16."""
    has_kernels = has_kernels and not any(width % 16 for width in widths)
    return tuple(precision for precision in Precision if has_kernels or precision != Precision.INT16)


class Ablation(StrEnum):
    SPATIAL_ATTENTION = "spatial-attention"
    SPATIAL_CONVOLUTION = "spatial-conv"
    VIEW_CONVOLUTION = "view-conv"


class ModelName(Value):
    """The name of a shipped model, or the path of a checkpoint."""

    metavar = "MODEL"

    def parse(self, given: Any) -> str:
        return os.fspath(given)

    def paths(self, value: str) -> list[Path]:
        return [] if value in MODEL_NAMES else [Path(value)]

    def absolute(self, value: str) -> str:
        return value if value in MODEL_NAMES else str(Path(value).absolute())


# A batch records the scale that results and the content of a model's files, so none of these is a setting itself.
Scale = Annotated[
    int | None,
    Option("Enlarge this many times.", Choice(SCALES), "--scale -s", "2, or the checkpoint's", is_setting=False),
]
Model = Annotated[
    str,
    Option(
        "Use this network: a name that `lfsr models` lists, or a checkpoint file.",
        ModelName(),
        "--model -m",
        is_setting=False,
    ),
]
ModelList = Annotated[
    tuple[str, ...],
    Option(
        "Use this network: a name that `lfsr models` lists, or a checkpoint file. It may be repeated.",
        Many(ModelName()),
        "--model -m",
    ),
]
ModelFiles = Annotated[
    tuple[Path, ...],
    Option(
        "Build the network for the checkpoint by running this Python file, which is written as for BasicLFSR. "
        "If there are several, they go with the checkpoints in their order.",
        Many(PathName("FILE.py")),
        is_setting=False,
    ),
]
Angular = Annotated[
    int | None,
    Option("Build the model file's network for N x N views.", Number(2, 17), default="what its checkpoint fits, or 5"),
]
Labels = Annotated[
    tuple[str, ...],
    Option("Call the models by these names, in their order. It may be repeated.", Many(Text("NAME")), "--label"),
]
HARDWARE = "Hardware"
Device = Annotated[
    str,
    Option(
        "Run the network on the CPU, an NVIDIA card (cuda) or Apple's GPU (mps).",
        Text("auto|cpu|cuda[:N]|mps"),
        is_setting=False,
        heading=HARDWARE,
    ),
]
Arithmetic = Annotated[
    Precision,
    Option(
        "Compute with this type of number. auto takes the fastest that is safe, and plain is fp32 in plain torch, "
        "without lfsr's own fast code.",
        Choice(Precision),
        heading=HARDWARE,
        is_setting=False,
    ),
]
Tta = Annotated[
    bool, Option("Enlarge eight mirrored copies and average them, which is a little better and 8 times as slow.")
]


@dataclass(frozen=True, kw_only=True)
class ExportOptions(Options):
    scale: Scale = None
    half: Annotated[bool, Option("Store the weights in fp16, which takes half the space.")] = False
