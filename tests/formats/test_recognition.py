"""A light field proves itself, and what does not is ordinary pictures."""

import shutil
from pathlib import Path

import cv2
import h5py
import numpy as np
import ordinary
import pytest
import scipy.io
import tifffile
from helpers import as_bytes, lenslet, mosaic, only_error, photograph, scene, write_picture, write_views
from PIL import Image
from recognition import grids_read
from skimage import data

import lfsr_cli
from lfsr_cli.errors import InputError
from lfsr_cli.synthetic.scenes import Layer, render

VIEWS = as_bytes(scene())
KINDS = len(ordinary.PICTURES) + len(ordinary.SEQUENCES)


@pytest.mark.parametrize("seed", range(2 * KINDS))
def test_ordinary_pictures_and_folders_are_no_light_fields(tmp_path, seed):
    photographs = [cv2.resize(as_bytes(photograph(name)), (200, 200)) for name in ("coffee", "chelsea", "astronaut")]
    path = ordinary.make_case(tmp_path, seed, photographs)
    assert grids_read(path) == [[1, 1]] * (len(list(path.iterdir())) if path.is_dir() else 1)


def test_the_moon_is_one_picture(tmp_path):
    write_picture(tmp_path / "moon.png", data.moon()[..., None])
    assert lfsr_cli.load(tmp_path / "moon.png").grid == (1, 1)


@pytest.mark.parametrize("pack", [mosaic, lenslet])
@pytest.mark.parametrize("case", ["noisy", "flat", "jpeg", "reversed"])
def test_packed_views_are_found(tmp_path, pack, case):
    views = render([Layer(photograph("coffee"), -0.6)], (5, 5), (48, 64)) if case == "flat" else scene()
    views = as_bytes(views + np.random.default_rng(0).normal(0, 0.03 if case == "noisy" else 0, views.shape))
    write_picture(
        path := tmp_path / ("a.jpg" if case == "jpeg" else "a.png"), pack(views[::-1] if case == "reversed" else views)
    )
    assert lfsr_cli.load(path).data.shape == views.shape


@pytest.mark.parametrize("side", [19, 33])
def test_lenslets_of_many_views(tmp_path, side):
    layers = [Layer(photograph("coffee"), -0.2, slope=(0.008, 0))]
    views = as_bytes(render(layers, (side, side), (40, 48)))
    write_picture(tmp_path / "a.png", lenslet(views))
    assert np.array_equal(lfsr_cli.load(tmp_path / "a.png").data, views)


def test_a_lenslet_image_that_is_cut_short_is_completed(tmp_path):
    write_picture(tmp_path / "a.png", lenslet(VIEWS)[:-2, :-3])
    found = lfsr_cli.load(tmp_path / "a.png").data
    assert np.array_equal(found[:, :, :-1, :-1], VIEWS[:, :, :-1, :-1])
    assert np.array_equal(found[4, 0, -1, :-1], VIEWS[4, 0, -2, :-1])


@pytest.mark.parametrize(("pack", "wrong"), [(mosaic, "lenslet"), (lenslet, "mosaic")])
def test_a_layout_that_the_views_contradict_is_refused(tmp_path, pack, wrong):
    write_picture(tmp_path / "a.png", pack(VIEWS))
    with pytest.raises(InputError, match=f"give --layout {pack.__name__}"):
        lfsr_cli.load(tmp_path / "a.png", layout=wrong, grid=(5, 5))


@pytest.mark.parametrize("lost", [0, 12, 24])
def test_running_numbers_that_lack_a_view_are_refused(tmp_path, lost):
    write_views(tmp_path, VIEWS, lambda u, v: f"img{5 * u + v + 1}.png")
    (tmp_path / f"img{lost + 1}.png").unlink()
    with pytest.raises(InputError, match=f"missing: number {lost + 1}$"):
        lfsr_cli.load(tmp_path)


def test_a_quilt_is_its_row_of_views_and_goes_back_as_one(lfsr):
    row = as_bytes(scene((1, 6), (12, 16)))
    write_picture("toy_qs3x2a1.333.png", np.pad(mosaic(row.reshape(2, 3, 12, 16, 3)[::-1]), ((1, 0), (0, 2), (0, 0))))
    assert np.array_equal(lfsr_cli.load("toy_qs3x2a1.333.png").data, row)
    for out in ("out", "plain.png"):
        lfsr("upscale", "toy_qs3x2a1.333.png", "-m", "bicubic", "-o", out)
    for path in ("out/toy_qs3x2a1.333.png", "plain.png"):
        assert np.array_equal(lfsr_cli.load(path).data, lfsr_cli.upscale(row, model="bicubic").data)
    lfsr("convert", "toy_qs3x2a1.333.png", "--to", "center", "-o", "middle")
    assert np.array_equal(lfsr_cli.load("middle/toy_qs3x2a1.333.png").data[0, 0], row[0, 2])


