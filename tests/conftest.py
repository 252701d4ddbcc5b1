from pathlib import Path

import platformdirs
import pytest
from typer.testing import CliRunner

from lfsr_cli.cli.app import app


@pytest.fixture(autouse=True)
def _private_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: folder)


@pytest.fixture
def shared():
    """Real data and the original checkpoints, which are not in the repository."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs ../shared")
    return folder


@pytest.fixture
def lfsr(tmp_path, monkeypatch):
    """Runs the command in an empty folder and checks its exit code."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0, stdin=None):
        result = CliRunner().invoke(app, [str(argument) for argument in arguments], stdin, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run
