"""Runs a batch from its inputs to its summary."""

import contextlib
import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lfsr_cli.batch import runner
from lfsr_cli.batch.jobs import plan_jobs
from lfsr_cli.batch.options import BatchOptions
from lfsr_cli.batch.task import Task
from lfsr_cli.batch.worker import Outcome, Status, Worker
from lfsr_cli.errors import Interrupted, OutputError, UsageError, about
from lfsr_cli.files.atomic import check_writable
from lfsr_cli.formats.search import Found
from lfsr_cli.formats.targets import Out
from lfsr_cli.options import AnyPath
from lfsr_cli.progress import Progress

log = logging.getLogger(__name__)


def run_batch(
    task: Task, inputs: Sequence[Path], place: AnyPath, options: BatchOptions, progress: Progress
) -> dict[str, Any]:
    """Gives the summary that `--json` prints. An input that fails is logged and counted, and stops no other."""
    out = Out.parse(place)
    with about(out.path, OutputError):
        jobs, found = plan_jobs(inputs, out, task, options)
        if not (out.is_file or options.dry_run):
            check_writable(out.path)
    jobs = jobs[options.share]
    if options.cluster and not options.dry_run:
        task.on("cpu").on_each_device()  # This finds a wrong model here, before any worker does.
        run = runner.run_on_cluster(Worker(task.absolute(), options), jobs, options.cluster, progress)
    else:
        run = runner.run_here(Worker(task, options).on_each_device(), jobs, progress)
    outcomes: list[Outcome] = []
    try:
        with contextlib.closing(run):
            for outcome in run:
                if len(jobs) == 1 and isinstance(outcome.error, UsageError):
                    raise outcome.error
                outcomes.append(outcome)
                _tell(outcome)
    except KeyboardInterrupt:
        raise Interrupted(_summary(len(jobs), outcomes, found)) from None
    return _summary(len(jobs), outcomes, found)


def _tell(outcome: Outcome) -> None:
    first, *rest = outcome.outputs
    outputs = f"{first} and {len(rest)} more" if len(rest) > 2 else " and ".join(map(str, outcome.outputs))
    if outcome.error:
        log.error("%s", outcome.error, exc_info=outcome.error)
    elif outcome.status == Status.DONE:
        log.info("wrote %s in %.1f s", outputs, outcome.seconds)
    elif outcome.status == Status.SKIPPED:
        log.info("%s is done already", outputs)
    elif outcome.status == Status.KEPT:
        log.info("%s was changed since lfsr wrote it, and is kept", outputs)


def _summary(count: int, outcomes: list[Outcome], found: Found) -> dict[str, Any]:
    """It also logs the end of the run, where the failures of a long one can be seen at a glance."""
    outcomes = sorted(outcomes, key=lambda outcome: outcome.job.source.parts)
    counts = Counter(outcome.status for outcome in outcomes)
    found.report()
    if count != 1:
        for outcome in (outcome for outcome in outcomes if outcome.error):
            log.info("failed: %s", outcome.error)
        totals = ", ".join(f"{counts[status]} {status}" for status in Status if counts[status]) or "none done"
        log.info(
            "%d inputs: %s%s", count, totals, f"; {len(found.passed_over)} passed over" if found.passed_over else ""
        )
    return {
        "inputs": count,
        **{status.value: counts[status] for status in Status if status != Status.BUSY},
        "results": list(map(_as_data, outcomes)),
        "passed_over": found.passed_over_as_data(),
    }


def _as_data(outcome: Outcome) -> dict[str, Any]:
    ending = {"error": str(outcome.error)} if outcome.error else {"outputs": list(map(str, outcome.outputs))}
    return {
        "input": str(outcome.job.source),
        "status": outcome.status.value,
        "seconds": round(outcome.seconds, 3),
        **outcome.facts,
        **ending,
    }
