import os
import shutil
from pathlib import Path

import platformdirs
import pytest
import torch
from typer.testing import CliRunner

from lfsr_cli.cli.app import build_app
from lfsr_cli.models import hardware, trials

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"  # before anything imports Triton

os.environ["OMP_NUM_THREADS"] = "1"  # the tests run two at a time; this reaches the processes that they start
torch.set_num_threads(1)

OUTSIDE_MODEL = """
import torch
import torch.nn.functional as F
import toolbox_options

print("chatter")


class get_model(torch.nn.Module):
    def __init__(self, args):
        super().__init__()
        self.views, self.scale = args.angRes_in, args.scale_factor
        self.up = torch.nn.Conv2d(1, self.scale**2, 3, padding=1)

    def forward(self, mosaic, info):
        assert info == [5, 5] and mosaic.shape[1:] == (1, 160, 160)
        views = mosaic.view(-1, 5, 32, 5, 32).transpose(2, 3).reshape(-1, 1, 32, 32)
        detail, side = F.pixel_shuffle(self.up(views), self.scale), 32 * self.scale
        views = F.interpolate(views, scale_factor=self.scale, mode="bicubic") + detail
        return views.view(-1, 5, 5, side, side).transpose(2, 3).reshape(-1, 1, 5 * side, 5 * side)
"""


@pytest.fixture(autouse=True)
def _private_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: folder)


@pytest.fixture(autouse=True)
def _no_unplanned_fallback(monkeypatch):
    """A broken kernel would otherwise pass every test, as plain torch."""
    monkeypatch.setattr(trials, "_say_once", pytest.fail)


@pytest.fixture(autouse=True)
def _same_random_numbers():
    torch.manual_seed(0)


@pytest.fixture(autouse=True, scope="session")
def _same_precision_on_every_cpu():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hardware, "has_cpu_feature", lambda name: name == "avx2")
        yield


@pytest.fixture
def shared():
    """Real data and the original checkpoints, which are not in the repository."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs ../shared")
    return folder


@pytest.fixture
def outside_model(tmp_path):
    """A toolbox's model file, which sees one view at a time, and its checkpoint for 2x."""
    (folder := tmp_path / "toolbox/model/SR").mkdir(parents=True)
    (tmp_path / "toolbox/toolbox_options.py").write_text(
        "import argparse\nargparse.ArgumentParser().parse_args()\nWIDTH = 8"
    )
    (folder / "Tiny.py").write_text(OUTSIDE_MODEL)
    state = {"module.up.weight": 1e-3 * torch.ones(4, 1, 3, 3).cumsum(0), "module.up.bias": torch.zeros(4)}
    torch.save({"epoch": 1, "state_dict": state}, tmp_path / "theirs.pth")
    return "--model-file", folder / "Tiny.py", "-m", tmp_path / "theirs.pth"


@pytest.fixture
def lfsr(tmp_path, monkeypatch):
    """Runs the command in an empty folder and checks its exit code, unless that is given as None."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0, stdin=None):
        result = CliRunner().invoke(
            build_app(), [str(argument) for argument in arguments], stdin, catch_exceptions=False
        )
        assert code in (None, result.exit_code), result.output
        return result

    return run


@pytest.fixture
def released(lfsr):
    """Unpacks into the working folder what lfsr 0.1.0 stored and computed. `released/make_samples.py` made it."""
    shutil.unpack_archive(Path(__file__).with_name("released") / "0.1.0.zip")
