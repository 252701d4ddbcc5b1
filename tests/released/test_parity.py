"""The networks and the protocol give what 0.1.0 gave, which was checked against the published code and BasicLFSR."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

import lfsr_cli
from lfsr_cli.evaluation.options import Degradation
from lfsr_cli.evaluation.scenes import make_scene
from lfsr_cli.models.catalogue import shipped_path
from lfsr_cli.models.checkpoints import load_network


@pytest.fixture
def stored(released):
    return np.load("parity.npz")


@pytest.mark.parametrize("scale", [2, 4])
def test_the_reduction_and_m2mt(stored, scale):
    small = make_scene(lfsr_cli.LightField(stored["truth"], 255), "", "", scale, Degradation()).small_luma
    np.testing.assert_allclose(small, stored[f"reduced_x{scale}"], atol=1e-6, rtol=0)
    output = load_network(shipped_path("m2mt", scale))(torch.from_numpy(small)[None])
    np.testing.assert_allclose(output[0, ::4, 1::2], stored[f"m2mt_x{scale}"], atol=1e-4, rtol=0)


def test_spbp(stored):
    picture = torch.from_numpy(stored["truth"][2:3, 2, :12, :16] / np.float32(255)).permute(0, 3, 1, 2)
    np.testing.assert_allclose(load_network(shipped_path("spbp-l", 2))(picture), stored["spbp-l_x2"], atol=1e-5, rtol=0)


@pytest.mark.parametrize("scale", [2, 4])
@pytest.mark.parametrize(("model", "protocol"), [("m2mt", "basiclfsr"), ("m2mt", "upscale"), ("spbp-l", "basiclfsr")])
def test_scores(stored, model, scale, protocol):
    truth = stored["truth"] if model == "m2mt" else stored["truth"][2, 2]
    found = lfsr_cli.evaluate(truth, scale, model, protocol=protocol, precision="fp32")["overall"]
    expected = json.loads(Path("parity.json").read_text())[f"{model} {scale} {protocol}"]
    for ours, theirs in zip(found, expected, strict=True):
        assert ours["psnr"] == pytest.approx(theirs.pop("psnr"), abs=0.002)
        assert {key: ours[key] for key in theirs} == pytest.approx(theirs, abs=1e-4)
