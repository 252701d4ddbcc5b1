"""Takes one job from its input to its output, on this machine or on a cluster's."""

import contextlib
import os
import time
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

import filelock

from lfsr_cli.batch.jobs import Job
from lfsr_cli.batch.ledger import Entry, Record, State, records_in
from lfsr_cli.batch.options import BatchOptions
from lfsr_cli.batch.task import Facts, Recipe, Task
from lfsr_cli.errors import InputError, LfsrError, ModelError, OutputError, about, unforeseen
from lfsr_cli.files import atomic
from lfsr_cli.formats.sidecar import is_sidecar
from lfsr_cli.formats.writing import claim_place
from lfsr_cli.forms import Form
from lfsr_cli.progress import Progress, unreported


class Status(StrEnum):
    DONE = "done"
    SKIPPED = "skipped"
    KEPT = "kept"
    """The user has changed the output since lfsr wrote it."""
    PLANNED = "planned"
    FAILED = "failed"
    BUSY = "busy"
    """Another run has the job for now."""


@dataclass(frozen=True)
class Outcome:
    job: Job
    status: Status
    facts: Facts = field(default_factory=dict)
    seconds: float = 0.0
    error: LfsrError | None = None

    @property
    def outputs(self) -> list[Path]:
        """A quilt adds to its name, and a depth map comes with a picture."""
        home = self.job.out or self.job.target.path.parent
        return [home / name for name in self.facts.get("outputs", ())] or [self.job.target.path]


@dataclass(frozen=True)
class Worker:
    task: Task
    options: BatchOptions

    def on_each_device(self) -> list["Worker"]:
        return [replace(self, task=task) for task in self.task.on_each_device()]

    def do(
        self,
        job: Job,
        patience: float = -1,
        progress: Progress = unreported,
        reading: contextlib.AbstractContextManager[object] | None = None,
    ) -> Outcome:
        """`patience` is the seconds to wait for another run that has the job. `reading` is held during the decode."""
        started = time.perf_counter()
        try:
            with contextlib.ExitStack() as held:
                if job.entry and not self.options.dry_run and not _take_lock(job.entry, patience, held):
                    return Outcome(job, Status.BUSY)
                status, facts = self._do(job, progress, reading or contextlib.nullcontext())
        except LfsrError as error:
            return Outcome(job, Status.FAILED, error=error)
        except Exception as error:  # noqa: BLE001 - A fault of ours must not cost the rest of a night's batch.
            return Outcome(job, Status.FAILED, error=unforeseen(error, job.source))
        return Outcome(job, status, facts, time.perf_counter() - started)

    def _do(
        self, job: Job, progress: Progress, reading: contextlib.AbstractContextManager[object]
    ) -> tuple[Status, Facts]:
        with about(job.source, InputError):
            job.source.stat()
            recipe = self.task.recipe(job.source) if job.entry else {}
        record = job.entry.read() if job.entry else None
        if record and (status := self._reason_to_leave(job, record, recipe)):
            return status, record.facts
        replaceable = self._claim(job, record)
        if self.options.dry_run:
            return Status.PLANNED, {}
        with reading:
            progress(0)
            light_field = self.task.read(job.source, job.target)
        path = job.target.path
        with (
            about(job.source, InputError, system_errors=False),
            about(job.source, ModelError, system_errors=False),
            atomic.staged(path, replaceable, job.entry.folder if job.entry else None) as staging,
        ):
            facts = self.task.run(light_field, replace(job.target, path=staging.folder / path.name), progress)
            progress(1)
            home = path.parent.relative_to(job.out) if job.out else Path()
            names = [entry.name for entry in sorted(staging.folder.iterdir()) if not is_sidecar(entry)]
            facts["outputs"] = [(home / name).as_posix() for name in names]
            if job.entry:
                job.entry.record(recipe, staging, facts)
        return Status.DONE, facts

    def _reason_to_leave(self, job: Job, record: Record, recipe: Recipe) -> Status | None:
        """Gives None if the output is to be made, and raises if that needs the user's leave."""
        state = State.ABSENT if self.options.overwrite else record.state()
        if state in (State.ABSENT, State.EDITED):
            return Status.KEPT if state == State.EDITED else None
        stale = record.why_stale(recipe, job.source)
        if stale and not self.options.update:
            raise OutputError(f"{job.target.path}: {stale}; add --update to make such outputs again")
        return Status.SKIPPED if state == State.WHOLE and not stale else None

    def _claim(self, job: Job, record: Record | None) -> list[Path]:
        """Lists the files that the job may replace. It raises, before any work, if another file is in its way."""
        recorded = list(record.files) if record else []
        path, overwrite = job.target.path, self.options.overwrite
        if job.target.form == Form.VIEWS and job.out and not record and path.is_dir():
            # The outputs of what lay inside a folder of views may have come first.
            others = {file for other in records_in(job.out) for file in other.files}
            replaceable = claim_place(job.target, overwrite, is_named=False, harmless=others)
        else:
            replaceable = claim_place(job.target, overwrite, is_named=job.out is None, recorded=recorded)
        for companion, is_ours in self.task.companions(job.target).items():
            if is_ours and overwrite and job.out is None:
                replaceable.append(companion)
            elif os.path.lexists(companion) and companion not in recorded:
                raise atomic.in_the_way(companion)
        return replaceable


def _take_lock(entry: Entry, patience: float, held: contextlib.ExitStack) -> bool:
    """Gives False if another run has the output."""
    with about(entry.target, OutputError):
        try:
            lock = entry.lock(patience)
        except filelock.Timeout:
            return False
        if lock:
            held.callback(lock.release)
            atomic.sweep(entry.folder, alone=True)
    return True
