"""Every command in the manual and in `--help` runs.

Those of the README and the guides run in their order, on the examples. The others get small stand-ins for their files.
"""

import functools
import re
import shlex
import shutil
from itertools import pairwise
from pathlib import Path

import pytest
import torch
import typer
from helpers import ROOT, as_bytes, photograph, scene, write_picture

import lfsr_cli
from lfsr_cli.cli.app import COMMANDS, build_app
from lfsr_cli.models import catalogue
from lfsr_cli.models.checkpoints import save_checkpoint
from lfsr_cli.models.m2mt.config import M2MTConfig
from lfsr_cli.models.m2mt.network import M2MT
from lfsr_cli.models.model_file import ModelFile
from lfsr_cli.synthetic.camera import F01
from lfsr_cli.upscaling import upscaler

TINY = ROOT / "examples/own_network/TinyNet.py"
WALKS = [ROOT / "README.md", *sorted((ROOT / "docs/guides").glob("*.md"))]
PAGES = [*WALKS, ROOT / "weights/README.md", *sorted((ROOT / "docs").glob("*.md"))]
PARSERS = typer.main.get_command(build_app()).commands
# In a block of code, or quoted in the text with its arguments. A synopsis has brackets.
IN_TEXT = re.compile(
    r"^ {2,4}(?:.* )?lfsr(?:_cli)? ([a-z]+ [^\[\n]+)$|`lfsr ([a-z]+ (?:-s |[^-`])[^`]*)`", re.MULTILINE
)
# The last of a repeated option counts.
QUICKER = {
    "train": "--steps 1 --patch 4 --batch 1 --reports 1",
    "bench": "--size 8x8 --repeats 1",
    "attribute": "--steps 1 --patch 6 --at 20,20",
}


def commands_in(text):
    return ["".join(found) for found in IN_TEXT.findall(text.replace("\\\n", ""))]


TEXTS = [*(page.read_text("utf-8") for page in PAGES if page not in WALKS), *(each.help for each in PARSERS.values())]
REFERENCE = list(dict.fromkeys(command for text in TEXTS for command in commands_in(text)))


def run(lfsr, command, stdin):
    """Runs it, with less work where it would train or measure, and checks that it made what it names."""
    command = re.sub(r"--minutes \d+", "", command)
    words = shlex.split(f"{command} {QUICKER.get(command.split()[0], '')}")
    if words[0] == "train" and not {"--from", "--model-file", "still"} & set(words):
        words += ["--blocks", "1"]
    result = lfsr(*words, stdin=stdin)
    outputs = [Path(name) for flag, name in pairwise(words) if flag in ("-o", "--plot") and "--dry-run" not in words]
    assert all(path.exists() for path in outputs) if outputs else result.stdout, command
    return result


