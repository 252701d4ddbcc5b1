import json
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from helpers import as_bytes, lenslet, mosaic, only_error, photograph, scene, write_picture
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import data

import lfsr_cli
from lfsr_cli import LightField
from lfsr_cli.errors import InputError
from lfsr_cli.formats import matlab
from lfsr_cli.lightfield import Metadata
from lfsr_cli.metadata.exif import made_by

ARRAYS = [("a.npy", None, None), ("a.h5", None, None), ("a.mat", None, None)]
TIFFS = [("a", "views", "tiff"), ("a.tif", "mosaic", None), ("a.tif", "lenslet", None)]
PNGS = [("a", "views", "png"), ("a.png", "mosaic", None), ("a.png", "lenslet", None)]
VIEWS = as_bytes(scene((5, 7), (40, 56)))


def srgb(linear):
    return np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear.clip(1e-9) ** (1 / 2.4) - 0.055)


@pytest.mark.parametrize("target", ARRAYS + TIFFS + PNGS, ids=str)
@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(
    st.tuples(*[st.integers(1, top) for top in (4, 11, 7, 6, 4)]),
    st.sampled_from(["u1", "u2", "f4", "f8"]),
    st.booleans(),
)
def test_round_trips_lose_nothing(tmp_path_factory, target, shape, dtype, with_exif):
    name, form, image_format = target
    dtype = "u2" if target in PNGS and dtype[0] == "f" else dtype
    white = {"u1": 255, "u2": 65535}.get(dtype, 1)
    original = (np.random.default_rng(sum(shape)).random(shape) * white).astype(dtype)
    exif = made_by("Someone") if with_exif else None
    path = tmp_path_factory.mktemp("trip") / name
    lfsr_cli.save(LightField(original, white, Metadata(exif=exif)), path, form, image_format=image_format)
    back = lfsr_cli.load(path)
    assert (back.data.dtype, back.data.shape, back.white, back.metadata.exif) == (original.dtype, shape, white, exif)
    assert np.array_equal(back.data, original)


@pytest.mark.parametrize("name", ["a.npy", "a.h5", "a.mat"])
def test_a_dark_float_array_keeps_its_white(tmp_path, name):
    lfsr_cli.save(LightField(np.ones((2, 2, 3, 3, 3), np.float32), 255.0), tmp_path / name)
    assert lfsr_cli.load(tmp_path / name).white == 255


@pytest.mark.parametrize("image_format", ["jpeg", "webp"])
def test_8_bit_formats_rescale_16_bits(tmp_path, image_format):
    lfsr_cli.save(VIEWS.astype(np.uint16) * 257, tmp_path / "a", image_format=image_format)
    assert np.abs(lfsr_cli.load(tmp_path / "a").data.astype(int) - VIEWS).mean() < (
        3 if image_format == "jpeg" else 1e-9
    )


def test_a_large_mat_is_version_7_3(tmp_path, monkeypatch):
    monkeypatch.setattr(matlab, "LARGEST_VERSION_5", 100)
    views = np.concatenate([VIEWS, VIEWS[..., :1]], -1)
    lfsr_cli.save(views, tmp_path / "a.mat")
    assert scipy.io.matlab.matfile_version(tmp_path / "a.mat") == (2, 0)
    assert h5py.File(tmp_path / "a.mat")["LF"].shape == views.shape[::-1]
    assert np.array_equal(lfsr_cli.load(tmp_path / "a.mat").data, views)


def write_7_3(path, **variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            name = name.replace("__", "/")
            if isinstance(value, str):
                text = file.create_dataset("#refs#/a", data=np.array([[ord(c)] for c in value], np.uint16))
                text.attrs["MATLAB_class"] = np.bytes_("char")
                file.create_dataset(name, data=[[text.ref]], dtype=h5py.ref_dtype)
            else:
                file[name] = np.transpose(value)
    with Path(path).open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def write_h5(path, **datasets):
    with h5py.File(path, "w") as file:
        file.update(datasets)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.npz", lambda path: np.savez_compressed(path, views=VIEWS, depth=np.ones((40, 56)))),
        ("lf.h5", lambda path: write_h5(path, LF=VIEWS, GT_DEPTH=VIEWS[..., 0])),
        ("a.HDF5", lambda path: write_h5(path, **{"group/data": VIEWS})),
        ("a.mat", lambda path: scipy.io.savemat(path, {"data": VIEWS, "note": "text"}, do_compression=True)),
        ("weighted.mat", lambda path: scipy.io.savemat(path, {"LF": VIEWS[..., [0, 1, 2, 0]]})),
        ("new.mat", lambda path: write_7_3(path, LF=VIEWS)),
        ("fortran.npy", lambda path: np.save(path, np.asfortranarray(VIEWS.astype(">i4")))),
        ("mosaic.png", lambda path: write_picture(path, mosaic(VIEWS))),
        ("lenslet.png", lambda path: write_picture(path, lenslet(VIEWS))),
    ],
)
def test_other_peoples_files_read_with_no_options(tmp_path, name, write):
    write(tmp_path / name)
    assert np.array_equal(lfsr_cli.load(tmp_path / name).data, VIEWS)


