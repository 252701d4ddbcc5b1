"""The batch for each step. It does not depend on the steps before it, which makes a resume exact."""

import copy
import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lfsr_cli.errors import UsageError
from lfsr_cli.geometry.sectors import MIRRORS, mirrored_picture, mirrored_planes
from lfsr_cli.imaging.colour import to_studio_range
from lfsr_cli.imaging.resize import matlab_resize
from lfsr_cli.models.architectures import ARCHITECTURES
from lfsr_cli.training import samples
from lfsr_cli.training.captures import captured_sample, captured_views
from lfsr_cli.training.corpus import Corpus
from lfsr_cli.training.degradation import MARGIN, Chances, Pair, captured
from lfsr_cli.training.recipes import Recipe
from lfsr_cli.training.stock import Capture, Stock

_CAPTURE_TO_PATCH = 1.8
_SENSOR_GRIDS = range(2, 8)  # Both cameras have so many views a side.
_SENSOR_SHARE = 0.1  # So many of the generated scenes for `photo` go through the simulated sensor.


@dataclass(frozen=True)
class Batches(torch.utils.data.Dataset):
    corpus: Corpus
    recipe: Recipe
    scale: int
    seed: int
    rank: int = 0
    in_colour: bool = False
    """Whether light fields come as RGB (U, V, 3, H, W), and not as studio-range luma."""
    workers: int = 0
    """So many other processes make the batches."""

    def __post_init__(self) -> None:
        architecture = ARCHITECTURES[self.recipe.network]
        if not architecture.trains_on_views and self.corpus.scenes and not self.corpus.photographs:
            raise UsageError(f"{architecture.title} trains on photographs, and the data has only light fields")
        if architecture.trains_on_views and not (self.corpus.scenes or self.recipe.generated):
            raise UsageError("this preset trains on light fields alone, and the data has none")

    def __getitem__(self, step: int) -> tuple[Tensor, ...]:
        """Gives inputs and truths as the network has them, the weight of each plane, and which samples are ordinary."""
        patch, count = self.recipe.batches[step % len(self.recipe.batches)]
        make = self._light_field if ARCHITECTURES[self.recipe.network].trains_on_views else self._image
        if self.recipe.degradation == "sensor":
            make = functools.partial(self._capture, step)
        pairs = [make(patch, np.random.default_rng([self.seed, self.rank, step, index])) for index in range(count)]
        return tuple(
            torch.tensor(np.stack([getattr(pair, part) for pair in pairs], dtype=np.float32))
            for part in ("small", "truth", "weights", "is_ordinary")
        )

    def _light_field(self, patch: int, random: np.random.Generator) -> Pair:
        if not self.in_colour:
            pair = self._plane(self.corpus, patch, random)
            return replace(pair, small=to_studio_range(pair.small), truth=to_studio_range(pair.truth))
        # The same draws make the same scene in each colour.
        pairs = [self._plane(replace(self.corpus, channel=c), patch, copy.deepcopy(random)) for c in range(3)]
        parts: dict[str, Any] = {
            name: np.stack([getattr(pair, name) for pair in pairs], 2) for name in ("small", "truth", "weights")
        }
        return replace(pairs[0], **parts)

    def _plane(self, corpus: Corpus, patch: int, random: np.random.Generator) -> Pair:
        recipe = self.recipe
        side = (patch + 2 * MARGIN) * self.scale
        as_capture = recipe.degradation == "capture"
        if as_capture and corpus.views in _SENSOR_GRIDS and random.random() < _SENSOR_SHARE * recipe.generated:
            small, truth = captured_views(corpus, patch, self.scale, random)
            return Pair(small, truth, np.ones(truth.shape[:2]))
        if not corpus.scenes or random.random() < recipe.generated:
            truth = samples.layered_scene(corpus, side, 2.5 * self.scale if as_capture else 5.0, random)
            if not as_capture:  # Real truth carries noise that differs from view to view.
                truth += 0.015 * random.random() ** 3 * random.standard_normal(truth.shape, np.float32)
        else:
            truth = samples.real_crop(corpus, side, self.scale if as_capture else 2, recipe.extra_augmentation, random)
        truth = samples.turned(samples.varied_in_tone(truth, random) if recipe.extra_augmentation else truth, random)
        return (
            captured(np.ascontiguousarray(truth), self.scale, Chances(), random) if as_capture else self._reduced(truth)
        )

    @functools.cached_property
    def _stock(self) -> Stock:
        return Stock((self.seed, self.rank), max(1, self.workers))

    def _new_capture(self, side: int, random: np.random.Generator) -> Capture:
        return [part.astype(np.float16) for part in captured_sample(self.corpus, side, random)]

    def _capture(self, step: int, patch: int, random: np.random.Generator) -> Pair:
        side = round(_CAPTURE_TO_PATCH * patch)
        capture = self._stock.draw(self._new_capture, side, step, random)
        top, left = random.integers(side - patch + 1, size=2)
        planes, truth = (
            part[:, scale * top : scale * (top + patch), scale * left : scale * (left + patch)]
            for part, scale in zip(capture, (1, self.scale), strict=True)
        )
        for mirror in MIRRORS:
            if random.random() < 0.5:
                planes, truth = mirrored_planes(planes, mirror), mirrored_picture(truth, mirror)
        return Pair(planes, truth, np.ones(len(truth)))

    def _image(self, patch: int, random: np.random.Generator) -> Pair:
        varied = self.recipe.extra_augmentation
        picture = samples.photograph_crop(self.corpus, (patch + 2 * MARGIN) * self.scale, varied, random)
        planes = samples.turned(picture[None, None], random)[0, 0].transpose(2, 0, 1)
        pair = self._reduced(planes[random.permutation(3)] if varied and random.random() < 0.3 else planes)
        return Pair(np.round(255 * pair.small.clip(0, 1)) / 255, pair.truth, pair.weights)

    def _reduced(self, truth: np.ndarray) -> Pair:
        small = matlab_resize(truth[..., None], 1 / self.scale)[..., 0]
        edge = MARGIN * self.scale
        inside = small[..., MARGIN:-MARGIN, MARGIN:-MARGIN]
        return Pair(inside, truth[..., edge:-edge, edge:-edge], np.ones(truth.shape[:-2]))
