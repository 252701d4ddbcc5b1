import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import as_bytes, only_error, photograph, scene, write_picture, write_views
from PIL import Image, ImageCms, ImageOps

import lfsr_cli
from lfsr_cli.models.catalogue import shipped_path
from lfsr_cli.models.checkpoints import read_tensors
from lfsr_cli.models.engine import Engine

QUICK = ("-m", "bicubic")


@pytest.fixture
def views(lfsr):
    views = as_bytes(scene((3, 4), (12, 16)))
    write_views("scene", views)
    np.save("array.npy", views)
    write_picture("photo.png", views[0, 0])
    return views


def listing(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if ".lfsr" not in path.parts)


def test_each_input_keeps_its_form(lfsr, views):
    result = lfsr("upscale", "scene", "array.npy", "photo.png", "-o", "out")
    assert listing("out")[:5] == ["array.npy", "photo.png", "scene", "scene/lfsr.json", "scene/view_01_01.png"]
    expected = lfsr_cli.upscale(views).data
    assert np.array_equal(lfsr_cli.load("out/scene").data, expected)
    assert np.array_equal(np.load("out/array.npy"), expected)
    assert "photo.png: 2x with spbp-l (a single image" in result.stderr
    assert result.stdout == ""


def test_center_and_views_options(lfsr, views):
    lfsr("upscale", "scene", "-o", "a/b/middle.tif", "--to", "center", "-s", 4, *QUICK)
    assert np.array_equal(Image.open("a/b/middle.tif"), lfsr_cli.upscale(views, 4, "bicubic").data[1, 1])
    lfsr("upscale", "scene", "-o", "few.npy", "--views", 2, *QUICK)
    assert np.array_equal(np.load("few.npy"), lfsr_cli.upscale(views[:2, 1:3], 2, "bicubic").data)


def test_a_single_image_falls_back_from_m2mt_and_says_so(lfsr, views):
    assert "spbp-l (a single image, and m2mt needs" in lfsr("upscale", "photo.png", "-o", "o.jpg", "-m", "m2mt").stderr


def test_a_checkpoint_sets_the_scale(lfsr, views):
    torch.save(read_tensors(shipped_path("m2mt", 4)), "mine.pth")
    lfsr("upscale", "array.npy", "-o", "o.npy", "-m", "mine.pth")
    assert np.array_equal(np.load("o.npy"), lfsr_cli.upscale(views, 4, "m2mt").data)
    assert "enlarges 4x" in only_error(lfsr("upscale", "array.npy", "-o", "p.npy", "-m", "mine.pth", "-s", 2, code=2))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("scene -o o.png", "--to center"),
        ("scene photo.png -o o.npy", "give a folder"),
        ("scene -o o.npy --to center", "--to center"),
        ("photo.png -o o.png -f jpeg", "-f jpeg"),
        ("photo.png -o o.bmp", ".png"),
        ("scene -o out -s 3", "2 or 4"),
        ("scene -o out -m nonsense", "spbp-l"),
        ("scene -o out --tile 3", "at least 16"),
        ("scene -o out --views 0", "--views"),
        ("scene -o out --grid 9", "9x9"),
        ("scene -o out --device cuda:99", "cpu"),
        ("scene -o out --precision int3", "fp32"),
        ("scene -o . --overwrite", "replace an input"),
        ("photo.png -o photo.png --overwrite", "replace an input"),
    ],
)
def test_wrong_usage_writes_nothing(lfsr, views, arguments, words):
    before = listing(".")
    assert words in only_error(lfsr("upscale", *arguments.split(), code=2))
    assert listing(".") == before


def _absurd_header(path):
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "|u1", "fortran_order": False, "shape": (9, 9, 10**6, 10**6)}
        )


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("absent.png", lambda path: None),
        ("empty.png", lambda path: path.touch()),
        ("empty.npy", lambda path: path.touch()),
        ("empty", lambda path: path.mkdir()),
        ("text.jpg", lambda path: path.write_text("hello")),
        ("cut.npy", lambda path: path.write_bytes(Path("array.npy").read_bytes()[:300])),
        ("cut.png", lambda path: path.write_bytes(Path("photo.png").read_bytes()[:300])),
        ("objects.npy", lambda path: np.save(path, np.array([{}]))),
        ("complex.npy", lambda path: np.save(path, np.ones((4, 4), complex))),
        ("stack.npy", lambda path: np.save(path, np.ones((25, 12, 16)))),
        ("batch.npy", lambda path: np.save(path, np.ones((25, 12, 16, 3)))),
        ("pixels_first.npy", lambda path: np.save(path, np.ones((200, 200, 5, 5), np.uint8))),
        ("absurd.npy", _absurd_header),
    ],
)
def test_a_bad_input_is_one_line_and_the_rest_are_done(lfsr, views, capfd, name, make):
    make(Path(name))
    assert name in only_error(lfsr("upscale", name, "photo.png", "-o", "out", *QUICK, code=1))
    assert listing("out") == ["photo.png"]
    assert capfd.readouterr().err == ""


