"""Runs a batch on this machine's devices or on a Dask cluster, and gives each outcome as it comes."""

import contextlib
import functools
import queue
import threading
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace

from lfsr_cli.batch.crew import Crew
from lfsr_cli.batch.jobs import Job
from lfsr_cli.batch.worker import Outcome, Status, Worker
from lfsr_cli.errors import LfsrError, UsageError
from lfsr_cli.progress import Progress

_WAKING_SECONDS = 0.1
_RETRY_SECONDS = 0.5


def run_here(workers: Sequence[Worker], jobs: Sequence[Job], progress: Progress) -> Generator[Outcome]:
    """There is a worker for each device. Jobs that another run holds are left until last, since it may yet fail."""
    if len(jobs) == 1 or workers[0].options.dry_run:  # They run in order on this thread, which Ctrl-C stops at once.
        yield from (workers[0].do(job, progress=progress) for job in jobs)
        return
    cancelled = threading.Event()
    shares: dict[Job, float] = {}
    finished = 0

    def report(job: Job, share: float) -> None:
        if cancelled.is_set():
            raise KeyboardInterrupt
        shares[job] = share
        progress((finished + sum(shares.copy().values())) / len(jobs))

    with contextlib.closing(Crew(workers)) as crew:
        try:
            waiting, patience = list(jobs), 0.0
            while waiting:
                futures = [crew.submit(job, patience, functools.partial(report, job)) for job in waiting]
                waiting = []
                for outcome in _as_completed(futures):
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


def _as_completed(futures: Sequence[Future[Outcome]]) -> Iterator[Outcome]:
    """Waits in short steps, since on Windows Ctrl-C does not end a wait."""
    completed: queue.SimpleQueue[Future[Outcome]] = queue.SimpleQueue()
    for future in futures:
        future.add_done_callback(completed.put)
    left = len(futures)
    while left:
        with contextlib.suppress(queue.Empty):
            yield completed.get(timeout=_WAKING_SECONDS).result()
            left -= 1


def run_on_cluster(worker: Worker, jobs: Sequence[Job], address: str, progress: Progress) -> Generator[Outcome]:
    """The workers need lfsr, and the same files under the same paths. Dask redoes the jobs of one that dies."""
    try:
        import distributed
    except ImportError as error:
        raise UsageError('--cluster needs Dask; install lfsr with its "cluster" extra') from error
    from lfsr_cli.batch import cluster_worker

    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"no Dask scheduler answers at {address}") from error
    with client:
        futures = {client.submit(cluster_worker.do, worker, job.absolute(), pure=False): job for job in jobs}
        for finished, future in enumerate(distributed.as_completed(futures, loop=client.loop), 1):
            job = futures.pop(future)
            try:
                yield replace(future.result(), job=job)
            except Exception as error:  # noqa: BLE001 - Anything may have become of the worker.
                failure = LfsrError(f"{job.source}: the cluster failed: {error}".splitlines()[0])
                yield Outcome(job, Status.FAILED, error=failure)
            progress(finished / len(jobs))
