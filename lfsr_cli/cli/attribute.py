"""`lfsr attribute`."""

from typing import Annotated

from typer import Argument, Option

import lfsr_cli
from lfsr_cli.cli.command import Call, Json, command, print_json


@command(lfsr_cli.attribute, everyday="--scale --model --model-file --at --reduce --overwrite")
def attribute(
    call: Call,
    source: Annotated[str, Argument(metavar="INPUT", help="Give the light field that the network enlarges.")],
    out: Annotated[str, Option("--out", "-o", metavar="FIGURE", help="Draw the map in this .png, .pdf or .svg file.")],
    as_json: Json = False,
) -> None:
    """Show which input pixels a network relies on.

    It takes a small window of the enlarged central view, and shows how much each pixel of each input view adds to the
    detail there. With several -m, it draws the models side by side.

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
