"""A worker as Dask starts it: with a thread for each core, and with OMP_NUM_THREADS=1."""

import time
from pathlib import Path

import numpy as np
import pytest
from distributed import LocalCluster
from helpers import as_bytes, only_error, scene, write_picture

import lfsr_cli

PICTURE = as_bytes(scene((1, 1), (16, 20)))[0, 0]
SPY = """
import collections, time
import torch
from lfsr_cli.batch.tasks import Upscale
from lfsr_cli.batch.worker import Worker
from lfsr_cli.formats.reading import Reader
from lfsr_cli.models import registry
from lfsr_cli.models.engine import Engine
from lfsr_cli.parallel import cores

seen = collections.defaultdict(list)


def dask_setup(worker):
    worker.seen = seen


def spy(owner, name, note=lambda inside: len(inside), before=lambda *arguments: None):
    function, inside = getattr(owner, name), []

    def spying(*arguments, **keywords):
        inside.append(None)
        try:
            seen[function.__qualname__].append(note(inside))
            before(*arguments)
            return function(*arguments, **keywords)
        finally:
            inside.pop()

    setattr(owner, name, spying)


def linger(task, light_field, target, progress):
    for _ in range(3000 if "endless" in target.path.name else 0):
        progress(0)
        time.sleep(0.01)


spy(registry, "load_network")
spy(Worker, "do")
spy(Reader, "read", before=lambda *arguments: time.sleep(0.02))
spy(Upscale, "run", before=linger)
spy(Engine, "__call__", lambda inside: (torch.get_num_threads(), cores()))
"""


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0, "preload": [SPY]}
    with LocalCluster(n_workers=1, threads_per_worker=4, **settings) as cluster, cluster.get_client() as client:
        yield client


def test_a_worker_uses_its_cores_for_two_inputs_at_a_time_and_loads_the_network_once(lfsr, client):
    for number in range(6):
        write_picture(f"card/{'abcdef'[number]}.png", np.roll(PICTURE, number, 0))
    arguments = ["upscale", "card", "-m", "spbp-s", "--device", "cpu", "--cluster", client.scheduler.address]
    for cores_of_the_machine in (16, 3):
        client.run(exec, f"import dask.system; dask.system.CPU_COUNT = {cores_of_the_machine}", {})
        lfsr(*arguments, "-o", f"out {cores_of_the_machine}")
    (seen,) = client.run(lambda dask_worker: dict(dask_worker.seen)).values()
    assert seen["Engine.__call__"] == 6 * [(4, 4)] + 6 * [(3, 3)]
    assert (max(seen["Worker.do"]), max(seen["Reader.read"]), len(seen["load_network"])) == (2, 1, 1)


def test_ctrl_c_stops_the_jobs_that_a_worker_has_begun(lfsr, client):
    def interrupt(share):
        raise KeyboardInterrupt

    for name in ("brief", "endless"):
        write_picture(f"card/{name}.png", PICTURE)
    with pytest.raises(KeyboardInterrupt):
        lfsr_cli.upscale("card", model="bicubic", out="out", cluster=client.scheduler.address, progress=interrupt)
    while any(client.run(lambda dask_worker: len(dask_worker.state.executing)).values()):
        time.sleep(0.01)
    assert [path.name for path in Path("out").glob("*.png")] == ["brief.png"]


def test_a_device_that_the_worker_lacks_is_one_line(lfsr, client):
    write_picture("a.png", PICTURE)
    result = lfsr("upscale", "a.png", "-o", "out", "--device", "cuda:99", "--cluster", client.scheduler.address, code=2)
    assert "is not available" in only_error(result)
