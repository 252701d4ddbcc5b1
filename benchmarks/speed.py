"""Times `upscale` against the baseline in one run: python benchmarks/speed.py [SCALE [SIDE]]

The baseline is the same network in plain torch and fp32, under the published test loop.
"""

import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
import torch

from lfsr_cli.analysis.published_loop import run_published_loop
from lfsr_cli.imaging.colour import studio_luma
from lfsr_cli.lightfield import LightField
from lfsr_cli.models.catalogue import CLEAN, shipped_path
from lfsr_cli.models.checkpoints import load_network
from lfsr_cli.training.scenes import Layer, noise_texture, render
from lfsr_cli.upscaling.upscaler import Upscaler


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


scale, side = (int(argument) for argument in [*sys.argv[1:], *["4", "128"][len(sys.argv) - 1 :]])
views = render([Layer(noise_texture((side, side), np.random.default_rng(0)), 0.4)], (5, 5), (side, side))
upscaler, plain = Upscaler(scale=scale, device="cpu"), load_network(shipped_path(CLEAN, scale))
tuned = [seconds(lambda: upscaler.run(LightField.from_array(views)).stream.collect()) for _ in range(4)][1:]
with torch.inference_mode():
    run_published_loop(plain, studio_luma(views)[..., :16, :32], scale)
    baseline = seconds(lambda: run_published_loop(plain, studio_luma(views), scale))
median = statistics.median(tuned)
print(f"5x5 views of {side}x{side} at {scale}x on {upscaler.hardware}, {torch.get_num_threads()} threads")
print(f"baseline {baseline:.1f} s, upscale {median:.2f} s ({min(tuned):.2f} to {max(tuned):.2f})")
print(f"{baseline / median:.1f} times as fast")
