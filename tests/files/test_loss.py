"""lfsr deletes or replaces only what it recorded writing, or the one file that the user named. Never an input."""

import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import filelock
import numpy as np
import pytest
from helpers import as_bytes, contents, has_symbolic_links, only_error, scene, statuses, write_picture, write_views
from PIL import Image

import lfsr_cli
from lfsr_cli.errors import OutputError
from lfsr_cli.files import atomic
from lfsr_cli.models.catalogue import shipped_path

VIEWS = as_bytes(scene((3, 3), (16, 20)))


def files(folder):
    return {path: content for path, content in contents(folder).items() if content is not False}


@pytest.mark.parametrize("seed", range(12))
def test_no_sequence_of_reruns_touches_a_file_that_lfsr_did_not_write(lfsr, seed):
    random = np.random.default_rng(seed)
    theirs = ["a/view_01_01.jpg", "a/view_02_02.png", "a/view_09_09.png", "a/notes.txt", "a/Thumbs.db", "a/sub/x.png"]
    theirs += ["b/view_01_01.tif", "b/view_01_01.png", "a.npy", "b.png", "a.xmp", "a_depth.png", "a_stack/focus_01.png"]
    commands = ["convert", "convert --to views", "convert --to views --views 2", "convert -f jpeg", "convert -f tiff"]
    commands += ["convert --to mosaic", "convert --to center", "depth", "refocus --stack 2"]
    for name in "ab":
        lfsr_cli.save(VIEWS, f"in/{name}.npy")
    planted, edited, made = {}, {}, 0
    for step in range(12):
        path = Path("out", random.choice(theirs))
        if not path.exists() and not any(recorded(path)):
            path.parent.mkdir(parents=True, exist_ok=True)
            planted[path] = f"the user's {step}".encode()
            path.write_bytes(planted[path])
        ours = [Path("out", name) for name in files("out") if name.parts[0] != ".lfsr" and name.suffix != ".json"]
        if (ours := [path for path in ours if path not in planted]) and random.random() < 0.6:
            victim = ours[random.integers(len(ours))]
            edited[victim] = victim.read_bytes() + b"rated"
            victim.write_bytes(edited[victim]) if random.random() < 0.5 else (victim.unlink(), edited.pop(victim))
        flag = random.choice(["--json", "--update", "--overwrite"])
        result = lfsr(*random.choice(commands).split(), "in", "-o", "out", "--json", flag, code=None)
        assert "unexpected" not in result.stderr
        made += json.loads(result.stdout)["done"]
        if flag == "--overwrite":
            edited = {
                path: content for path, content in edited.items() if path.exists() and path.read_bytes() == content
            }
        assert {path: path.read_bytes() for path in planted | edited} == planted | edited
    assert made > 3


def recorded(path):
    """A file that the user puts where lfsr recorded one of its own counts as an edit, and not as the user's own."""
    return (path.relative_to("out").as_posix() in json.loads(each.read_text())["files"] for each in records())


def records():
    return Path("out/.lfsr").glob("*/record.json")


def test_views_that_the_user_converted_stay_beside_the_remade_ones(lfsr):
    np.save("a.npy", VIEWS)
    lfsr("convert", "a.npy", "--to", "views", "-o", "out")
    for path in Path("out/a").glob("*.png"):
        Image.open(path).save(path.with_suffix(".jpg"))
        path.unlink()
    assert lfsr_cli.load("out/a").grid == (3, 3)
    lfsr("convert", "a.npy", "--to", "views", "-o", "out")
    assert [len(list(Path("out/a").glob(pattern))) for pattern in ("*.jpg", "*.png")] == [9, 9]
    assert np.array_equal(lfsr_cli.load("out/a").data, VIEWS)


