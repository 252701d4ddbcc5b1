"""The `lfsr` command."""

from typing import Annotated

import typer

from lfsr_cli.cli.attribute import attribute
from lfsr_cli.cli.bench import bench
from lfsr_cli.cli.convert import convert
from lfsr_cli.cli.depth import depth
from lfsr_cli.cli.evaluate import evaluate
from lfsr_cli.cli.export import export
from lfsr_cli.cli.info import info
from lfsr_cli.cli.models import models
from lfsr_cli.cli.refocus import refocus
from lfsr_cli.cli.train import train
from lfsr_cli.cli.upscale import upscale
from lfsr_cli.cli.view import view

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (upscale, convert, info, refocus, view, depth, evaluate, bench, attribute, train, export, models):
    app.command(no_args_is_help=command not in (bench, models))(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"lfsr {version('lfsr')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Super-resolution for light fields."""


def main() -> None:
    app(prog_name="lfsr")
