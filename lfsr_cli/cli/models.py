"""`lfsr models`."""

import json
import math

from lfsr_cli.cli import options
from lfsr_cli.cli.reporting import print_table, reporting
from lfsr_cli.models.catalogue import SHIPPED, WEIGHTS_FOLDER, ShippedModel


def models(as_json: options.Json = False) -> None:
    """List the shipped weights."""
    with reporting():
        rows = [{**vars(model), "parameters": _parameters(model), "path": str(model.path)} for model in SHIPPED]
        if as_json:
            return print(json.dumps({"models": rows}, indent=2))
        cells = [
            [row["name"], row["network"], row["purpose"], f"{row['scale']}x", f"{row['parameters']:,}"] for row in rows
        ]
        print_table(["name", "network", "for", "scale", "parameters"], cells, 3)
        print("\n`auto` picks photo, m2mt or spbp-l for the input; `bicubic` uses no network. SPBP runs twice for 4x.")
        print(f"The weights are for research and personal use: see {WEIGHTS_FOLDER / 'README.md'}")


def _parameters(model: ShippedModel) -> int:
    from safetensors import safe_open

    with safe_open(model.path, "numpy") as file:
        return sum(math.prod(file.get_slice(key).get_shape()) for key in file.keys())  # noqa: SIM118
