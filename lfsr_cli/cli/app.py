"""The `lfsr` command."""

import gc
import importlib
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from lfsr_cli.cli.help import SectionedCommand
from lfsr_cli.cli.streams import prepare_streams

COMMANDS = (
    *("upscale", "convert", "info", "refocus", "view", "depth"),
    *("evaluate", "bench", "attribute", "train", "submit", "export", "models"),
)


def build_app(names: Sequence[str] = COMMANDS) -> typer.Typer:
    """Each command is the function of its name, in the module of its name."""
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name in names:
        command = getattr(importlib.import_module(f"lfsr_cli.cli.{name}"), name)
        app.command(cls=SectionedCommand, no_args_is_help=name not in ("bench", "models"))(command)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"lfsr {version('lfsr')}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Make large, sharp pictures from light fields.

    A light field is a grid of views of one scene, each from a slightly different place, as a Lytro camera takes.
    The first six commands are for making pictures, and the others are for research on networks.

    \b
    To get a picture from a capture, and to learn about a command:
      lfsr upscale IMG_0001.LFR -s 4 --to center -o picture.jpg
      lfsr refocus --help
    """


def main() -> None:
    gc.set_threshold(100_000)  # Otherwise modules are searched for garbage again and again as they are imported.
    prepare_streams()
    app = build_app([name for name in COMMANDS if [name] == sys.argv[1:2]] or COMMANDS)
    app(prog_name="lfsr", windows_expand_args=False)  # Typer would take even the name of the output for a pattern.