@pytest.mark.parametrize("white", [1, 255])
def test_floats_show_their_range(tmp_path, white):
    np.save(tmp_path / "a.npy", VIEWS[..., 0] / 255 * white)
    lfsr_cli.save(lfsr_cli.load(tmp_path / "a.npy"), tmp_path / "a")
    assert np.array_equal(lfsr_cli.load(tmp_path / "a").data, VIEWS[..., :1] * np.uint16(257))


def test_stacks_and_mosaics_in_arrays_need_the_grid(tmp_path):
    np.save(tmp_path / "stack.npy", VIEWS.reshape(35, 40, 56, 3))
    np.save(tmp_path / "mosaic.npy", mosaic(VIEWS))
    with pytest.raises(InputError, match="--grid"):
        lfsr_cli.load(tmp_path / "stack.npy")
    assert all(
        np.array_equal(lfsr_cli.load(tmp_path / name, grid=(5, 7)).data, VIEWS) for name in ("stack.npy", "mosaic.npy")
    )


def test_pictures_that_only_look_like_light_fields_are_single_images(tmp_path):
    photo = as_bytes(photograph("coffee"))
    pictures = {
        "photo.png": photo,
        "blocks.jpg": photo // 2,
        "pixel_art.png": photo[:40, :50].repeat(5, 0).repeat(5, 1),
        "wallpaper.png": np.tile(photo[:40, :50], (5, 5, 1)),
        "bricks.png": data.brick()[:500, :500, None],
        "checkerboard.png": data.checkerboard()[..., None],
    }
    for name, picture in pictures.items():
        write_picture(tmp_path / name, picture)
    assert {lfsr_cli.load(tmp_path / name).grid for name in pictures} == {(1, 1)}


def test_options_settle_the_layout(tmp_path):
    noise = np.random.default_rng(0).integers(0, 255, (2, 3, 20, 20, 3), np.uint8)
    write_picture(path := tmp_path / "a.png", lenslet(noise))
    for options, missing in (({"grid": (2, 3)}, "--layout"), ({"layout": "lenslet"}, "--grid")):
        with pytest.raises(InputError, match=missing):
            lfsr_cli.load(path, **options)
    assert np.array_equal(lfsr_cli.load(path, layout="lenslet", grid=(2, 3)).data, noise)
    write_picture(path, mosaic(VIEWS))
    assert lfsr_cli.load(path, layout="single").grid == (1, 1)


def test_eslf_loses_its_mask_and_gets_its_gamma(tmp_path):
    linear = scene((14, 14), (30, 44)) ** 2
    valid = (np.hypot(*np.indices((14, 14)) - 6.5) < 7)[..., None, None, None] * np.ones_like(linear[..., :1])
    write_picture(
        tmp_path / "a_eslf.png",
        lenslet((np.concatenate([linear * valid, valid], -1) * 65535).round().astype(np.uint16)),
    )
    np.testing.assert_allclose(lfsr_cli.load(tmp_path / "a_eslf.png").data / 65535, srgb(linear) * valid, atol=2e-4)


@pytest.mark.parametrize("version", ["5", "7.3"])
@pytest.mark.parametrize(("tasks", "gamma"), [("Rectify", 0.65), ("ColourCorrect", 1.0), ("ColourCorrect", 0.65)])
def test_lftoolbox_output_is_developed_as_far_as_it_needs(tmp_path, version, tasks, gamma):
    truth, balance = 0.1 + 0.5 * scene((3, 4), (10, 12)), np.array([1.0, 1.1, 1.5])
    matrix = np.array([[1.6, -0.4, -0.2], [-0.1, 1.3, -0.2], [0.0, -0.5, 1.5]])
    stored = truth @ np.linalg.inv(matrix).T / balance if tasks == "Rectify" else truth if gamma == 1 else srgb(truth)
    stored = (np.concatenate([stored, np.full_like(stored[..., :1], 0.5)], -1) * 65535).round().astype(np.uint16)
    options = {"OptionalTasks": tasks, "Gamma": [[gamma]], "ColourBalance": [balance], "ColourMatrix": matrix.T}
    if version == "5":
        scipy.io.savemat(tmp_path / "a.mat", {"LF": stored, "DecodeOptions": options})
    else:
        write_7_3(tmp_path / "a.mat", LF=stored, **{f"DecodeOptions__{key}": value for key, value in options.items()})
    np.testing.assert_allclose(lfsr_cli.load(tmp_path / "a.mat").data / 65535, srgb(truth), atol=3e-4)


