"""Listing, training and exporting networks."""

import logging
import os

from lfsr_cli.api.inputs import Data, Paths, as_paths
from lfsr_cli.formats.options import ReadOptions
from lfsr_cli.models.catalogue import SHIPPED
from lfsr_cli.models.options import ExportOptions
from lfsr_cli.options import AnyPath, Overwrite, spread_options
from lfsr_cli.progress import Progress, unreported
from lfsr_cli.training.options import TrainOptions

log = logging.getLogger(__name__)


@spread_options()
def list_models() -> Data:
    """Lists the shipped weights under `models`, as `lfsr models` does. It takes no arguments."""
    rows = [{**vars(model), "parameters": model.count_parameters(), "path": str(model.path)} for model in SHIPPED]
    return {"models": rows}


@spread_options(omit=("views",))
def train(
    data: Paths = (),
    *,
    out: AnyPath,
    progress: Progress = unreported,
    options: TrainOptions,
    reading: ReadOptions,
    overwrite: Overwrite = False,
) -> list[dict[str, float]]:
    """Trains or fine-tunes a network, and returns the history of its loss and its validation PSNR.

    Args:
        data: Light fields, photographs, or folders of them. With none, textures are generated.
        out: The folder for the checkpoints. The same call resumes a run from it.
        progress: A function that is told the share of the work that is done, from 0 to 1.
    """
    from lfsr_cli.formats.targets import Out
    from lfsr_cli.training.run import run_training

    return run_training(as_paths(data), Out.parse(out).path, options, reading, overwrite, progress)


@spread_options()
def export(model: AnyPath, out: AnyPath, *, options: ExportOptions, overwrite: Overwrite = False) -> None:
    """Writes a checkpoint that the papers' own code loads.

    Args:
        model: A name from `list_models`, or the path of a checkpoint.
        out: A .pth or .safetensors file.
    """
    from lfsr_cli.files import atomic
    from lfsr_cli.files.identity import Inputs
    from lfsr_cli.formats.targets import Out
    from lfsr_cli.models.checkpoints import load_network, read_record, save_checkpoint
    from lfsr_cli.models.registry import Models

    path = Out.parse(out).require_suffix((".pth", ".safetensors"), or_folder=False)
    name = os.fspath(model)
    checkpoint = Models([name], options.scale).checkpoint(name)
    Inputs([checkpoint]).protect_from([path])
    network = load_network(checkpoint)
    state = {key: tensor.half() if options.half else tensor for key, tensor in network.state_dict().items()}
    with atomic.staged_file(path, overwrite) as place:
        save_checkpoint(place, network, state, read_record(checkpoint))
    log.info("wrote %s", path)
