import io
import json
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from helpers import only_error, photograph
from PIL import Image

import lfsr_cli
from lfsr_cli.imaging.colour import grey, linear_to_srgb16, srgb_to_linear
from lfsr_cli.imaging.highlights import fold_highlights, unfold_highlights
from lfsr_cli.lytro import decode
from lfsr_cli.lytro.container import Container, parse_json
from lfsr_cli.lytro.metadata import FrameInfo
from lfsr_cli.lytro.white_balance import gains_for_temperature
from lfsr_cli.metadata.exif import upright
from lfsr_cli.synthetic.camera import F01, ILLUM

CAMERAS = pytest.mark.parametrize("camera", [F01, ILLUM], ids=["F01", "Illum"])
SCENE = srgb_to_linear(0.15 + 0.65 * cv2.resize(photograph("chelsea"), (74, 56), interpolation=cv2.INTER_AREA))


def stored(camera, scene, thumbnail=None, claiming=None):
    """`claiming` is a camera whose metadata the file gets in place of the true one."""
    values = camera.expose(scene.astype(np.float32))
    Path("a.lfr").write_bytes((claiming or camera).capture(values, camera.expose(), thumbnail=thumbnail))
    return "a.lfr"


def center(path, **options):
    return lfsr_cli.load(path, views=1, **options).data[0, 0] / 65535


def flat(level):
    return np.full((90, 90, 3), level, np.float32)


def ramp(top):
    return flat(1) * np.linspace(0, top, 90, dtype=np.float32)[:, None]


def as_thumbnail(linear, turn=1, contrast=1.15):
    """A camera crops a little and adds contrast."""
    toned = (0.18 * (linear[1:-1, 2:-2] / 0.18) ** contrast).astype(np.float32)
    picture = cv2.resize((linear_to_srgb16(toned) >> 8).astype(np.uint8), (176, 120), interpolation=cv2.INTER_CUBIC)
    Image.fromarray(upright(picture, turn, [(0, 1)])).save(file := io.BytesIO(), "JPEG", quality=85)
    return file.getvalue()


def comparison(path, **options):
    return lfsr_cli.load(path, views=1, **options).metadata.against_thumbnail


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("brightest", [1, 1.01, 1.7, 40])
def test_the_curve_rises_to_white_and_can_be_undone(brightest):
    linear = np.linspace(0, brightest, 999)
    folded = fold_highlights(linear, brightest)
    assert (np.diff(folded) > 0).all()
    assert folded[-1] == pytest.approx(1)
    assert np.array_equal(folded[linear < 0.6], linear[linear < 0.6])
    np.testing.assert_allclose(unfold_highlights(folded, brightest), linear, atol=1e-6)


@CAMERAS
def test_highlights_keep_their_shape_until_the_last_colour_is_blown(lfsr, camera):
    path = stored(camera, ramp(2))
    shown = center(path)[5:-5].mean(0)
    lfsr("convert", path, "--to", "center", "--linear", "-o", "a.tif")
    light = tifffile.imread("a.tif")[5:-5].mean(0)
    step = 2 / 89
    truth = light[10, 1] + step * (np.arange(len(light)) - 10)
    kept = (truth > 0.3) & (truth < 1.45)
    np.testing.assert_allclose(light[kept, 1], truth[kept], rtol=0.06)
    assert (np.diff(shown[kept, 1]) > 0).all()
    assert shown[kept, 1].max() < 0.995
    assert np.ptp(shown, axis=1).max() < 0.02


@pytest.mark.parametrize("camera", [F01, ILLUM, ILLUM.but(bias=-0.9)], ids=["F01", "Illum", "negative bias"])
@pytest.mark.parametrize("exposure", [0, -2, 1])
def test_blown_areas_are_white(camera, exposure):
    scene = flat(0.1)
    scene[:, 55:] = 30
    views = lfsr_cli.load(stored(camera, scene), views=5, exposure=exposure).data / 65535
    assert views[..., -8:-2, :].min() > 0.99
    assert srgb_to_linear(views[2, 2, :, :20]).mean() == pytest.approx(0.1 * 2**exposure, rel=0.04)


def test_a_colour_that_blows_one_channel_stays_a_colour():
    red, green, blue = center(stored(ILLUM, flat(1) * [3.5, 0.1, 0.1]))[10:-10, 10:-10].mean((0, 1))
    assert red > 0.95
    assert max(green, blue) < 0.65


