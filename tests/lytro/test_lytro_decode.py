import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import scipy.io
from helpers import only_error, photograph, psnr, shift_between
from PIL import Image, ImageOps

import lfsr_cli
from lfsr_cli.errors import InputError
from lfsr_cli.geometry.orientation import Orientation, find_orientation
from lfsr_cli.imaging.colour import grey
from lfsr_cli.imaging.sharpening import blur
from lfsr_cli.lytro import optics
from lfsr_cli.lytro.grid import measure_grid
from lfsr_cli.lytro.harmonics import LensPattern
from lfsr_cli.synthetic.camera import F01, ILLUM
from lfsr_cli.synthetic.lytro_files import as_json, volume, write_tar

CAMERAS = pytest.mark.parametrize("camera", [F01, ILLUM], ids=["F01", "Illum"])
SRGB = 0.15 + 0.7 * blur(photograph("chelsea"), 1.0)
SCENE = ((SRGB + 0.055) / 1.055) ** 2.4


def decoded(path, content, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content)
    return lfsr_cli.load(path, **options)


def unit(light_field):
    return light_field.data.astype(np.float32) / 65535


def error_against_the_scene(view):
    """After finding where the view lies in the scene, to a fraction of a pixel."""
    warp = np.float32([[1, 0, (SRGB.shape[1] - view.shape[1]) / 2], [0, 1, (SRGB.shape[0] - view.shape[0]) / 2]])
    warp = cv2.findTransformECC(grey(view), grey(SRGB), warp, cv2.MOTION_TRANSLATION)[1]
    truth = cv2.warpAffine(SRGB, warp, view.shape[1::-1], flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)
    return (view - truth)[2:-2, 2:-2]


@CAMERAS
@pytest.mark.parametrize("white", [True, False], ids=["white image", "no white image"])
@pytest.mark.parametrize("disparity", [0.4, -0.25])
def test_colour_and_disparity_are_recovered(tmp_path, camera, white, disparity):
    capture = camera.capture(camera.expose(SCENE, disparity), camera.expose() if white else None)
    light_field = decoded(tmp_path / "raw.lfp", capture)
    views, middle = unit(light_field), light_field.center
    assert light_field.grid == ((7, 7) if camera is F01 else (9, 9))
    assert ("embedded" in light_field.metadata.calibration) == white
    error = error_against_the_scene(views[middle])
    assert abs(error.mean()) < 0.02
    assert np.ptp(error.mean((0, 1))) < 0.01
    assert grey(error).std() < 0.008
    assert np.abs(views[0, middle[1]].mean() / views[middle].mean() - 1) < 0.03
    for axis, step in enumerate([(0, 1), (1, 0)]):  # along the central row, then the central column
        before, after = (255 * views[*(np.array(middle) + 2 * sign * np.array(step))] for sign in (-1, 1))
        assert -shift_between(before, after)[axis] / 4 == pytest.approx(disparity, abs=0.06)


@CAMERAS
@pytest.mark.parametrize("origin", [(0, 0), (4.9, 2.2), (-3.1, 7.7)])
def test_the_origin_comes_from_the_image_and_rows_interleave_rightly(tmp_path, camera, origin):
    camera = camera.but(origin=origin)
    ramp = np.linspace(0.05, 0.7, 90, dtype=np.float32)[None, :, None].repeat(90, 0).repeat(3, 2)
    values = camera.expose(ramp, noise=0)
    grid = measure_grid(
        LensPattern.of((values - np.float32(camera.black)) / 2**camera.bits, camera.pitch), 1.03 * camera.pitch, 0.01
    )
    lens = np.add(origin, [(camera.width - 1) / 2, (camera.height - 1) / 2])
    assert np.linalg.norm(grid.nearest_centres(lens) - lens) < 0.05
    assert (grid.pitch, grid.rotation) == pytest.approx((camera.pitch, camera.rotation), abs=2e-3)
    view = grey(unit(decoded(tmp_path / "a.lfp", camera.capture(values), views=1)))[0, 0]
    assert abs((view[1:-1:2] - (view[:-2:2] + view[2::2]) / 2).mean()) < 0.05 * np.diff(view).mean()


