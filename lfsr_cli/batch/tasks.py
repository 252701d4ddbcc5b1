"""The task of each batch command."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lfsr_cli.batch.task import Facts, Task
from lfsr_cli.errors import UsageError
from lfsr_cli.formats import reading as table
from lfsr_cli.formats.images import write_image
from lfsr_cli.formats.targets import Target
from lfsr_cli.forms import ARRAY_FORMS, Form
from lfsr_cli.geometry.viewpoints import Viewpoints
from lfsr_cli.imaging.colour import from_unit
from lfsr_cli.imaging.samples import check_samples
from lfsr_cli.lightfield import LightField, Metadata
from lfsr_cli.progress import Progress
from lfsr_cli.rendering.depth_map import write_depth_map
from lfsr_cli.rendering.writing import write_form

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Write(Task):
    """`convert`, and with `upscaling`, `upscale`."""

    form: Form | None
    image_format: str | None
    strip: bool

    def target_at(self, path: Path) -> Target:
        return Target.at(path, self.form, self.image_format)

    def target_named(self, stem: Path, source: Path) -> Target:
        form = self.form or (table.own_form(source) if self.upscaling or self.image_format else Form.NPY)
        if self.image_format and form in ARRAY_FORMS.values():
            if self.form:
                raise UsageError(f"--to {form} is no image, so -f does not apply; leave out one of them")
            form = Form.VIEWS
        return Target.named(stem, form, self.image_format)

    def run(self, light_field: LightField, target: Target, device: str, progress: Progress) -> Facts:
        form, facts = target.form_for(light_field), {}
        light_field = light_field.upright() if self.strip else light_field
        stream = light_field.stream()
        if self.upscaling:
            result = self.upscaling.run(light_field, device, form == Form.CENTER, progress)
            stream, facts = result.stream, {"model": result.model, "notes": result.notes + result.warnings}
        elif form in (Form.VIEWS, Form.CENTER, Form.MOSAIC, Form.LENSLET) and target.image_format != "tiff":
            check_samples(light_field)  # these hold only whole numbers
        write_form(replace(stream, metadata=Metadata()) if self.strip else stream, target, form)
        return facts


@dataclass(frozen=True, kw_only=True)
class Depth(Task):
    truth: Path | None
    border: int

    def target_at(self, path: Path) -> Target:
        return _with_suffix_among(path, ".pfm", ".png")

    def target_named(self, stem: Path, source: Path) -> Target:
        return Target(stem.with_name(stem.name + "_depth.pfm"))

    def run(self, light_field: LightField, target: Target, device: str, progress: Progress) -> Facts:
        from lfsr_cli.evaluation.depth_scores import score_disparity

        disparity = Viewpoints(light_field.upright(), depth_pixels=1_500_000).disparity
        scores = score_disparity(disparity, self.truth, self.border) if self.truth else {}
        write_depth_map(target.path, disparity)
        return {"disparity_range": np.quantile(disparity, (0.005, 0.995)).round(3).tolist(), **scores}


@dataclass(frozen=True, kw_only=True)
class Refocus(Task):
    disparity: float | None
    at: tuple[int, int] | None
    stack: int | None
    all_in_focus: bool
    aperture: float
    image_format: str | None
    strip: bool

    def target_at(self, path: Path) -> Target:
        if self.stack:
            raise UsageError(f"{path}: a focal stack is several pictures; give a folder")
        _with_suffix_among(path, ".png", ".tif", ".tiff", ".jpg", ".jpeg", ".webp")
        return Target.at(path, Form.CENTER, self.image_format)

    def target_named(self, stem: Path, source: Path) -> Target:
        ending = "_stack" if self.stack else "_all_in_focus" if self.all_in_focus else "_refocused"
        return Target.named(
            stem.with_name(stem.name + ending), Form.VIEWS if self.stack else Form.CENTER, self.image_format
        )

    def run(self, light_field: LightField, target: Target, device: str, progress: Progress) -> Facts:
        scene = Viewpoints(light_field.upright())
        metadata = Metadata() if self.strip else scene.light_field.metadata

        def write(path: Path, picture: np.ndarray) -> None:
            picture = from_unit(picture, light_field.white, light_field.data.dtype)
            write_image(path, picture, light_field.white, metadata, target.image_format)

        if self.all_in_focus:
            write(target.path, scene.all_in_focus())
            return {}
        if self.stack:
            target.path.mkdir()
            near, far = np.quantile(scene.disparity, (0.98, 0.02))
            planes = np.linspace(near, far, self.stack).tolist()
            for number, focus in enumerate(planes, 1):
                frame = Target.named(target.path / f"focus_{number:02}", Form.CENTER, target.image_format)
                write(frame.path, scene.refocused(focus, self.aperture))
                progress(number / self.stack)
            return {"focus": planes}
        middle = scene.disparity.shape[1] // 2, scene.disparity.shape[0] // 2
        focus = scene.disparity_at(*(self.at or middle)) if self.disparity is None else self.disparity
        log.info("%s: focused at disparity %+.2f", light_field.metadata.source, focus)
        write(target.path, scene.refocused(focus, self.aperture))
        return {"focus": focus}


@dataclass(frozen=True, kw_only=True)
class View(Task):
    def target_at(self, path: Path) -> Target:
        return _with_suffix_among(path, ".html", ".htm")

    def target_named(self, stem: Path, source: Path) -> Target:
        return Target(stem.with_name(stem.name + ".html"))

    def run(self, light_field: LightField, target: Target, device: str, progress: Progress) -> Facts:
        from lfsr_cli.rendering.viewer import write_viewer

        light_field.require_views()
        title, light_field = (light_field.metadata.source or target.path).resolve().name, light_field.upright()
        if self.upscaling is None:
            write_viewer(target.path, title, light_field, None)
            return {}
        result = self.upscaling.run(light_field, device, False, progress)
        write_viewer(target.path, title, result.stream.collect(), before=light_field)
        return {"model": result.model}


def _with_suffix_among(path: Path, *suffixes: str) -> Target:
    if path.suffix.lower() not in suffixes:
        raise UsageError(f"{path}: give a folder, or a name that ends in {' or '.join(suffixes)}")
    return Target(path)
