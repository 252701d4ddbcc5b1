"""A network that lfsr has never seen works in every command, by its description alone."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import scene

import lfsr_cli
from lfsr_cli.models.architectures import ARCHITECTURES
from lfsr_cli.models.network import BuiltInNetwork, Colour, Description
from lfsr_cli.training.recipes import PRESETS


@dataclass(frozen=True)
class Config:
    scale: int


class Tiny(BuiltInNetwork):
    title = "Tiny"
    trains_on_views = True
    gains = {}  # noqa: RUF012

    def __init__(self, scale):
        super().__init__()
        self.config = Config(scale)
        self.description = Description(scale, views=5, colour=Colour.LUMA, tile=24, overlap=4)
        self.tiny = torch.nn.Conv2d(25, 25 * scale**2, 3, padding=1)

    def detail(self, inputs, window=None, margin=0):
        return torch.pixel_shuffle(self.tiny(inputs.flatten(1, 2)), self.config.scale).unflatten(1, (5, 5))

    @classmethod
    def recognises(cls, stored):
        return "tiny.weight" in stored

    @classmethod
    def from_checkpoint(cls, stored, record):
        return cls(record["network"]["scale"]), stored

    def to_checkpoint(self, state, for_authors):
        return state

    @classmethod
    def untrained(cls, scale, size):
        return cls(scale or 2)

    def initialise(self):
        self.tiny.weight.zero_()
        self.tiny.bias.fill_(0.1)


def test_it_trains_upscales_and_is_measured(lfsr, monkeypatch):
    monkeypatch.setitem(ARCHITECTURES, "tiny", Tiny)
    monkeypatch.setitem(PRESETS, "m2mt", replace(PRESETS["m2mt"], network="tiny"))
    history = lfsr_cli.train(out="run", steps=2, patch=8, batch=1, rate=1e-6, reports=1, precision="fp32")
    assert [entry["step"] for entry in history] == [0, 2]
    lfsr_cli.export("run/last.safetensors", model := "tiny.safetensors")
    views = 0.5 * scene(size=(32, 40))
    brighter = lfsr_cli.upscale(views, model=model).data - lfsr_cli.upscale(views, model="bicubic").data
    assert brighter.mean() == pytest.approx(0.1 * 255 / 219, abs=0.002)
    assert lfsr_cli.evaluate(views, models=model)["overall"][1]["psnr"] == pytest.approx(20, abs=0.2)
    assert lfsr_cli.bench(models=model, repeats=1)["results"][0]["gmacs"] == pytest.approx(25 * 100 * 9 * 1024 / 1e9)
    assert np.shape(lfsr_cli.attribute(views, model=model, steps=1, out="map.png")["share_per_view"]) == (5, 5)
    assert Path("map.png").exists()
