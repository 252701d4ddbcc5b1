"""`lfsr bench`."""

import json
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from lfsr_cli.cli import options
from lfsr_cli.cli.reporting import print_table, reporting
from lfsr_cli.errors import InputError, UsageError
from lfsr_cli.models.catalogue import AUTO, BICUBIC, CLEAN

_COLUMNS = {
    "parameters": ("parameters", "{:,}", 1),
    "gmacs": ("GMAC", "{:.2f}", 1),
    "peak_memory_bytes": ("memory MB", "{:.0f}", 1e6),
    "training_peak_memory_bytes": ("training MB", "{:.0f}", 1e6),
    "seconds": ("seconds", "{:.3f}", 1),
    "seconds_min": ("least", "{:.3f}", 1),
    "seconds_max": ("most", "{:.3f}", 1),
    "baseline_seconds": ("baseline s", "{:.2f}", 1),
    "speedup": ("times as fast", "{:.1f}", 1),
    "psnr": ("PSNR", "{:.2f}", 1),
}


def bench(
    truths: Annotated[
        list[Path] | None, Argument(metavar="TRUTH", help="Scenes on which to score the models too.")
    ] = None,
    models: options.ModelList = None,
    scale: options.Scale = None,
    blocks: Annotated[
        list[int] | None, Option(min=1, max=64, metavar="N", help="An untrained M2MT-Net this deep. May be repeated.")
    ] = None,
    widths: Annotated[
        list[int] | None, Option("--width", min=1, max=2048, metavar="D", help="Likewise for the correlation width.")
    ] = None,
    size: Annotated[str, Option(metavar="HxW", help="Of the input views.")] = "32x32",
    baseline: Annotated[
        bool, Option("--baseline", help="Also time plain fp32 torch under the published loop.")
    ] = False,
    repeats: Annotated[int, Option(min=1, metavar="N", help="Timed runs, after one to warm up.")] = 3,
    plot: Annotated[Path | None, Option(metavar="FIGURE", help="Plot cost against PSNR; needs scenes.")] = None,
    model_files: options.ModelFiles = None,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    verbose: options.Verbose = False,
) -> None:
    """Measure parameters, multiply-adds, memory and time.

    \b
    Examples:
      lfsr bench -s 4 --size 128x128 --baseline
      lfsr bench -s 4 --blocks 4 --blocks 8 --width 64 --width 128
    """
    with reporting(quiet, verbose) as reporter:
        from importlib.metadata import version

        import torch

        from lfsr_cli.diagnostics.cost import measure_cost
        from lfsr_cli.documents import figures
        from lfsr_cli.evaluation import scoring as evaluation
        from lfsr_cli.files import atomic
        from lfsr_cli.models.hardware import Hardware
        from lfsr_cli.models.m2mt import M2MT, PUBLISHED
        from lfsr_cli.models.registry import Models

        trained, view_size = models or ([] if blocks or widths else [CLEAN]), options.pair(size, "--size")
        if BICUBIC in trained or (AUTO in trained and truths):
            raise UsageError("bench measures networks, so not bicubic; and it cannot score auto")
        if max(view_size) > 4096:
            raise UsageError(f"--size is at most 4096 a side, not {size}")
        if plot:
            if not (truths and trained):
                raise UsageError("--plot needs scenes, and trained models to score on them")
            figures.check_figure_name(plot)
            atomic.check_replaceable(plot, overwrite)
        chosen, hardware = Models(trained, scale, model_files or ()), Hardware.choose(device, precision)
        published = PUBLISHED[chosen.scale]
        sizes = product(blocks or [published.blocks], widths or [published.correlation_width])
        for depth, width in sizes if blocks or widths else ():
            network = M2MT(replace(published, blocks=depth, correlation_width=width))
            chosen.add(f"untrained, {depth} blocks, width {width}", network.eval().requires_grad_(False))
        scores = {}
        if truths and trained:
            settings = evaluation.Settings(trained, scale=chosen.scale, model_files=model_files or (), device=device)
            with reporter.progress() as progress:
                scored = evaluation.evaluate(truths, settings, progress).report
            if scored["errors"]:
                raise InputError("not every scene could be scored")
            scores = {row["model"]: {"psnr": row["psnr"]} for row in scored["overall"]}
        results = []
        with reporter.progress() as progress:
            for name in chosen.names:
                cost = measure_cost(chosen, name, hardware, view_size, repeats, baseline)
                results.append({**cost, **scores.get(name, {}), "weights_sha256": chosen.sha256(name)})
                progress(len(results) / len(chosen.names))
        run = {
            "lfsr_version": version("lfsr"),
            "scale": chosen.scale,
            "size": view_size,
            "device": str(hardware.device),
            "precision": hardware.precision,
            "threads": torch.get_num_threads(),
        }
        note = f"lfsr {version('lfsr')}; views of {size} at {chosen.scale}x; {hardware}, {run['threads']} threads"
        if as_json:
            print(json.dumps({**run, "results": results}, indent=2))
        else:
            _print(results, note)
        if plot:
            with atomic.staged(plot, overwrite) as place:
                figures.draw_cost(place, [result for result in results if "psnr" in result], note)


def _print(results: list[dict[str, Any]], note: str) -> None:
    keys = [key for key in _COLUMNS if any(key in result for result in results)]

    def cell(result: dict[str, Any], key: str) -> str:
        _, form, unit = _COLUMNS[key]
        return form.format(result[key] / unit if unit != 1 else result[key]) if key in result else ""

    rows = [[result["model"], *(cell(result, key) for key in keys)] for result in results]
    print_table(["model", *(_COLUMNS[key][0] for key in keys)], rows, 1)
    print(f"\n{note}. One GMAC is 2 GFLOP.")
