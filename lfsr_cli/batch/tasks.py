"""The task of each batch command."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from lfsr_cli.batch.task import Facts, Task
from lfsr_cli.errors import InputError, NotAnInputError, UsageError, about
from lfsr_cli.files.identity import digest
from lfsr_cli.formats.options import PictureOptions, WriteOptions
from lfsr_cli.formats.sniffing import form_of
from lfsr_cli.formats.targets import Out, Target, with_ending
from lfsr_cli.forms import ARRAY_FORMS, FORMAT_OF_SUFFIX, Form
from lfsr_cli.lightfield import LightField
from lfsr_cli.lytro.frames import open_capture
from lfsr_cli.models.catalogue import AUTO
from lfsr_cli.progress import Progress, unreported
from lfsr_cli.rendering import depth_map
from lfsr_cli.rendering.options import DepthOptions, RefocusOptions, ViewerOptions
from lfsr_cli.rendering.refocusing import refocus
from lfsr_cli.rendering.writing import write_form, write_light_field

_WRITTEN_BACK_AS = {Form.RAW: Form.VIEWS, Form.NPZ: Form.NPY, Form.IMAGE: None}


@dataclass(frozen=True, kw_only=True)
class Convert(Task):
    command = "convert"
    writing: WriteOptions

    def target_at(self, out: Out) -> Target:
        return Target.at(out, self.writing.to, self.writing)

    def target_named(self, stem: Path, source: Path) -> Target:
        form = self.writing.to or self._default_form(source)
        if self.writing.wants_images and form in ARRAY_FORMS.values():
            if self.writing.to:
                raise UsageError(f"--to {form} is no image, so -f does not apply, nor --linear; leave out one")
            form = Form.VIEWS
        return Target.named(stem, form, self.writing)

    def read(self, source: Path, target: Target) -> LightField:
        if target.form == Form.PREVIEW:
            return self.reader.preview(source)
        return self.reader.read(source, 1 if target.form == Form.CENTER else None)

    def run(self, light_field: LightField, target: Target, progress: Progress) -> Facts:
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
        return self.take(source, center_only=target.form == Form.CENTER)

    def take(self, source: Path | LightField | np.ndarray, center_only: bool) -> LightField:
        """Reads the views that have a part in the result."""
        upscaler = self.upscaler()
        if not (center_only or upscaler.makes_one_picture):
            return self.reader.take(source)
        if isinstance(source, Path):
            with about(source, InputError):
                capture = open_capture(source, self.reader.listings) if form_of(source) == Form.RAW else None
            if capture and upscaler.fuses(capture.info.camera):
                return replace(self.reader, capture_views=None).read(source)
        is_capture = isinstance(source, LightField) and source.metadata.form == Form.RAW
        return self.reader.take(source, None if is_capture else upscaler.views_for_center)

    def run(self, light_field: LightField, target: Target, progress: Progress) -> Facts:
        form = target.form_for(light_field)
        result = self.upscaled(
            light_field.upright() if self.writing.strip else light_field, form == Form.CENTER, progress
        )
        write_form(result.stream, target, form, self.writing.strip)
        return {"model": result.model, "notes": result.notes + result.warnings}

    def _default_form(self, source: Path) -> Form | None:
        return Form.CENTER if self._makes_one_picture() else _own_form(source)

    def _makes_one_picture(self) -> bool:
        """Outputs are named here, where the device of a cluster's workers may not exist."""
        assert self.upscaling
        return self.upscaling.model != AUTO and self.on("cpu").upscaler().makes_one_picture

    def _one_picture_if_due(self, target: Target) -> Target:
        if not self._makes_one_picture() or target.form in ARRAY_FORMS.values():
            return target
        if target.form not in (None, Form.CENTER):
            raise UsageError(f"--to {target.form} needs every view, and this model makes one picture; try -m photo")
        return replace(target, form=Form.CENTER)


