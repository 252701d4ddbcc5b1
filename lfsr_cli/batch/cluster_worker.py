"""What the process of a Dask worker does with a job."""

import threading
import weakref
from concurrent.futures import CancelledError

import dask.system
import distributed

from lfsr_cli.batch.crew import Crew
from lfsr_cli.batch.jobs import Job
from lfsr_cli.batch.worker import Outcome, Status, Worker
from lfsr_cli.errors import LfsrError
from lfsr_cli.files.listings import Listings
from lfsr_cli.parallel import use_cores

_crews: weakref.WeakValueDictionary[Listings, Crew] = weakref.WeakValueDictionary()
_hiring = threading.Lock()


def do(worker: Worker, job: Job) -> Outcome:
    """Dask starts a job on each of its threads, and gives each one core. Here they take turns on all of those cores."""
    process = distributed.get_worker()
    task = process.state.tasks[process.get_current_task()]

    def stop_if_cancelled(share: float) -> None:
        if task.state == "cancelled":
            raise CancelledError

    try:
        crew = _crew(worker, min(process.state.nthreads, dask.system.CPU_COUNT))
    except LfsrError as error:
        return Outcome(job, Status.FAILED, error=error)
    return crew.submit(job, -1, stop_if_cancelled).result()


def _crew(worker: Worker, cores: int) -> Crew:
    """The jobs of one run share it, for as long as any of them is in this process."""
    run = worker.task.reader.listings
    with _hiring:
        if (crew := _crews.get(run)) is None:
            use_cores(cores)
            if worker.task.upscaling:
                import torch

                torch.set_num_threads(cores)  # This holds for the threads that start from now on, as the crew's do.
            crew = _crews[run] = Crew(worker.on_each_device())
        return crew
