import _thread
import errno
import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import as_bytes, contents, only_error, scene, statuses, write_picture, write_views

from lfsr_cli.batch.tasks import Upscale
from lfsr_cli.formats.reading import Reader
from lfsr_cli.models import hardware, registry
from lfsr_cli.models.engine import Engine
from lfsr_cli.synthetic.camera import F01
from lfsr_cli.upscaling import upscaler

VIEWS = as_bytes(scene((3, 3), (24, 32)))
CONVERT = [sys.executable, "-m", "lfsr_cli", "convert", "card", "-r", "--to", "views", "--json"]


def fill_card(count, bad=0):
    for number in range(count):
        path, views = Path("card", f"roll {number % 3}", f"光 [{number}]"), np.roll(VIEWS, number, 3)
        path.parent.mkdir(parents=True, exist_ok=True)
        if number < bad:
            path.with_suffix(".npy").write_text("broken")
        elif number % 4 == 0:
            write_views(path, views)
        elif number % 4 == 1:
            write_picture(path.with_suffix(".PNG"), views[0, 0, : 4 + number // 4])
        else:
            np.save(path.with_suffix(".npy"), views)


def wait_for_outputs(count, process):
    while len(list(Path("out").glob("roll */*"))) < count and process.poll() is None:
        time.sleep(0.002)


def test_a_library_is_mirrored_and_listed_captures_never_collide(lfsr):
    capture = F01.but(width=200, height=160)
    for picture in ("01/aaa", "01/bbb"):
        Path("library", picture).mkdir(parents=True)
        Path("library", picture, "raw.lfp").write_bytes(capture.capture(capture.expose()))
        Path("library", picture, "stack.lfp").write_bytes(capture.capture(capture.expose(), keep_sensor_data=False))
    assert "which -r searches" in lfsr("convert", "library", "-o", "out", code=1).stderr
    lfsr("convert", "library", "-r", "-o", "out")
    assert sorted(path.as_posix() for path in Path("out").rglob("*.npy")) == [
        "out/01/aaa/raw.npy",
        "out/01/bbb/raw.npy",
    ]
    for out, listed in (("lines", "\ufeff{}\r\n\r\n{}\r\n"), ("nuls", "{}\0{}\0")):
        lfsr(
            "convert", "-", "-o", out, stdin=listed.format("library/01/aaa/raw.lfp", "library/01/bbb/raw.lfp").encode()
        )
        assert sorted(path.name for path in Path(out).glob("*.npy")) == ["raw_aaa.npy", "raw_bbb.npy"]


@pytest.mark.parametrize("command", ["convert", "upscale -m bicubic", "depth", "refocus", "view --as-is"])
def test_every_batch_command_plans_runs_and_skips(lfsr, command):
    for name in "ab":
        np.save(f"{name}.npy", VIEWS)
    arguments = [*command.split(), "a.npy", "b.npy", "-o", "out"]
    assert lfsr(*arguments, "--dry-run").stdout.count(" -> out") == 2
    assert not Path("out").exists()
    assert statuses(lfsr(*arguments, "--json")) == {"a.npy": "done", "b.npy": "done"}
    assert statuses(lfsr(*arguments, "--json")) == {"a.npy": "skipped", "b.npy": "skipped"}


def test_a_rerun_redoes_what_is_partial_and_replaces_nothing_else(lfsr):
    for name in ("partial", "edited", "reshot", "kept"):
        np.save(f"{name}.npy", VIEWS)
    arguments = ["upscale", ".", "-o", "out", "--to", "views", "-m", "bicubic", "--json"]
    lfsr(*arguments)
    whole = contents("out/partial")
    Path("out/partial/view_02_02.png").unlink()
    write_picture("out/edited/view_01_01.png", VIEWS[1, 1])
    np.save("reshot.npy", VIEWS[::-1])
    result = lfsr(*arguments, code=1)
    assert statuses(result) == {
        "partial.npy": "done",
        "edited.npy": "kept",
        "reshot.npy": "failed",
        "kept.npy": "skipped",
    }
    assert all(words in result.stderr for words in ("edited was changed since", "reshot: was made from another input"))
    assert contents("out/partial") == whole
    before = contents("out")
    assert "kept: was made with other settings" in lfsr(*arguments, "-s", 4, code=1).stderr
    assert contents("out") == before
    assert set(statuses(lfsr(*arguments, "-s", 4, "--overwrite")).values()) == {"done"}


@pytest.mark.parametrize("out", ["card/out", "card"])
def test_outputs_are_not_read_again_as_inputs(lfsr, out):
    write_picture("card/a.jpg", VIEWS[0, 0])
    write_views("card/scene", VIEWS)
    runs = [statuses(lfsr("convert", "card", "-r", "-o", out, "--json")) for _ in range(2)]
    assert runs[1] == {"a.jpg": "skipped", "scene": "skipped"}


def test_the_model_loads_once_and_a_decode_overlaps_the_network(lfsr, monkeypatch):
    events, load, read, run = [], registry.load_network, Reader.read, Upscale.run

    def slow_run(*arguments):
        deadline = time.monotonic() + 20
        while events.count("read") < 2 and time.monotonic() < deadline:
            time.sleep(0.01)
        events.append("run")
        return run(*arguments)

    upscaler._slot.cache_clear()
    monkeypatch.setattr(registry, "load_network", lambda *arguments: events.append("load") or load(*arguments))
    monkeypatch.setattr(Reader, "read", lambda *arguments: events.append("read") or read(*arguments))
    monkeypatch.setattr(Upscale, "run", slow_run)
    fill_card(4)
    lfsr("upscale", "card", "-r", "-o", "out", "-m", "spbp-s")
    assert (events[:2], events.count("load"), events.count("run")) == (["read", "read"], 1, 4)


def test_each_gpu_runs_a_network_of_its_own(lfsr, monkeypatch):
    """Two numbered CPUs stand in for the cards. Each waits for the other, so that both must be at work at once."""
    engines, run, both = {}, Engine.__call__, threading.Barrier(2, timeout=60)

    def noting_run(engine, *arguments, **keywords):
        if engine not in engines:
            engines[engine] = str(engine.hardware.device)
            both.wait()
        return run(engine, *arguments, **keywords)

    for number in range(6):
        write_picture(f"card/{'abcdef'[number]}.png", np.roll(VIEWS[0, 0], number, 0))
    lfsr("upscale", "card", "-o", "one", "-m", "spbp-s")
    monkeypatch.setattr("lfsr_cli.models.devices.each_device", lambda name: ["cpu:1", "cpu:2"])
    monkeypatch.setattr(hardware, "working_device", torch.device)
    monkeypatch.setattr(Engine, "__call__", noting_run)
    lfsr("upscale", "card", "-o", "two", "-m", "spbp-s")
    assert sorted(engines.values()) == ["cpu:1", "cpu:2"]
    assert len({id(engine.network) for engine in engines}) == 2
    assert contents("two") == contents("one")


def test_200_inputs_killed_at_random_end_like_an_undisturbed_run(lfsr):
    fill_card(200, bad=5)
    assert subprocess.run([*CONVERT, "-o", "calm"], capture_output=True).returncode == 1
    for count in np.sort(np.random.default_rng(0).integers(1, 190, 3)):
        process = subprocess.Popen([*CONVERT, "-o", "out", "-q"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_for_outputs(count, process)
        process.kill()
        process.wait()
    last = subprocess.run([*CONVERT, "-o", "out"], capture_output=True)
    summary = json.loads(last.stdout)
    assert (last.returncode, summary["failed"], summary["done"] + summary["skipped"]) == (1, 5, 195)
    assert summary["done"] > 0 < summary["skipped"]
    assert contents("out") == contents("calm")


@pytest.mark.parametrize(
    "shards", [("1/2", "2/2"), ("0/2", "1/2"), ("1/1", "1/1")], ids=["from 1", "from 0", "same work"]
)
def test_two_runs_at_once_make_each_output_once(lfsr, shards):
    fill_card(40)
    lfsr(*CONVERT[3:], "-o", "calm")
    runs = [
        subprocess.Popen([*CONVERT, "-o", "out", "-q", "--shard", shard], stdout=subprocess.PIPE) for shard in shards
    ]
    assert sum(json.loads(run.communicate()[0])["done"] for run in runs) == 40
    assert [run.returncode for run in runs] == [0, 0]
    assert contents("out") == contents("calm")


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_stops_cleanly(lfsr):
    fill_card(150)
    process = subprocess.Popen(
        [*CONVERT, "-o", "out"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
    )
    wait_for_outputs(5, process)
    process.send_signal(signal.SIGINT)
    summary, messages = process.communicate()
    assert (process.returncode, messages.splitlines()[-1]) == (130, "error: interrupted")
    assert json.loads(summary)["done"] < 150
    assert not list(Path("out").rglob("*partial*"))


def test_ctrl_c_is_noticed_while_every_job_is_still_at_work(lfsr, monkeypatch):
    """`interrupt_main` is like Ctrl-C on Windows: it does not wake a thread that waits."""
    run, first = Upscale.run, threading.Lock()

    def long_run(task, light_field, target, progress):
        for step in range(2000):
            progress(0)
            time.sleep(0.01)
            if step == 10 and first.acquire(blocking=False):
                _thread.interrupt_main()
        return run(task, light_field, target, progress)

    monkeypatch.setattr(Upscale, "run", long_run)
    fill_card(2)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background shell ignores it.
    try:
        lfsr("upscale", "card", "-r", "-o", "out", "-m", "bicubic", code=130)
    finally:
        signal.signal(signal.SIGINT, before)
    assert not list(Path("out").glob("roll */*"))


def test_a_full_disk_and_a_read_only_folder_damage_nothing(lfsr, monkeypatch):
    np.save("a.npy", VIEWS)
    lfsr("convert", "a.npy", "-o", "out", "--to", "views")
    before = contents("out")

    def full(path, *content):
        path.touch()
        raise OSError(errno.ENOSPC, "")

    def denied(path, *arguments, **options):
        raise OSError(errno.EACCES, "")

    monkeypatch.setattr("lfsr_cli.formats.images.png.write_png", full)
    assert "No space left" in only_error(lfsr("convert", "a.npy", "-o", "out", "--to", "views", "--overwrite", code=1))
    monkeypatch.setattr(os, "mkdir", denied)  # `os.access` knows nothing of this, as on Windows.
    assert "cannot be written to" in only_error(lfsr("convert", "a.npy", "-o", "out/deeper", code=1))
    assert contents("out") == before


def test_a_cluster_finishes_although_a_worker_dies(lfsr):
    from distributed import LocalCluster

    fill_card(60, bad=1)
    lfsr(*CONVERT[3:], "-o", "calm", code=1)
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        process = subprocess.Popen(
            [*CONVERT, "-o", "out", "-q", "--cluster", cluster.scheduler_address], stdout=subprocess.PIPE
        )
        wait_for_outputs(5, process)
        cluster.workers[0].process.process._process.kill()
        assert len(list(Path("out").glob("roll */*"))) < 59
        summary = json.loads(process.communicate()[0])
    assert (process.returncode, summary["failed"], summary["done"] + summary["skipped"]) == (1, 1, 59)
    assert contents("out") == contents("calm")
