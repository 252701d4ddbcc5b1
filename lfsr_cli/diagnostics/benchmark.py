"""Measures the cost of each model that the options name, and its score if there are scenes."""

from collections.abc import Sequence
from importlib.metadata import version
from itertools import product
from typing import Any

import torch

from lfsr_cli.diagnostics.cost import measure_cost
from lfsr_cli.diagnostics.options import BenchOptions
from lfsr_cli.errors import InputError, UsageError
from lfsr_cli.evaluation.options import Degradation, EvaluateOptions
from lfsr_cli.evaluation.scenes import Truth
from lfsr_cli.evaluation.scoring import Evaluator
from lfsr_cli.formats.options import ReadOptions
from lfsr_cli.models.architectures import ARCHITECTURES
from lfsr_cli.models.catalogue import AUTO
from lfsr_cli.models.hardware import Hardware
from lfsr_cli.models.network import Size
from lfsr_cli.models.registry import Models, labelled
from lfsr_cli.progress import Progress, part_of


class Benchmark:
    """Making one loads the models and finds the scenes, so that a wrong one is reported before any work."""

    def __init__(self, truths: Sequence[Truth], options: BenchOptions, reading: ReadOptions) -> None:
        self._options = options
        self._hardware = Hardware.choose(options.device, options.precision)
        self._models = Models(
            options.trained, options.scale, options.model_file, views=options.angular, untrained_too=True
        )
        for blocks, width in product(options.blocks or [None], options.width or [None]):
            if blocks or width:
                network = ARCHITECTURES["m2mt"].untrained(self._models.scale, Size(blocks=blocks, width=width))
                name = f"untrained, {network.config.blocks} blocks, width {network.config.correlation_width}"
                self._models.add(name, network.eval().requires_grad_(False))
        self._labels = labelled(self._models.names, options.labels)
        self.evaluator = None
        if truths and options.trained:
            if AUTO in options.trained:
                raise UsageError("bench cannot score auto, which is not one network; leave out the scenes")
            files = [file for file in options.model_file if str(file) not in self._models.names]
            scoring = EvaluateOptions(
                models=options.trained,
                model_file=tuple(files),
                angular=options.angular,
                scale=self._models.scale,
                device=options.device,
            )
            self.evaluator = Evaluator(truths, scoring, Degradation(), reading)

    def run(self, progress: Progress) -> dict[str, Any]:
        names = self._models.names
        parts = 2 if self.evaluator else 1
        scores = self._scores(part_of(progress, 0, parts))
        results: list[dict[str, Any]] = []
        for name in names:
            results.append(measure_cost(self._models, name, self._options) | scores.get(name, {}))
            results[-1] |= self._models.hashes(name) | {"model": self._labels[name]}
            part_of(progress, parts - 1, parts)(len(results) / len(names))
        return {
            "lfsr_version": version("lfsr"),
            "scale": self._models.scale,
            "size": list(self._options.size),
            "device": str(self._hardware.device),
            "precision": " and ".join(dict.fromkeys(result["precision"] for result in results)),
            "threads": torch.get_num_threads(),
            "results": results,
        }

    def _scores(self, progress: Progress) -> dict[str, dict[str, float]]:
        if self.evaluator is None:
            return {}
        report = self.evaluator.run(progress).report
        if report["errors"]:
            raise InputError("not every scene could be scored")
        return {row["model"]: {"psnr": row["psnr"]} for row in report["overall"]}


def provenance(report: dict[str, Any]) -> str:
    text = "lfsr {lfsr_version}; views of {size[0]}x{size[1]} at {scale}x"
    if any("seconds" in result for result in report["results"]):
        text += "; timed on {device} in {precision}, with {threads} threads"
    return text.format(**report) + ("; scored in fp32" if any("psnr" in each for each in report["results"]) else "")