def test_basiclfsr_h5_is_its_reduced_views(tmp_path):
    luma = scene((7, 7), (8, 12))[..., :1]
    (folder := tmp_path / "SR_7x7_2x/set").mkdir(parents=True)
    write_h5(folder / "a.h5", Lr_SAI_y=mosaic(luma)[..., 0].T, Hr_SAI_y=np.ones((168, 112)))
    assert np.array_equal(lfsr_cli.load(folder / "a.h5").data, luma)


def test_real_files(shared):
    def load(name):
        return lfsr_cli.load(shared / "data" / name).data

    assert load("forms/lenslet_13x13.png").shape == (13, 13, 64, 64, 3)
    assert load("basiclfsr/bicycle_crop.mat").shape == (5, 5, 96, 128, 3)
    assert load("basiclfsr/bicycle_crop_4x.h5").shape == (5, 5, 24, 32, 3)
    stored = np.frombuffer((shared / "data/forms/maxval_1023.ppm").read_bytes()[-32 * 32 * 6 :], ">u2")
    np.testing.assert_allclose(load("forms/maxval_1023.ppm").ravel() / 65535, stored / 1023, atol=1e-5)
    assert load("train/scenes/r_HCInew_cotton.webp").shape[:4] == (5, 5, 512, 512)


def _absurd_h5(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("LF", (9, 9, 10**5, 10**5, 3), "u1", chunks=True)


def _absurd_npz(path):
    with zipfile.ZipFile(path, "w") as archive, archive.open("LF.npy", "w") as member:
        np.lib.format.write_array_header_1_0(
            member, {"descr": "|u1", "fortran_order": False, "shape": (9, 9, 10**5, 10**5)}
        )


def _cut_short(path):
    lfsr_cli.save(VIEWS, path)
    path.write_bytes(path.read_bytes()[:3000])


@pytest.mark.parametrize(
    ("name", "make", "words"),
    [
        ("a.h5", _absurd_h5, "past the limit"),
        ("a.npz", _absurd_npz, "past the limit"),
        ("a.pgm", lambda path: path.write_bytes(b"P5 90000 90000 255 " + bytes(99)), "too large"),
        ("a.h5", _cut_short, "cut short"),
        ("a.mat", _cut_short, "cut short"),
        ("a.mat", Path.touch, "cut short"),
        ("a.npz", lambda path: np.savez(path, left=VIEWS, right=VIEWS), "left, right"),
        ("a.mat", lambda path: scipy.io.savemat(path, {"x": 1}), "no array of views"),
        ("a.npy", lambda path: (np.save(path, VIEWS), Path("a.npy.lfsr.json").write_text("{")), "a.npy.lfsr.json"),
    ],
)
def test_bad_files_get_one_line(lfsr, name, make, words):
    make(Path(name))
    assert words in only_error(lfsr("convert", name, "-o", "out", code=1))


def test_convert_defaults_to_npy_and_upscale_to_the_inputs_form(lfsr):
    write_picture("tiles.png", mosaic(VIEWS))
    lfsr("convert", "tiles.png", "-o", "out")
    assert np.array_equal(np.load("out/tiles.npy"), VIEWS)
    lfsr("convert", "tiles.png", "-o", "matlab.mat", "--views", 3)
    lfsr("upscale", "tiles.png", "matlab.mat", "-o", "big", "-m", "bicubic")
    assert lfsr_cli.load("big/tiles.png", layout="single").data.shape == (1, 1, 400, 784, 3)
    assert scipy.io.loadmat("big/matlab.mat")["LF"].shape == (3, 3, 80, 112, 3)


def test_a_sidecar_does_not_outlive_its_file(lfsr):
    np.save("a.npy", VIEWS)
    lfsr("convert", "a.npy", "-o", "b.png", "--to", "mosaic")
    lfsr("convert", "a.npy", "-o", "b.png", "--to", "center", "--overwrite")
    assert np.array_equal(lfsr_cli.load("b.png").data[0, 0], VIEWS[2, 3])
    lfsr("convert", "a.npy", "-o", "c.png", "--to", "mosaic")
    write_picture("c.png", VIEWS[0, 0])
    assert "delete the sidecar" in only_error(lfsr("info", "c.png", code=1))


def test_info_reports_a_reversal_and_leaves_the_order(lfsr):
    np.save("a.npy", views := scene((5, 7), (90, 120))[::-1])
    write_picture("b.png", VIEWS[0, 0])
    report = json.loads(lfsr("info", "a.npy", "b.png", "absent.npy", "--json", code=1).stdout)
    first, second = report["results"]
    assert (first["grid"], first["width"], first["orientation"]) == ([5, 7], 120, "one view axis reversed")
    assert first["disparity_range"] == pytest.approx([-0.7, 0.6], abs=0.11)
    assert (second["form"], second["orientation"], report["errors"][0]["path"]) == ("image", None, "absent.npy")
    assert np.array_equal(lfsr_cli.load("a.npy").data, views)
