"""Every command on input that is broken or only unusual."""

import codecs
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import as_bytes, only_error, photograph, scene, write_picture, write_views

import lfsr_cli
from lfsr_cli.synthetic.camera import F01

VIEWS = as_bytes(scene(size=(16, 20)))
COMMANDS = {
    "info": "",
    "convert": "-o out",
    "upscale": "-o out",
    "refocus": "-o out",
    "view": "-o out -m bicubic",
    "depth": "-o out",
    "evaluate": "-m bicubic -o out.json",
    "attribute": "-o out.png --steps 1 --patch 4 --window 2",
    "train": "-o out --steps 1 --blocks 1 --channels 16 --width 16 --patch 4 --batch 1 --reports 1",
}
each_command = pytest.mark.parametrize("command", COMMANDS)


def write(name):
    if name.endswith("lfp"):
        Path(name).write_bytes(F01.capture(F01.expose(photograph("coffee"))))
    elif name.endswith(("png", "jpg", "tif", "webp")):
        write_picture(name, VIEWS[0, 0])
    else:
        lfsr_cli.save(VIEWS, name)
    return Path(name)


def written():
    return [path for path in Path().glob("out*") if path.is_file() or any(path.glob("[!.]*"))]


@each_command
def test_missing_empty_and_truncated_files_get_one_line_and_no_output(lfsr, command):
    for suffix in ("npy", "h5", "mat", "png", "jpg", "tif", "lfp"):
        content = write(f"whole.{suffix}").read_bytes()
        Path(f"empty.{suffix}").touch()
        Path(f"cut.{suffix}").write_bytes(content[: len(content) // 2])
        for name in (f"absent.{suffix}", f"empty.{suffix}", f"cut.{suffix}"):
            message = only_error(lfsr(command, name, *COMMANDS[command].split(), code=1))
            assert message.startswith(f"error: {name}: ")
            assert "unexpected" not in message
            assert bool(re.search("No such file|not find|not found", message)) == name.startswith("absent")
    assert written() == []


@pytest.mark.parametrize(
    ("kind", "label"), [("npy", "png"), ("png", "npy"), ("jpg", "LFR"), ("tif", "mat"), ("webp", "h5"), ("h5", "jpg")]
)
def test_a_mislabelled_file_is_read_by_its_content(lfsr, kind, label):
    shutil.copy(write(f"a.{kind}"), f"b.{label}")
    assert np.array_equal(lfsr_cli.load(f"b.{label}").data, lfsr_cli.load(f"a.{kind}").data)


@each_command
def test_capitals_spaces_brackets_and_other_scripts_in_names(lfsr, command):
    folder = write_views("вид [a] 写真", VIEWS, lambda u, v: f"VIEW_{u}_{v}.PNG")
    result = lfsr(command, folder, *COMMANDS[command].split())
    assert str(folder) in result.stdout if command == "info" else written()


@each_command
def test_views_of_one_pixel(lfsr, command):
    np.save("a.npy", VIEWS[:, :, :1, :1])
    result = lfsr(command, "a.npy", *COMMANDS[command].split(), code=int(command == "evaluate"))
    assert "too few" in only_error(result) if command == "evaluate" else result.stdout or written()


@pytest.mark.parametrize("command", ["upscale -m bicubic", "refocus", "depth", "convert --to views"])
def test_nan_is_reported_and_what_would_be_ruined_is_refused(lfsr, command):
    views = VIEWS / np.float32(255)
    np.save("signed.npy", 2 * views - 1)
    np.save("void.npy", views * np.nan)
    views[2, 2, 5, 5] = np.nan
    np.save("speck.npy", views)
    assert "black is 0" in only_error(lfsr(*command.split(), "signed.npy", "-o", "out", code=1))
    assert "nothing but NaN" in only_error(lfsr(*command.split(), "void.npy", "-o", "out", code=1))
    assert written() == []
    assert lfsr(*command.split(), "speck.npy", "-o", "out").stderr.count("3 sample(s) were NaN") == 1


def test_a_sidecar_and_a_list_of_inputs_as_windows_saves_them(lfsr):
    lfsr_cli.save(flat := np.full_like(VIEWS, 9), "a.png", "mosaic")  # only the sidecar tells its grid
    text = json.dumps(json.loads(Path("a.png.lfsr.json").read_text()), indent=1).replace("\n", "\r\n")
    Path("a.png.lfsr.json").write_bytes(codecs.BOM_UTF8 + text.encode())
    (facts,) = json.loads(lfsr("info", "-", "--json", stdin=codecs.BOM_UTF8 + b"a.png\r\n").stdout)["results"]
    assert facts["grid"] == [5, 5]
    lfsr("convert", "a.png", "a.png.lfsr.json", "-o", "b.npy")  # as a shell expands a*
    assert np.array_equal(np.load("b.npy"), flat)


def test_an_image_format_alone_asks_for_images(lfsr):
    write("a.npy")
    lfsr("convert", "a.npy", "-f", "JPG", "-o", "out")
    assert len(list(Path("out/a").glob("*.jpg"))) == 25
    assert "-f does not apply" in only_error(lfsr("convert", "a.npy", "-f", "png", "--to", "h5", "-o", "b", code=2))
    assert "png, tiff, jpeg, webp, gif" in only_error(lfsr("convert", "a.npy", "-f", "bmp", "-o", "b", code=2))


@pytest.mark.parametrize("options", [{"layout": "tiles"}, {"views": 0}, {"grid": (0, 5)}])
def test_wrong_options_in_python_raise_lfsrs_own_error(lfsr, options):
    with pytest.raises(lfsr_cli.LfsrError):
        lfsr_cli.load(write("a.npy"), **options)


def test_a_fault_of_ours_is_one_line_unless_verbose(lfsr, monkeypatch):
    monkeypatch.setattr("lfsr_cli.diagnostics.description.describe", lambda *arguments: 1 / 0)
    assert "unexpected ZeroDivisionError" in only_error(lfsr("info", "a.npy", code=1))
    assert "Traceback" in lfsr("info", "a.npy", "-v", code=1).stderr


@pytest.mark.parametrize("command", ["info a.npy", "models", "convert a.npy -o out --json -q"])
def test_a_closed_pipe_ends_a_command_quietly(lfsr, command):
    write("a.npy")
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([sys.executable, "-m", "lfsr_cli", *command.split()], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (1, b"")


def test_names_are_printed_whatever_the_locale(lfsr):
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    command = [sys.executable, "-m", "lfsr_cli", "info", write("写真.npy"), "é光.npy"]
    result = subprocess.run(command, env=environment, capture_output=True)
    assert result.stdout.startswith("写真.npy".encode())
    assert result.stderr.startswith("error: é光.npy: ".encode())