def test_overwrite_spares_what_has_no_record(lfsr):
    np.save("a.npy", VIEWS)
    write_views("out/a", VIEWS, lambda u, v: f"view_0{u + 1}_0{v + 1}.png")
    for name in ("out/a.h5", "photo.png", "report/report.md", "run/best.safetensors"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("precious")
    before = files(".")
    for command in (
        "convert a.npy --to views -o out",
        "convert a.npy --to h5 -o out",
        "depth a.npy -o photo.pfm",
        "evaluate a.npy -m bicubic -o report",
        "train -o run --steps 1 --blocks 1 --channels 16 --width 16 --patch 4 --batch 1",
    ):
        assert "no record of writing it" in only_error(lfsr(*command.split(), "--overwrite", code=1))
    with pytest.raises(OutputError, match="no record"):
        lfsr_cli.save(VIEWS, "out/a", overwrite=True)
    assert {path: content for path, content in files(".").items() if ".lfsr" not in path.parts} == before


def test_overwrite_replaces_what_lfsr_wrote_with_all_that_belongs_to_it(lfsr):
    np.save("a.npy", VIEWS)
    for views in (3, 2):
        lfsr("depth", "a.npy", "-o", "d.pfm", "--views", views, "--overwrite")
        lfsr_cli.save(VIEWS[:views], "saved", overwrite=True)
    assert len(list(Path("saved").glob("*.png"))) == 6
    for name in ("first", "second"):
        np.save(f"{name}.npy", scene(size=(16, 16)))
        lfsr("evaluate", f"{name}.npy", "-m", "bicubic", "-o", "report", "--overwrite")
    assert [path.name for path in Path("report").glob("*.png")] == ["views_1_second.png"]


@pytest.mark.parametrize(
    "command",
    [
        "upscale scene -m bicubic --to center -o scene/view_1_1.png",
        "upscale scene -m bicubic --to center -o scene/mask.png",
        "upscale scene -m bicubic --to center -o linked/view_1_1.png",
        "upscale linked -m bicubic --to center -o scene/../scene/view_1_1.png",
        "depth scene -o scene/view_1_1.pfm",
        "depth scene --truth truth.pfm -o truth.png",
        "convert photo.png -o second_name.png",
        "attribute scene -m spbp-s -o scene/view_1_1.png",
        "bench photo.png -m spbp-s --plot second_name.png",
        "evaluate photo.png -m bicubic --pred table.csv -o table.csv",
        "export mine.safetensors -o linked/../mine.safetensors",
        "train --preset spbp --from run/best.safetensors --steps 1 -o run",
    ],
)
def test_no_input_is_replaced_under_any_name(lfsr, command):
    write_views("scene", VIEWS)
    for name in ("scene/mask.png", "photo.png"):
        write_picture(name, VIEWS[0, 0])
    if "linked" in command:
        if not has_symbolic_links():
            pytest.skip("needs symbolic links")
        Path("linked").symlink_to("scene", target_is_directory=True)
    os.link("photo.png", "second_name.png")
    Path("run").mkdir()
    for name in ("mine.safetensors", "run/best.safetensors"):
        shutil.copy(shipped_path("spbp-s", 2), name)
    for name in ("truth.pfm", "table.csv"):
        shutil.copy("photo.png", name)
    before = files(".")
    assert "would replace an input" in only_error(lfsr(*command.split(), "--overwrite", code=2))
    assert files(".") == before


@pytest.mark.parametrize("command", ["convert a.npy", "evaluate a.npy", "attribute a.npy", "train", "export m2mt"])
def test_an_empty_output_is_a_usage_error(lfsr, command):
    np.save("a.npy", VIEWS)
    assert "output is empty" in only_error(lfsr(*command.split(), "-o", "", "--overwrite", code=2))
    assert list(files(".")) == [Path("a.npy")]


@pytest.mark.parametrize("name", ["out.dng", "out.zip", "out.HEIC"])
def test_an_extension_that_cannot_be_written_makes_no_folder(lfsr, name):
    np.save("a.npy", VIEWS)
    assert "must end in" in only_error(lfsr("convert", "a.npy", "-o", name, code=2))
    assert not Path(name).exists()
    for folder in (name + "/", "2024.05", "v1.2"):
        lfsr("convert", "a.npy", "-o", folder)
        assert Path(folder, "a.npy").is_file()


@pytest.mark.parametrize("failure", [OSError(errno.EIO, ""), KeyboardInterrupt()], ids=["disk", "ctrl-c"])
@pytest.mark.parametrize("arguments", ["--to mosaic -o a.png", "--to mosaic -o out", "--to views -o out"])
def test_a_replace_that_fails_at_any_step_leaves_the_old_output_whole(lfsr, monkeypatch, arguments, failure):
    np.save("a.npy", VIEWS[:2, :2])
    lfsr("convert", "a.npy", *arguments.split())
    before, replace = files("."), Path.replace
    for failing in range(100):
        steps = iter(range(100))

        def unreliable(source, target, failing=failing, steps=steps):
            if next(steps) == failing:
                raise failure
            return replace(source, target)

        monkeypatch.setattr(Path, "replace", unreliable)
        if lfsr("convert", "a.npy", *arguments.split(), "--views", 1, "--overwrite", code=None).exit_code == 0:
            break
        assert files(".") == before
    assert failing >= 4
    assert files(".") != before


def test_old_files_that_cannot_be_put_back_are_kept_and_named(lfsr, monkeypatch):
    lfsr_cli.save(VIEWS, "a.png", "mosaic")
    old, replace, steps = Path("a.png").read_bytes(), Path.replace, iter(range(100))

    def dying(source, target):
        if next(steps) >= 2:
            raise OSError(errno.EIO, "")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", dying)
    with pytest.raises(OutputError, match="its old files are in"):
        lfsr_cli.save(VIEWS[:2], "a.png", "mosaic", overwrite=True)
    assert old in files(".").values()


def test_a_run_sweeps_the_staging_of_the_dead_and_not_of_the_living(lfsr):
    program = """
import os, pathlib
from lfsr_cli.files import atomic
with atomic.staged(pathlib.Path("a.npy")):
    os._exit(0)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    (abandoned,) = Path().iterdir()
    with atomic.staged_file(Path("a.npy"), overwrite=True) as place:
        place.write_text("slow")
        lfsr_cli.save(VIEWS, "a.npy")
    assert not abandoned.exists()
    assert files(".") == {Path("a.npy"): b"slow"}


def test_a_file_that_appears_during_the_work_is_not_replaced(lfsr):
    with pytest.raises(OutputError, match="no record"), atomic.staged_file(Path("a.npy"), overwrite=False) as place:
        place.write_text("ours")
        Path("a.npy").write_text("theirs")
    assert files(".") == {Path("a.npy"): b"theirs"}


def test_a_record_cannot_reach_outside_its_folder(lfsr):
    np.save("a.npy", VIEWS)
    Path("thesis.txt").write_text("precious")
    lfsr("convert", "a.npy", "-o", "out")
    (path,) = records()
    record = json.loads(path.read_text())
    record["files"] |= {"../thesis.txt": "", str(Path("thesis.txt").absolute()): ""}
    path.write_text(json.dumps(record))
    lfsr("convert", "a.npy", "-o", "out", "--overwrite")
    assert Path("thesis.txt").exists()


def test_a_file_system_without_locks_still_takes_outputs(lfsr, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(errno.ENOLCK, "")

    monkeypatch.setattr(filelock.FileLock, "acquire", refuse)
    np.save("a.npy", VIEWS)
    assert [statuses(lfsr("convert", "a.npy", "-o", "out", "--json"))["a.npy"] for _ in range(2)] == ["done", "skipped"]


@pytest.mark.parametrize("command", ["convert --to mosaic", "depth", "refocus", "convert --to quilt"])
def test_the_longest_names_work_and_stay_distinct(lfsr, command):
    for ending in "ab":
        lfsr_cli.save(VIEWS, "in/" + "é" * 125 + f"{ending}.npy")
    results = json.loads(lfsr(*command.split(), "in", "-o", "out", "--json").stdout)["results"]
    assert len({result["outputs"][0] for result in results}) == 2
    if "mosaic" in command:
        assert np.array_equal(lfsr_cli.load(results[0]["outputs"][0]).data, VIEWS)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes")
def test_an_output_is_staged_in_a_folder_like_any_other(lfsr):
    """One from `tempfile` is its owner's alone, and on Windows what is made in it stays so wherever it moves."""
    Path("plain").mkdir()
    with atomic.staged_file(Path("a.npy"), overwrite=False) as place:
        assert {folder.stat().st_mode for folder in place.parents[:-1]} == {Path("plain").stat().st_mode}
