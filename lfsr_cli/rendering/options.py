"""The options of `refocus`, `depth` and `view`, and those of videos, stereo pairs and quilts."""

import re
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from lfsr_cli.errors import UsageError
from lfsr_cli.models.catalogue import AUTO
from lfsr_cli.models.options import SCALES
from lfsr_cli.options import Choice, Number, Option, Options, Pair, PathName, Value
from lfsr_cli.upscaling.options import UpscaleOptions

POINT = Pair("X,Y", "120,80", Number(0))
WIDEST_APERTURE = 8
LOWEST_F_NUMBER = 0.4


class Motion(StrEnum):
    ORBIT = "orbit"
    SWAY = "sway"
    FOCUS = "focus"


class _Aperture(Value):
    """A multiple of the grid of views, or an f-number, which stays text."""

    metavar = "A|f/N"

    def parse(self, given: Any) -> float | str:
        if isinstance(given, str) and (match := re.fullmatch(r"f/?(.+)", given, re.IGNORECASE)):
            return f"f/{Number(LOWEST_F_NUMBER, whole=False).parse(match[1]):g}"
        return Number(0, WIDEST_APERTURE, whole=False).parse(given)

    def expected(self) -> str:
        return f"a number from 0 to {WIDEST_APERTURE}, or an f-number of at least f/{LOWEST_F_NUMBER}"


_APERTURE_HELP = (
    "Open the lens this far: 0 is a pinhole, 1 spans the grid of views, and more blurs more. A Lytro capture also "
    "takes an f-number, such as f/1.4."
)


@dataclass(frozen=True, kw_only=True)
class SceneOptions(Options):
    at: Annotated[
        tuple[int, int] | None,
        Option(
            "Focus on this pixel, counted from the top left of the picture before it is enlarged.",
            POINT,
            default="the middle",
        ),
    ] = None
    depth: Annotated[
        Path | None,
        Option(
            "Use this depth map, which `lfsr depth --grey` wrote and you may have retouched.",
            PathName(),
            is_setting=False,
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class RefocusOptions(SceneOptions):
    heading = "Focus and viewpoint"

    disparity: Annotated[
        float | None,
        Option(
            "Focus at the distance where things move this many pixels from view to view. Larger is nearer.",
            Number(-100, 100, "D", whole=False),
        ),
    ] = None
    stack: Annotated[int | None, Option("Make this many pictures, focused from near to far.", Number(2, 99))] = None
    all_in_focus: Annotated[bool, Option("Keep everything sharp.")] = False
    aperture: Annotated[float | str, Option(_APERTURE_HELP, _Aperture())] = 1.0
    viewpoint: Annotated[
        tuple[float, float] | None,
        Option(
            "Look from so many views to the right of the central one, and so many below it.",
            Pair("RIGHT,DOWN", "2,0", Number(-64, 64, whole=False)),
        ),
    ] = None

    def check(self) -> None:
        if len(self.settings().keys() - {"aperture", "viewpoint"}) > 1:
            raise UsageError("give only one of --at, --disparity, --stack and --all-in-focus")


@dataclass(frozen=True, kw_only=True)
class MotionOptions(SceneOptions):
    """They apply to videos and animations, and some of them to stereo pairs and quilts."""

    heading = "Video and stereo"

    at: Annotated[
        tuple[int, int] | None,
        Option(
            "In a video or in stereo, keep this pixel of the input's central view still and in focus.",
            POINT,
            default="a middle distance",
        ),
    ] = None
    motion: Annotated[
        Motion | None,
        Option("In a video, circle the scene, sway sideways, or pull the focus.", Choice(Motion), default="orbit"),
    ] = None
    until: Annotated[
        tuple[int, int] | None,
        Option("Pull the focus from the pixel of --at to this one.", POINT, default="from near to far"),
    ] = None
    seconds: Annotated[
        float | None,
        Option("Make a video this long.", Number(0.5, 60, "S", whole=False), default="4, or 1.6 for WebP and GIF"),
    ] = None
    aperture: Annotated[
        float | str | None, Option(_APERTURE_HELP, _Aperture(), default="2 for a focus pull, and otherwise 0")
    ] = None

    def check(self) -> None:
        if self.until and self.motion not in (None, Motion.FOCUS):
            raise UsageError("--until is for --motion focus; leave out one of them")

    @property
    def pulls_focus(self) -> bool:
        return self.motion == Motion.FOCUS or self.until is not None


@dataclass(frozen=True, kw_only=True)
class EnlargeOptions(UpscaleOptions):
    """Those of upscaling, for a command that enlarges only when it is asked to."""

    scale: Annotated[
        int | None, Option("Enlarge this many times.", Choice(SCALES), "--scale -s", "not at all", is_setting=False)
    ] = None

    def check(self) -> None:
        if not self.if_asked() and (names := list(self.settings())):
            raise UsageError(f"--{names[0]} applies only to an enlarged picture; add -s 2 or -s 4")

    def if_asked(self) -> "EnlargeOptions | None":
        return self if self.scale or self.model != AUTO else None


@dataclass(frozen=True, kw_only=True)
class DepthOptions(Options):
    heading = "Scoring the depth"

    grey: Annotated[
        bool, Option("Write one 16-bit grey PNG for a photo editor, in which white is near. `--depth` takes it back.")
    ] = False
    truth: Annotated[
        Path | None,
        Option("Score the result against the true disparity in this file.", PathName("PFM"), is_setting=False),
    ] = None
    border: Annotated[int, Option("Leave this many pixels at each edge out of the score.", Number(0))] = 15


@dataclass(frozen=True, kw_only=True)
class ViewerOptions(Options):
    as_is: Annotated[bool, Option("Show the picture as it is, without enlarging it first.")] = False
