"""Takes one job from its input to its output, on this machine or on a cluster's."""

import contextlib
import logging
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

import filelock

from lfsr_cli.batch.jobs import Job
from lfsr_cli.batch.ledger import State, fingerprint
from lfsr_cli.batch.task import Facts, Task
from lfsr_cli.errors import InputError, LfsrError, ModelError, OutputError, about, unforeseen
from lfsr_cli.files import atomic
from lfsr_cli.formats import reading as table
from lfsr_cli.progress import Progress, unreported

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    job: Job
    status: str
    """done, skipped, planned or failed; or busy, while another run has the job."""
    facts: Facts = field(default_factory=dict)
    seconds: float = 0.0
    error: LfsrError | None = None

    @property
    def outputs(self) -> list[Path]:
        """A quilt adds to its name, and a depth map comes with a picture."""
        home = self.job.out or self.job.target.path.parent
        return [home / name for name in self.facts.get("outputs", ())] or [self.job.target.path]


@dataclass(frozen=True)
class Work:
    task: Task
    overwrite: bool = False
    dry_run: bool = False

    def do(
        self,
        job: Job,
        device: str,
        patience: float = -1,
        progress: Progress = unreported,
        reading: contextlib.AbstractContextManager[object] | None = None,
    ) -> Outcome:
        """`patience` is the seconds to wait for another run that has the job. `reading` is held during the decode."""
        started = time.perf_counter()
        try:
            with about(job.target.path, OutputError):
                lock = job.entry.lock(patience) if job.entry and not self.dry_run else None
                try:
                    held = lock.acquire() if lock else contextlib.nullcontext()
                except filelock.Timeout:
                    return Outcome(job, "busy")
            with held:
                status, facts = self._do(job, device, progress, reading or contextlib.nullcontext())
        except LfsrError as error:
            return Outcome(job, "failed", error=error)
        except Exception as error:  # noqa: BLE001 - a fault of ours must not cost the rest of a night's batch
            return Outcome(job, "failed", error=unforeseen(error, job.source))
        return Outcome(job, status, facts, time.perf_counter() - started)

    def _do(
        self, job: Job, device: str, progress: Progress, reading: contextlib.AbstractContextManager[object]
    ) -> tuple[str, Facts]:
        entry, path, state = job.entry, job.target.path, State.NEW
        with about(job.source, InputError):
            job.source.stat()
            recipe = {"input": fingerprint(job.source), **self.task.settings(device)} if entry else {}
        if entry and not self.dry_run:
            atomic.sweep(path, entry.folder)
        if entry and not self.overwrite:
            state, record = entry.check(recipe)
            if state == State.DONE:
                return "skipped", record["facts"]
        overwrite = self.overwrite or state == State.PARTIAL
        atomic.check_replaceable(path, overwrite)
        if self.dry_run:
            return "planned", {}
        with reading:
            progress(0)
            light_field = table.read(job.source, self.task.reading)
        facts: Facts = {}

        def approve(staged: Path) -> None:
            progress(1)
            home = path.parent.relative_to(job.out) if job.out else Path()
            names = [each.name for each in sorted(staged.iterdir()) if not each.name.endswith(".lfsr.json")]
            facts["outputs"] = [(home / name).as_posix() for name in names]
            if entry:
                entry.record(recipe, staged, facts)

        with (
            about(job.source, InputError, system_errors=False),
            about(job.source, ModelError, system_errors=False),
            atomic.staged(path, overwrite, entry.folder if entry else None, approve) as place,
        ):
            facts |= self.task.run(light_field, replace(job.target, path=place), device, progress)
        return "done", facts
