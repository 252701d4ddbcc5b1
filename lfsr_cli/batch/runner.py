"""Runs a batch on this machine's devices or on a Dask cluster, and gives each outcome as it comes."""

import functools
import itertools
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace

from lfsr_cli.batch.jobs import Job
from lfsr_cli.batch.worker import Outcome, Status, Worker
from lfsr_cli.errors import LfsrError, UsageError
from lfsr_cli.parallel import cores
from lfsr_cli.progress import Progress

_CORES_PER_READER = 3
_MOST_READERS = 8
_RETRY_SECONDS = 0.5


def run_here(workers: Sequence[Worker], jobs: Sequence[Job], progress: Progress) -> Generator[Outcome]:
    """There is a worker for each device. Jobs that another run holds are left until last, since it may yet fail."""
    if len(jobs) == 1 or workers[0].options.dry_run:  # They run in order on this thread, which Ctrl-C stops at once.
        yield from (workers[0].do(job, progress=progress) for job in jobs)
        return
    cancelled = threading.Event()
    own = threading.local()
    readers = _readers(workers)
    reading = threading.Semaphore(readers)
    next_worker = itertools.cycle(workers)
    shares: dict[Job, float] = {}
    finished = 0

    def report(job: Job, share: float) -> None:
        if cancelled.is_set():
            raise KeyboardInterrupt
        shares[job] = share
        progress((finished + sum(shares.copy().values())) / len(jobs))

    def do(job: Job, patience: float) -> Outcome:
        return own.worker.do(job, patience, functools.partial(report, job), reading)

    threads = len(workers) + readers  # Some jobs have a network, while the others are decoded or written.
    with ThreadPoolExecutor(threads, initializer=lambda: setattr(own, "worker", next(next_worker))) as pool:
        try:
            waiting, patience = list(jobs), 0.0
            while waiting:
                futures = as_completed([pool.submit(do, job, patience) for job in waiting])
                waiting = []
                for outcome in (future.result() for future in futures):
                    shares.pop(outcome.job, None)
                    if outcome.status == Status.BUSY:
                        waiting.append(outcome.job)
                        continue
                    finished += 1
                    progress((finished + sum(shares.copy().values())) / len(jobs))
                    yield outcome
                patience = _RETRY_SECONDS
        finally:
            cancelled.set()
            pool.shutdown(cancel_futures=True)


def _readers(workers: Sequence[Worker]) -> int:
    """Says how many inputs are decoded at once. A GPU is done with a capture far sooner than a decoder is."""
    upscaling = workers[0].task.upscaling
    if upscaling and upscaling.device == "cpu":
        return 1
    return max(len(workers), min(_MOST_READERS, cores() // _CORES_PER_READER))


def run_on_cluster(worker: Worker, jobs: Sequence[Job], address: str, progress: Progress) -> Generator[Outcome]:
    """The workers need lfsr, and the same files under the same paths. Dask redoes the jobs of one that dies."""
    try:
        import distributed
    except ImportError as error:
        raise UsageError('--cluster needs Dask; install lfsr with its "cluster" extra') from error
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"no Dask scheduler answers at {address}") from error
    with client:
        futures = {client.submit(worker.do, job.absolute(), pure=False): job for job in jobs}
        for finished, future in enumerate(distributed.as_completed(futures, loop=client.loop), 1):
            job = futures.pop(future)
            try:
                yield replace(future.result(), job=job)
            except Exception as error:  # noqa: BLE001 - Anything may have become of the worker.
                failure = LfsrError(f"{job.source}: the cluster failed: {error}".splitlines()[0])
                yield Outcome(job, Status.FAILED, error=failure)
            progress(finished / len(jobs))
