"""`lfsr train`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lfsr_cli.cli import options
from lfsr_cli.cli.reporting import log, reporting
from lfsr_cli.errors import UsageError
from lfsr_cli.training.recipes import PRESETS


def _count(name: str, text: str, most: int | None = None) -> object:
    return Option(name, min=1, max=most, metavar="N", help=text)


def train(
    out: Annotated[Path, Option("--out", "-o", metavar="FOLDER", help="For the checkpoints. A run resumes from it.")],
    data: Annotated[
        list[Path] | None, Argument(metavar="DATA", help="Light fields, photographs, or trees of them.")
    ] = None,
    preset: Annotated[str, Option(metavar="|".join(PRESETS), help="The recipe.")] = "m2mt",
    scale: options.Scale = None,
    start: Annotated[str | None, Option("--from", metavar="MODEL", help="Start from this name or checkpoint.")] = None,
    steps: Annotated[int | None, _count("--steps", "The budget.  [default: the preset's]")] = None,
    minutes: Annotated[float | None, Option(min=0.001, metavar="M", help="Or the budget as time.")] = None,
    validate: Annotated[
        list[Path] | None, Option(metavar="PATH", help="Data to validate on.  [default: unseen crops of DATA]")
    ] = None,
    reports: Annotated[int, _count("--reports", "How many times to validate and save.")] = 20,
    rate: Annotated[float | None, Option(min=0, metavar="R", help="The peak learning rate.")] = None,
    patch: Annotated[int | None, _count("--patch", "The side of the input patches.", 256)] = None,
    batch: Annotated[int | None, _count("--batch", "Patches a step, in each process.", 4096)] = None,
    blocks: Annotated[int | None, _count("--blocks", "M2MT-Net's blocks, or SPBP's groups.", 64)] = None,
    channels: Annotated[int | None, _count("--channels", "M2MT-Net's C, or SPBP's features.", 512)] = None,
    width: Annotated[int | None, _count("--width", "M2MT-Net's correlation width D.", 2048)] = None,
    ablation: Annotated[
        str | None, Option(metavar="spatial-attention|spatial-conv|view-conv", help="One of the paper's three.")
    ] = None,
    seed: Annotated[int, Option(min=0, metavar="N", help="For the starting weights and the samples.")] = 0,
    workers: Annotated[
        int | None, Option(min=0, metavar="N", help="Processes that make samples.  [default: 0 on a CPU]")
    ] = None,
    layout: options.InputLayout = None,
    grid: options.Grid = None,
    calibration: options.Calibration = None,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    overwrite: options.Overwrite = False,
    quiet: options.Quiet = False,
    verbose: options.Verbose = False,
) -> None:
    """Train or fine-tune M2MT-Net or SPBP.

    Photographs become the textures of generated light fields; with no DATA, textures are generated too. The same
    command resumes a run that was stopped.

    \b
    Examples:
      lfsr train scenes/ photographs/ -s 4 --minutes 60 -o run/
      lfsr train captures/ --preset photo --from photo --steps 2000 -o tuned/
      torchrun --nproc-per-node 4 -m lfsr_cli train scenes/ -o run/
    """
    with reporting(quiet or os.environ.get("RANK", "0") != "0", verbose) as reporter:
        from lfsr_cli.models.hardware import Hardware
        from lfsr_cli.parallel import cores
        from lfsr_cli.training import loop
        from lfsr_cli.training.batches import Batches
        from lfsr_cli.training.corpus import load_corpus
        from lfsr_cli.training.run_folder import RunFolder
        from lfsr_cli.training.starting_network import Size, starting_network

        if preset not in PRESETS:
            raise UsageError(f"unknown preset {preset!r}; use {', '.join(PRESETS)}")
        if steps and minutes:
            raise UsageError("give the budget as --steps or as --minutes, not both")
        recipe = PRESETS[preset]
        sizes = (
            recipe.batches
            if not (patch or batch)
            else ((patch or recipe.batches[0][0], batch or recipe.batches[0][1]),)
        )
        recipe = replace(recipe, batches=sizes, rate=recipe.rate if rate is None else rate)
        network, origin = starting_network(recipe.network, scale, start, Size(blocks, channels, width, ablation), seed)
        plan = loop.Plan(
            None if minutes else steps or recipe.steps, minutes, reports, {"preset": preset, "start": origin}
        )
        reading = options.reading(layout, grid, None, calibration, raw_views=5)
        corpus = load_corpus(data or [], reading)
        log.info("%d light fields and %d photographs", len(corpus.scenes), len(corpus.photographs))
        held_out = load_corpus(validate, reading) if validate else corpus
        checks = replace(recipe, generated=0.0) if validate and held_out.scenes else recipe
        with (
            loop.process_group(Hardware.choose(device, precision, training=True)) as (hardware, rank),
            reporter.progress() as progress,
        ):
            batches = Batches(corpus, recipe, network.config.scale, seed, rank)
            validation = Batches(held_out, checks, network.config.scale, seed=2**32)  # the same for every run
            trainer = loop.Trainer(network, start is None, batches, validation, plan, hardware)
            spare_cores = 0 if hardware.device.type == "cpu" else min(12, cores() - 1)
            trainer.train(RunFolder(out), overwrite, spare_cores if workers is None else workers, progress)
        log.info("wrote %s", out / "best.safetensors")