def test_a_sidecars_grid_is_binding(lfsr):
    lfsr_cli.save(VIEWS, "views")
    lfsr_cli.save(VIEWS, "a.png", "mosaic")
    shutil.copytree("views", "renamed")
    for number, path in enumerate(sorted(Path("renamed").glob("*.png"))):
        path.rename(f"renamed/{number}.png")
    assert np.array_equal(lfsr_cli.load("renamed").data, VIEWS)
    for path in Path("views").glob("view_05_*"):
        path.unlink()
    assert "missing: row 5 column 1" in only_error(lfsr("info", "views", code=1))
    write_picture("a.png", mosaic(VIEWS).repeat(2, 0).repeat(2, 1))
    assert lfsr_cli.load("a.png").data.shape == (5, 5, 96, 128, 3)
    write_picture("a.png", mosaic(VIEWS[:4]))
    assert "describes 5x5 views" in only_error(lfsr("info", "a.png", code=1))


@pytest.mark.parametrize("name", ["a.tif", "a.png", "a.webp"])
def test_frames_are_views_if_they_prove_it_and_are_never_dropped(lfsr, name):
    def save(frames):
        first, *rest = map(Image.fromarray, frames)
        first.save(name, save_all=True, append_images=rest, lossless=True)

    save(VIEWS[:3, :4].reshape(12, 48, 64, 3))
    assert np.array_equal(lfsr_cli.load(name).data[..., :3], VIEWS[:3, :4])
    save([VIEWS[0, 0], VIEWS[0, 0, ::-1], 255 - VIEWS[0, 0]])
    assert "holds 3 frames or pages" in only_error(lfsr("convert", name, "-o", "out", code=1))
    assert lfsr_cli.load(name, grid=(1, 3)).grid == (1, 3)


def test_a_stereo_pair_is_two_views_and_a_preview_is_none(tmp_path):
    left, right = map(Image.fromarray, as_bytes(scene((1, 3), (96, 128)))[0, ::2])
    left.save(tmp_path / "pair.mpo", save_all=True, append_images=[right], quality=95)
    left.save(tmp_path / "preview.jpg", "mpo", save_all=True, append_images=[left.reduce(2)])
    with tifffile.TiffWriter(tmp_path / "pyramid.tif") as file:
        file.write(np.array(left))
        file.write(np.array(left.reduce(2)), subfiletype=1)
    grids = [lfsr_cli.load(tmp_path / name).grid for name in ("pair.mpo", "preview.jpg", "pyramid.tif")]
    assert grids == [(1, 2), (1, 1), (1, 1)]


@pytest.mark.parametrize(
    "store",
    [
        lambda views: views.transpose(2, 3, 0, 1, 4),
        lambda views: views[..., 1].T,
        lambda views: views[:3, :3].transpose(2, 3, 4, 0, 1),
        lambda views: views.reshape(25, 48, 64, 3).transpose(0, 3, 1, 2),
        lambda views: views[2, 2:3].transpose(0, 3, 1, 2),
        lambda views: as_bytes(scene((13, 13), (40, 48))).transpose(2, 3, 0, 1, 4),
    ],
    ids=["HWUVC", "WHVU", "HWCUV", "NCHW", "1CHW", "HW13x13C"],
)
def test_axes_that_fit_the_shape_but_not_the_parallax_are_refused(tmp_path, store):
    np.save(tmp_path / "a.npy", array := store(VIEWS))
    for read in (lambda: lfsr_cli.load(tmp_path / "a.npy", views=3), lambda: lfsr_cli.upscale(array, model="bicubic")):
        with pytest.raises(InputError, match=r"save it as \(U, V, H, W"):
            read()
    assert lfsr_cli.load(tmp_path / "a.npy", grid=array.shape[:2]).grid == array.shape[:2]


def test_unusual_shapes_that_are_right_are_read(tmp_path):
    np.save(tmp_path / "grey.npy", VIEWS[1:4, ..., 1])
    lfsr_cli.save(tiny := np.zeros((20, 20, 4, 4, 1), np.uint8), tmp_path / "ours.npy")
    assert [lfsr_cli.load(tmp_path / name).grid for name in ("grey.npy", "ours.npy")] == [(3, 5), tiny.shape[:2]]


@pytest.mark.parametrize("name", ["a.npz", "a.mat", "a.h5"])
def test_variable_picks_among_arrays_and_the_choice_is_said(lfsr, name):
    def save(**arrays):
        if name == "a.h5":
            with h5py.File(name, "w") as file:
                file.update(arrays)
        else:
            np.savez(name, **arrays) if name == "a.npz" else scipy.io.savemat(name, arrays)

    save(left=VIEWS, right=255 - VIEWS)
    assert "--variable" in only_error(lfsr("info", name, code=1))
    assert "it has left, right" in only_error(lfsr("info", name, "--variable", "middle", code=1))
    assert np.array_equal(lfsr_cli.load(name, variable="right").data, 255 - VIEWS)
    save(views=VIEWS, thumbnail=VIEWS[0, 0])
    assert "read views of its arrays" in lfsr("convert", name, "-o", "out").stderr
    assert "variable     views" in lfsr("info", name).stdout
