"""Kernels check no bounds, so whatever calls one checks its arrays first."""

import numpy as np


def expect(array: np.ndarray, *shape: int | None) -> np.ndarray:
    """Gives `array` if it is contiguous float32 of this shape, in which None stands for any length."""
    fits = array.ndim == len(shape) and all(due in (None, side) for due, side in zip(shape, array.shape, strict=True))
    if not (fits and array.dtype == np.float32 and array.flags.c_contiguous):
        due = ", ".join("any" if side is None else str(side) for side in shape)
        order = "" if array.flags.c_contiguous else ", not contiguous"
        raise ValueError(f"this kernel takes contiguous float32 ({due}), and got {array.dtype} {array.shape}{order}")
    return array
