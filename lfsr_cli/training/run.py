"""Sets up a training run from its options, and runs it."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lfsr_cli.files.identity import Inputs
from lfsr_cli.formats.options import ReadOptions
from lfsr_cli.formats.reading import Reader
from lfsr_cli.models.hardware import Hardware
from lfsr_cli.models.network import Colour
from lfsr_cli.models.options import USUAL_VIEWS
from lfsr_cli.parallel import cores
from lfsr_cli.progress import Progress
from lfsr_cli.training.batches import Batches
from lfsr_cli.training.corpus import load_corpus
from lfsr_cli.training.loop import Plan, Trainer, process_group
from lfsr_cli.training.options import TrainOptions
from lfsr_cli.training.run_folder import RunFolder
from lfsr_cli.training.starting_network import held_to, starting_network

log = logging.getLogger(__name__)

_MOST_WORKERS = 12
_VALIDATION_SEED = 2**32  # Every run is validated on the same patches.


def run_training(
    data: Sequence[Path], out: Path, options: TrainOptions, reading: ReadOptions, overwrite: bool, progress: Progress
) -> list[dict[str, float]]:
    """Gives the history of the loss and the validation PSNR."""
    recipe = options.recipe_for_outside_network if options.model_file else options.recipe
    network, origin = starting_network(options)
    folder, description = RunFolder(out, network.checkpoint_suffix), network.description
    views = description.views if network.trains_on_views else USUAL_VIEWS
    in_colour = network.trains_on_views and description.colour == Colour.RGB
    steps = None if options.minutes else options.steps or recipe.steps
    teacher, hold = held_to(options.hold, description) if options.hold else (None, {})
    plan = Plan(steps, options.minutes, options.reports, {"preset": options.preset, "start": origin} | hold)
    reader = Reader(reading, capture_views=views)
    corpus = load_corpus(data, reader, out, views, in_colour)
    log.info("%d light fields and %d photographs", len(corpus.scenes), len(corpus.photographs))
    held_out = load_corpus(options.validate, reader, out, views, in_colour) if options.validate else corpus
    checkpoints = [path for path in options.paths() if path.is_file()]
    Inputs([*corpus.paths, *held_out.paths, *checkpoints]).protect_from(folder.files)
    checks = replace(recipe, generated=0.0) if options.validate and held_out.scenes else recipe
    chosen = Hardware.choose(options.device, options.precision).among(description.precisions)
    with process_group(chosen) as (hardware, rank):
        workers = options.workers
        if workers is None:
            workers = 0 if hardware.device.type == "cpu" else min(_MOST_WORKERS, cores() - 1)
        batches = Batches(corpus, recipe, description.scale, options.seed, rank, in_colour, workers)
        validation = Batches(held_out, checks, description.scale, _VALIDATION_SEED, in_colour=in_colour)
        trainer = Trainer(network, options.start is None, batches, validation, plan, hardware, teacher)
        trainer.train(folder, overwrite, progress)
    log.info("wrote %s", folder.best)
    return trainer.history
