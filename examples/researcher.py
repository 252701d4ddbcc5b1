"""Compares checkpoints on clean and noisy input: python examples/researcher.py SCENE [CHECKPOINT...]"""

import sys

import lfsr_cli

scene, checkpoints = lfsr_cli.load(sys.argv[1], views=5), sys.argv[2:] or ["m2mt", "photo"]
for noise in (0, 5):
    report = lfsr_cli.evaluate(scene, 4, checkpoints, noise=noise)
    for row in report["results"]:
        worst = min(map(min, row["psnr_per_view"]))
        print(f"noise {noise}/255  {row['model']:10} {row['psnr']:.2f} dB, worst view {worst:.2f} dB")
