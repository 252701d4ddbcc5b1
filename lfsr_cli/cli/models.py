"""`lfsr models`."""

import lfsr_cli
from lfsr_cli.cli.command import Call, Json, command, print_json
from lfsr_cli.cli.reporting import print_table
from lfsr_cli.models.catalogue import WEIGHTS_FOLDER


@command(lfsr_cli.list_models)
def models(call: Call, as_json: Json = False) -> None:
    """List the trained networks that come with lfsr."""
    listed = call()
    if as_json:
        return print_json(listed)
    cells = [
        [row["name"], row["network"], row["purpose"], f"{row['scale']}x", f"{row['parameters']:,}"]
        for row in listed["models"]
    ]
    print_table(["name", "network", "for", "scale", "parameters"], cells, 3)
    print(
        "\n`auto` picks still, photo, m2mt or spbp-l for the input; `bicubic` uses no network. SPBP runs twice for 4x."
    )
    print(f"The weights other than still's are for research and personal use: see {WEIGHTS_FOLDER / 'README.md'}")
