"""A rerun notices whatever changes the result, and nothing else."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import as_bytes, contents, only_error, photograph, scene, statuses, write_picture, write_views

import lfsr_cli
from lfsr_cli.synthetic.camera import F01
from lfsr_cli.synthetic.lytro_files import write_tar

VIEWS = as_bytes(scene((3, 3), (16, 20)))
CAMERA = F01.but(width=240, height=220)


def assert_stale_until_updated(lfsr, arguments, cause):
    assert f"was made with another {cause}" in only_error(lfsr(*arguments, "-o", "out", code=1))
    assert [set(statuses(lfsr(*arguments, "-o", "out", "--update", "--json")).values()) for _ in range(2)] == [
        {"done"},
        {"skipped"},
    ]
    lfsr(*arguments, "-o", "fresh")
    assert contents("out") == contents("fresh")


def test_the_white_image_counts_by_its_content(lfsr):
    Path("a.lfp").write_bytes(CAMERA.capture(CAMERA.expose(photograph("coffee"))))
    lfsr("convert", "a.lfp", "-o", "out")
    write_tar("caldata-1.tar", CAMERA.white_files(1))
    assert_stale_until_updated(lfsr, ["convert", "a.lfp"], "white image")
    shutil.move("caldata-1.tar", "moved")
    assert "done already" in lfsr("convert", "a.lfp", "-o", "out", "--calibration", "moved").stderr


@pytest.mark.parametrize("file", ["model/SR/Tiny.py", "toolbox_options.py"])
def test_a_model_file_counts_with_what_it_imports(lfsr, outside_model, file):
    np.save("a.npy", VIEWS)
    lfsr("upscale", "a.npy", *outside_model, "-o", "out")
    with Path("toolbox", file).open("a") as code:
        code.write("\nCHANGED = True\n")
    assert_stale_until_updated(lfsr, ["upscale", "a.npy", *outside_model], "model file")


def test_the_truth_counts(lfsr):
    np.save("a.npy", VIEWS)
    arguments = ["depth", "a.npy", "--truth", "truth.pfm", "--border", 0]
    cv2.imwrite("truth.pfm", np.zeros((16, 20), np.float32))
    lfsr(*arguments, "-o", "out")
    cv2.imwrite("truth.pfm", np.ones((16, 20), np.float32))
    assert_stale_until_updated(lfsr, arguments, "truth")


def test_sidecars_and_the_order_of_views_count_and_clutter_does_not(lfsr):
    write_views("scene", VIEWS)
    lfsr_cli.save(lfsr_cli.LightField(VIEWS / 2, 255), "dim.npy")
    arguments = ["convert", "scene", "dim.npy", "--to", "h5", "-o", "out", "--json", "--update"]
    lfsr(*arguments)
    for name in ("Thumbs.db", "desktop.ini", "._view_0_0.png", ".DS_Store", "notes.txt"):
        Path("scene", name).write_text("clutter")
    assert statuses(lfsr(*arguments)) == {"scene": "skipped", "dim.npy": "skipped"}
    Path("dim.npy.lfsr.json").write_text(Path("dim.npy.lfsr.json").read_text().replace("255", "128"))
    for old, new in (("0_0", "9_9"), ("0_1", "0_0"), ("9_9", "0_1")):
        Path(f"scene/view_{old}.png").rename(f"scene/view_{new}.png")
    assert statuses(lfsr(*arguments)) == {"scene": "done", "dim.npy": "done"}


def test_an_edited_output_is_kept_and_update_redoes_only_the_stale(lfsr):
    for name in ("edited", "stale", "both", "fine"):
        np.save(f"{name}.npy", VIEWS)
    arguments = ["convert", ".", "--to", "center", "-o", "out", "--json"]
    lfsr(*arguments)
    for name in ("edited", "both"):
        write_picture(f"out/{name}.png", VIEWS[0, 0])
    summary = json.loads(lfsr(*arguments).stdout)
    assert (summary["kept"], summary["skipped"], summary["failed"]) == (2, 2, 0)
    for name in ("stale", "both"):
        np.save(f"{name}.npy", 255 - VIEWS)
    expected = {"edited.npy": "kept", "both.npy": "kept", "stale.npy": "done", "fine.npy": "skipped"}
    assert statuses(lfsr(*arguments, "--update")) == expected
    assert np.array_equal(lfsr_cli.load("out/both.png").data[0, 0], VIEWS[0, 0])


def test_a_second_step_takes_the_outputs_of_the_first(lfsr):
    for name in "ab":
        lfsr_cli.save(VIEWS, f"in/{name}.npy")
    lfsr("convert", "in", "--to", "h5", "-o", "work")
    np.save("work/c.npy", VIEWS)
    for command, status in (("refocus", "done"), ("refocus", "skipped"), ("depth", "done")):
        found = statuses(lfsr(command, "work", "-o", "work", "--json"))
        assert found == dict.fromkeys(["a.h5", "b.h5", "c.npy"], status)


def test_a_record_of_a_later_release_is_left_alone(lfsr):
    np.save("a.npy", VIEWS)
    lfsr("convert", "a.npy", "-o", "out")
    (path,) = Path("out/.lfsr").glob("*/record.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"lfsr": 99}))
    assert "later lfsr" in only_error(lfsr("convert", "a.npy", "-o", "out", "--overwrite", code=1))
