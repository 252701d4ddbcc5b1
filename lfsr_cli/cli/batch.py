"""What the batch commands share: their inputs and output, and printing the summary."""

from typing import Annotated, Any

import typer

from lfsr_cli.cli.command import Call, print_json
from lfsr_cli.cli.inputs import with_stdin
from lfsr_cli.errors import Interrupted

Inputs = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUT",
        help="Give captures, images, arrays, folders of views, or folders that hold any of these. "
        "A lone - reads a list of them from standard input.",
    ),
]
Out = Annotated[
    str,
    typer.Option(
        "--out",
        "-o",
        metavar="OUT",
        help="Write into this folder. With one input, it may be a file, whose extension sets the format.",
    ),
]


def run_batch(call: Call, inputs: list[str], out: str, as_json: bool) -> None:
    try:
        summary = call(with_stdin(inputs), out=out)
    except Interrupted as interruption:
        _print(interruption.summary, as_json)
        raise
    _print(summary, as_json)
    raise typer.Exit(1 if summary["failed"] else 0)


def _print(summary: dict[str, Any], as_json: bool) -> None:
    if as_json:
        return print_json(summary)
    for result in summary["results"]:
        if result["status"] == "planned":
            print(f"{result['input']} -> {' and '.join(result['outputs'])}")
        if "mse_x100" in result:
            from lfsr_cli.evaluation.depth_scores import as_text

            print(as_text(result))
