"""The tasks that make something of a light field's depth: `depth`, `refocus` and `view`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lfsr_cli.batch.task import Facts, Task
from lfsr_cli.errors import UsageError
from lfsr_cli.formats.options import PictureOptions
from lfsr_cli.formats.targets import Out, Target, with_ending
from lfsr_cli.forms import FORMAT_OF_SUFFIX, Form
from lfsr_cli.lightfield import LightField
from lfsr_cli.progress import Progress, part_of, unreported
from lfsr_cli.rendering import depth_map
from lfsr_cli.rendering.options import DepthOptions, RefocusOptions, SceneOptions, ViewerOptions
from lfsr_cli.rendering.refocusing import Refocused, refocus
from lfsr_cli.rendering.scene import Scene
from lfsr_cli.rendering.writing import write_light_field

INDEX_NAME = "index.html"


@dataclass(frozen=True, kw_only=True)
class Depth(Task):
    command = "depth"
    scoring: DepthOptions

    def target_at(self, out: Out) -> Target:
        return Target(out.require_suffix([".png"] if self.scoring.grey else depth_map.SUFFIXES))

    def target_named(self, stem: Path, source: Path) -> Target:
        return Target(with_ending(stem, "_depth_grey.png" if self.scoring.grey else "_depth.pfm"))

    def companions(self, target: Target) -> dict[Path, bool]:
        if self.scoring.grey:
            return {}
        (other,) = set(depth_map.files_of(target.path)) - {target.path}
        return {other: depth_map.is_written_pair(target.path)}

    def run(self, light_field: LightField, target: Target, progress: Progress) -> Facts:
        from lfsr_cli.evaluation.depth_scores import score_disparity

        scene, facts = self.searched(light_field, progress)
        facts["disparity_range"] = np.round(depth_map.range_of(scene.disparity), 3).tolist()
        if self.scoring.truth:
            facts |= score_disparity(scene.disparity, self.scoring.truth, self.scoring.border)
        if self.scoring.grey:
            depth_map.write_grey(target.path, scene.full_size_disparity(), scene.disparity)
        else:
            depth_map.write_depth_map(target.path, scene.full_size_disparity())
        return facts

    def searched(self, light_field: LightField, progress: Progress) -> tuple[Scene, Facts]:
        return self.scene(light_field, SceneOptions(), progress, depth_pixels=depth_map.MOST_PIXELS)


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
        result, facts = self.refocused(light_field, progress)
        if self.focus.stack:
            target.path.mkdir()
        for number, picture in enumerate(result.pictures, 1):
            frame = Target.named(target.path / f"focus_{number:02}", Form.CENTER, self.writing)
            write_light_field(picture, frame if self.focus.stack else target, self.writing.strip)
        if result.planes:
            facts["focus"] = result.planes if self.focus.stack else result.planes[0]
        return facts

    def refocused(self, light_field: LightField, progress: Progress) -> tuple[Refocused, Facts]:
        scene, facts = self.scene(light_field, self.focus, part_of(progress, 0, 2))
        return refocus(scene, self.focus, part_of(progress, 1, 2)), facts


@dataclass(frozen=True, kw_only=True)
class View(Task):
    command = "view"
    viewer: ViewerOptions

    def target_at(self, out: Out) -> Target:
        return Target(out.require_suffix((".html", ".htm")))

    def target_named(self, stem: Path, source: Path) -> Target:
        return Target(with_ending(stem, "_page.html" if f"{stem.name.lower()}.html" == INDEX_NAME else ".html"))

    def run(self, light_field: LightField, target: Target, progress: Progress) -> Facts:
        page, facts = self.page(light_field, progress)
        target.path.write_text(page, "utf-8", "backslashreplace")
        return facts

    def page(self, light_field: LightField, progress: Progress = unreported) -> tuple[str, Facts]:
        from lfsr_cli.rendering.viewer import viewer_page

        scene, facts = self.scene(light_field, SceneOptions(), progress, strip=True)
        return viewer_page(scene, self.upscaling is not None, self.reader.options.as_arguments()), facts
