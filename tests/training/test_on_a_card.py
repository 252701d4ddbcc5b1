import logging
from dataclasses import replace

import numpy as np
import pytest
import torch

import lfsr_cli
from lfsr_cli.training import batches, card
from lfsr_cli.training.batches import Batches
from lfsr_cli.training.corpus import Corpus
from lfsr_cli.training.recipes import PRESETS
from lfsr_cli.training.stock import Stock


def test_workers_share_out_the_stock_and_a_step_finds_the_same_in_it_after_a_resume():
    made = []

    def make(random):
        made.append(random.random())
        return made[-1]

    def drawn(stock, step):
        return stock.draw((0,), make, 0.25, step, np.random.default_rng(step))

    workers = [Stock((0,), 8) for _ in range(8)]
    scenes = [drawn(workers[step % 8], step) for step in range(4000)]
    assert len(made) == len(set(made)) == pytest.approx(1000, rel=0.15)
    assert [drawn(Stock((0,), 8), step) for step in range(3000, 3020)] == scenes[3000:3020]


@pytest.mark.parametrize("preset", ["m2mt", "photo"])
def test_a_scene_that_serves_several_samples_gives_a_new_one_each_time(monkeypatch, preset):
    monkeypatch.setattr(batches, "_SENSOR_SHARE", 0)
    recipe = replace(PRESETS[preset], batches=((4, 4),))
    warm, cold = (Batches(Corpus(), recipe, 2, seed=0, workers=8, reuses_scenes=True) for _ in range(2))
    inputs = torch.cat([warm[step][0] for step in range(0, 80, 8)])
    assert len(inputs.unique(dim=0)) > 36
    torch.testing.assert_close(warm[72], cold[72], atol=0, rtol=0)


def test_training_goes_on_where_torch_cannot_compile(monkeypatch, caplog):
    monkeypatch.setattr(torch, "compile", lambda *_, **__: lambda *_: 1 / 0)
    layer = torch.nn.Identity()
    with caplog.at_level(logging.INFO, "lfsr_cli"):
        card.compile_parts([layer], torch.device("cpu"))
    assert "without compiling" in caplog.text
    assert layer(3) == 3


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")
@pytest.mark.parametrize("precision", ["fp32", "bf16", "fp16"])
@pytest.mark.parametrize("preset", ["photo", "spbp", "still"])
def test_a_tuned_run_learns_what_a_plain_one_does(lfsr, preset, precision):
    options = {"preset": preset, "blocks": 1, "channels": 16, "batch": 2, "patch": 16, "steps": 30, "workers": 1}
    tuned, plain = (lfsr_cli.train(out=name, precision=name, reports=1, **options) for name in (precision, "plain"))
    assert tuned[-1]["psnr"] - tuned[0]["psnr"] == pytest.approx(plain[-1]["psnr"] - plain[0]["psnr"], rel=0.3)
    assert tuned[-1]["loss"] == pytest.approx(plain[-1]["loss"], rel=0.02)
