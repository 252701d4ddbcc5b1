"""Files as people really save them give the pixels that a viewer shows."""

import io
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import scipy.io
import tifffile
from helpers import as_bytes, lenslet, only_error, photograph, scene, write_picture
from PIL import Image

import lfsr_cli
from lfsr_cli.errors import InputError

PHOTO = as_bytes(photograph("chelsea"))[20:140, 40:200]
DEEP = PHOTO * np.uint16(257)
HALF = np.full_like(DEEP[..., :1], 32768)


def shown(path):
    light_field = lfsr_cli.load(path)
    return 255 * (light_field.data[0, 0] / light_field.white)


@pytest.mark.parametrize(
    ("stored", "options", "expected"),
    [
        (DEEP.transpose(2, 0, 1), {"photometric": "rgb", "planarconfig": "separate"}, PHOTO),
        (DEEP, {"compression": "lzw", "predictor": True, "byteorder": ">", "tile": (32, 32)}, PHOTO),
        (np.dstack([DEEP // 2, HALF]), {"extrasamples": ["assocalpha"]}, np.dstack([PHOTO, HALF / 257])),
        (np.dstack([DEEP, HALF]), {"extrasamples": ["unspecified"]}, PHOTO),
        (65535 - DEEP[..., 1], {"photometric": "miniswhite"}, PHOTO[..., 1:2]),
        (DEEP[..., 1] >> 4, {"bitspersample": 12}, PHOTO[..., 1:2]),
        (PHOTO[..., 1] > 128, {"photometric": "minisblack"}, 255 * (PHOTO[..., 1:2] > 128)),
        (
            PHOTO[..., 1],
            {"colormap": np.tile(257 * np.arange(256, dtype="u2")[::-1], (3, 1))},
            255 - PHOTO[..., [1] * 3],
        ),
        (np.dstack([255 - PHOTO, 0 * PHOTO[..., 0]]), {"photometric": "separated"}, PHOTO),
        (PHOTO / np.float32(255), {"photometric": "rgb", "compression": "zlib"}, PHOTO),
    ],
    ids=[
        "planar",
        "tiled",
        "premultiplied",
        "selection",
        "white is zero",
        "12 bits",
        "1 bit",
        "palette",
        "inks",
        "float",
    ],
)
def test_every_kind_of_tiff(tmp_path, stored, options, expected):
    try:
        tifffile.imwrite(tmp_path / "a.tif", stored, **options)
    except NotImplementedError:
        pytest.skip("this release of imagecodecs reads such a file, but cannot write one")
    np.testing.assert_allclose(shown(tmp_path / "a.tif"), expected, atol=0.6)


@pytest.mark.parametrize(
    ("mode", "name", "options"),
    [
        ("CMYK", "a.jpg", {"quality": 98}),
        ("RGB", "a.jpg", {"quality": 98, "progressive": True}),
        ("YCbCr", "a.tif", {}),
        ("LAB", "a.tif", {}),
        ("RGB", "a.tif", {"compression": "jpeg", "quality": 98}),
        ("P", "a.png", {}),
        ("P", "a.gif", {}),
        ("P", "a.bmp", {}),
        ("RGB", "a.avif", {"quality": 98}),
    ],
)
def test_other_colour_models(tmp_path, mode, name, options):
    image = Image.fromarray(PHOTO)
    image = image.quantize(256) if mode == "P" else image.convert(mode)
    image.save(tmp_path / name, **options)
    assert np.abs(shown(tmp_path / name) - (image.convert("RGB") if mode == "P" else PHOTO)).mean() < 2.5


def test_a_raw_file_in_tiff_clothing_is_not_read_as_its_thumbnail(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(PHOTO[::8, ::8], subfiletype=1, subifds=1)
        file.write(DEEP[..., 1], photometric="cfa")
    with pytest.raises(InputError, match="another camera's raw"):
        lfsr_cli.load(tmp_path / "a.tif")


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}], ids=str)
def test_a_jpeg_with_a_hole_is_refused_and_one_with_padding_is_not(lfsr, capfd, options):
    Image.fromarray(as_bytes(photograph("coffee"))).save(buffer := io.BytesIO(), "jpeg", quality=95, **options)
    whole = buffer.getvalue()
    Path("whole.jpg").write_bytes(whole)
    for start in range(4096, len(whole) - 4096, 4096):
        for filler in (b"\0", b"\xff"):
            Path("hole.jpg").write_bytes(whole[:start] + filler * 2048 + whole[start + 2048 :])
            assert "hole.jpg" in only_error(lfsr("convert", "hole.jpg", "-o", "out", code=1))
    for content in (whole[:-2] + bytes(600) + whole[-2:], whole + bytes(999) + b"a phone's trailer"):
        Path("padded.jpg").write_bytes(content)
        assert np.array_equal(shown("padded.jpg"), shown("whole.jpg"))
    assert capfd.readouterr().err == ""


def test_a_panorama_past_pillows_own_limit_is_read(tmp_path, monkeypatch):
    write_picture(tmp_path / "a.jpg", PHOTO)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert shown(tmp_path / "a.jpg").shape == PHOTO.shape
    assert Image.MAX_IMAGE_PIXELS == 100


@pytest.mark.parametrize("colour", [[0, 0, 200], [0]])
def test_transparency_going_to_jpeg_is_laid_on_white(tmp_path, colour):
    picture = np.zeros((16, 48, len(colour) + 1), np.uint8)
    picture[..., :-1] = colour
    picture[..., -1] = np.repeat([0, 51, 255], 16)
    lfsr_cli.save(picture, tmp_path / "a.jpg")
    expected = [[255] * len(colour), 204 + np.divide(colour, 5), colour]
    np.testing.assert_allclose(shown(tmp_path / "a.jpg")[8, 8::16], expected, atol=2)


def test_quality_sets_how_far_a_jpeg_is_compressed(lfsr):
    write_picture("a.png", PHOTO)
    for name, options in (("low", ["--quality", 30]), ("usual", []), ("top", ["--quality", 100])):
        lfsr("convert", "a.png", "-o", f"{name}.jpg", *options)
    low, usual, top = (np.abs(shown(f"{name}.jpg") - PHOTO).mean() for name in ("low", "usual", "top"))
    assert low > 2 * usual > 3 * top
    assert "is for JPEG" in only_error(lfsr("convert", "a.png", "-o", "b.png", "--quality", 50, code=2))


def test_an_eslf_is_as_bright_without_alpha_as_with_it(tmp_path):
    linear = (65535 * scene((14, 14), (40, 48)) ** 2.2).astype(np.uint16)
    write_picture(tmp_path / "with.png", lenslet(np.concatenate([linear, np.full_like(linear[..., :1], 65535)], -1)))
    write_picture(tmp_path / "without.png", lenslet(linear))
    lfsr_cli.save(linear, tmp_path / "ours.png", "lenslet")
    tifffile.imwrite(tmp_path / "tagged.tif", lenslet(linear), iccprofile=imagecodecs.cms_profile("srgb"))
    first, second, *as_stored = (
        lfsr_cli.load(tmp_path / name).data for name in ("with.png", "without.png", "ours.png", "tagged.tif")
    )
    assert np.array_equal(first, second)
    assert first.mean() > 1.5 * linear.mean()
    assert all(np.array_equal(each, linear) for each in as_stored)


@pytest.mark.parametrize("early", [False, True])
def test_an_early_white_balance_is_not_applied_again(tmp_path, early):
    balance = np.array([1.4, 1.0, 1.7])
    grey_card = np.full((3, 3, 8, 8, 3), 0.18) / (1 if early else balance)
    options = {"ColourBalance": balance, "ColourMatrix": np.eye(3), "EarlyWhiteBalance": early}
    scipy.io.savemat(tmp_path / "a.mat", {"LF": grey_card, "DecodeOptions": options})
    np.testing.assert_allclose(shown(tmp_path / "a.mat"), 117.6, atol=0.2)


def test_the_brightness_of_floats_never_jumps_with_their_scale():
    picture = photograph("coffee")
    factors = np.geomspace(1, 400_000, 300)
    brightness = np.array([factor / lfsr_cli.LightField.from_array(factor * picture).white for factor in factors])
    assert np.abs(np.diff(np.log(brightness))).max() < np.log(1.1)
    assert brightness.min() > 0.24
    whites = [lfsr_cli.LightField.from_array(factor * picture).white for factor in (1, 100, 255, 65535)]
    assert whites == [1, 255, 255, 65535]
    assert lfsr_cli.LightField.from_array(np.float32(PHOTO // 20)).white == 255