@dataclass(frozen=True, kw_only=True)
class Depth(Task):
    command = "depth"
    scoring: DepthOptions

    def target_at(self, out: Out) -> Target:
        return Target(out.require_suffix(depth_map.SUFFIXES))

    def target_named(self, stem: Path, source: Path) -> Target:
        return Target(with_ending(stem, "_depth.pfm"))

    def companions(self, target: Target) -> dict[Path, bool]:
        (other,) = set(depth_map.files_of(target.path)) - {target.path}
        return {other: depth_map.is_written_pair(target.path)}

    def run(self, light_field: LightField, target: Target, progress: Progress) -> Facts:
        from lfsr_cli.evaluation.depth_scores import score_disparity

        scene = depth_map.with_full_depth(light_field)
        facts: Facts = {"disparity_range": np.round(depth_map.range_of(scene.disparity), 3).tolist()}
        if self.scoring.truth:
            facts |= score_disparity(scene.disparity, self.scoring.truth, self.scoring.border)
        depth_map.write_depth_map(target.path, scene.disparity)
        return facts | _notes(scene.warnings)

    def _contents(self) -> dict[str, Any]:
        with about(self.scoring.truth, InputError):
            return {"truth": self.scoring.truth and digest(self.scoring.truth)}


@dataclass(frozen=True, kw_only=True)
class Refocus(Task):
    command = "refocus"
    focus: RefocusOptions
    writing: PictureOptions

    def target_at(self, out: Out) -> Target:
        if self.focus.stack:
            raise UsageError(f"{out.path}: a focal stack is several pictures; give a folder")
        out.require_suffix(FORMAT_OF_SUFFIX)
        return Target.at(out, Form.CENTER, self.writing)

    def target_named(self, stem: Path, source: Path) -> Target:
        if self.focus.stack:
            return Target.named(stem, Form.VIEWS, self.writing, "_stack")
        return Target.named(
            stem, Form.CENTER, self.writing, "_all_in_focus" if self.focus.all_in_focus else "_refocused"
        )

    def run(self, light_field: LightField, target: Target, progress: Progress) -> Facts:
        result = refocus(light_field, self.focus, progress)
        if self.focus.stack:
            target.path.mkdir()
        for number, picture in enumerate(result.pictures, 1):
            frame = Target.named(target.path / f"focus_{number:02}", Form.CENTER, self.writing)
            write_light_field(picture, frame if self.focus.stack else target, self.writing.strip)
        facts = {"focus": result.planes if self.focus.stack else result.planes[0]} if result.planes else {}
        return facts | _notes(result.warnings)


@dataclass(frozen=True, kw_only=True)
class View(Task):
    command = "view"
    viewer: ViewerOptions

    def target_at(self, out: Out) -> Target:
        return Target(out.require_suffix((".html", ".htm")))

    def target_named(self, stem: Path, source: Path) -> Target:
        return Target(with_ending(stem, ".html"))

    def run(self, light_field: LightField, target: Target, progress: Progress) -> Facts:
        page, facts = self.page(light_field, progress)
        target.path.write_text(page, "utf-8", "backslashreplace")
        return facts

    def page(self, light_field: LightField, progress: Progress = unreported) -> tuple[str, Facts]:
        from lfsr_cli.rendering.viewer import viewer_page

        light_field.require_views()
        source = light_field.metadata.source
        title = source.resolve().name if source else "light field"
        light_field = light_field.upright()
        if self.upscaling is None:
            return viewer_page(title, light_field, before=None), {}
        if self.upscaler().makes_one_picture:
            raise UsageError("a page needs every view, and this model makes one picture; try -m photo")
        result = self.upscaled(light_field, False, progress)
        return viewer_page(title, result.stream.collect(), before=light_field), {"model": result.model}


def _own_form(source: Path) -> Form | None:
    """Gives the form in which an input is written back. That of an image shows only when it is read."""
    try:
        form = form_of(source)
    except NotAnInputError:  # Its job reports that.
        return None
    return _WRITTEN_BACK_AS.get(form, form)


def _notes(warnings: list[str]) -> Facts:
    return {"notes": warnings} if warnings else {}
