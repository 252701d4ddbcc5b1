"""Each model file goes with its own checkpoint."""

import hashlib
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import scene

import lfsr_cli
from lfsr_cli.errors import UsageError
from lfsr_cli.models.catalogue import shipped_path

TRUTH = scene(size=(16, 16))
CODE = """
import torch
import helper

class get_model(torch.nn.Module):
    def __init__(self, args):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones({size} * args.scale_factor))

    def forward(self, mosaic, info):
        assert not torch.is_autocast_enabled("cpu")
        return torch.nn.functional.interpolate(mosaic, scale_factor=2) * self.weight[0] + helper.OFFSET + {offset}
"""


def write_model(folder, size=1, offset=0.0, helpers_offset=0.0):
    Path(folder).mkdir()
    Path(folder, "net.py").write_text(CODE.format(size=size, offset=offset))
    Path(folder, "helper.py").write_text(f"OFFSET = {helpers_offset}")
    torch.save({"weight": torch.ones(2 * size)}, f"{folder}.pth")


def scores(models, files):
    report = lfsr_cli.evaluate(TRUTH, models=models, model_file=files)
    return {row["model"]: row["psnr"] for row in report["overall"][1:]}, report


@pytest.mark.parametrize("difference", [{"offset": 0.1}, {"helpers_offset": 0.1}], ids=str)
def test_an_ablation_that_fits_its_parents_checkpoint_gets_its_own_score(lfsr, difference):
    write_model("parent")
    write_model("ablation", **difference)
    files = ["parent/net.py", "ablation/net.py"]
    found, report = scores(["parent.pth", shipped_path("spbp-s", 2), "ablation.pth"], files)
    assert found["parent.pth"] > found["ablation.pth"] + 3
    hashes = [hashlib.sha256(Path(file).read_bytes()).hexdigest() for file in files]
    assert report["model_file_sha256"] == dict(zip(["parent.pth", "ablation.pth"], hashes, strict=True))
    assert list(scores(["parent.pth"] * 2, files)[0].values()) == [found["parent.pth"], found["ablation.pth"]]


def test_what_is_unambiguous_works_in_any_order_and_the_rest_is_refused(lfsr):
    write_model("small")
    write_model("twin")
    write_model("large", size=3, offset=0.1)
    in_order = scores(["small.pth", "large.pth"], ["small/net.py", "large/net.py"])[0]
    assert scores(["small.pth", "large.pth"], ["large/net.py", "small/net.py"])[0] == in_order
    assert len(scores(["small.pth", "twin.pth"], "small/net.py")[0]) == 2
    with pytest.raises(UsageError, match="one --model-file for each"):
        scores("small.pth", ["small/net.py", "twin/net.py"])
    with pytest.raises(UsageError, match="no checkpoint goes with it"):
        scores(shipped_path("spbp-s", 2), "small/net.py")


def test_an_outside_network_runs_in_fp32_wherever_the_precision_is_lfsrs_choice(lfsr, monkeypatch):
    write_model("net")
    monkeypatch.setattr(
        "lfsr_cli.models.hardware._fastest_precision", lambda *_: lfsr_cli.models.options.Precision.BF16
    )
    options = {"model_file": "net/net.py"}
    assert lfsr_cli.evaluate(TRUTH, models="net.pth", protocol="upscale", **options)["precision"] == "fp32"
    assert lfsr_cli.bench(models="net.pth", repeats=1, **options)["precision"] == "fp32"
    assert np.isfinite(lfsr_cli.upscale(TRUTH, model="net.pth", **options).data).all()
