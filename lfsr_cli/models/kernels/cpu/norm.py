"""LayerNorm for the kernels, with its gain and bias folded into the layer that follows."""

import numpy as np

from lfsr_cli.models.kernels.cpu.compiling import routine
from lfsr_cli.models.kernels.cpu.matmul import COLUMN_BLOCK
from lfsr_cli.models.kernels.cpu.vectors import full, load, store, total


@routine
def normalise(x: np.ndarray, out: np.ndarray, epsilon: float) -> None:
    rows, channels = x.shape
    share = np.float32(1 / channels)
    for row in range(rows):
        sums = squares = full(0.0, COLUMN_BLOCK)
        for c in range(0, channels, COLUMN_BLOCK):
            part = load(x, (row, c), COLUMN_BLOCK)
            sums += part
            squares += part * part
        mean = total(sums) * share
        variance = max(total(squares) * share - mean * mean, np.float32(0))
        gain = np.float32(1) / np.sqrt(variance + np.float32(epsilon))
        for c in range(0, channels, COLUMN_BLOCK):
            store(out, (row, c), (load(x, (row, c), COLUMN_BLOCK) - mean) * gain)
