"""Makes a command of a function, with the options of the Python function that it calls."""

import functools
import inspect
import json
import os
from collections.abc import Callable
from typing import Annotated, Any, get_args

import typer

from lfsr_cli.cli.help import EVERYDAY, MESSAGES
from lfsr_cli.cli.inputs import with_wildcards
from lfsr_cli.cli.reporting import reporting
from lfsr_cli.options import Many, Switch, options_of
from lfsr_cli.options.groups import Declared

Json = Annotated[bool, typer.Option("--json", help="Print the results as JSON.", rich_help_panel=MESSAGES)]
_Quiet = Annotated[
    bool, typer.Option("--quiet", "-q", help="Print only warnings and errors.", rich_help_panel=MESSAGES)
]
_Verbose = Annotated[
    bool,
    typer.Option("--verbose", "-v", help="Print details, and a traceback with each error.", rich_help_panel=MESSAGES),
]
Call = Callable[..., Any]
"""The Python function, with the options that the user gave already filled in."""


def command(function: Callable[..., Any], everyday: str = "") -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Decorates a command whose first parameter is the `Call` of `function`, and whose others are Typer's.

    Its arguments are inputs, and its options are not. `everyday` has the flags that `--help` lists first.
    """
    options = options_of(function)
    by_flag = {declared.flags[0]: declared for declared in options}
    shown = [_as_typer_option(by_flag.pop(flag), EVERYDAY) for flag in everyday.split()]
    shown += [_as_typer_option(declared, declared.heading) for declared in by_flag.values()]

    def decorate(body: Callable[..., None]) -> Callable[..., None]:
        own = list(inspect.signature(body).parameters.values())[1:]
        inputs = [each.name for each in own if isinstance(get_args(each.annotation)[1], typer.models.ArgumentInfo)]

        @functools.wraps(body)
        def run(quiet: bool, verbose: bool, **values: Any) -> None:
            given = {declared.name: values.pop(declared.name) for declared in options}
            is_first_process = os.environ.get("RANK", "0") == "0" or "TORCHELASTIC_RUN_ID" not in os.environ
            with reporting(quiet or not is_first_process, verbose) as reporter:

                def call(*arguments: Any, **keywords: Any) -> Any:
                    if "progress" not in inspect.signature(function).parameters:
                        return function(*arguments, **given, **keywords)
                    with reporter.progress() as progress:
                        return function(*arguments, progress=progress, **given, **keywords)

                body(call, **values | {name: with_wildcards(values[name]) for name in inputs})

        leading = [parameter for parameter in own if parameter.name != "as_json"]
        trailing = [parameter for parameter in own if parameter.name == "as_json"]
        trailing += [_parameter("quiet", _Quiet, False), _parameter("verbose", _Verbose, False)]
        parameters = [*leading, *shown, *trailing]
        run.__dict__["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def print_json(data: Any) -> None:
    print(json.dumps(data, indent=2))


def _as_typer_option(declared: Declared, heading: str) -> inspect.Parameter:
    """Values stay text here. Their group reads them, so that the command and Python accept and refuse the same."""
    value = declared.option.value
    option = typer.Option(
        *declared.flags, metavar=value.metavar or None, help=declared.help, show_default=False, rich_help_panel=heading
    )
    if isinstance(value, Switch):
        return _parameter(declared.name, Annotated[bool, option], False)
    kind = list[str] | None if isinstance(value, Many) else str | None
    return _parameter(declared.name, Annotated[kind, option], None)


def _parameter(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=default, annotation=annotation)