@pytest.fixture(scope="module", autouse=True)
def _shallow_networks(tmp_path_factory):
    """The deep networks give way to those of one block, since other tests judge what they make."""
    folder = tmp_path_factory.mktemp("weights")
    torch.manual_seed(0)
    for model in catalogue.SHIPPED:
        if model.network == "M2MT-Net":
            network = M2MT(M2MTConfig(scale=model.scale, blocks=1))
            save_checkpoint(folder / model.path.name, network, network.state_dict(), {})
        else:
            shallow = catalogue.shipped_path("spbp-s", 2) if model.network == "SPBP" else model.path
            shutil.copy(shallow, folder / model.path.name)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(catalogue, "WEIGHTS_FOLDER", folder)
        patch.setattr(upscaler, "_slot", functools.cache(lambda *key: []))
        yield


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    folder, views = tmp_path_factory.mktemp("manual"), as_bytes(scene(size=(32, 32)))
    shutil.copytree(ROOT / "examples/wall", folder / "examples/wall")
    shutil.copy(TINY, folder / "MyNet.py")
    for name in ("IMG_0001.LFR", "DCIM/100PHOTO/IMG_0001.LFR"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(F01.but(width=240, height=220).capture(F01.but(width=240, height=220).expose()))
    for name in (
        "scene.mat",
        "scenes/a.npy",
        "captures/a.npy",
        "scene",
        "their_output.npy",
        "TEST/bicycle.npy",
        "data_for_training/a.npy",
        "data_for_test/SR_5x5_4x/a.h5",
    ):
        lfsr_cli.save(views, folder / name)
    for name in ("NTIRE_Val_Real/a.mat", "NTIRE_Val_Synth/a.mat"):
        lfsr_cli.save(views[:, :, :8, :8], folder / name)
    lfsr_cli.depth(folder / "examples/wall", grey=True, out=folder / "depth.png")
    lfsr_cli.depth(folder / "scene", out=folder / "truth.pfm")
    for name in ("photo.jpg", "photographs/a.png", "Set5/a.png", "SETS/a.png"):
        write_picture(folder / name, as_bytes(photograph("coffee")[:48, :48]))
    network = M2MT(M2MTConfig(blocks=1))
    (folder / "run").mkdir()
    for name in ("mine.pth", "run/best.safetensors"):
        save_checkpoint(folder / name, network, network.state_dict(), {})
    torch.save(ModelFile(TINY).build(4, 5).state_dict(), folder / "run/best.pth")
    return folder


def test_the_commands_are_found():
    assert {command.split()[0] for command in REFERENCE} == set(COMMANDS) - {"models"}
    assert all(len(commands_in(page.read_text("utf-8"))) >= 4 for page in WALKS)


@pytest.mark.parametrize("page", WALKS, ids=lambda page: page.stem)
def test_the_readme_and_each_guide_run_from_start_to_finish(lfsr, page):
    shutil.copytree(ROOT / "examples", "examples")
    for command in commands_in(page.read_text("utf-8")):
        result = run(lfsr, command, "examples/card/IMG_0001.LFR\0")
        assert "warning" not in result.stderr, command


@pytest.mark.parametrize("command", REFERENCE)
def test_commands(lfsr, stand_ins, command):
    for typed, stand_in in {
        r"\$SLURM_ARRAY_TASK_ID": "1",
        r"( --(blocks|width) \d+)+": " --blocks 1 --width 64",
        r"\d+,\d+,64": "8,8,16",
        "model/SR/EPIT.py": "MyNet.py",
        "EPIT_5x5_4x_model.pth": "run/best.pth",
    }.items():
        command = re.sub(typed, stand_in, command)
    shutil.copytree(stand_ins, ".", dirs_exist_ok=True)
    for out in re.findall(r" -o (\S+)", command):
        shutil.rmtree(out, ignore_errors=True) if out.endswith("/") else Path(out).unlink(missing_ok=True)
    run(lfsr, command, "IMG_0001.LFR\0")


@pytest.mark.parametrize(("index", "printed"), [(0, "(3, 3, 128, 192, 3)"), (1, "mine")])
def test_the_python_examples(lfsr, capsys, index, printed):
    code = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL)[index]
    exec(code.replace('"examples/wall"', repr(str(ROOT / "examples/wall"))))
    assert printed in capsys.readouterr().out


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_the_everyday_options_first_and_no_python_types(lfsr, name):
    text = lfsr(name, "--help").stdout
    assert not re.search(r"<[a-z\[\]]+>|list\[|[{}]|Other options", text)
    headings = re.findall(r"^(\w[\w ]+):$", text, re.MULTILINE)
    assert name == "models" or (headings[:2], headings[-1]) == (["Input", "Everyday options"], "Messages")


def test_every_option_that_is_named_exists():
    flags = {flag for parser in PARSERS.values() for each in parser.params for flag in each.opts}
    others = {"--help", "--version", "--index-url", "--nproc-per-node", "--array", "--nthreads"}
    scripts = {"--first-seed"}
    texts = [path.read_text("utf-8") for path in (*PAGES, *(ROOT / "lfsr_cli").rglob("*.py"))]
    assert {
        flag for text in texts for flag in re.findall(r"(?<![\w-])--[a-z][a-z-]+", text)
    } - flags <= others | scripts


def test_every_command_that_reads_files_has_the_options_that_a_reader_may_advise():
    for name in set(COMMANDS) - {"export", "models"}:
        flags = {flag for each in PARSERS[name].params for flag in each.opts}
        assert flags >= {"--grid", "--layout", "--variable", "--reverse", "--calibration"}, name


def test_links_lead_somewhere():
    links = [
        (page, *link) for page in PAGES for link in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8"))
    ]
    assert links
    for page, name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists(), (page, name)
        headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], (
            page,
            anchor,
        )
