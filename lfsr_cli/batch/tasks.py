"""The tasks of `convert` and `upscale`."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lfsr_cli.batch.task import Facts, Task
from lfsr_cli.errors import NotAnInputError, UsageError
from lfsr_cli.formats.options import WriteOptions
from lfsr_cli.formats.sniffing import form_of
from lfsr_cli.formats.targets import Out, Target
from lfsr_cli.forms import ARRAY_FORMS, SHOWN_FORMS, Form
from lfsr_cli.lightfield import LightField
from lfsr_cli.models.catalogue import AUTO
from lfsr_cli.progress import Progress, part_of
from lfsr_cli.rendering.options import MotionOptions
from lfsr_cli.rendering.writing import (
    check_motion,
    is_rendered,
    lacks_profile,
    write_light_field,
    write_rendered,
    write_stream,
)

_WRITTEN_BACK_AS = {Form.RAW: Form.VIEWS, Form.NPZ: Form.NPY, Form.IMAGE: None}


@dataclass(frozen=True, kw_only=True)
class Convert(Task):
    command = "convert"
    writing: WriteOptions
    motion: MotionOptions

    def target_at(self, out: Out) -> Target:
        return check_motion(Target.at(out, self.writing.to, self.writing), self.motion)

    def target_named(self, stem: Path, source: Path) -> Target:
        form = self.writing.to or self._default_form(source)
        if self.writing.wants_images and form in ARRAY_FORMS.values():
            if self.writing.to:
                raise UsageError(f"--to {form} is no image, so -f does not apply, nor --linear; leave out one")
            form = Form.VIEWS
        return check_motion(Target.named(stem, form, self.writing), self.motion)

    def read(self, source: Path, target: Target) -> LightField:
        if target.form == Form.PREVIEW:
            return self.reader.preview(source)
        return self.reader.read(source, 1 if target.form == Form.CENTER else None)

    def run(self, light_field: LightField, target: Target, progress: Progress) -> Facts:
        if not is_rendered(light_field, target):
            return self._store(light_field, target, progress)
        strip = self.writing.strip or lacks_profile(target)
        scene, facts = self.scene(light_field, self.motion, part_of(progress, 0, 4), strip=strip)
        form = target.form_for(light_field)
        write_rendered(scene, target, form, self.motion, lambda share: progress((1 + 3 * share) / 4))
        return facts

    def _store(self, light_field: LightField, target: Target, progress: Progress) -> Facts:
        write_light_field(light_field, target, self.writing.strip)
        return {}

    def _default_form(self, source: Path) -> Form | None:
        return _own_form(source) if self.writing.wants_images else Form.NPY


@dataclass(frozen=True, kw_only=True)
class Upscale(Convert):
    command = "upscale"

    def target_at(self, out: Out) -> Target:
        return self._one_picture_if_due(super().target_at(out))

    def target_named(self, stem: Path, source: Path) -> Target:
        return self._one_picture_if_due(super().target_named(stem, source))

    def read(self, source: Path, target: Target) -> LightField:
        if target.form in SHOWN_FORMS:
            return replace(self.reader, capture_views=None).read(source)
        return self.take(source, center_only=target.form == Form.CENTER)

    def take(self, source: Path | LightField | np.ndarray, center_only: bool) -> LightField:
        """Reads the views that have a part in the result."""
        upscaler = self.upscaler()
        if not (center_only or upscaler.makes_one_picture):
            return self.reader.take(source)
        return replace(self.reader, capture_views=None).take(source, upscaler.views_for_center)

    def _store(self, light_field: LightField, target: Target, progress: Progress) -> Facts:
        form = target.form_for(light_field)
        result = self.upscaled(
            light_field.upright() if self.writing.strip else light_field, form == Form.CENTER, progress
        )
        write_stream(result.stream, target, form, self.writing.strip)
        return {"model": result.model, "notes": result.notes + result.warnings}

    def _default_form(self, source: Path) -> Form | None:
        return Form.CENTER if self._makes_one_picture() else _own_form(source)

    def _makes_one_picture(self) -> bool:
        """Outputs are named here, where the device of a cluster's workers may not exist."""
        assert self.upscaling
        return self.upscaling.model != AUTO and self.on("cpu").upscaler().makes_one_picture

    def _one_picture_if_due(self, target: Target) -> Target:
        if not self._makes_one_picture() or target.form in (*ARRAY_FORMS.values(), *SHOWN_FORMS):
            return target
        if target.form not in (None, Form.CENTER):
            raise UsageError(f"--to {target.form} needs every view, and this model makes one picture; try -m photo")
        return replace(target, form=Form.CENTER)


def _own_form(source: Path) -> Form | None:
    """Gives the form in which an input is written back. That of an image shows only when it is read."""
    try:
        form = form_of(source)
    except NotAnInputError:  # Its job reports that.
        return None
    return _WRITTEN_BACK_AS.get(form, form)
