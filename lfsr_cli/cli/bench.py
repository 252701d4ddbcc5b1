"""`lfsr bench`."""

from typing import Annotated, Any

from typer import Argument, Option

import lfsr_cli
from lfsr_cli.cli.command import Call, Json, command, print_json
from lfsr_cli.cli.reporting import print_table
from lfsr_cli.errors import Unwritten

_COLUMNS = {
    "parameters": ("parameters", "{:,}", 1),
    "gmacs": ("GMAC", "{:.2f}", 1),
    "gmacs_fvcore": ("as fvcore", "{:.2f}", 1),
    "peak_memory_bytes": ("memory MB", "{:.0f}", 1e6),
    "training_peak_memory_bytes": ("training MB", "{:.0f}", 1e6),
    "seconds": ("seconds", "{:.3f}", 1),
    "seconds_min": ("least", "{:.3f}", 1),
    "seconds_max": ("most", "{:.3f}", 1),
    "baseline_seconds": ("baseline s", "{:.2f}", 1),
    "speedup": ("times as fast", "{:.1f}", 1),
    "psnr": ("PSNR", "{:.2f}", 1),
}


@command(lfsr_cli.bench, everyday="--scale --model --model-file --size --count-only --baseline --overwrite")
def bench(
    call: Call,
    truths: Annotated[
        list[str] | None, Argument(metavar="TRUTH", help="If you give scenes, the models are also scored on them.")
    ] = None,
    plot: Annotated[
        str | None,
        Option(metavar="FIGURE", help="Plot cost against PSNR in this .png, .pdf or .svg file. It needs scenes."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure the size, operations, memory and time of networks.

    \b
    Examples:
      lfsr bench -s 4 --size 128x128 --baseline
      lfsr bench -s 4 --model-file MyNet.py --count-only
      lfsr bench -s 4 --blocks 4 --blocks 8 --width 64 --width 128
    """
    show = print_json if as_json else _print
    try:
        report = call(truths or (), plot=plot)
    except Unwritten as error:
        show(error.report)
        raise
    show(report)


def _print(report: dict[str, Any]) -> None:
    from lfsr_cli.diagnostics.benchmark import provenance

    results = report["results"]
    keys = [key for key in _COLUMNS if any(key in result for result in results)]

    def cell(result: dict[str, Any], key: str) -> str:
        _, form, unit = _COLUMNS[key]
        return form.format(result[key] / unit if unit != 1 else result[key]) if key in result else ""

    rows = [[result["model"], *(cell(result, key) for key in keys)] for result in results]
    print_table(["model", *(_COLUMNS[key][0] for key in keys)], rows, 1)
    print(f"\n{provenance(report)}. One GMAC is 2 GFLOP.")
