"""What keeps time and memory in step with the work, at sizes made small by lowering the thresholds."""

import errno
import shutil
import tracemalloc
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np
import psutil
import pytest
from helpers import as_bytes, only_error, photograph, scene

import lfsr_cli
from lfsr_cli import lightfield, memory
from lfsr_cli.batch import crew
from lfsr_cli.formats import matlab
from lfsr_cli.models.engine import Engine
from lfsr_cli.upscaling import tiles

VIEWS = np.random.default_rng(0).integers(0, 256, (6, 9, 40, 50, 3), np.uint8)


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr(memory, "_ALWAYS_FITS", 100_000)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=0))


@pytest.mark.parametrize("channels", [(), (3,)])
@pytest.mark.parametrize("name", ["views", "a.npy", "a.h5", "a.mat", "7.3.mat", "chunked.mat"])
def test_the_central_views_are_read_alone(lfsr, monkeypatch, name, channels):
    views = VIEWS if channels else VIEWS[..., :1]
    monkeypatch.setattr(matlab, "LARGEST_VERSION_5", 0 if name == "7.3.mat" else 2**30)
    if name == "chunked.mat":
        with h5py.File(name, "w") as file:
            file.create_dataset("LF", data=views.reshape(6, 9, 40, 50, *channels).T, compression="gzip")
    else:
        lfsr_cli.save(views, name)
    if name == "views":
        Path("views/view_06_09.png").write_bytes(b"not read")
    light_field = lfsr_cli.load(name, views=3)
    assert np.array_equal(light_field.data, views[1:4, 3:6])
    assert light_field.metadata.stored_grid == (6, 9)


@pytest.mark.parametrize("name", ["b.npy", "b.h5", "b.mat", "b"])
def test_input_and_output_larger_than_memory_stay_on_disk(lfsr, monkeypatch, little_memory, name):
    monkeypatch.setattr(matlab, "LARGEST_VERSION_5", 0)
    np.save("a.npy", views := np.tile(VIEWS, (3, 2, 2, 1, 1)))
    expected = lfsr_cli.upscale(views, model="bicubic").data
    lfsr("upscale", "a.npy", "-m", "bicubic", "-o", name, *["--to", "views"] * (name == "b"))  # imports what it needs
    tracemalloc.start()
    lfsr("upscale", "a.npy", "-m", "bicubic", "-o", name, *["--to", "views"] * (name == "b"), "--overwrite")
    result = lfsr_cli.load("b/a" if name == "b" else name).data
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(result, expected)
    assert peak < expected.nbytes / 3


def test_what_fits_neither_memory_nor_disk_is_refused(lfsr, monkeypatch, little_memory):
    lfsr_cli.save(VIEWS, "a.h5")
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=1000))
    assert "TMPDIR" in only_error(lfsr("convert", "a.h5", "-o", "b.npy", code=1))


@pytest.mark.parametrize(("name", "form"), [("b.npy", "npy"), ("b.webp", "mosaic")])
def test_an_output_past_a_limit_is_refused_before_the_network_runs(lfsr, monkeypatch, name, form):
    np.save("a.npy", np.zeros((5, 5, 8, 2000), np.uint8))
    monkeypatch.setattr(lightfield, "MAX_SAMPLES", 10**6 if form == "npy" else 10**9)
    monkeypatch.delattr(Engine, "_run")
    message = only_error(lfsr("upscale", "a.npy", "-m", "m2mt", "--to", form, "-o", name, code=1))
    assert "past the limit" in message if form == "npy" else "16,383" in message


@pytest.mark.parametrize(("model", "scale", "most"), [("bicubic", 4, 0), ("spbp-s", 2, 1), ("spbp-s", 4, 1)])
def test_a_picture_enlarged_in_pieces_has_no_seams(monkeypatch, model, scale, most):
    picture = as_bytes(photograph("coffee")[40:110, 90:175])
    whole = lfsr_cli.upscale(picture, scale, model).data
    monkeypatch.setattr(tiles, "_PIECE_SIDE", 30 * scale)
    assert np.abs(lfsr_cli.upscale(picture, scale, model).data - whole.astype(int)).max() <= most


@pytest.mark.parametrize(("device", "cores", "readers"), [("cpu", 16, 1), ("cuda:0", 16, 5), ("cuda:0", 2, 1)])
def test_a_gpu_is_fed_by_several_decoders(monkeypatch, device, cores, readers):
    monkeypatch.setattr(crew, "cores", lambda: cores)
    assert crew._readers([SimpleNamespace(task=SimpleNamespace(upscaling=SimpleNamespace(device=device)))]) == readers


@pytest.mark.parametrize(("command", "side"), [("convert", 1), ("upscale -m bicubic", 1), ("upscale -m m2mt", 5)])
def test_the_central_view_is_made_from_only_the_views_that_it_needs(lfsr, command, side):
    lfsr_cli.save(views := as_bytes(scene((7, 8), (12, 16))), "scene")
    needed = set(lightfield.central_views(np.arange(56).reshape(7, 8), side).flat)
    for index, path in enumerate(sorted(Path("scene").glob("*.png"))):
        if index not in needed:
            path.write_text("not read")
    lfsr(*command.split(), "scene", "--to", "center", "-o", "a.png")
    whole = views if command == "convert" else lfsr_cli.upscale(views, model=command.split()[-1], center_only=True).data
    assert np.array_equal(lfsr_cli.load("a.png").data[0, 0], whole[lightfield.center_of(whole.shape)])


def test_a_lack_of_memory_is_not_reported_as_damage(lfsr, monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.ENOMEM, "")

    np.save("a.npy", VIEWS)
    monkeypatch.setattr(np.lib.format, "open_memmap", refuse)
    assert "too large for this machine's memory" in only_error(lfsr("convert", "a.npy", "-o", "b.npy", code=1))