def test_exposure_comes_before_clipping():
    path = stored(ILLUM, flat(1.1))
    assert srgb_to_linear(center(path, exposure=-1)).mean() == pytest.approx(0.55, rel=0.03)


def test_a_capture_in_light_too_dim_for_the_camera_is_brightened():
    path = stored(ILLUM.but(bias=-0.288, limit_bias=-1.354), flat(0.18))
    assert srgb_to_linear(center(path)).mean() == pytest.approx(0.18, rel=0.03)


@CAMERAS
@pytest.mark.parametrize("kelvin", [3000, 8000])
def test_white_balance_undoes_the_light(camera, kelvin):
    gains = gains_for_temperature(kelvin, FrameInfo.parse(camera.metadata()))
    lit = camera.but(gains=tuple(gains * camera.gains[1]))
    path = stored(lit, ramp(0.5) + 0.05, claiming=camera)

    def warmth(**options):
        red, _, blue = srgb_to_linear(center(path, **options)).mean((0, 1))
        return np.log2(red / blue)

    assert warmth() * (5000 - kelvin) > 0
    assert abs(warmth()) > 0.3
    assert abs(warmth(white_balance=kelvin)) < 0.04
    assert abs(warmth(white_balance="auto")) < 0.04


def test_automatic_balance_leaves_a_lawn_green():
    red, green, blue = center(stored(ILLUM, flat(1) * [0.08, 0.3, 0.05]), white_balance="auto").mean((0, 1))
    assert green > 1.3 * max(red, blue)


@pytest.mark.parametrize("camera", ["Ankylosaurus", "toy", "demo"])
def test_temperatures_agree_with_real_cameras(shared, camera):
    folder = shared / "data/lytro"
    metadata = parse_json((folder / "metadata/illum_Ankylosaurus.metadata.json").read_bytes())
    if camera == "toy":  # Its own record of the devices is lost.
        toy = parse_json((folder / "metadata/illum_B5152102610_toy_merged.json").read_bytes())
        metadata = {**toy, "devices": metadata["devices"]}
    elif camera == "demo":
        metadata = Container(folder / "no_sensor_data/illum_demo.LFP").contents["frames"][0]["frame"]["metadata"]
    info = FrameInfo.parse(metadata)
    kelvin = metadata.pop("algorithms")["awb"]["computed"]["cct"]
    np.testing.assert_allclose(gains_for_temperature(kelvin, info), info.rgb_gains)
    np.testing.assert_allclose(gains_for_temperature(kelvin, FrameInfo.parse(metadata)), info.rgb_gains, rtol=0.09)


@pytest.mark.parametrize(
    ("orientation", "thumbnail_turn"),
    [(1, 1), (6, 1), (6, 6), (3, 3)],
    ids=["level", "as the sensor", "upright", "180"],
)
def test_a_thumbnail_that_agrees_changes_nothing(orientation, thumbnail_turn):
    camera = ILLUM.but(orientation=orientation)
    plain = center(stored(camera, SCENE))
    path = stored(camera, SCENE, as_thumbnail(SCENE, thumbnail_turn))
    assert np.array_equal(center(path), plain)
    assert comparison(path)["likeness"] > 0.8
    assert abs(comparison(path)["stops"]) < 0.3


@pytest.mark.parametrize(
    ("mistake", "followed"),
    [({"bias": -1.5}, "exposure"), ({"bias": 2}, "exposure"), ({"gains": (1.0, 1.0, 1.6)}, "colour")],
)
def test_the_thumbnail_is_followed_where_the_metadata_misleads(lfsr, mistake, followed):
    right = center(stored(ILLUM, SCENE))
    assert np.abs(center(stored(ILLUM, SCENE, claiming=ILLUM.but(**mistake))) - right).mean() > 0.06
    path = stored(ILLUM, SCENE, as_thumbnail(SCENE, contrast=1), ILLUM.but(**mistake))
    assert np.abs(center(path) - right).mean() < 0.015
    assert f"thumbnail in {followed}" in lfsr("convert", path, "-o", "a.npy", "-q").stderr
    assert f"lfsr follows it in {followed}" in lfsr("info", path, "--decode").stdout
    (facts,) = json.loads(lfsr("info", path, "--decode", "--json").stdout)["results"]
    assert facts["against_thumbnail"]["followed"] == [followed]
    assert srgb_to_linear(center(path, exposure=-1)).mean() == pytest.approx(srgb_to_linear(right).mean() / 2, rel=0.1)