@CAMERAS
def test_blown_highlights_are_neutral_and_hot_pixels_go(tmp_path, camera):
    scene = np.full((90, 90, 3), 0.18, np.float32)
    scene[:, 55:] = 9
    values = camera.expose(scene)
    clean = unit(decoded(tmp_path / "a.lfp", camera.capture(values, camera.expose()), views=3))
    assert np.ptp(clean[..., -5:, :].mean((2, 3)), axis=-1).max() < 0.02
    assert clean[..., -5:, :].min() > 0.93
    np.testing.assert_allclose(clean[1, 1, :, :20].mean((0, 1)), 0.461, atol=0.012)
    values[::37, :300:41] = 2**camera.bits - 1
    assert (
        np.abs(unit(decoded(tmp_path / "b.lfp", camera.capture(values, camera.expose()), views=3)) - clean).max() < 0.08
    )


@pytest.mark.parametrize("orientation", range(2, 9))
def test_orientation_turns_views_with_pixels(tmp_path, orientation):
    values = F01.expose(SCENE, 0.5)
    plain, turned = (
        decoded(tmp_path / "a.lfp", F01.but(orientation=o).capture(values), views=3) for o in (1, orientation)
    )
    image = Image.fromarray(plain.data[1, 1, ..., 1])
    image.getexif()[274] = orientation
    assert np.array_equal(turned.data[1, 1, ..., 1], ImageOps.exif_transpose(image))
    assert find_orientation(grey(unit(turned))) == Orientation()


def test_views_beyond_the_lens_are_black_and_the_rest_unchanged(tmp_path):
    capture = F01.capture(F01.expose(SCENE))
    usable, most = (decoded(tmp_path / "a.lfp", capture, views=views).data for views in (None, 15))
    assert np.array_equal(most[1:-1, 1:-1], usable)
    assert most[0, 0].max() == 0 < most[0, 4].max()


@pytest.mark.parametrize("values", [np.full((520, 640), 168), np.random.default_rng(0).integers(168, 900, (520, 640))])
def test_without_a_grid_nothing_is_written(lfsr, values):
    Path("dark.lfp").write_bytes(F01.capture(values.astype(np.uint16)))
    assert "--calibration" in only_error(lfsr("convert", "dark.lfp", "-o", "out", code=1))
    assert not list(Path("out").glob("dark*"))
    assert decoded("dark.lfp", F01.capture(values.astype(np.uint16), F01.expose())).grid == (7, 7)


@pytest.fixture(scope="module")
def whites():
    settings = [
        (500, 600, 0.01, 0),
        (500, 580, 0.005, 0.5),
        (500, 580, 0.01, 1),
        (500, 900, 0.01, 1),
        (530, 600, 0.01, 1),
    ]
    cameras = [(F01.but(zoom=zoom, focus=focus, seconds=seconds), level) for zoom, focus, seconds, level in settings]
    return {
        name: data for i, (camera, level) in enumerate(cameras) for name, data in camera.white_files(i, level).items()
    }


def store_whites(folder, whites, kind):
    folder.mkdir(parents=True, exist_ok=True)
    if kind == "tar":
        write_tar(folder / "caldata-A102430881.tar", whites, prefix="../../escape/")
        return folder / "caldata-A102430881.tar"
    if kind == "volumes":
        for number, suffix in enumerate((".RAW", ".TXT")):
            (folder / f"data.C.{number}").write_bytes(volume({k: v for k, v in whites.items() if k.endswith(suffix)}))
        return folder / "data.C.0"
    (inner := folder / "cameras/sn-A102430881").mkdir(parents=True)
    for name, data in whites.items():
        (inner / f"T1CALIB__{name}".replace("TXT", "txt")).write_bytes(data + b"\0" * 46 * name.endswith("TXT"))
    return folder


