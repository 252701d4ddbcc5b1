"""Linear layers on any number of rows."""

import numpy as np

from lfsr_cli.models.kernels.cpu.arrays import block, scratch
from lfsr_cli.models.kernels.cpu.compiling import kernel
from lfsr_cli.models.kernels.cpu.matmul import ROW_BLOCK, copy_rows, in_whole_blocks, made_ready, multiply

_RUN = 24 * ROW_BLOCK  # So many rows share one pass over the weights.


@kernel
def products(
    start: int, stop: int, inputs: np.ndarray, weights: np.ndarray, outputs: np.ndarray, accumulate: bool
) -> None:
    """Sets outputs[n] to inputs[n] @ weights[n] on some rows, or adds that. A side with one entry serves every n."""
    last_inputs, last_outputs = scratch((ROW_BLOCK, inputs.shape[2])), scratch((ROW_BLOCK, outputs.shape[2]))
    spare = scratch((_RUN, inputs.shape[2] // 2))
    first = start
    while first < stop:
        count = min(_RUN, stop - first)
        is_whole = count >= ROW_BLOCK
        count -= count % ROW_BLOCK * is_whole
        ready, unit = spare, np.float32(1)
        for view in range(len(weights)):
            source = block(inputs[min(view, len(inputs) - 1)], first, 0, count)
            target = block(outputs[min(view, len(outputs) - 1)], first, 0, count)
            if not is_whole:
                copy_rows(source, last_inputs)
                copy_rows(target, last_outputs)
                source = in_whole_blocks(last_inputs, count)
            if view < len(inputs):
                ready, unit = made_ready(source, weights[view], spare)
            multiply(ready, unit, weights[view], target if is_whole else last_outputs, accumulate, 1.0)
            if not is_whole:
                copy_rows(last_outputs, target)
        first += count