@pytest.mark.parametrize("turn", [2, 3, 4, 6])
def test_a_decode_that_lies_the_wrong_way_is_turned_with_its_views(turn):
    plain = lfsr_cli.load(stored(ILLUM, SCENE), views=3).data
    turned = lfsr_cli.load(stored(ILLUM, SCENE, as_thumbnail(SCENE, turn)), views=3).data
    assert np.array_equal(turned, upright(plain, turn, [(0, 1), (2, 3)]))


@pytest.mark.parametrize("kind", ["another scene", "black and white", "black", "damaged"])
def test_a_thumbnail_that_proves_nothing_changes_nothing(kind):
    thumbnail = {
        "another scene": as_thumbnail(0.2 * srgb_to_linear(photograph("coffee"))),
        "black and white": as_thumbnail(grey(SCENE)[..., None].repeat(3, 2)),
        "black": as_thumbnail(0 * SCENE),
        "damaged": as_thumbnail(SCENE)[:700],
    }[kind]
    assert np.array_equal(center(stored(ILLUM, SCENE)), center(stored(ILLUM, SCENE, thumbnail)))


def test_a_preview_is_the_upright_thumbnail_and_needs_no_decode(lfsr, monkeypatch):
    path = stored(ILLUM.but(orientation=6), SCENE, thumbnail := as_thumbnail(SCENE))
    monkeypatch.delattr(decode, "decode")
    lfsr("convert", path, "--to", "preview", "-o", "out")
    expected = np.rot90(np.asarray(Image.open(io.BytesIO(thumbnail))), -1)
    assert np.abs(np.asarray(Image.open("out/a.jpg"), int) - expected).mean() < 2


@pytest.mark.parametrize(
    ("thumbnail", "options"), [(None, []), (as_thumbnail(SCENE), ["--exposure", "-1"])], ids=["none", "anew"]
)
def test_other_previews_are_the_central_view(lfsr, thumbnail, options):
    path = stored(ILLUM, SCENE, thumbnail)
    for form in ("preview", "center"):
        lfsr("convert", path, "--to", form, "-o", f"{form}.png", *options)
    assert np.array_equal(lfsr_cli.load("preview.png").data, lfsr_cli.load("center.png").data)


@pytest.mark.parametrize("command", [["upscale", "--to", "center", "-m", "bicubic", "--strip"], ["refocus"]], ids=str)
def test_headroom_outlasts_upscaling_and_refocusing(lfsr, command):
    lfsr(*command, stored(ILLUM, ramp(1.6)), "--linear", "-o", "out")
    (path,) = Path("out").glob("*.tif")
    light = tifffile.imread(path)
    assert light.dtype == np.float32
    assert light[:, light.shape[1] // 2].mean() == pytest.approx(0.8, abs=0.05)
    assert light[:, -3].mean() > 1.35


def test_a_linear_tiff_shows_as_the_picture_that_it_came_from(lfsr):
    Image.fromarray(picture := np.uint8(255 * photograph("chelsea"))).save("a.png")
    lfsr("convert", "a.png", "--linear", "-o", "a.tif")
    np.testing.assert_allclose(tifffile.imread("a.tif"), srgb_to_linear(picture / 255), atol=1e-5)
    lfsr("convert", "a.tif", "--strip", "-o", "b.png")
    assert np.abs(lfsr_cli.load("b.png").data[0, 0] / 257 - picture).max() < 1


def test_options_that_do_not_apply_are_not_passed_over_in_silence(lfsr):
    Image.new("RGB", (20, 20)).save("a.png")
    assert "--linear is for TIFF" in only_error(lfsr("convert", "a.png", "--linear", "-o", "a.jpg", code=2))
    assert "or shot, or auto" in only_error(lfsr("convert", "a.png", "--white-balance", "55", "-o", "b.png", code=2))
    assert "no raw capture" in lfsr("convert", "a.png", "--exposure", "1", "-o", "b.png").stderr


def test_another_development_makes_an_output_stale(lfsr):
    lfsr("convert", path := stored(F01, SCENE), "-o", "out")
    assert "--update" in lfsr("convert", path, "-o", "out", "--white-balance", "4000", code=1).stderr