@pytest.mark.parametrize("kind", ["tar", "volumes", "folder"])
@pytest.mark.parametrize("given", [True, False], ids=["given", "found"])
def test_the_nearest_bright_white_image_is_chosen(tmp_path, whites, kind, given):
    place = store_whites(tmp_path / ("elsewhere" if given else "card"), whites, kind)
    before = set(tmp_path.rglob("*"))
    path = tmp_path / "card/DCIM/100PHOTO/a.lfp"
    light_field = decoded(path, F01.but(zoom=505).capture(F01.expose(SCENE)), calibration=place if given else None)
    assert light_field.metadata.calibration == "white image MOD_0002.RAW (zoom 500, focus 580)"
    assert {entry for entry in set(tmp_path.rglob("*")) - before if entry.is_file()} == {path}


def test_a_white_images_grid_is_measured_once(tmp_path, monkeypatch):
    calls, capture = [], F01.capture(F01.expose(SCENE), F01.expose())
    monkeypatch.setattr(optics, "measure_grid", lambda *arguments: calls.append(1) or measure_grid(*arguments))
    assert np.array_equal(*(decoded(tmp_path / "a.lfp", capture).data for _ in range(2)))
    assert len(calls) == 3


def test_another_cameras_white_images_are_named_and_not_used(lfsr, whites):
    store_whites(Path(), whites, "tar")
    Path("a.lfp").write_bytes(F01.but(serial="A999999999").capture(F01.expose(SCENE)))
    messages = lfsr("convert", "a.lfp", "-o", "out").stderr
    assert all(words in messages for words in ("A999999999", "A102430881", "measured on the photograph"))


def test_a_white_image_that_does_not_fit_is_set_aside(tmp_path):
    light_field = decoded(tmp_path / "a.lfp", F01.capture(F01.expose(SCENE), F01.but(pitch=10.0).expose()))
    assert "pixels off" in light_field.metadata.calibration
    assert grey(error_against_the_scene(unit(light_field)[3, 3])).std() < 0.008


def test_broken_calibration_stops_a_decode_only_when_it_was_asked_for(tmp_path):
    (tmp_path / "caldata-1.tar").write_bytes(b"junk")
    assert decoded(tmp_path / "a.lfp", F01.capture(F01.expose(SCENE))).grid == (7, 7)
    with pytest.raises(InputError, match="not a whole tar"):
        lfsr_cli.load(tmp_path / "a.lfp", calibration=tmp_path / "caldata-1.tar")


@pytest.mark.parametrize("style", ["camera", "lfp-reader", "lfpsplitter"])
def test_bare_sensor_data_decodes_like_the_container(tmp_path, style):
    values = F01.expose(SCENE)
    sidecar, raw, data = {
        "camera": ("x.TXT", "x.RAW", F01.pack(values)),
        "lfp-reader": ("x__frame_metadata.json", "x__frame.raw", F01.pack(values)),
        "lfpsplitter": ("x_metadataRef0.json", "x_imageRef0.raw", (values * 16).astype("<u2").tobytes()),
    }[style]
    with pytest.raises(InputError, match="needs its metadata"):
        decoded(tmp_path / raw, data)
    document = F01.sidecar(white=False) if style == "camera" else as_json(F01.metadata())
    (tmp_path / sidecar).write_bytes(b"\xef\xbb\xbf\r\n" + document.replace(b"{", b"{\r\n") + b"\xff" * 46)
    assert np.array_equal(lfsr_cli.load(tmp_path / raw).data, decoded(tmp_path / "a.lfp", F01.capture(values)).data)


