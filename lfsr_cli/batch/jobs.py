"""Gives each input an output of its own."""

import contextlib
import functools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lfsr_cli.batch.ledger import Entry, Record, records_in
from lfsr_cli.batch.options import BatchOptions
from lfsr_cli.batch.task import Task
from lfsr_cli.errors import InputError, OutputError, UsageError
from lfsr_cli.files.identity import Inputs, identity, is_folder
from lfsr_cli.files.names import fitting_name
from lfsr_cli.formats.search import Found, Source, find_sources
from lfsr_cli.formats.sidecar import sidecar_of
from lfsr_cli.formats.targets import Out, Target
from lfsr_cli.forms import Form


@dataclass(frozen=True)
class Job:
    source: Path
    target: Target
    out: Path | None
    """The output folder. It is None when the user named the one file to write, of which no record is kept."""

    @property
    def entry(self) -> Entry | None:
        return Entry(self.out, self.target.path) if self.out else None

    def absolute(self) -> "Job":
        target = replace(self.target, path=self.target.path.absolute())
        return Job(self.source.absolute(), target, self.out and self.out.absolute())


def plan_jobs(inputs: Sequence[Path], out: Out, task: Task, options: BatchOptions) -> tuple[list[Job], Found]:
    """`out` is the one file to write, or a folder that mirrors the inputs."""
    if out.is_file:
        target = task.target_at(out)
        found = find_sources(inputs, task.reader, options.recursive)
        jobs = [Job(_only_source(found, out).path, target, None)]
    elif out.path.is_file():
        raise UsageError(f"{out.path}: is a file, and a folder is needed")
    else:
        found = find_sources(inputs, task.reader, options.recursive, out.path)
        _pass_over_outputs(found, out.path, task)
        for source in found.sources:
            if reason := task.reason_to_pass_over(source):
                found.pass_over([source], reason)
        sources = sorted(found.sources, key=lambda source: source.path.parts)
        targets = [task.target_named(out.path / task.stem_of(source), source.path) for source in sources]
        jobs = _with_distinct_targets([Job(s.path, t, out.path) for s, t in zip(sources, targets, strict=True)])
    # Without either option, nothing is replaced that could lie in a folder of views.
    protected = Inputs([*found.paths, *task.other_inputs()], with_contents=options.overwrite or options.update)
    for job in jobs:
        protected.protect_from(_touched_by(job, task))
    return jobs, found


def _only_source(found: Found, out: Out) -> Source:
    """A folder of views that is named for one output file stands for its views alone."""
    named = [source for source in found.sources if source.was_named]
    if len(named) == 1 and is_folder(named[0].path):
        inside = [source for source in found.sources if named[0].path in source.path.parents]
        found.pass_over(inside, "lies in the folder of views, and one file holds only those")
    if len(found.sources) != 1:
        raise UsageError(f"{out.path}: one file cannot hold {len(found.sources)} inputs; give a folder")
    return found.sources[0]


def _pass_over_outputs(found: Found, out: Path, task: Task) -> None:
    """What an earlier step wrote there is input, unless this command made it or the search found its source too."""
    made_by: dict[object, Record] = {}
    for record in records_in(out):
        outputs = [*record.files, *(out / name for name in record.facts.get("outputs", ()))]
        made_by |= dict.fromkeys(map(identity, outputs), record)
    made_by.pop(None, None)
    by_stem = defaultdict(list)
    for source in found.sources:
        by_stem[source.stem].append(source)

    def is_repeated(output: Source, record: Record) -> bool:
        # An output's name begins with that of its input.
        name = output.stem.name
        stems = [output.stem.parent / name[:length] for length in range(1, len(name) + 1)]
        inputs = [source.path for stem in stems for source in by_stem.get(stem, ()) if source != output]
        return record.command == task.command or record.recipe.get("input") in map(fingerprint, inputs)

    @functools.cache
    def fingerprint(path: Path) -> str | None:
        with contextlib.suppress(InputError, OSError):  # Its own job reports that.
            return task.fingerprint(path)
        return None

    candidates = [(source, made_by.get(identity(source.path))) for source in found.sources if not source.was_named]
    repeated = [source for source, record in candidates if record and is_repeated(source, record)]
    found.pass_over(repeated, "is an output of an earlier run")


def _with_distinct_targets(jobs: list[Job]) -> list[Job]:
    """Outputs that would share a name each add what tells their inputs apart: the extension, or folders above."""
    sharing = defaultdict(list)
    for job in jobs:
        sharing[_folded(job.target.path)].append(job)
    # Only what comes from inside a folder of views may go inside its output.
    owners = {name: twins[0].source for name, twins in sharing.items() if twins[0].target.form == Form.VIEWS}
    folders = {
        name
        for job in jobs
        for name in map(_folded, job.target.path.parents)
        if owners.get(name) not in job.source.parents
    }
    taken = {*sharing, *folders}
    paths = {}
    for twins in (twins for name, twins in sharing.items() if len(twins) > 1 or name in folders):
        marks = [(*job.source.resolve().parent.parts[1:], job.source.suffix[1:]) for job in twins]
        common = set.intersection(*map(set, marks))
        for job, mark in zip(twins, marks, strict=True):
            suffix = "" if job.target.form == Form.VIEWS else job.target.path.suffix
            stem = "_".join([job.target.path.name.removesuffix(suffix), *(part for part in mark if part not in common)])
            while _folded(path := job.target.path.with_name(fitting_name(stem, suffix))) in taken:
                stem += "_"
            taken.add(_folded(path))
            paths[job] = path
    return [replace(job, target=replace(job.target, path=paths[job])) if job in paths else job for job in jobs]


def _folded(path: Path) -> str:
    """Many file systems do not tell capitals apart."""
    return str(path).casefold()


def _touched_by(job: Job, task: Task) -> list[Path]:
    """Lists whatever the job could replace or delete."""
    paths = [job.target.path, sidecar_of(job.target.path), *task.companions(job.target)]
    with contextlib.suppress(OutputError):  # The job itself reports that.
        if record := job.entry and job.entry.read():
            paths += record.files
    return paths
