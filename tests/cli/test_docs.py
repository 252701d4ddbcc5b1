"""Every command in the manual runs, on small stand-ins for the files that it names."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import torch
from helpers import ROOT, as_bytes, photograph, scene, write_picture

import lfsr_cli
from lfsr_cli.models.checkpoints import save_checkpoint
from lfsr_cli.models.m2mt.config import M2MTConfig
from lfsr_cli.models.m2mt.network import M2MT
from lfsr_cli.models.model_file import ModelFile
from lfsr_cli.synthetic.camera import F01

TINY = ROOT / "examples/own_network/TinyNet.py"
PAGES = [ROOT / "README.md", ROOT / "weights/README.md", *sorted((ROOT / "docs").glob("*.md"))]
# In a block of code, or quoted in the text with its arguments. A synopsis has brackets.
IN_PAGES = re.compile(r"^    (?:.* )?lfsr ([a-z]+ [^\[\n]+)$|`lfsr ([a-z]+ [^-`][^`]*)`", re.MULTILINE)
COMMANDS = list(dict.fromkeys("".join(found) for page in PAGES for found in IN_PAGES.findall(page.read_text("utf-8"))))
# The last of a repeated option counts.
QUICKER = {
    "train": "--steps 1 --patch 4 --batch 1 --reports 1",
    "bench": "--size 8x8 --repeats 1",
    "attribute": "--steps 1 --patch 6 --at 20,20",
    "view": "-m bicubic",
    "depth": "-m bicubic",
}


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    folder, views = tmp_path_factory.mktemp("manual"), as_bytes(scene(size=(32, 32)))
    shutil.copytree(ROOT / "examples/wall", folder / "examples/wall")
    for name in ("IMG_0001.LFR", "DCIM/100PHOTO/IMG_0001.LFR"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(F01.but(width=240, height=220).capture(F01.but(width=240, height=220).expose()))
    for name in (
        "scene.mat",
        "scenes/a.npy",
        "captures/a.npy",
        "rendered_scenes/a.npy",
        "data_for_test/SR_5x5_4x/a.h5",
    ):
        lfsr_cli.save(views, folder / name)
    for name in ("NTIRE_Val_Real/a.mat", "NTIRE_Val_Synth/a.mat"):
        lfsr_cli.save(views[:, :, :8, :8], folder / name)
    lfsr_cli.depth(folder / "examples/wall", grey=True, out=folder / "depth.png")
    for name in ("photo.jpg", "photographs/a.png", "Set5/a.png"):
        write_picture(folder / name, as_bytes(photograph("coffee")[:48, :48]))
    network = M2MT(M2MTConfig(blocks=1))
    (folder / "run").mkdir()
    for name in ("mine.pth", "run/best.safetensors"):
        save_checkpoint(folder / name, network, network.state_dict(), {})
    torch.save(ModelFile(TINY).build(4, 5).state_dict(), folder / "tiny.pth")
    return folder


def test_the_commands_are_found():
    assert {command.split()[0] for command in COMMANDS} >= {"upscale", "convert", "info", "evaluate", "train", "bench"}


@pytest.mark.parametrize("command", COMMANDS)
def test_commands(lfsr, stand_ins, outside_model, command):
    command = re.sub(r"--minutes \d+", "", command).replace("$SLURM_ARRAY_TASK_ID", "1")
    command = re.sub(r"( --blocks \d+)+", " --blocks 1", command)
    if command.startswith(("train", "submit")):
        command = command.replace("model/SR/EPIT.py", shlex.quote(str(TINY))).replace(
            "EPIT_5x5_4x_model.pth", "tiny.pth"
        )
    command = command.replace("model/SR/EPIT.py", "toolbox/model/SR/Tiny.py")
    command = command.replace("EPIT_5x5_4x_model.pth", "theirs.pth")
    words = shlex.split(f"{command} {QUICKER.get(command.split()[0], '')}")
    shutil.copytree(stand_ins, ".", dirs_exist_ok=True)
    if out := words[words.index("-o") + 1] if "-o" in words else None:
        shutil.rmtree(out, ignore_errors=True) if out.endswith("/") else Path(out).unlink(missing_ok=True)
    result = lfsr(*words, stdin="IMG_0001.LFR\0")
    assert Path(out).exists() if out else result.stdout
    if command == "upscale examples/wall -s 4 -o out":
        assert "4x with m2mt (like a clean reduction)" in result.stderr
        assert lfsr_cli.load("out/wall").data.shape == (5, 5, 256, 384, 3)


@pytest.mark.parametrize(("index", "printed"), [(0, "(3, 3, 128, 192, 3)"), (1, "mine")])
def test_the_python_examples(lfsr, capsys, index, printed):
    code = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL)[index]
    exec(code.replace('"examples/wall"', repr(str(ROOT / "examples/wall"))))
    assert printed in capsys.readouterr().out


def test_links_lead_somewhere():
    links = [
        page.parent / link for page in PAGES for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text("utf-8"))
    ]
    assert links
    assert [link for link in links if not link.exists()] == []