def test_from_a_camera_file_to_an_upscaled_picture(lfsr):
    camera = ILLUM.but(width=400, height=300)
    Path("IMG_0001.LFR").write_bytes(camera.capture(camera.expose(SCENE, 0.3)))
    assert "photo (a Lytro capture" in lfsr("upscale", "IMG_0001.LFR", "-o", "out").stderr
    upscaled = lfsr_cli.load("out/IMG_0001")
    assert (upscaled.grid, upscaled.data.dtype) == ((5, 5), np.uint16)
    assert psnr(unit(upscaled), unit(lfsr_cli.upscale(lfsr_cli.load("IMG_0001.LFR", views=5), model="bicubic"))) > 30
    settings = Image.open("out/IMG_0001/view_03_03.png").getexif().get_ifd(0x8769)
    assert (settings[0x9003], float(settings[0x829A])) == ("2015:05:17 13:31:37", 0.01)
    lfsr("upscale", "IMG_0001.LFR", "-o", "all.npy", "--views", "all", "-m", "bicubic")
    assert lfsr_cli.load("all.npy").grid == (9, 9)
    assert not any(
        camera.serial.encode() in path.read_bytes() for path in [*Path("out").rglob("*.png"), *Path().glob("all.*")]
    )


def test_info_names_the_camera_and_the_calibration(lfsr, whites):
    store_whites(Path(), whites, "tar")
    Path("a.lfp").write_bytes(F01.capture(F01.expose(SCENE, 0.5)))
    (facts,) = json.loads(lfsr("info", "a.lfp", "--json", "--decode").stdout)["results"]
    (quick,) = json.loads(lfsr("info", "a.lfp", "--json").stdout)["results"]
    assert [quick["height"], quick["width"]] == pytest.approx([facts["height"], facts["width"]], abs=2)
    assert (quick["size_is_exact"], quick["disparity_range"], facts["size_is_exact"]) == (False, None, True)
    assert all(quick[key] == facts[key] for key in ("form", "grid", "bit_depth", "camera", "calibration"))
    assert (facts["form"], facts["grid"], facts["bit_depth"], facts["orientation"]) == ("raw", [7, 7], 16, "consistent")
    assert facts["disparity_range"] == pytest.approx([0.5, 0.5], abs=0.15)
    assert (facts["camera"]["model"], facts["camera"]["zoom_step"], facts["camera"]["iso"]) == ("F01", 500, 200)
    assert "MOD_0002.RAW" in lfsr("info", "a.lfp").stdout


def test_convert_does_not_import_torch(tmp_path):
    (tmp_path / "a.lfp").write_bytes(F01.capture(F01.expose(SCENE)))
    command = [sys.executable, "-X", "importtime", "-m", "lfsr_cli", "convert", "a.lfp", "-o", "a.mat"]
    imports = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    assert "lytro.decode" in imports
    assert "torch" not in imports


@pytest.mark.parametrize("number", [2, 4])
def test_real_sensor_images(shared, tmp_path, number):
    folder = shared / "data/lytro/sensor"
    values = (cv2.imread(str(folder / f"f01_tao_IMG_{number}.jpg"), cv2.IMREAD_UNCHANGED) * (257 / 24)).round()
    listed = scipy.io.loadmat(folder / "f01_tao_image_cords.mat")["image_cords"][..., ::-1] - 1.0
    row, column = np.indices(listed.shape[:2]).reshape(2, -1)
    terms = np.column_stack([column + row % 2 / 2, row, np.ones(len(row))])
    lattice = terms @ np.linalg.lstsq(terms, listed.reshape(-1, 2))[0]
    grid = measure_grid(LensPattern.of(((values - 168) / 3927).astype(np.float32), 10), pitch=10.2, rotation=0.005)
    assert np.linalg.norm(grid.nearest_centres(lattice) - lattice, axis=1).mean() < 0.15
    capture = F01.but(width=3280, height=3280).capture(values.astype(np.uint16))
    views = grey(unit(decoded(tmp_path / "a.lfp", capture, views=3)))
    assert find_orientation(views) == Orientation()
    wrong_parity = views[1, 1].copy()
    wrong_parity[::2] = np.roll(wrong_parity[::2], 1, 1)
    zipper, wrong_zipper = (np.abs(np.diff(view, 2, axis=0)).mean() for view in (views[1, 1], wrong_parity))
    assert zipper < wrong_zipper
