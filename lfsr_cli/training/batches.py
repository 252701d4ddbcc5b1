"""The batch for each step. It does not depend on the steps before it, which makes a resume exact."""

import copy
import functools
import itertools
from collections.abc import Callable, Iterator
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
from lfsr_cli.training.samples import Random
from lfsr_cli.training.stock import Stock

_PATCHES_A_CAPTURE = 32
_SAMPLES_A_SCENE = 4
_LAYERED, _THROUGH_SENSOR = range(2)
_CAPTURE_TO_PATCH = 1.8
_SENSOR_GRIDS = range(2, 8)  # Both cameras have so many views a side.
_SENSOR_SHARE = 0.3  # So many of the generated scenes for `photo` go through the simulated sensor.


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
    reuses_scenes: bool = False
    """Whether a generated scene serves several samples. A card would otherwise wait for the processor to draw them."""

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
        make = self._capture if self.recipe.degradation == "sensor" else make
        pairs = [
            make(step, patch, np.random.default_rng([self.seed, self.rank, step, index])) for index in range(count)
        ]
        return tuple(
            torch.tensor(np.stack([getattr(pair, part) for pair in pairs], dtype=np.float32))
            for part in ("small", "truth", "weights", "is_ordinary")
        )

    def starting_at(self, step: int, pinned: bool) -> Iterator[tuple[Tensor, ...]]:
        """Goes on for ever. A card takes `pinned` memory faster."""
        steps = itertools.count(step)
        return iter(torch.utils.data.DataLoader(self, None, sampler=steps, num_workers=self.workers, pin_memory=pinned))

    @functools.cached_property
    def _stock(self) -> Stock:
        return Stock((self.seed, self.rank), max(1, self.workers))

    def _samples_a_step(self, patch: int) -> float:
        return sum(count for side, count in self.recipe.batches if side == patch) / len(self.recipe.batches)

    def _light_field(self, step: int, patch: int, random: Random) -> Pair:
        if not self.in_colour:
            pair = self._plane(self.corpus, step, patch, random)
            return replace(pair, small=to_studio_range(pair.small), truth=to_studio_range(pair.truth))
        # The same draws make the same scene in each colour.
        pairs = [self._plane(replace(self.corpus, channel=c), step, patch, copy.deepcopy(random)) for c in range(3)]
        parts: dict[str, Any] = {
            name: np.stack([getattr(pair, name) for pair in pairs], 2) for name in ("small", "truth", "weights")
        }
        return replace(pairs[0], **parts)

    def _plane(self, corpus: Corpus, step: int, patch: int, random: Random) -> Pair:
        def generated[Scene](kind: int, make: Callable[[Random], Scene]) -> Scene:
            if not self.reuses_scenes:
                return make(random)
            share = recipe.generated * (_SENSOR_SHARE if kind == _THROUGH_SENSOR else 1)
            new_a_step = share * self._samples_a_step(patch) / _SAMPLES_A_SCENE
            return self._stock.draw((kind, patch, corpus.channel or 0), make, new_a_step, step, random)

        recipe = self.recipe
        side = (patch + 2 * MARGIN) * self.scale
        as_capture = recipe.degradation == "capture"
        if as_capture and corpus.views in _SENSOR_GRIDS and random.random() < _SENSOR_SHARE * recipe.generated:
            views = generated(_THROUGH_SENSOR, functools.partial(captured_views, corpus, patch, self.scale))
            small, truth = (samples.turned(part, copy.deepcopy(random)) for part in views)
            return Pair(small, truth, np.ones(truth.shape[:2]))
        if not corpus.scenes or random.random() < recipe.generated:
            reach = 2.5 * self.scale if as_capture else 5.0
            truth = generated(_LAYERED, functools.partial(samples.layered_scene, corpus, side, reach))
            if not as_capture:  # Real truth carries noise that differs from view to view.
                truth = truth + 0.015 * random.random() ** 3 * random.standard_normal(truth.shape, np.float32)
        else:
            truth = samples.real_crop(corpus, side, self.scale if as_capture else 2, recipe.extra_augmentation, random)
        truth = samples.turned(samples.varied_in_tone(truth, random) if recipe.extra_augmentation else truth, random)
        return (
            captured(np.ascontiguousarray(truth), self.scale, Chances(), random) if as_capture else self._reduced(truth)
        )

    def _capture(self, step: int, patch: int, random: Random) -> Pair:
        """A capture costs as much as a step on a CPU, so many patches are cut from each."""

        def make(random: Random) -> list[np.ndarray]:
            return [part.astype(np.float16) for part in captured_sample(self.corpus, side, random)]

        side = round(_CAPTURE_TO_PATCH * patch)
        capture = self._stock.draw((side,), make, self._samples_a_step(patch) / _PATCHES_A_CAPTURE, step, random)
        top, left = random.integers(side - patch + 1, size=2)
        planes, truth = (
            part[:, scale * top : scale * (top + patch), scale * left : scale * (left + patch)]
            for part, scale in zip(capture, (1, self.scale), strict=True)
        )
        for mirror in MIRRORS:
            if random.random() < 0.5:
                planes, truth = mirrored_planes(planes, mirror), mirrored_picture(truth, mirror)
        return Pair(planes, truth, np.ones(len(truth)))

    def _image(self, step: int, patch: int, random: Random) -> Pair:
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
