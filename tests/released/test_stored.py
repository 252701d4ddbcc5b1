"""What an earlier release stored opens whole, and what it finished still counts as done."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import contents, statuses

import lfsr_cli

pytestmark = pytest.mark.usefixtures("released")


@pytest.mark.parametrize("name", ["a.npy", "a.h5", "a.mat", "mosaic.png", "lenslet.tif", "tiff_views"])
def test_arrays_and_sidecars_open_with_their_metadata(name):
    expected = np.load("stored/expected.npz")
    light_field = lfsr_cli.load(f"stored/{name}")
    views = expected["views"] / np.float32(20) if name.startswith("a.") else expected["views"]
    assert np.array_equal(light_field.data, views)
    assert (light_field.white, light_field.metadata.icc) == (255, expected["icc"].item().ljust(588, b"\0"))
    assert light_field.metadata.exif == expected["exif"].item()[:-1]
    assert light_field.metadata.has_location


def test_folders_of_views_open_without_a_sidecar_and_with_grey_and_alpha():
    views = np.load("stored/expected.npz")["views"]
    assert np.array_equal(lfsr_cli.load("stored/plain_views").data, views)
    assert np.array_equal(lfsr_cli.load("stored/grey_and_alpha").data, views[..., :2])


def test_finished_outputs_count_as_done(lfsr):
    Path("inputs/folder/Thumbs.db").write_text("This came after the run.")
    before = contents(".")
    for line in json.loads(Path("commands.json").read_text())["batches"]:
        assert set(statuses(lfsr(*line.split(), "--json")).values()) == {"skipped"}, line
    # On Windows, a lock's file goes when the lock is released.
    assert contents(".") | {path: b"" for path in before if path.name == "lock"} == before


def test_old_outputs_are_still_known_to_be_stale_and_to_be_ours(lfsr):
    upscale = ["upscale", "inputs", "-m", "bicubic", "-o", "large", "--json"]
    assert set(statuses(lfsr(*upscale, "--views", 3, code=1)).values()) == {"failed"}
    np.save("inputs/array.npy", np.load("inputs/array.npy")[::-1])
    result = statuses(lfsr(*upscale, "--views", 2, "--update"))
    assert result == {
        "array.npy": "done",
        "folder": "skipped",
        "folder_with_thumbs": "skipped",
        "mosaic.png": "skipped",
    }
    assert set(statuses(lfsr(*upscale, "--views", 1, "--update")).values()) == {"done"}
    assert sorted(path.name for path in Path("large/folder").iterdir()) == ["lfsr.json", "view_01_01.png"]


def test_a_stopped_training_run_goes_on_as_it_would_have(lfsr):
    assert lfsr_cli.upscale(np.load("inputs/array.npy"), model="run/last.safetensors").data.shape == (3, 3, 28, 32, 3)
    command = json.loads(Path("commands.json").read_text())["training"]
    assert "resuming at step 2" in lfsr(*command.split(), "run").stderr
    resumed, whole = (json.loads(Path(name).read_text()) for name in ("run/history.json", "whole_history.json"))
    assert resumed == [pytest.approx(entry, rel=1e-3) for entry in whole]
