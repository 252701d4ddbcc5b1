import dataclasses
import json
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch
from helpers import as_bytes, only_error, photograph, psnr, scene, write_picture

import lfsr_cli
from lfsr_cli.formats.reading import Reader
from lfsr_cli.geometry.orientation import Orientation, find_orientation
from lfsr_cli.imaging.colour import grey, studio_luma
from lfsr_cli.imaging.resize import matlab_resize
from lfsr_cli.models.catalogue import shipped_path
from lfsr_cli.models.checkpoints import load_network, read_record, read_tensors
from lfsr_cli.models.m2mt.config import M2MTConfig
from lfsr_cli.models.m2mt.network import M2MT
from lfsr_cli.models.options import Ablation
from lfsr_cli.training.batches import Batches
from lfsr_cli.training.captures import captured_views
from lfsr_cli.training.corpus import Corpus, load_corpus
from lfsr_cli.training.degradation import Chances, captured
from lfsr_cli.training.recipes import PRESETS, rate_factor
from lfsr_cli.upscaling.auto import defects

SMALL = ["--blocks", "1", "--channels", "16", "--width", "16", "--patch", "8", "--batch", "2", "--precision", "fp32"]


@pytest.fixture
def data(lfsr):
    for name in ("astronaut", "coffee"):
        write_picture(f"data/{name}.png", as_bytes(photograph(name)))
    lfsr_cli.save(scene(size=(90, 120))[::-1], "data/reversed.mat")
    with h5py.File("data/000001.h5", "w") as file:
        mosaic = np.block([list(row) for row in studio_luma(scene(size=(64, 64)))])
        file.update(Hr_SAI_y=mosaic.T, Lr_SAI_y=mosaic.T[::2, ::2])


def history(folder):
    return json.loads(Path(folder, "history.json").read_text())


def test_a_small_network_learns_to_beat_bicubic_on_generated_scenes(lfsr):
    lfsr("train", "-o", "run", *SMALL, "--steps", 100, "--rate", 0.006, "--reports", 2)
    bicubic, trained = lfsr_cli.evaluate(scene(), models="run/best.safetensors", protocol="upscale")["overall"]
    assert trained["psnr"] > bicubic["psnr"] + 0.5
    assert Path("run/loss.png").stat().st_size > 5000


def test_spbp_learns_from_photographs(lfsr, data):
    lfsr(
        "train",
        "data",
        "-o",
        "run",
        "--preset",
        "spbp",
        "--blocks",
        1,
        "--channels",
        16,
        "--patch",
        16,
        "--batch",
        8,
        "--steps",
        220,
        "--reports",
        1,
    )
    bicubic, trained = lfsr_cli.evaluate(photograph("chelsea"), models="run/best.safetensors")["overall"]
    assert trained["psnr"] > bicubic["psnr"] + 0.2


def test_a_killed_run_resumes_to_the_same_weights(lfsr, data):
    arguments = ["train", "data", *SMALL, "--preset", "photo", "--steps", "16", "--reports", "2"]
    lfsr(*arguments, "-o", "calm")
    process = subprocess.Popen([sys.executable, "-m", "lfsr_cli", *arguments, "-o", "run", "-q"])
    while process.poll() is None and not (Path("run/history.json").exists() and len(history("run")) > 1):
        time.sleep(0.01)
    process.kill()
    process.wait()
    assert "resuming at step 8" in lfsr(*arguments, "-o", "run").stderr
    assert history("run") == [pytest.approx(entry, rel=1e-5) for entry in history("calm")]
    torch.testing.assert_close(
        *(read_tensors(Path(run, "last.safetensors")) for run in ("run", "calm")), atol=2e-5, rtol=0
    )
    assert "another seed" in only_error(lfsr(*arguments, "-o", "run", "--seed", 1, code=1))


def test_samples_can_be_made_in_a_process_that_is_not_forked():
    """As on Windows and macOS."""
    batches = Batches(Corpus(), replace(PRESETS["m2mt"], batches=((4, 1),)), scale=2, seed=0)
    (made,) = torch.utils.data.DataLoader(batches, None, sampler=[3], num_workers=1, multiprocessing_context="spawn")
    torch.testing.assert_close(tuple(made), batches[3])


@pytest.mark.skipif(sys.platform == "win32", reason="torchrun needs libuv, which torch for Windows lacks")
def test_two_processes_train_in_step(lfsr):
    Path("spy.py").write_text(
        "import os, torch\n"
        "from lfsr_cli.cli.app import main\n"
        "from lfsr_cli.training.loop import Trainer\n"
        "train = Trainer.train\n"
        "def spy(self, *arguments):\n"
        "    train(self, *arguments)\n"
        "    torch.save([self.network.state_dict(), self.batches[0], self.step], os.environ['RANK'] + '.pt')\n"
        "Trainer.train = spy\n"
        "main()\n"
    )
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        "--master-port=29617",
    ]
    subprocess.run(
        [*launch, "spy.py", "train", "-o", "run", *SMALL, "--minutes", "0.01", "--reports", "1"],
        check=True,
        timeout=120,
    )
    (weights, batch, steps), (other_weights, other_batch, other_steps) = (torch.load(f"{rank}.pt") for rank in (0, 1))
    torch.testing.assert_close(weights, other_weights, atol=0, rtol=0)
    assert steps == other_steps == history("run")[-1]["step"] > 0
    assert not torch.equal(batch[0], other_batch[0])


