"""The threads that do the jobs of one run in one process. Their number bounds its memory."""

import itertools
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from lfsr_cli.batch.jobs import Job
from lfsr_cli.batch.worker import Outcome, Worker
from lfsr_cli.parallel import cores
from lfsr_cli.progress import Progress

_CORES_PER_READER = 3
_MOST_READERS = 8


class Crew:
    def __init__(self, workers: Sequence[Worker]) -> None:
        """There is a worker for each device."""
        readers, next_worker, own = _readers(workers), itertools.cycle(workers), threading.local()
        self._own = own
        self._reading = threading.Semaphore(readers)
        threads = len(workers) + readers  # Some jobs have a network, while the others are decoded or written.
        self._pool = ThreadPoolExecutor(threads, initializer=lambda: setattr(own, "worker", next(next_worker)))

    def submit(self, job: Job, patience: float, progress: Progress) -> Future[Outcome]:
        return self._pool.submit(lambda: self._own.worker.do(job, patience, progress, self._reading))

    def close(self) -> None:
        """Drops the jobs that have not begun, and waits for the others."""
        self._pool.shutdown(cancel_futures=True)


def _readers(workers: Sequence[Worker]) -> int:
    """Says how many inputs are decoded at once. A GPU is done with a capture far sooner than a decoder is."""
    upscaling = workers[0].task.upscaling
    if upscaling and upscaling.device == "cpu":
        return 1
    return max(len(workers), min(_MOST_READERS, cores() // _CORES_PER_READER))
