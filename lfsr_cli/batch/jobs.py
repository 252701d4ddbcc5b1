"""Gives each input an output of its own."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lfsr_cli.errors import UsageError
from lfsr_cli.formats import table
from lfsr_cli.formats.finding import Source
from lfsr_cli.formats.forms import Form
from lfsr_cli.formats.targets import Target, names_a_file


@dataclass(frozen=True)
class Job:
    source: Path
    target: Target


def plan_jobs(
    sources: Sequence[Source], out: Path, form: Form | None, image_format: str | None, default: Form | None = None
) -> list[Job]:
    """`out` is the file to write if it has a known extension, and otherwise a folder with an entry for each input.

    With no `form` and no `default`, each input keeps its own.
    """
    if names_a_file(out):
        if len(sources) > 1:
            raise UsageError(f"{out}: one file cannot hold {len(sources)} inputs; give a folder")
        jobs = [Job(sources[0].path, Target.at(out, form, image_format))]
    elif out.is_file():
        raise UsageError(f"{out}: is a file, and a folder is needed")
    else:
        jobs = [
            Job(
                source.path,
                Target.named(out / source.stem, form or default or table.own_form(source.path), image_format or "png"),
            )
            for source in sources
        ]
        jobs = _with_distinct_targets(jobs)
    _protect_inputs(jobs)
    return jobs


def _with_distinct_targets(jobs: list[Job]) -> list[Job]:
    """Outputs that would share a name each add what tells their inputs apart: the extension, or folders above."""
    sharing = defaultdict(list)
    for job in jobs:
        sharing[str(job.target.path).casefold()].append(job)  # many file systems do not tell capitals apart
    taken, paths = set(sharing), {}
    for twins in (twins for twins in sharing.values() if len(twins) > 1):
        marks = [(*job.source.resolve().parent.parts[1:], job.source.suffix[1:]) for job in twins]
        common = set.intersection(*map(set, marks))
        for job, mark in zip(twins, marks, strict=True):
            suffix = "" if job.target.form == Form.VIEWS else job.target.path.suffix
            stem = "_".join([job.target.path.name.removesuffix(suffix), *(part for part in mark if part not in common)])
            while str(path := job.target.path.with_name(stem + suffix)).casefold() in taken:
                stem += "_"
            taken.add(str(path).casefold())
            paths[job] = path
    return [replace(job, target=replace(job.target, path=paths[job])) if job in paths else job for job in jobs]


def _protect_inputs(jobs: list[Job]) -> None:
    inputs = {job.source.resolve() for job in jobs}
    holding_inputs = inputs | {parent for path in inputs for parent in path.parents}
    for job in jobs:
        if job.target.path.resolve() in holding_inputs:
            raise UsageError(f"{job.target.path}: writing here would replace an input; choose another output")
