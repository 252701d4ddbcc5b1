"""Runs a batch on this machine's devices or on a Dask cluster, and gives each outcome as it comes."""

import functools
import itertools
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace

from lfsr_cli.batch.jobs import Job
from lfsr_cli.batch.worker import Outcome, Work
from lfsr_cli.errors import LfsrError, UsageError
from lfsr_cli.parallel import cores
from lfsr_cli.progress import Progress

_CORES_PER_READER, _MOST_READERS = 3, 8
_RETRY_SECONDS = 0.5


def run_here(work: Work, jobs: Sequence[Job], devices: Sequence[str], progress: Progress) -> Generator[Outcome]:
    """Jobs that another run holds are left until last, and then waited for: that run may yet fail."""
    if len(jobs) == 1 or work.dry_run:  # in order, and on this thread, which Ctrl-C stops at once
        yield from (work.do(job, devices[0], progress=progress) for job in jobs)
        return
    cancelled, own = threading.Event(), threading.local()
    readers = _readers(work, devices)
    next_device, reading = itertools.cycle(devices), threading.Semaphore(readers)
    shares: dict[Job, float] = {}
    finished = 0

    def report(job: Job, share: float) -> None:
        if cancelled.is_set():
            raise KeyboardInterrupt
        shares[job] = share
        progress((finished + sum(shares.copy().values())) / len(jobs))

    def do(job: Job, patience: float) -> Outcome:
        return work.do(job, own.device, patience, functools.partial(report, job), reading)

    workers = len(devices) + readers  # some have a network, while the others are decoded or written
    with ThreadPoolExecutor(workers, initializer=lambda: setattr(own, "device", next(next_device))) as pool:
        try:
            waiting, patience = list(jobs), 0.0
            while waiting:
                futures, waiting = as_completed([pool.submit(do, job, patience) for job in waiting]), []
                for outcome in (future.result() for future in futures):
                    shares.pop(outcome.job, None)
                    if outcome.status == "busy":
                        waiting.append(outcome.job)
                        continue
                    finished += 1
                    progress((finished + sum(shares.copy().values())) / len(jobs))
                    yield outcome
                patience = _RETRY_SECONDS
        finally:
            cancelled.set()
            pool.shutdown(cancel_futures=True)


def _readers(work: Work, devices: Sequence[str]) -> int:
    """How many inputs are decoded at once. A GPU is done with a capture several times sooner than a decoder is."""
    if work.task.upscaling and devices[0] == "cpu":
        return 1
    return max(len(devices), min(_MOST_READERS, cores() // _CORES_PER_READER))


def run_on_cluster(
    work: Work, jobs: Sequence[Job], address: str, device: str, progress: Progress
) -> Generator[Outcome]:
    """The workers need lfsr, and the same files under the same paths. Dask redoes the jobs of one that dies."""
    try:
        import distributed
    except ImportError as error:
        raise UsageError('--cluster needs Dask; install lfsr with its "cluster" extra') from error
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"no Dask scheduler answers at {address}") from error
    work = replace(work, task=work.task.with_absolute_paths())
    with client:
        futures = {client.submit(work.do, job.absolute(), device, pure=False): job for job in jobs}
        for finished, future in enumerate(distributed.as_completed(futures, loop=client.loop), 1):
            job = futures.pop(future)
            try:
                yield replace(future.result(), job=job)
            except Exception as error:  # noqa: BLE001 - whatever became of the worker
                yield Outcome(
                    job, "failed", error=LfsrError(f"{job.source}: the cluster failed: {error}".splitlines()[0])
                )
            progress(finished / len(jobs))
