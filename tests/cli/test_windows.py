"""What the shell and the system of Windows leave to a program. Most of it is tried on every system."""

import json
import os
import string
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import as_bytes, only_error, scene, statuses, write_picture

from lfsr_cli.cli import inputs
from lfsr_cli.files import atomic

VIEWS = as_bytes(scene((3, 3), (16, 20)))
only_on_windows = pytest.mark.skipif(os.name != "nt", reason="needs Windows")


@pytest.fixture
def shell_of_windows(monkeypatch):
    monkeypatch.setattr(inputs, "_SHELL_EXPANDS", False)


def test_stars_and_question_marks_expand_and_brackets_do_not(lfsr, shell_of_windows):
    Path("[card]").mkdir()
    for name in ("[card]/a.npy", "[card]/._a.npy", "b1.npy", "b[1].npy", "c1.npy", "c22.npy"):
        np.save(name, VIEWS)
    result = lfsr("convert", "[card]/*.npy", "b[1].npy", "c?.npy", "*.lfp", "-o", "out", "--json", code=1)
    assert statuses(result) == {"a.npy": "done", "b[1].npy": "done", "c1.npy": "done", "*.lfp": "failed"}


@pytest.mark.parametrize(
    "command", ["info", "evaluate", "bench", "train -o run", "attribute -o b.png", "export -o b.pth"]
)
def test_other_commands_expand_their_inputs_too(lfsr, shell_of_windows, command):
    Path("damaged.npy").write_text("damaged")
    assert "error: damaged.npy: " in lfsr(*command.split(), "d*", code=1).stderr


def test_a_command_with_one_input_refuses_several_matches(lfsr, shell_of_windows):
    for name in "ab":
        np.save(name, VIEWS)
    assert "matches 2 names" in only_error(lfsr("attribute", "*.npy", "-o", "map.png", code=2))


@only_on_windows
def test_the_name_of_an_output_is_no_pattern(lfsr):
    write_picture("a.png", VIEWS[0, 0])
    Path("pic1.png").write_text("precious")
    command = [sys.executable, "-m", "lfsr_cli", "convert", "a.p*", "-o", "pic[1].png", "--overwrite"]
    subprocess.run(command, check=True)
    assert Path("pic1.png").read_bytes() == b"precious"
    assert Path("pic[1].png").is_file()


@only_on_windows
@pytest.mark.parametrize(
    "command",
    [
        "convert a.npy -o {}out",
        "convert a.npy -o {}b.npy",
        "convert a.npy -o {}",
        "convert {} -o out",
        "info {}b.npy",
        "info {}",
        "evaluate {} -m bicubic",
        "train {} -o run",
        "evaluate a.npy -m bicubic -o {}report",
        "export spbp-s -o {}b.pth",
    ],
)
def test_a_missing_drive_is_one_line(lfsr, command):
    drive = next(f"{letter}:\\" for letter in string.ascii_uppercase[16:] if not Path(f"{letter}:\\").exists())
    np.save("a.npy", scene(size=(16, 20)))
    message = only_error(lfsr(*command.format(drive).split(), code=1))
    assert drive in message
    assert "unexpected" not in message


@only_on_windows
@pytest.mark.parametrize("is_released", [True, False])
def test_an_output_that_another_program_has_open_is_waited_for_or_left_whole(lfsr, monkeypatch, is_released):
    np.save("a.npy", VIEWS)
    Path("b.npy").write_text("old")
    with Path("b.npy").open() as held:
        monkeypatch.setattr(atomic, "time", SimpleNamespace(sleep=lambda pause: is_released and held.close()))
        result = lfsr("convert", "a.npy", "-o", "b.npy", "--overwrite", code=0 if is_released else 1)
    assert (Path("b.npy").read_bytes() == b"old") != is_released
    assert is_released or only_error(result).startswith("error: b.npy: ")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("listed", ["a.npy", "a.npy\r\n", "scene\r\n.\r\n"])
def test_a_list_in_utf_16_is_refused(lfsr, encoding, listed):
    np.save("a.npy", VIEWS)
    assert "UTF-16" in only_error(lfsr("convert", "-", "-o", "out", stdin=listed.encode(encoding), code=2))
    assert not Path("out").exists()


def test_short_names_ended_by_nul_are_not_taken_for_utf_16(lfsr):
    for name in "ab":
        Path(name).mkdir()
        np.save(f"{name}/{name}.npy", VIEWS)
    assert len(json.loads(lfsr("info", "-", "--json", stdin=b"a\0b\0\n").stdout)["results"]) == 2
