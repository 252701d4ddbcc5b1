"""Prints the tables of docs/performance.md: python benchmarks/speed.py SCRATCH_FOLDER [TABLE...]

It takes 25 minutes on two cores, with 16 GB of memory and 10 GB of disk. Leave the machine alone meanwhile.
"""

import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import torch

import lfsr_cli
from lfsr_cli.imaging.colour import studio_luma, to_unit
from lfsr_cli.models.engine import Engine
from lfsr_cli.models.hardware import Hardware
from lfsr_cli.models.network import TRAINING_PATCH
from lfsr_cli.models.registry import Models
from lfsr_cli.upscaling.tiles import spans

Rows = Iterator[list[str]]
SIZES = {"small": "5x5x64x96", "medium": "5x5x434x625", "large": "9x9x1024x1024", "huge": "17x17x1024x1024"}
CAPTURES = 16


@dataclass(frozen=True)
class Run:
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{seconds(self.seconds)}, {self.gigabytes:.1f} GB"


def seconds(value: float) -> str:
    return f"{value:.{2 if value < 1 else 1 if value < 20 else 0}f} s"


def command(line: str) -> Run:
    """From start to exit, with its peak resident memory. One that is quick is the median of five."""

    def once() -> Run:
        shutil.rmtree("out", ignore_errors=True)
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [sys.executable, "-m", "lfsr_cli", *line.split()], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.005)
        if process.returncode:
            raise SystemExit(f"lfsr {line} failed")
        return Run(time.perf_counter() - started, peak / 1e9)

    first = once()
    return first if first.seconds > 1 else sorted([first, *(once() for _ in range(4))], key=lambda run: run.seconds)[2]


def call(function: Callable[..., object], *arguments: object, **options: object) -> float:
    started = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - started


def bench(options: str) -> dict[str, float]:
    line = f"bench -m auto --size 128x128 --device cpu --repeats 5 --json -q {options}"
    return json.loads(subprocess.check_output([sys.executable, "-m", "lfsr_cli", *line.split()]))["results"][0]


def against_the_baseline() -> Rows:
    def row(work: str, baseline: float, ours: float, memory: str = "") -> list[str]:
        return [work, seconds(baseline), seconds(ours), f"{baseline / ours:.1f}", memory]

    yield ["work", "baseline", "lfsr", "times as fast", "memory"]
    default = Hardware.choose("cpu").precision
    for scale in (2, 4):
        quick = bench(f"-s {scale} --baseline")
        baseline = quick["baseline_seconds"]
        yield row(f"5x5x128x128 at {scale}x, {default}", baseline, quick["seconds"])
        yield row("the same in fp32", baseline, bench(f"-s {scale} --precision fp32")["seconds"])
    lfsr_cli.evaluate("small.npy", 4, device="cpu")
    yield row(
        "`evaluate` of that size in fp32, from Python", baseline, call(lfsr_cli.evaluate, "truth.npy", 4, device="cpu")
    )
    run = command("evaluate truth.npy -s 4 --device cpu")
    yield row("the same as a whole command", baseline, run.seconds, f"{run.gigabytes:.1f} GB")
    for work, source, precision in (
        ("8-bit 5x5x434x625 to PNG views", "medium.npy", default),
        ("the same", "medium.npy", "fp32"),
        ("raw Illum to 16-bit PNG views", "ILLUM.lfp", default),
    ):
        run = command(f"upscale {source} -s 4 --to views -o out --device cpu --precision {precision}")
        pixels = lfsr_cli.load(Path("out", source).with_suffix(""), views=1).data[..., 0].size / 16
        work = f"{work} at 4x, {precision}, whole command"
        yield row(work, baseline * pixels / 128**2, run.seconds, f"{run.gigabytes:.1f} GB")
    photograph, plain = lfsr_cli.load("2mp.jpg"), Models(["spbp-l"]).network("spbp-l")
    halves = torch.from_numpy(to_unit(photograph.data[0], 255)).permute(0, 3, 1, 2).chunk(2, 3)
    baseline = sum(call(plain, half) for half in halves)
    for precision in dict.fromkeys((default, "fp32")):
        lfsr_cli.upscale(photograph.data[0, 0, :64, :64], device="cpu", precision=precision)
        ours = call(lfsr_cli.upscale, photograph, device="cpu", precision=precision)
        yield row(f"SPBP-L on 2 megapixels, {precision}", baseline, ours)
    run = command("upscale 24mp.jpg -o out --device cpu")
    yield row("SPBP-L on 24 megapixels, whole command", 12 * baseline, run.seconds, f"{run.gigabytes:.1f} GB")
    plain_run, run = (training_step(precision) for precision in ("plain", default))
    yield row("a step of `train -s 4` on 2 patches", plain_run.seconds, run.seconds, f"{run.gigabytes:.1f} GB")
    line = "attribute medium.npy -s 4 -o out/a.png --device cpu --precision"
    plain_run, run = (command(f"{line} {precision}") for precision in ("plain", default))
    yield row("`attribute -s 4`, whole command", plain_run.seconds, run.seconds, f"{run.gigabytes:.1f} GB")


def training_step(precision: str) -> Run:
    line = f"train -s 4 --patch 32 --batch 2 --reports 1 -o out --device cpu --precision {precision} --steps"
    short, long = (command(f"{line} {steps}") for steps in (1, 6))
    return Run((long.seconds - short.seconds) / 5, long.gigabytes)


