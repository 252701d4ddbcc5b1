"""The manual's examples on the example light field do run."""

import re
import shlex
from pathlib import Path

import pytest
from helpers import ROOT

import lfsr_cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = [command for page in PAGES for command in re.findall(r"lfsr (\w+ examples/.*)", page.read_text())]


@pytest.mark.parametrize("command", COMMANDS)
def test_commands(lfsr, command):
    # Bicubic where the network is not the point, to keep the tests quick.
    words = [*shlex.split(command), *["-m", "bicubic"] * command.startswith("view")]
    result = lfsr(*(ROOT / word if word.startswith("examples/") else word for word in words))
    assert Path(words[words.index("-o") + 1]).exists() if "-o" in words else result.stdout
    if command == COMMANDS[0]:
        assert "4x with m2mt (little noise)" in result.stderr
        assert lfsr_cli.load("out/wall").data.shape == (5, 5, 256, 384, 3)


def test_the_python_example(lfsr, capsys):
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)[1]
    exec(code.replace('"examples/wall"', repr(str(ROOT / "examples/wall"))))
    assert "(3, 3, 128, 192, 3)" in capsys.readouterr().out


def test_links_lead_somewhere():
    links = [page.parent / link for page in PAGES for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())]
    assert links
    assert [link for link in links if not link.exists()] == []
