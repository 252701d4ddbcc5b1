"""What a batch does to each light field. A task is plain data, so that it can be sent to another machine."""

import functools
import logging
import threading
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from lfsr_cli.formats import reading as table
from lfsr_cli.formats.targets import Target
from lfsr_cli.lightfield import LightField
from lfsr_cli.models.catalogue import MODEL_NAMES
from lfsr_cli.progress import Progress

if TYPE_CHECKING:
    from lfsr_cli.upscaling.upscaler import Upscaled, Upscaler

log = logging.getLogger(__name__)
Facts = dict[str, Any]
"""What a task has to say of one input, for the JSON summary."""


@dataclass(frozen=True)
class Upscaling:
    model: str
    scale: int | None = None
    tta: bool = False
    precision: str = "auto"
    tile: int | None = None
    model_files: tuple[Path, ...] = ()
    chroma: str = "auto"

    def upscaler(self, device: str) -> "Upscaler":
        """Loaded once a process, for as long as the files stay as they are."""
        files = [path for path in (Path(self.model), *self.model_files) if path.is_file()]
        with _LOADING:
            return _upscaler(self, device, tuple((path.resolve(), path.stat().st_mtime_ns) for path in files))

    def run(self, light_field: LightField, device: str, center_only: bool, progress: Progress) -> "Upscaled":
        result = self.upscaler(device).run(light_field, center_only, progress)
        log.info("%s: %s", light_field.metadata.source or "the light field", result.summary)
        return result


_LOADING = threading.Lock()


@functools.lru_cache(16)
def _upscaler(options: Upscaling, device: str, stamps: object) -> "Upscaler":
    from lfsr_cli.upscaling.upscaler import Upscaler  # the only part of a batch that needs torch

    return Upscaler.of(device=device, **asdict(options))


@dataclass(frozen=True, kw_only=True)
class Task:
    reading: table.ReadOptions
    upscaling: Upscaling | None = None

    def target_at(self, path: Path) -> Target:
        """For the file that the user named."""
        raise NotImplementedError

    def target_named(self, stem: Path, source: Path) -> Target:
        """For an entry in the output folder."""
        raise NotImplementedError

    def run(self, light_field: LightField, target: Target, device: str, progress: Progress) -> Facts:
        raise NotImplementedError

    def devices(self, wanted: str) -> list[str]:
        """Every GPU, unless the user named one. It loads the model, so that a wrong one is found before any work."""
        if self.upscaling is None:
            return [wanted]
        from lfsr_cli.models.hardware import each_device

        devices = each_device(wanted)
        upscalers = [self.upscaling.upscaler(device) for device in devices]
        log.debug("running on %s", "; ".join(str(upscaler.hardware) for upscaler in upscalers))
        return devices

    def with_absolute_paths(self) -> Self:
        """For a worker, which has another working folder."""
        calibration, upscaling = self.reading.calibration, self.upscaling
        if upscaling:
            model = upscaling.model if upscaling.model in MODEL_NAMES else str(Path(upscaling.model).absolute())
            upscaling = replace(
                upscaling, model=model, model_files=tuple(file.absolute() for file in upscaling.model_files)
            )
        return replace(
            self, reading=replace(self.reading, calibration=calibration and calibration.absolute()), upscaling=upscaling
        )

    def settings(self, device: str) -> dict[str, Any]:
        """All that makes one output differ from another. How and where it is computed does not."""
        settings = {"task": type(self).__name__, **asdict(self)}
        del settings["reading"]["calibration"]
        if self.upscaling:
            upscaler, tta, chroma = self.upscaling.upscaler(device), self.upscaling.tta, self.upscaling.chroma
            settings["upscaling"] = {"model": upscaler.identity, "scale": upscaler.scale, "tta": tta, "chroma": chroma}
        return {key: str(value) if isinstance(value, Path) else value for key, value in settings.items()}
