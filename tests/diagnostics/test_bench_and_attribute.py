import json
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import only_error, scene
from PIL import Image

from lfsr_cli import LightField
from lfsr_cli.diagnostics.attribution import Attribution, attribute
from lfsr_cli.diagnostics.cost import _peak_bytes
from lfsr_cli.diagnostics.options import AttributeOptions
from lfsr_cli.models.catalogue import shipped_path
from lfsr_cli.models.checkpoints import load_network
from lfsr_cli.models.counting import count
from lfsr_cli.models.hardware import Hardware
from lfsr_cli.models.m2mt.config import M2MTConfig
from lfsr_cli.models.m2mt.network import M2MT

CPU = torch.device("cpu")


@pytest.mark.parametrize(
    ("blocks", "width", "millions", "gmacs"),
    [
        (3, 128, 1.557, 14.40),
        (8, 128, 3.986, 33.85),
        (8, 64, 2.460, 31.21),
    ],
)
def test_the_papers_table_of_costs(blocks, width, millions, gmacs):
    network = M2MT(M2MTConfig(4, blocks, correlation_width=width))
    counts = count(network)
    assert round(counts.parameters / 1e6, 3) == millions
    assert counts.fvcore / 1e9 == pytest.approx(gmacs, abs=0.011)
    assert gmacs < counts.full / 1e9 < 1.02 * gmacs


def test_peak_memory_counts_tensors_and_arrays_that_are_alive_together():
    def work():
        for _ in range(5):
            tensor, array = torch.zeros(10**6), np.ones(10**6)
            tensor.view(1000, -1).add_(1)
            del tensor, array

    assert _peak_bytes(work, CPU) == pytest.approx(12e6, rel=0.05)


def test_a_sweep_with_its_baseline(lfsr):
    arguments = ["-s", 4, "--blocks", 1, "--blocks", 2, "--width", 64, "--size", "12x16", "--baseline", "--json"]
    first, second = json.loads(lfsr("bench", *arguments).stdout)["results"]
    assert first["model"] == "untrained, 1 blocks, width 64"
    assert all(0 < first[key] < second[key] for key in ("parameters", "gmacs", "training_peak_memory_bytes"))
    assert first["peak_memory_bytes"] > 25 * 12 * 16 * 48 * 4
    assert first["seconds_min"] <= first["seconds"] <= first["seconds_max"]
    assert first["speedup"] == first["baseline_seconds"] / first["seconds"]


def test_cost_is_plotted_against_psnr(lfsr):
    np.save("a.npy", scene((1, 1), (32, 32)))
    table = lfsr("bench", "a.npy", "-m", "spbp-s", "-m", "spbp-m", "--baseline", "--plot", "cost.png").stdout
    assert all(words in table for words in ("24,448", "159,088", "PSNR"))
    assert np.array(Image.open("cost.png")).std() > 5
    assert "needs scenes" in only_error(lfsr("bench", "--plot", "other.png", code=2))


@pytest.mark.parametrize(("name", "others"), [("m2mt", True), ("spbp-s", False)])
def test_attributions_sum_to_the_change_and_show_which_views_are_used(name, others):
    views = LightField.from_array(scene(size=(24, 24)))
    found = attribute(
        load_network(shipped_path(name, 2)),
        views,
        AttributeOptions(at=(18, 24), window=8, patch=6, steps=20),
        Hardware.choose("cpu"),
    )
    assert found.target_change > 0.3
    assert found.values.sum() == pytest.approx(found.target_change, rel=0.03)
    assert np.count_nonzero(np.abs(found.values).sum((2, 3))) == (25 if others else 1)


@pytest.mark.parametrize(("values", "index"), [([1, -1, 1, 1], 100), ([0, 0, 7, 0], 25), ([1, 3], 75)])
def test_the_diffusion_index(values, index):
    assert Attribution(np.array(values), 0, None, None, None).diffusion_index == pytest.approx(index)


def test_the_attribute_command(lfsr):
    np.save("a.npy", scene(size=(48, 64)))
    quick = ["-m", "spbp-s", "--steps", 3]
    assert "diffusion index" in lfsr("attribute", "a.npy", "-o", "map.pdf", "--reduce", "--at", "50,30", *quick).stdout
    both = lfsr("attribute", "a.npy", "-o", "both.png", *quick, "-m", "spbp-m", "--label", "S", "--json").stdout
    assert [each["model"] for each in json.loads(both)["results"]] == ["S", "spbp-m"]
    assert Path("map.pdf").read_bytes().startswith(b"%PDF")
    assert "64x48" in only_error(lfsr("attribute", "a.npy", "-o", "b.png", "--reduce", "--at", "60,30", *quick, code=2))
