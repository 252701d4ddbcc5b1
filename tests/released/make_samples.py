"""Makes the samples of what a release stored and computed, from generated scenes and the shipped weights.

Run it from a checkout of that release, so that it imports the release's own code:

    PYTHONPATH=. python PATH/TO/make_samples.py PATH/TO/0.1.0.zip
"""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from lfsr_cli.analysis.scenes import Degradation, make_scene
from lfsr_cli.training.scenes import Layer, disc, noise_texture, render
from PIL import Image, ImageCms

import lfsr_cli
from lfsr_cli.cli.app import build_app
from lfsr_cli.lightfield import LightField, Metadata
from lfsr_cli.models.catalogue import shipped_path
from lfsr_cli.models.checkpoints import load_network
from lfsr_cli.training.run_folder import RunFolder

BATCHES = [
    "convert inputs -o converted",
    "convert inputs --to center -f jpeg --strip -o centres",
    "upscale inputs -m bicubic --views 2 -o large",
    "upscale inputs/array.npy --views all -m spbp-s -s 4 --to center -o by_network",
    "depth inputs/array.npy -o depths",
    "refocus inputs/array.npy --at 5,6 --aperture 0.5 -o refocused",
    "refocus inputs/array.npy --stack 2 -o stacks",
    "view inputs/array.npy --as-is -o pages",
]
TRAINING = "train --blocks 1 --channels 16 --width 16 --patch 4 --batch 1 --steps 4 --reports 2 --precision fp32 -o"


def scene(side: int, size: tuple[int, int]) -> np.ndarray:
    random = np.random.default_rng(0)
    front = Layer(noise_texture(size, random), 0.8, opacity=disc(size, (size[0] / 2, size[1] / 3), size[0] / 3))
    views = render([Layer(noise_texture(size, random), -0.6), front], (side, side), size)
    return (255 * views).round().astype(np.uint8)


def write_stored_forms() -> None:
    views = scene(3, (6, 8))[:2]
    tags = Image.Exif()
    tags.update({0x010F: "Maker", 0x8825: {1: "N", 2: (1.0, 2.0, 3.0)}})
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    metadata = Metadata(icc=profile, exif=tags.tobytes()[6:])
    for name in ("a.npy", "a.h5", "a.mat"):
        lfsr_cli.save(LightField(views / np.float32(20), 255.0, metadata), f"stored/{name}")
    lfsr_cli.save(LightField(views, 255.0, metadata), "stored/mosaic.png", "mosaic")
    lfsr_cli.save(LightField(views, 255.0, metadata), "stored/lenslet.tif", "lenslet")
    lfsr_cli.save(LightField(views, 255.0, metadata), "stored/tiff_views", image_format="tiff")
    lfsr_cli.save(views, "stored/plain_views")
    lfsr_cli.save(views[..., :2], "stored/grey_and_alpha")
    np.savez("stored/expected.npz", views=views, icc=profile, exif=metadata.exif + b"!")


def run_batches() -> None:
    views = scene(3, (14, 16))
    for name in ("array.npy", "folder", "folder_with_thumbs"):
        lfsr_cli.save(views, f"inputs/{name}")
    Path("inputs/folder/notes.txt").write_text("A stray file.")
    Path("inputs/folder_with_thumbs/Thumbs.db").write_text("Windows left this here.")
    lfsr_cli.save(views, "inputs/mosaic.png", "mosaic")
    for line in BATCHES:
        subprocess.run([sys.executable, "-m", "lfsr_cli", *line.split()], check=True)
    Path("commands.json").write_text(json.dumps({"batches": BATCHES, "training": TRAINING}))


def train_and_stop_halfway() -> None:
    build_app()([*TRAINING.split(), "calm"], standalone_mode=False)
    shutil.move("calm/history.json", "whole_history.json")
    shutil.rmtree("calm")
    save = RunFolder.save

    def save_and_stop(folder: RunFolder, record: dict, state: dict, *rest: object) -> None:
        save(folder, record, state, *rest)
        if state["step"]:
            raise KeyboardInterrupt

    RunFolder.save = save_and_stop
    build_app()([*TRAINING.split(), "run"], standalone_mode=False)
    for name in ("loss.png", "best.safetensors"):
        Path("run", name).unlink()


def compute_for_parity() -> None:
    truth = scene(5, (32, 40))
    arrays, scores = {"truth": truth}, {}
    for scale in (2, 4):
        small = make_scene(LightField(truth, 255.0), "", "", scale, Degradation()).small_luma
        network = load_network(shipped_path("m2mt", scale))
        arrays[f"reduced_x{scale}"] = small
        arrays[f"m2mt_x{scale}"] = network(torch.from_numpy(small)[None])[0, ::4, 1::2].numpy()
        for protocol in ("basiclfsr", "upscale"):
            report = lfsr_cli.evaluate(truth, scale, "m2mt", protocol=protocol, precision="fp32")
            scores[f"m2mt {scale} {protocol}"] = report["overall"]
        scores[f"spbp-l {scale} basiclfsr"] = lfsr_cli.evaluate(truth[2, 2], scale)["overall"]
    picture = torch.from_numpy(truth[2:3, 2, :12, :16] / np.float32(255)).permute(0, 3, 1, 2)
    arrays["spbp-l_x2"] = load_network(shipped_path("spbp-l", 2))(picture).numpy()
    np.savez("parity.npz", **arrays)
    Path("parity.json").write_text(json.dumps(scores, indent=1))


archive = Path(sys.argv[1]).absolute()
os.environ["PYTHONPATH"] = str(Path(lfsr_cli.__file__).parents[1])
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    write_stored_forms()
    run_batches()
    compute_for_parity()
    train_and_stop_halfway()
    shutil.make_archive(str(archive.with_suffix("")), "zip")
