"""Gives each input an output of its own."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lfsr_cli.batch.ledger import Entry, recorded_outputs
from lfsr_cli.batch.task import Task
from lfsr_cli.errors import UsageError
from lfsr_cli.formats.search import find_sources
from lfsr_cli.formats.targets import Target, names_a_file
from lfsr_cli.forms import Form


@dataclass(frozen=True)
class Job:
    source: Path
    target: Target
    out: Path | None
    """The output folder. None when the user named the one file to write, of which no record is kept."""

    @property
    def entry(self) -> Entry | None:
        return Entry(self.out, self.target.path) if self.out else None

    def absolute(self) -> "Job":
        target = replace(self.target, path=self.target.path.absolute())
        return Job(self.source.absolute(), target, self.out and self.out.absolute())


def plan_jobs(inputs: Sequence[Path], out: Path, task: Task, recursive: bool) -> list[Job]:
    """`out` is the file to write if it has a known extension, and otherwise a folder that mirrors the inputs."""
    outputs = {out.resolve(), *recorded_outputs(out)}
    sources = sorted(find_sources(inputs, task.reading, recursive, outputs), key=lambda source: source.path.parts)
    if names_a_file(out):
        if len(sources) != 1:
            raise UsageError(f"{out}: one file cannot hold {len(sources)} inputs; give a folder")
        jobs = [Job(sources[0].path, task.target_at(out), None)]
    elif out.is_file():
        raise UsageError(f"{out}: is a file, and a folder is needed")
    else:
        jobs = _with_distinct_targets([Job(s.path, task.target_named(out / s.stem, s.path), out) for s in sources])
    _protect_inputs(jobs)
    return jobs


def _with_distinct_targets(jobs: list[Job]) -> list[Job]:
    """Outputs that would share a name each add what tells their inputs apart: the extension, or folders above."""
    sharing = defaultdict(list)
    for job in jobs:
        sharing[_folded(job.target.path)].append(job)
    folders = {_folded(folder) for job in jobs for folder in job.target.path.parents}
    taken, paths = {*sharing, *folders}, {}
    for twins in (twins for name, twins in sharing.items() if len(twins) > 1 or name in folders):
        marks = [(*job.source.resolve().parent.parts[1:], job.source.suffix[1:]) for job in twins]
        common = set.intersection(*map(set, marks))
        for job, mark in zip(twins, marks, strict=True):
            suffix = "" if job.target.form == Form.VIEWS else job.target.path.suffix
            stem = "_".join([job.target.path.name.removesuffix(suffix), *(part for part in mark if part not in common)])
            while _folded(path := job.target.path.with_name(stem + suffix)) in taken:
                stem += "_"
            taken.add(_folded(path))
            paths[job] = path
    return [replace(job, target=replace(job.target, path=paths[job])) if job in paths else job for job in jobs]


def _folded(path: Path) -> str:
    """Many file systems do not tell capitals apart."""
    return str(path).casefold()


def _protect_inputs(jobs: list[Job]) -> None:
    inputs = {job.source.resolve() for job in jobs}
    holding_inputs = inputs | {parent for path in inputs for parent in path.parents}
    for job in jobs:
        path = job.target.path
        companions = [path.with_suffix(".png")] if path.suffix.lower() == ".pfm" else []
        if any(each.resolve() in holding_inputs for each in (path, *companions)):
            raise UsageError(f"{path}: writing here would replace an input; choose another output")
