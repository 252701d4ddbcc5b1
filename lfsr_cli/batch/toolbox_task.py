"""The task of `convert` that makes BasicLFSR's test and training files."""

import itertools
from dataclasses import dataclass
from pathlib import Path

from lfsr_cli.batch.task import Facts, Task
from lfsr_cli.errors import InputError, UsageError
from lfsr_cli.formats import basiclfsr
from lfsr_cli.formats.options import ConvertOptions
from lfsr_cli.formats.search import Source
from lfsr_cli.formats.targets import Out, Target, with_ending
from lfsr_cli.forms import Form
from lfsr_cli.imaging.colour import in_full_range
from lfsr_cli.lightfield import LightField
from lfsr_cli.models.options import USUAL_VIEWS
from lfsr_cli.progress import Progress

_FIRST_PATCH = "_000001.h5"


@dataclass(frozen=True, kw_only=True)
class ForToolbox(Task):
    command = "convert"
    writing: ConvertOptions

    @property
    def _is_test(self) -> bool:
        return self.writing.to == Form.BASICLFSR_TEST

    @property
    def _side(self) -> int:
        return self.reader.views_of(None) or USUAL_VIEWS

    @property
    def _scale(self) -> int:
        return self.writing.scale or 4

    def reason_to_pass_over(self, source: Source) -> str | None:
        folder = source.path.resolve().parent.name
        is_for_other = folder in basiclfsr.PURPOSES and folder != ("test" if self._is_test else "training")
        return f"lies in a folder of scenes for {folder}" if is_for_other and not source.was_named else None

    def stem_of(self, source: Source) -> Path:
        return Path(f"SR_{self._side}x{self._side}_{self._scale}x", basiclfsr.set_of(source.path), source.stem.name)

    def target_at(self, out: Out) -> Target:
        if not self._is_test:
            raise UsageError(f"{out.path}: a scene makes many files for training; give a folder")
        return Target(out.require_suffix([".h5"]))

    def target_named(self, stem: Path, source: Path) -> Target:
        return Target(with_ending(stem, ".h5" if self._is_test else _FIRST_PATCH))

    def run(self, light_field: LightField, target: Target, progress: Progress) -> Facts:
        if light_field.metadata.form == Form.BASICLFSR:
            raise InputError("is one of the toolbox's files already, and is reduced; give the scene that it came from")
        if light_field.grid != (self._side,) * 2:
            raise InputError(
                "has {}x{} views, and {side}x{side} are due; --views changes that".format(
                    *light_field.grid, side=self._side
                )
            )
        if self._is_test:
            basiclfsr.write_test_file(target.path, in_full_range(light_field), self._scale)
        else:
            stem = target.path.stem.replace(_FIRST_PATCH.removesuffix(".h5"), "")
            paths = (target.path.with_name(f"{stem}_{number:06}.h5") for number in itertools.count(1))
            basiclfsr.write_training_files(paths, in_full_range(light_field), self._scale)
        return {}