def gpu() -> Rows:
    if not torch.cuda.is_available():
        return
    yield ["work", "time"]
    network, batch = "5x5x434x625 at 4x, network only", "raw Illum to one picture at 4x, each of a batch"
    engine = Engine(Models(["photo"], 4).network("photo"), Hardware.choose("cuda"))
    luma = torch.from_numpy(studio_luma(to_unit(np.load("medium.npy"), 255)))[None]
    rows, columns = (spans(side, engine.description.tile, engine.description.overlap, 4) for side in luma.shape[3:])
    tiles = [luma[..., y.pixels, x.pixels].contiguous() for y in rows for x in columns]
    times = [sum(call(engine, tile, TRAINING_PATCH) for tile in tiles) for _ in range(5)]
    yield [f"{network}, {torch.cuda.get_device_name()}", seconds(statistics.median(times))]
    Path("card").mkdir(exist_ok=True)
    for number in range(CAPTURES):
        shutil.copy("ILLUM.lfp", f"card/{number}.lfp")
    yield [batch, seconds(command("upscale card -s 4 --to center -o out --device cuda:0").seconds / CAPTURES)]


def files() -> Rows:
    """Each through `convert`, from or to .npy, and then through `save` or `load` alone."""
    sizes = ("small", "medium", "huge")
    yield ["form", *(f"{verb} {SIZES[size]}" for size in sizes for verb in ("write", "read"))]
    for form, name in {
        **{form: f"a.{form}" for form in ("npy", "h5", "mat")},
        **{"views": "a", "mosaic": "a.png", "lenslet": "a.png"},
    }.items():
        cells = []
        for size in sizes:
            data, path = np.load(f"{size}.npy"), Path("saved", name)
            saving = call(lfsr_cli.save, data, path, form)
            writing = command(f"convert {size}.npy --to {form} -o {Path('out', name)}")
            reading = command(f"convert {path} -o out/a.npy")
            cells += [f"{writing} ({seconds(saving)})", f"{reading} ({seconds(call(lfsr_cli.load, path))})"]
            shutil.rmtree("saved")
        yield [form, *cells]


def captures() -> Rows:
    yield ["camera", "`convert`", "with a white image", "`load`", "`info`"]
    for camera in ("F01", "ILLUM"):
        line = f"convert {camera}.lfp -o out/a.npy"
        runs = command(line), command(f"{line} --calibration {camera}-white.tar")
        loading = call(lfsr_cli.load, f"{camera}.lfp")
        yield [camera, *map(str, runs), seconds(loading), seconds(command(f"info {camera}.lfp").seconds)]


def features() -> Rows:
    sizes = ("small", "medium", "large")
    yield ["command", *(SIZES[size] for size in sizes)]
    for line in (
        "info {}",
        "depth {} -o out",
        "refocus {} -o out",
        "view {} --as-is -o out",
        "convert {} --to animation -o out",
        "convert {} --to quilt -o out",
        "upscale {} -m bicubic -o out",
        "evaluate {} -m bicubic --protocol upscale",
    ):
        name = line.replace(" {}", "").removesuffix(" -o out")
        yield [f"`{name}`", *(str(command(line.format(f"{size}.npy"))) for size in sizes)]
    scoring = (call(lfsr_cli.evaluate, f"{size}.npy", 2, "bicubic", protocol="upscale") for size in sizes)
    yield ["that `evaluate` from Python", *map(seconds, scoring)]


def pictures() -> Rows:
    yield ["from a raw capture, at 4x", "Illum", "F01"]
    for line in (
        "upscale {} -s 4 --to center -f jpeg -o out",
        "refocus {} -s 4 --aperture 2 -f jpeg -o out",
        "view {} -s 4 -o out",
        "upscale {} -s 4 --to video -o out",
    ):
        name = line.replace(" {}", "").replace(" -s 4", "").removesuffix(" -o out")
        yield [f"`{name}`", *(str(command(line.format(f"{camera}.lfp"))) for camera in ("ILLUM", "F01"))]


def others() -> Rows:
    yield ["work", "time"]
    yield ["`--help`", seconds(command("--help").seconds)]
    line = "upscale small.npy -s 4 -o out"
    yield ["`upscale -s 4` of 5x5x64x96", str(command(line))]
    lfsr_cli.upscale("small.npy", 4)
    yield ["the same from Python, after a first call", seconds(call(lfsr_cli.upscale, "small.npy", 4))]
    shutil.rmtree("kernels", ignore_errors=True)
    os.environ["NUMBA_CACHE_DIR"] = "kernels"
    yield ["the same command on its first run, which compiles", str(command(line))]
    del os.environ["NUMBA_CACHE_DIR"]


def main(folder: Path, wanted: list[str]) -> None:
    if not (inputs := folder / "inputs").exists():
        subprocess.run([sys.executable, Path(__file__).with_name("inputs.py"), inputs], check=True)
    os.chdir(inputs)
    for table in (against_the_baseline, gpu, files, captures, pictures, features, others):
        if table.__name__ in (wanted or [table.__name__]):
            print(f"\n{table.__name__}\n")
            for number, row in enumerate(table()):
                print("|", " | ".join(row), "|" + ("\n" + "|---" * len(row) + "|") * (number == 0), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
