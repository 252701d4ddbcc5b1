"""Linear layers on any number of rows."""

import numpy as np

from lfsr_cli.models.kernels.cpu.compiling import kernel
from lfsr_cli.models.kernels.cpu.matmul import ROW_BLOCK, copy_rows, in_whole_blocks, matmul, scratch

_RUN = 24 * ROW_BLOCK  # So many rows share one pass over the weights.


@kernel
def products(
    start: int, stop: int, inputs: np.ndarray, weights: np.ndarray, outputs: np.ndarray, accumulate: bool
) -> None:
    """Sets outputs[n] to inputs[n] @ weights[n] on some rows, or adds that. A side with one entry serves every n."""
    last_inputs, last_outputs = scratch((ROW_BLOCK, inputs.shape[2])), scratch((ROW_BLOCK, outputs.shape[2]))
    spare = scratch((_RUN, inputs.shape[2] // 2))
    for first in range(start, stop, _RUN):
        end = min(first + _RUN, stop)
        whole = end - (end - first) % ROW_BLOCK
        for view in range(len(weights)):
            source, target = inputs[view % len(inputs)], outputs[view % len(outputs)]
            matmul(source[first:whole], weights[view], target[first:whole], accumulate, 1.0, spare)
            if whole < end:
                copy_rows(source[whole:end], last_inputs)
                copy_rows(target[whole:end], last_outputs)
                matmul(in_whole_blocks(last_inputs, end - whole), weights[view], last_outputs, accumulate, 1.0, spare)
                copy_rows(last_outputs, target[whole:end])