def test_fine_tuning_starts_from_the_checkpoint_keeps_the_best_and_records_it_all(lfsr, data):
    arguments = ["--preset", "m2mt-paper", "--from", "m2mt", "--patch", 6, "--batch", 1, "--steps", 2, "--rate", 0.02]
    lfsr("train", "data", "-o", "run", *arguments, "--validate", "data/reversed.mat", "--reports", 1)
    assert history("run")[0]["psnr"] > history("run")[-1]["psnr"]
    best = read_tensors(Path("run/best.safetensors"))
    torch.testing.assert_close(best, read_tensors(shipped_path("m2mt", 2)), check_dtype=False, atol=1e-6, rtol=0)
    record = read_record(Path("run/last.safetensors"))
    assert record["data"] == {"light_fields": ["reversed.mat"], "basiclfsr_patches": 1, "photographs": 2}
    assert (record["recipe"]["optimiser"], record["start"]["name"], record["step"]) == ("adam", "m2mt", 2)


def test_2x_can_start_from_4x(lfsr):
    lfsr("train", "-o", "run", "--from", shipped_path("m2mt", 4), "-s", 2, "--patch", 6, "--batch", 1, "--steps", 1)
    assert load_network(Path("run/last.safetensors")).config == M2MTConfig(2, 8)


@pytest.mark.parametrize("name", ["m2mt", "spbp-m"])
def test_export_gives_back_the_authors_tensors(lfsr, name):
    lfsr("export", name, "-o", "a.pth")
    exported = torch.load("a.pth", weights_only=True)["state_dict"]
    torch.testing.assert_close(exported, read_tensors(shipped_path(name, 2)), check_dtype=False, atol=0, rtol=0)


@pytest.mark.parametrize("ablation", Ablation)
def test_ablations_keep_the_size_and_train_and_load(lfsr, ablation):
    assert sum(weight.numel() for weight in M2MT(M2MTConfig(ablation=ablation)).parameters()) == pytest.approx(
        3.986e6, rel=0.04
    )
    lfsr("train", "-o", "run", *SMALL, "--ablation", ablation, "--steps", 2, "--reports", 1)
    assert load_network(Path("run/last.safetensors")).config.ablation == ablation
    assert lfsr_cli.upscale(scene(size=(9, 40)), model="run/last.safetensors").data.shape == (5, 5, 18, 80, 3)


def test_samples_keep_the_geometry_and_match_their_truth(data):
    corpus = load_corpus([Path("data")], Reader())
    small, truth, *_ = Batches(corpus, dataclasses.replace(PRESETS["m2mt"], batches=((24, 16),)), 2, seed=0)[0]
    found = [find_orientation(views) for views in truth.numpy()]
    assert found.count(Orientation()) >= 8
    assert set(found) <= {Orientation(), None}
    np.testing.assert_allclose(
        matlab_resize(truth.numpy()[..., None], 0.5)[..., 3:-3, 3:-3, 0], small[..., 3:-3, 3:-3], atol=1e-5
    )


def test_each_mishap_of_a_capture_happens():
    truth, nothing = grey(scene(size=(140, 140))), Chances(1, 0, 0, 0, 0, 0)

    def pair(**chances):
        return captured(truth, 2, dataclasses.replace(nothing, **chances), np.random.default_rng(3))

    def detail(views):
        return np.abs(np.diff(views)).mean()

    plain = pair()
    assert psnr(plain.small[..., None], matlab_resize(plain.truth[..., None], 0.5)) > 38
    assert detail(pair(soft_truth=1).truth) < 0.9 * detail(plain.truth)
    assert detail(pair(sharpened=1).small) > 1.1 * detail(plain.small)
    assert defects.jpeg_coarseness(pair(jpeg=1).small[2, 2]) > 0 == defects.jpeg_coarseness(plain.small[2, 2])
    assert pair(flawless=0).is_ordinary and not (plain.is_ordinary or pair(flawless=0, jpeg=1).is_ordinary)
    assert pair(dead_corners=1).weights.sum() == 21
    padded = pair(small_grid=1)
    assert len(np.unique(padded.small.reshape(25, -1), axis=0)) == padded.weights.sum() < 25
    assert not np.allclose(pair(flawless=0).small, plain.small, atol=0.01)


def test_every_view_of_a_simulated_capture_has_its_own_truth():
    small, truth = captured_views(Corpus(), 20, 2, np.random.default_rng(2))
    reduced = truth.reshape(5, 5, 20, 2, 20, 2).mean((3, 5))
    errors = [
        np.abs(small - each).mean() for each in (reduced, reduced[::-1], reduced[:, ::-1], reduced.swapaxes(0, 1))
    ]
    assert errors[0] < 0.95 * min(errors[1:])


def test_a_held_run_has_nothing_to_learn_from_ordinary_samples(lfsr, monkeypatch):
    monkeypatch.setattr("lfsr_cli.training.batches.Chances", lambda: Chances(0, 0, 0, 0, 0, 0))
    monkeypatch.setattr("lfsr_cli.training.batches._SENSOR_SHARE", 0)
    options = {"preset": "photo", "start": "photo", "patch": 4, "batch": 1, "steps": 1, "reports": 1}
    held, free = (lfsr_cli.train(out=str(hold), hold=hold, **options)[-1]["loss"] for hold in ("photo", None))
    assert held < 0.05 * free


def test_schedules():
    assert [rate_factor("linear", done) for done in (0.1, 0.575, 1)] == pytest.approx([1, 0.5, 0])
    assert [rate_factor("halving", done) for done in (0.1, 0.3, 0.9)] == [1, 0.5, 1 / 16]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--preset m2mt-paper", "light fields alone"),
        ("--from spbp-s", "--preset"),
        ("--from m2mt --blocks 2", "sets the size"),
        ("--steps 1 --minutes 1", "not both"),
        ("--channels 20", "multiple"),
    ],
)
def test_refusals(lfsr, arguments, words):
    assert words in only_error(lfsr("train", "-o", "run", *arguments.split(), code=2))
    assert not Path("run").exists()
