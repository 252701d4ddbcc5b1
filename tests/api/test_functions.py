"""Each command has a Python function, which takes its options and gives its result."""

import contextlib
import inspect
import json
import re
import threading
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import typer
from helpers import as_bytes, contents, photograph, scene

import lfsr_cli
from lfsr_cli.cli.app import COMMANDS, build_app
from lfsr_cli.errors import UsageError
from lfsr_cli.options import Choice, options_of
from lfsr_cli.parallel import parallel_map
from lfsr_cli.synthetic.camera import F01

VIEWS = as_bytes(scene(size=(24, 32)))
FUNCTIONS = {name: getattr(lfsr_cli, "list_models" if name == "models" else name) for name in COMMANDS}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_of_a_command_is_a_keyword_that_the_docstring_explains(name):
    keywords = inspect.signature(FUNCTIONS[name]).parameters
    options = [each.name for each in typer.main.get_command(build_app()).commands[name].params]
    positional = {"inputs", "truths", "source"}
    assert set(options) - positional - {"as_json", "quiet", "verbose"} <= set(keywords)
    explained = re.findall(r"^    (\w+)(?: \(.*\))?: [A-Z].", FUNCTIONS[name].__doc__, re.MULTILINE)
    assert sorted(explained) == sorted(keywords)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_lists_the_choices_and_each_is_accepted(lfsr, name):
    text = lfsr(name, "--help").stdout
    assert not re.search(r"\b(TEXT|INTEGER|FLOAT|<str>)\b", text)
    for declared in (each for each in options_of(FUNCTIONS[name]) if isinstance(each.option.value, Choice)):
        assert declared.option.value.metavar in text
        assert len({declared.parse(choice) for choice in declared.option.value.metavar.split("|")}) > 1


def test_no_command_offers_a_choice_that_it_can_never_take(lfsr):
    assert "gif" not in lfsr("refocus", "--help").stdout
    assert "basiclfsr" not in lfsr("upscale", "--help").stdout


def test_a_capture_gets_the_same_views_in_python_and_on_the_command_line(lfsr):
    camera = F01.but(width=240, height=220)
    Path("a.lfp").write_bytes(camera.capture(camera.expose(photograph("coffee"))))
    for options, grid in (({}, (5, 5)), ({"views": "all"}, (7, 7))):
        lfsr(
            "upscale",
            "a.lfp",
            "-m",
            "bicubic",
            "-o",
            "a.npy",
            "--overwrite",
            *(f"--{k}={v}" for k, v in options.items()),
        )
        result = lfsr_cli.upscale("a.lfp", model="bicubic", **options)
        assert result.grid == grid
        assert np.array_equal(result.data, np.load("a.npy"))


def test_what_a_function_returns_is_what_its_command_writes(lfsr):
    np.save("a.npy", VIEWS)
    for line in ("depth -o d.pfm", "refocus --at 5,6 -o r.png", "refocus --stack 2 -o out", "view --as-is -o v.html"):
        lfsr(*line.split(), "a.npy")
    assert np.array_equal(lfsr_cli.depth(VIEWS), cv2.imread("d.pfm", cv2.IMREAD_UNCHANGED))
    assert np.array_equal(lfsr_cli.refocus(VIEWS, at=(5, 6)).data, lfsr_cli.load("r.png").data)
    assert np.array_equal(lfsr_cli.refocus("a.npy", stack=2)[1].data, lfsr_cli.load("out/a_stack/focus_02.png").data)
    assert lfsr_cli.view("a.npy", as_is=True) == Path("v.html").read_text("utf-8")
    assert lfsr_cli.info("a.npy") == json.loads(lfsr("info", "a.npy", "--json").stdout)
    assert lfsr_cli.list_models() == json.loads(lfsr("models", "--json").stdout)
    quick = ["-m", "spbp-s", "--steps", 1, "-o", "map.png", "--json"]
    assert lfsr_cli.attribute(VIEWS, model="spbp-s", steps=1) == json.loads(lfsr("attribute", "a.npy", *quick).stdout)


def test_a_batch_from_python_is_the_commands_own(lfsr):
    lfsr_cli.save(VIEWS, "in/a.npy")
    Path("in/b.npy").write_text("broken")
    shares = []
    summary = lfsr_cli.upscale("in", 4, "bicubic", out="ours", to="center", image_format="jpg", progress=shares.append)
    lfsr("upscale", "in", "-s", 4, "-m", "bicubic", "-o", "theirs", "--to", "center", "-f", "jpeg", code=1)
    assert (summary["done"], summary["failed"], shares[-1]) == (1, 1, 1)
    assert contents("ours") == contents("theirs")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: lfsr_cli.upscale(VIEWS, 3), "2 or 4"),
        (lambda: lfsr_cli.upscale(VIEWS, chroma="best"), "guided or network"),
        (lambda: lfsr_cli.upscale(VIEWS, strip=True), "give `out`"),
        (lambda: lfsr_cli.upscale(VIEWS, out="out"), "use `save`"),
        (lambda: lfsr_cli.upscale([[1, 2]]), "not a list"),
        (lambda: lfsr_cli.refocus(VIEWS, aperture=float("nan")), "from 0 to 8"),
        (lambda: lfsr_cli.refocus(VIEWS, disparity=0, at=(0, 0)), "only one"),
        (lambda: lfsr_cli.load(""), "is empty"),
    ],
)
def test_wrong_arguments_are_usage_errors(lfsr, call, words):
    with pytest.raises(UsageError, match=words):
        call()


def test_overlapping_parallel_maps_leave_blas_as_it_was(monkeypatch):
    blas = SimpleNamespace(threads=8)

    @contextlib.contextmanager
    def limit(limits, user_api):
        before, blas.threads = blas.threads, limits
        yield
        blas.threads = before

    monkeypatch.setattr("lfsr_cli.parallel._libraries", lambda: SimpleNamespace(limit=limit))
    first_in, second_in = threading.Event(), threading.Event()
    first = threading.Thread(target=parallel_map, args=(lambda _: (first_in.set(), second_in.wait(20)), [0]))
    first.start()
    first_in.wait(20)
    assert blas.threads == 1
    parallel_map(lambda _: (second_in.set(), first.join()), [0])
    assert blas.threads == 8
