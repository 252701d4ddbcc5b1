"""Times `lfsr convert` on full-size simulated captures, with its peak memory: python benchmarks/decode.py FOLDER"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
SIMULATE = """
import sys
from pathlib import Path
import numpy as np
from camera import F01, ILLUM, write_tar
from skimage import data

scene = (data.astronaut() / np.float32(255)) ** 2.2
for camera in (F01.but(width=3280, height=3280), ILLUM.but(width=7728, height=5368)):
    Path(sys.argv[1], camera.model + ".lfp").write_bytes(camera.capture(camera.expose(scene, 0.3)))
    write_tar(Path(sys.argv[1], camera.model + "-white.tar"), camera.white_files(1))
"""

folder = Path(sys.argv[1]).resolve()
folder.mkdir(parents=True, exist_ok=True)
if not (folder / "ILLUM-white.tar").exists():  # in a process of its own, whose memory is not inherited
    subprocess.run([sys.executable, "-c", SIMULATE, folder], cwd=ROOT / "tests", check=True)
for model in ("F01", "ILLUM"):
    for calibration in ([], ["--calibration", f"{model}-white.tar"]):
        command = ["-m", "lfsr_cli", "convert", f"{model}.lfp", "-o", "out.npy", "--overwrite", *calibration]
        _, _, usage = os.wait4(subprocess.Popen([sys.executable, *command], cwd=folder).pid, 0)
        print(f"peak memory {usage.ru_maxrss / 1e6:.2f} GB", flush=True)
