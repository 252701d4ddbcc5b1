"""What a batch does to each light field. A task is plain data, so that it can be sent to another machine."""

import hashlib
import json
import logging
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from lfsr_cli.errors import InputError, about
from lfsr_cli.files.identity import digest, is_folder
from lfsr_cli.formats.reading import Reader
from lfsr_cli.formats.search import Source
from lfsr_cli.formats.sniffing import form_of
from lfsr_cli.formats.targets import Out, Target
from lfsr_cli.forms import Form
from lfsr_cli.lightfield import LightField
from lfsr_cli.lytro.frames import open_capture
from lfsr_cli.options import Options
from lfsr_cli.progress import Progress
from lfsr_cli.rendering.options import SceneOptions
from lfsr_cli.rendering.scene import Scene
from lfsr_cli.upscaling.options import UpscaleOptions

if TYPE_CHECKING:
    from lfsr_cli.upscaling.upscaler import Upscaled, Upscaler

log = logging.getLogger(__name__)

Facts = dict[str, Any]
"""What a task has to say of one input, for the summary."""
Recipe = dict[str, Any]
"""All that makes one output differ from another. How and where it is computed does not."""


@dataclass(frozen=True, kw_only=True)
class Task:
    """A subclass keeps each further group of options in a field. From those follow its recipe and its other inputs."""

    command: ClassVar[str]
    reader: Reader
    upscaling: UpscaleOptions | None = None

    def reason_to_pass_over(self, source: Source) -> str | None:
        """Says why something that a search found is no input of this task, as the rest of a sentence about it."""
        return None

    def stem_of(self, source: Source) -> Path:
        """Gives the place of its output within the output folder, without an ending."""
        return source.stem

    def target_at(self, out: Out) -> Target:
        """Gives the target for the one file that the user named."""
        raise NotImplementedError

    def target_named(self, stem: Path, source: Path) -> Target:
        """Gives the target for an entry in the output folder."""
        raise NotImplementedError

    def run(self, light_field: LightField, target: Target, progress: Progress) -> Facts:
        raise NotImplementedError

    def companions(self, target: Target) -> dict[Path, bool]:
        """Names the files that are written beside the target, each with whether one that is there now is lfsr's."""
        return {}

    def read(self, source: Path, target: Target) -> LightField:
        """Reads as much of the input as has a part in the result."""
        return self.reader.read(source)

    def upscaler(self) -> "Upscaler":
        from lfsr_cli.upscaling.upscaler import loaded_upscaler  # This is the only part of a batch that needs torch.

        assert self.upscaling
        return loaded_upscaler(self.upscaling)

    def upscaled(self, light_field: LightField, center_only: bool, progress: Progress) -> "Upscaled":
        result = self.upscaler().run(light_field, center_only, progress)
        result.announce()
        return result

    def scene(
        self, light_field: LightField, options: SceneOptions, progress: Progress, **settings: Any
    ) -> tuple[Scene, Facts]:
        """Finds the depth, and enlarges the central view if the task enlarges. `settings` are those of a `Scene`."""
        light_field.require_views()
        light_field = light_field.upright()
        result = self.upscaled(light_field, True, progress) if self.upscaling else None
        scene = Scene(light_field, options, result.stream.collect() if result else None, **settings)
        notes = (result.notes + result.warnings if result else []) + scene.viewpoints.warnings
        return scene, ({"model": result.model} if result else {}) | ({"notes": notes} if notes else {})

    def on(self, device: str) -> Self:
        return replace(self, upscaling=replace(self.upscaling, device=device)) if self.upscaling else self

    def on_each_device(self) -> list[Self]:
        """Takes every GPU, unless the user named one. It loads the model, so that a wrong one is found at once."""
        if self.upscaling is None:
            return [self]
        from lfsr_cli.models.devices import each_device

        tasks = [self.on(device) for device in each_device(self.upscaling.device)]
        log.debug("running on %s", "; ".join([str(task.upscaler().hardware) for task in tasks]))
        return tasks

    def absolute(self) -> Self:
        """Gives the same task for a worker that has another working folder."""
        changes: dict[str, Any] = {name: group.absolute() for name, group in self._groups().items()}
        return replace(self, reader=replace(self.reader, options=self.reader.options.absolute()), **changes)

    def other_inputs(self) -> list[Path]:
        """Lists the files that the options name, such as checkpoints."""
        groups = self.reader.options, *self._groups().values()
        return [path for group in groups for path in group.paths() if not is_folder(path)]

    def recipe(self, source: Path) -> Recipe:
        form = form_of(source)
        settings = {"views": self.reader.views_of(form), **self.reader.options.settings()}
        contents = self._contents()
        for group in self._groups().values():
            settings |= group.settings()
        if self.upscaling:
            settings |= self.upscaler().identity
            contents["model_file"] = settings.pop("model_file", None)
        if form == Form.RAW:
            capture = open_capture(source, self.reader.listings)
            contents["white_image"] = self.reader.calibration.choose(capture, source).digest
        recipe = {
            "command": self.command,
            "input": self.fingerprint(source),
            "settings": {name: value for name, value in settings.items() if value is not None},
            "contents": {name: value for name, value in contents.items() if value},
        }
        return json.loads(json.dumps(recipe))

    def fingerprint(self, source: Path) -> str:
        """Hashes the files that reading `source` draws on. The names of views count too, since they give the order."""
        files = self.reader.files_of(source)
        if files == [source]:
            return digest(source)
        lines = [(file.name if is_folder(source) else "") + digest(file) for file in files]
        return hashlib.sha1(os.fsencode("".join(lines))).hexdigest()

    def _contents(self) -> dict[str, Any]:
        """Gives the hashes of the maps that the options name."""
        contents = {}
        for group in self._groups().values():
            for name in ("truth", "depth"):
                if path := getattr(group, name, None):
                    with about(path, InputError):
                        contents[name] = digest(path)
        return contents

    def _groups(self) -> dict[str, Options]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Options)}
