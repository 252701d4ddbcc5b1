"""The options of `bench` and `attribute`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from lfsr_cli.errors import UsageError
from lfsr_cli.models.catalogue import AUTO, BICUBIC, CLEAN
from lfsr_cli.models.options import Angular, Arithmetic, Device, Labels, ModelFiles, ModelList, Precision, Scale
from lfsr_cli.options import Many, Number, Option, Options, Pair, PathName
from lfsr_cli.rendering.options import POINT


@dataclass(frozen=True, kw_only=True)
class BenchOptions(Options):
    heading = "What is measured"

    models: ModelList = ()
    model_file: Annotated[
        tuple[Path, ...],
        Option(
            "Measure the network of this Python file, which is written as for BasicLFSR. It needs no checkpoint.",
            Many(PathName("FILE.py")),
        ),
    ] = ()
    angular: Angular = None
    labels: Labels = ()
    scale: Scale = None
    blocks: Annotated[
        tuple[int, ...],
        Option("Measure an untrained M2MT-Net with this many blocks. It may be repeated.", Many(Number(1, 64))),
    ] = ()
    width: Annotated[
        tuple[int, ...],
        Option(
            "Measure an untrained M2MT-Net of this correlation width. It may be repeated.", Many(Number(1, 2048, "D"))
        ),
    ] = ()
    size: Annotated[
        tuple[int, int],
        Option("Measure on views of this height and width.", Pair("HxW", "32x32", Number(1, 4096)), default="32x32"),
    ] = (32, 32)
    count_only: Annotated[bool, Option("Only count parameters and operations, which runs nothing heavy.")] = False
    baseline: Annotated[
        bool, Option("Also time the network as its authors' test loop runs it, in plain torch and fp32.")
    ] = False
    repeats: Annotated[int, Option("Time this many runs, after one to warm up.", Number(1))] = 3
    device: Device = "auto"
    precision: Arithmetic = Precision.AUTO

    @property
    def trained(self) -> tuple[str, ...]:
        return self.models or (() if self.blocks or self.width or self.model_file else (CLEAN,))

    def check(self) -> None:
        if BICUBIC in self.models:
            raise UsageError("bench measures networks, and bicubic is none")
        if self.count_only and self.baseline:
            raise UsageError("--baseline is a time, and --count-only takes none; leave out one")


@dataclass(frozen=True, kw_only=True)
class AttributeOptions(Options):
    heading = "How the map is made"

    at: Annotated[
        tuple[int, int] | None, Option("Centre the window on this pixel of the output.", POINT, default="the middle")
    ] = None
    window: Annotated[int, Option("Give the window this side, in pixels of the output.", Number(2))] = 16
    model: ModelList = (CLEAN,)
    model_file: ModelFiles = ()
    angular: Angular = None
    labels: Labels = ()
    scale: Scale = None
    reduce: Annotated[bool, Option("Take the input for the truth, and reduce it first as `evaluate` does.")] = False
    patch: Annotated[int, Option("Show the network a patch of the input with this side.", Number(4, 128))] = 32
    steps: Annotated[int, Option("Take this many steps from the blurred input to the real one.", Number(1))] = 50
    blur: Annotated[
        float,
        Option(
            "Blur the input by this many pixels for the first of those steps.", Number(0.1, 20, "SIGMA", whole=False)
        ),
    ] = 1.2
    device: Device = "auto"
    precision: Arithmetic = Precision.AUTO

    def check(self) -> None:
        if not self.model or {AUTO, BICUBIC} & set(self.model):
            raise UsageError("attribution needs a network, which auto and bicubic are not")