def test_nothing_is_replaced_unasked(lfsr, views):
    lfsr("upscale", "scene", "-o", "out", *QUICK)
    assert "--update" in only_error(lfsr("upscale", "scene", "-o", "out", "--views", 2, *QUICK, code=1))
    lfsr("upscale", "scene", "-o", "out", "--views", 2, "--overwrite", *QUICK)
    assert lfsr_cli.load("out/scene").grid == (2, 2)
    Path("out/scene/thesis.txt").touch()
    lfsr("upscale", "scene", "-o", "out", "--overwrite", *QUICK)
    assert Path("out/scene/thesis.txt").exists()


@pytest.mark.parametrize(("failure", "code"), [(KeyboardInterrupt(), 130), (OSError(28, "No space left on device"), 1)])
def test_a_failure_midway_leaves_the_old_output_and_no_partial_one(lfsr, views, monkeypatch, failure, code):
    lfsr("upscale", "scene", "-o", "out", *QUICK)
    before = listing("out")

    def fail(*_):
        raise failure

    monkeypatch.setattr(Engine, "__call__", fail)
    lfsr("upscale", "scene", "-o", "out", "--overwrite", code=code)
    assert listing("out") == before


def test_numbered_photos_are_a_batch_and_names_never_collide(lfsr):
    for number in range(4):
        write_picture(
            f"card/IMG_{number:04}.jpg", as_bytes(photograph("coffee"))[60 * number :, 80 * number :][:40, :50]
        )
    for name in ("card/IMG_0000.png", "other/IMG_0001.jpg"):
        write_picture(name, as_bytes(photograph("chelsea"))[:9, :9])
    lfsr("upscale", "card", "other", "-o", "out", *QUICK)
    names = ["0000_jpg", "0000_png", "0001_card", "0001_other", "0002", "0003"]
    assert listing("out") == [f"IMG_{name}.png" for name in names]


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp", ".tif"])
def test_the_profile_and_orientation_are_kept(lfsr, views, suffix):
    profile, exif = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(), Image.Exif()
    exif[274] = 6
    Image.fromarray(views[0, 0]).save("turned.jpg", icc_profile=profile, exif=exif)
    lfsr("upscale", "turned.jpg", "-o", "o" + suffix, *QUICK)
    with Image.open("o" + suffix) as image:
        assert image.info["icc_profile"] == profile
        shown = np.array(ImageOps.exif_transpose(image), int)
    np.testing.assert_allclose(lfsr_cli.load("o" + suffix).upright().data[0, 0], shown, atol=1)
    assert shown.shape == (32, 24, 3)


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_a_tiffs_date_and_turn_are_read(lfsr, views, mode):
    exif = Image.Exif()
    exif.update({274: 6, 306: "2015:05:17 13:31:37"})
    Image.fromarray(views[0, 0]).convert(mode).save("turned.tif", exif=exif)
    lfsr("convert", "turned.tif", "-o", "o.png")
    with Image.open("o.png") as image:
        assert dict(image.getexif()) == {306: exif[306]}
        assert np.array_equal(image.convert("RGB"), np.rot90(views[0, 0], -1))


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_the_date_is_kept_and_strip_leaves_an_upright_picture_with_nothing(lfsr, views, suffix):
    profile, exif = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(), Image.Exif()
    exif.update({274: 6, 306: "2015:05:17 13:31:37"})
    Image.fromarray(views[0, 0]).save("turned.png", icc_profile=profile, exif=exif)
    lfsr("upscale", "turned.png", "-o", "kept" + suffix, *QUICK)
    lfsr("upscale", "turned.png", "-o", "bare" + suffix, "--strip", *QUICK)
    with Image.open("kept" + suffix) as kept, Image.open("bare" + suffix) as bare:
        assert kept.getexif()[306] == exif[306]
        assert (dict(bare.getexif()), bare.info.get("icc_profile")) == ({}, None)
        np.testing.assert_allclose(bare, np.array(ImageOps.exif_transpose(kept), int), atol=12)


def test_models_lists_the_eight(lfsr):
    assert "3,986,400" in lfsr("models").stdout
    models = json.loads(lfsr("models", "--json").stdout)["models"]
    assert [Path(model["path"]).is_file() for model in models] == [True] * 8


@pytest.mark.parametrize("arguments", [["--help"], ["upscale", "--help"], ["models"]])
def test_help_does_not_import_torch(arguments):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "lfsr_cli", *arguments], capture_output=True, text=True
    )
    assert result.returncode == 0
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "cv2", "numba"}
