"""The options of `refocus`, `depth` and `view`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from lfsr_cli.errors import UsageError
from lfsr_cli.options import Number, Option, Options, Pair, PathName

POINT = Pair("X,Y", "120,80", Number(0))
VIEWER_VIEWS = 5


@dataclass(frozen=True, kw_only=True)
class RefocusOptions(Options):
    at: Annotated[tuple[int, int] | None, Option("Focus on this pixel.", POINT, default="the middle")] = None
    disparity: Annotated[
        float | None,
        Option("Focus at this disparity, in which positive is nearer.", Number(-100, 100, "D", whole=False)),
    ] = None
    stack: Annotated[int | None, Option("Make this many pictures, focused from near to far.", Number(2, 99))] = None
    all_in_focus: Annotated[bool, Option("Keep everything sharp.")] = False
    aperture: Annotated[
        float, Option("Open the lens from 0, a pinhole, to 1, the whole grid.", Number(0, 1, "A", whole=False))
    ] = 1.0

    def check(self) -> None:
        if len(self.settings().keys() - {"aperture"}) > 1:
            raise UsageError("give only one of --at, --disparity, --stack and --all-in-focus")


@dataclass(frozen=True, kw_only=True)
class DepthOptions(Options):
    truth: Annotated[
        Path | None, Option("Score the result against this true disparity.", PathName("PFM"), is_setting=False)
    ] = None
    border: Annotated[int, Option("Leave this many pixels at each edge out of the score.", Number(0))] = 15


@dataclass(frozen=True, kw_only=True)
class ViewerOptions(Options):
    as_is: Annotated[bool, Option("Show the views as they are, without upscaling them first.")] = False
