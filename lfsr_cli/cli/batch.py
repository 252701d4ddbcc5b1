"""What the batch commands share: their options, and running and reporting the jobs."""

import contextlib
import functools
import inspect
import json
import os
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from lfsr_cli.cli import options
from lfsr_cli.cli.reporting import Reporter, log, reporting
from lfsr_cli.errors import OutputError, UsageError, about

if TYPE_CHECKING:
    from lfsr_cli.batch.task import Task
    from lfsr_cli.batch.worker import Outcome
    from lfsr_cli.formats.reading import ReadOptions


@dataclass(frozen=True)
class Batch:
    inputs: options.Inputs
    out: options.Out
    views: options.Views = None
    layout: options.InputLayout = None
    grid: options.Grid = None
    calibration: options.Calibration = None
    recursive: options.Recursive = False
    overwrite: options.Overwrite = False
    dry_run: Annotated[bool, Option("--dry-run", help="List what would be done, and write nothing.")] = False
    shard: Annotated[str | None, Option(metavar="I/N", help="Do only every Nth input; I counts from 0 or 1.")] = None
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")] = None
    as_json: options.Json = False
    quiet: options.Quiet = False
    verbose: options.Verbose = False

    def reading(self, raw_views: int | None = None, views: int | None = None) -> "ReadOptions":
        """With the views to take from raw captures, or from every input, when --views is not given."""
        return options.reading(
            self.layout, self.grid, self.views or (views and str(views)) or None, self.calibration, raw_views
        )


def batch_command(plan: Callable[..., "Task"]) -> Callable[..., None]:
    """Makes a command of a function that takes a `Batch` and its own options, and gives the task to run."""
    shared = list(inspect.signature(Batch).parameters.values())
    own = list(inspect.signature(plan).parameters.values())[1:]

    @functools.wraps(plan)
    def command(**values: Any) -> None:
        batch = Batch(**{parameter.name: values.pop(parameter.name) for parameter in shared})
        with reporting(batch.quiet, batch.verbose) as reporter:
            _run(batch, plan(batch, **values), values.get("device", "cpu"), reporter)

    parameters = [*shared[:2], *own, *shared[2:]]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _run(batch: Batch, task: "Task", device: str, reporter: Reporter) -> None:
    from lfsr_cli.batch import runner
    from lfsr_cli.batch.jobs import plan_jobs
    from lfsr_cli.batch.worker import Work

    share = _shard(batch.shard)
    with about(batch.out, OutputError):
        jobs = plan_jobs(options.inputs(batch.inputs), batch.out, task, batch.recursive)[share]
    local = batch.cluster is None or batch.dry_run
    devices = task.devices(device if local else "cpu")
    if jobs and jobs[0].out and not batch.dry_run:
        with about(batch.out, OutputError):
            _check_writable(batch.out)
    work, outcomes = Work(task, batch.overwrite, batch.dry_run), []
    try:
        with reporter.progress() as progress:
            run = (
                runner.run_here(work, jobs, devices, progress)
                if local
                else runner.run_on_cluster(work, jobs, str(batch.cluster), device, progress)
            )
            with contextlib.closing(run):
                for outcome in run:
                    outcomes.append(outcome)
                    _tell(outcome, batch.as_json)
    finally:
        counts = Counter(outcome.status for outcome in outcomes)
        if len(jobs) != 1:
            log.info(
                "%d inputs: %s",
                len(jobs),
                ", ".join(f"{count} {status}" for status, count in counts.items()) or "none done",
            )
        if batch.as_json:
            results = [_as_data(outcome) for outcome in sorted(outcomes, key=lambda outcome: outcome.job.source.parts)]
            totals = {status: counts[status] for status in ("done", "skipped", "planned", "failed")}
            print(json.dumps({"inputs": len(jobs), **totals, "results": results}, indent=2))
    if len(jobs) == 1 and isinstance(outcomes[0].error, UsageError):
        raise typer.Exit(2)
    raise typer.Exit(1 if counts["failed"] else 0)


def _shard(text: str | None) -> slice:
    match = re.fullmatch(r"(\d+)/([1-9]\d*)", text or "1/1")
    if not match or int(match[1]) > int(match[2]):
        raise UsageError(f"--shard takes I/N with I from 1 to N, or from 0 to N - 1, not {text!r}")
    return slice((int(match[1]) - 1) % int(match[2]), None, int(match[2]))


def _check_writable(folder: Path) -> None:
    existing = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    if not os.access(existing, os.W_OK):
        raise OutputError("cannot be written to; choose another folder")


def _tell(outcome: "Outcome", as_json: bool) -> None:
    outputs = " and ".join(map(str, outcome.outputs))
    if outcome.error:
        log.error("%s", outcome.error, exc_info=outcome.error)
    elif outcome.status == "done":
        log.info("wrote %s in %.1f s", outputs, outcome.seconds)
    elif outcome.status == "skipped":
        log.info("%s is done already", outputs)
    elif not as_json:
        print(f"{outcome.job.source} -> {outputs}")
    if "mse_x100" in outcome.facts and not as_json:
        from lfsr_cli.evaluation.depth_scores import as_text

        print(as_text(outcome.facts))


def _as_data(outcome: "Outcome") -> dict[str, Any]:
    error = {"error": str(outcome.error)} if outcome.error else {"outputs": list(map(str, outcome.outputs))}
    return {
        "input": str(outcome.job.source),
        "status": outcome.status,
        "seconds": round(outcome.seconds, 3),
        **outcome.facts,
        **error,
    }
