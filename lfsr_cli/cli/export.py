"""`lfsr export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lfsr_cli.cli import options
from lfsr_cli.cli.reporting import log, reporting
from lfsr_cli.errors import UsageError
from lfsr_cli.models.catalogue import AUTO, BICUBIC


def export(
    model: Annotated[str, Argument(metavar="MODEL", help="A name from `lfsr models`, or a checkpoint.")],
    out: Annotated[Path, Option("--out", "-o", metavar="FILE", help="A .pth or .safetensors file.")],
    scale: options.Scale = None,
    half: Annotated[bool, Option("--half", help="Store fp16, in half the space.")] = False,
    overwrite: options.Overwrite = False,
    quiet: options.Quiet = False,
    verbose: options.Verbose = False,
) -> None:
    """Write a checkpoint that the papers' own code loads.

    \b
    Example:
      lfsr export run/best.safetensors -o mine.pth
    """
    with reporting(quiet, verbose):
        from lfsr_cli.files import atomic
        from lfsr_cli.models.checkpoints import read_record, save_checkpoint
        from lfsr_cli.models.external import ExternalNetwork
        from lfsr_cli.models.registry import Models

        if (
            model in (AUTO, BICUBIC)
            or out.suffix not in (".pth", ".safetensors")
            or out.resolve() == Path(model).resolve()
        ):
            raise UsageError("export takes a trained network, and another file that ends in .pth or .safetensors")
        models = Models([model], scale)
        network = models.network(model)
        assert not isinstance(network, ExternalNetwork)
        state = {name: tensor.half() if half else tensor for name, tensor in network.state_dict().items()}
        with atomic.staged(out, overwrite) as place:
            save_checkpoint(place, network.config, state, read_record(models.path(model)))
        log.info("wrote %s", out)
