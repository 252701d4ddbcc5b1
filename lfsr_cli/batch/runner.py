"""Takes each job from its input to its output. One that fails is reported, and the rest go on."""

import logging
import time
from collections.abc import Callable, Sequence

from lfsr_cli.batch.jobs import Job
from lfsr_cli.errors import InputError, ModelError, OutputError, about
from lfsr_cli.formats import atomic, table
from lfsr_cli.formats.forms import Form
from lfsr_cli.lightfield import LightField, ViewStream
from lfsr_cli.progress import Progress, part_of

Operation = Callable[[LightField, Form, Progress], ViewStream]
log = logging.getLogger(__name__)


def run_jobs(
    jobs: Sequence[Job], reading: table.ReadOptions, operation: Operation, overwrite: bool, progress: Progress
) -> int:
    """Returns the number that failed."""
    failures = 0
    for index, job in enumerate(jobs):
        try:
            _run(job, reading, operation, overwrite, part_of(progress, index, len(jobs)))
        except (InputError, OutputError, ModelError) as error:
            log.exception("%s", error)
            failures += 1
        progress((index + 1) / len(jobs))
    return failures


def _run(job: Job, reading: table.ReadOptions, operation: Operation, overwrite: bool, progress: Progress) -> None:
    started, target = time.perf_counter(), job.target
    with about(target.path, OutputError):
        atomic.check_replaceable(target.path, overwrite)
    light_field = table.read(job.source, reading)
    form = target.form_for(light_field)
    with about(job.source, ModelError):
        table.write(operation(light_field, form, progress), target.path, form, target.image_format, overwrite)
    log.info("wrote %s in %.1f s", target.path, time.perf_counter() - started)
