"""RGB PSNR of the central view for each --chroma method: python benchmarks/colour.py SCENE_FOLDER...

The middle 256 pixels of each scene are reduced by 2, after a blur of 0.75 pixels where noise is added.
"""

import sys

import numpy as np

import lfsr_cli
from lfsr_cli.evaluation.options import Degradation
from lfsr_cli.evaluation.scenes import make_scene
from lfsr_cli.imaging.colour import to_unit
from lfsr_cli.imaging.crops import central_region
from lfsr_cli.imaging.scores import psnr

fields = [lfsr_cli.load(path, views=5) for path in sys.argv[1:]]
truths = [to_unit(field.data[:, :, *central_region(field.data.shape[:4], 256)], field.white) for field in fields]
for noise in (0, 5):
    spoiling, model = Degradation(blur=0.75 if noise else 0, noise=noise), "photo" if noise else "m2mt"
    inputs = [make_scene(lfsr_cli.LightField(truth, 1.0), "", "", 2, spoiling).small for truth in truths]
    for method in ("bicubic", "guided", "network"):
        outputs = [lfsr_cli.upscale(small, 2, model, center_only=True, chroma=method).data[0, 0] for small in inputs]
        scores = [psnr(output, truth[2, 2]) for output, truth in zip(outputs, truths, strict=True)]
        print(f"noise {noise}/255, {model}, {method}: {np.mean(scores):.2f} dB", flush=True)
