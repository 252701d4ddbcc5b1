"""`lfsr attribute`."""

from typing import Annotated

from typer import Argument, Option

import lfsr_cli
from lfsr_cli.cli.command import Call, Json, command, print_json


@command(lfsr_cli.attribute)
def attribute(
    call: Call,
    source: Annotated[str, Argument(metavar="INPUT", help="The light field that the network enlarges.")],
    out: Annotated[str, Option("--out", "-o", metavar="FIGURE", help="Draw the map in this .png, .pdf or .svg file.")],
    as_json: Json = False,
) -> None:
    """Draw which input pixels a window of the output depends on.

    With several -m, it draws the models side by side.

    \b
    Example:
      lfsr attribute scene.mat --reduce -s 4 --at 200,150 -o map.png
    """
    facts = call(source, out=out)
    if as_json:
        print_json(facts)
    elif "results" in facts:
        print(
            *(f"{each['model']}: diffusion index {each['diffusion_index']:.2f}" for each in facts["results"]), sep="\n"
        )
    else:
        print(f"diffusion index {facts['diffusion_index']:.2f}")
