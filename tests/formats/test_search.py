"""Every file that a search meets is done, failed, or counted as passed over."""

import json
import os
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from helpers import as_bytes, has_symbolic_links, only_error, photograph, scene, statuses, write_picture, write_views
from PIL import Image

import lfsr_cli
from lfsr_cli.synthetic.camera import F01

VIEWS = as_bytes(scene((3, 3), (16, 20)))
CAMERA = F01.but(width=200, height=160)
CAPTURE = CAMERA.capture(CAMERA.expose())


def save_as(image_format):
    return lambda path: Image.fromarray(VIEWS[0, 0]).save(path, image_format)


def write_document(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("text.xml", "")


KINDS = {
    "done": {
        ".png": save_as("png"),
        ".avif": save_as("avif"),
        ".jfif": save_as("jpeg"),
        ".gif": save_as("gif"),
        ".scan": save_as("tiff"),
        "": save_as("jpeg"),
    },
    "done among views": {
        ".LFR": lambda path: path.write_bytes(CAPTURE),
        ".npy": lambda path: np.save(path, VIEWS),
        ".views": lambda path: write_views(path, VIEWS),
    },
    "failed": {".jpg": lambda path: path.write_text("broken")},
    "passed over": {
        ".txt": lambda path: path.write_text("BMW P5 notes"),
        ".docx": write_document,
        ".heic": lambda path: path.write_bytes(b"\0\0\0\x18ftypheic" + bytes(40)),
        ".jpeg": lambda path: path.write_bytes(b"\0\0\0\x18ftypheic" + bytes(40)),
        ".NEF": save_as("tiff"),
        ".avi": lambda path: path.write_bytes(b"RIFF\0\0\0\0AVI LIST"),
        ".lfp": lambda path: path.write_bytes(CAMERA.capture(CAMERA.expose(), keep_sensor_data=False)),
        ".png.lfsr.json": lambda path: path.write_text("{}"),
    },
}
if has_symbolic_links():
    KINDS["passed over"] |= {
        ".loop": lambda path: path.symlink_to(path.name),
        ".webp": lambda path: path.symlink_to("nowhere"),
        ".up": lambda path: path.symlink_to("..", target_is_directory=True),
    }
if hasattr(os, "mkfifo"):
    KINDS["passed over"][".pipe"] = os.mkfifo


@pytest.mark.parametrize("seed", range(10))
def test_every_file_of_any_library_is_accounted_for(lfsr, seed):
    random = np.random.default_rng(seed)
    makers = [(fate, suffix, make) for fate, kinds in KINDS.items() for suffix, make in kinds.items()]
    expected = {str(Path("library/Thumbs.db")): "passed over"}
    folders = [Path("library")]
    folders[0].mkdir()
    Path("library/Thumbs.db").touch()
    for letter in "abcdefghijklmnopqrstuvwxyz":
        folder = folders[random.integers(len(folders))]
        fate, suffix, make = makers[random.integers(len(makers))]
        if random.random() < 0.15:
            folders.append(folder / letter)
            folders[-1].mkdir()
            continue
        make(path := folder / (letter + suffix))
        is_stray = folder.suffix == ".views" and fate in ("done", "failed")
        expected[str(path)] = "passed over" if is_stray else fate.removesuffix(" among views")
        if suffix == ".views":
            folders.append(path)
    result = lfsr("convert", "library", "-r", "--to", "center", "-o", "out", "--json", code=None)
    summary = json.loads(result.stdout)
    found = {row["input"]: row["status"] for row in summary["results"]}
    assert found | {row["path"]: "passed over" for row in summary["passed_over"]} == expected
    counts = Counter(expected.values())
    assert result.exit_code == (1 if counts["failed"] else 0)
    assert result.stderr.splitlines()[-1].endswith(f"; {counts['passed over']} passed over")
    assert sum(line.startswith("failed: library") for line in result.stderr.splitlines()) == counts["failed"]


def test_a_folder_of_views_hides_nothing_and_its_output_holds_theirs(lfsr):
    write_views("card/scene", VIEWS)
    write_views("card/scene/inner", VIEWS)
    Path("card/scene/IMG_1.LFR").write_bytes(CAPTURE)
    np.save("card/scene/disparity.npy", np.ones((16, 20)))
    for status in ("done", "skipped"):
        found = statuses(lfsr("convert", "card", "-r", "--to", "views", "--views", 3, "-o", "out", "--json"))
        assert found == dict.fromkeys(["scene", "inner", "IMG_1.LFR"], status)
    assert [lfsr_cli.load(f"out/{name}").grid for name in ("scene", "scene/inner", "scene/IMG_1")] == [(3, 3)] * 3
    assert "-r searches" in lfsr("convert", "card", "-o", "shallow").stderr
    assert "IMG_1.LFR" in lfsr("convert", "card/scene", "-o", "one.npy").stderr
    assert np.array_equal(np.load("one.npy"), VIEWS)


def test_a_few_views_do_not_hide_a_library_of_pictures(lfsr):
    write_views("library", VIEWS[:2, :2])
    for name in "abcde":
        write_picture(f"library/{name}.jpg", as_bytes(photograph("coffee"))[:20, :20])
    assert len(statuses(lfsr("convert", "library", "-o", "out", "--json"))) == 6


def test_what_is_passed_over_is_an_error_when_it_is_named(lfsr):
    for suffix, words in ((".heic", "is HEIC"), (".NEF", "another camera's raw"), (".docx", "is no picture")):
        KINDS["passed over"][suffix](Path("a" + suffix))
        assert words in only_error(lfsr("upscale", "a" + suffix, "-m", "bicubic", "-o", "out", code=1))


def test_no_folder_is_listed_once_for_each_capture(lfsr, monkeypatch):
    Path("card").mkdir()
    for number in range(20):
        Path(f"card/IMG_{number}.lfp").write_bytes(CAPTURE)
        Path(f"card/bare_{number}.raw").write_bytes(CAMERA.pack(CAMERA.expose()))
        Path(f"card/bare_{number}.txt").write_bytes(CAMERA.sidecar(white=False))
    listed, iterdir = [], Path.iterdir
    monkeypatch.setattr(Path, "iterdir", lambda folder: listed.append(folder.resolve()) or iterdir(folder))
    assert len(lfsr_cli.info("card")["results"]) == 40
    assert max(Counter(listed).values()) <= 3
