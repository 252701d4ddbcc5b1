"""The training loop, alone or as one of torchrun's processes."""

import contextlib
import itertools
import logging
import os
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from operator import attrgetter
from typing import Any

import numpy as np
import torch
from torch import Tensor, distributed, nn

from lfsr_cli.errors import ModelError
from lfsr_cli.imaging.scores import psnr_of_error
from lfsr_cli.models.engine import Engine
from lfsr_cli.models.hardware import Hardware
from lfsr_cli.models.network import Network, TrainableNetwork, bicubic_planes
from lfsr_cli.models.options import Precision
from lfsr_cli.progress import Progress
from lfsr_cli.training.batches import Batches
from lfsr_cli.training.optimiser import condition, make_optimisers
from lfsr_cli.training.recipes import rate_factor
from lfsr_cli.training.run_folder import RunFolder

log = logging.getLogger(__name__)

_CLIP = 0.25
_MOST_BAD_STEPS = 20
_VALIDATION_STEPS = 4


@dataclass(frozen=True)
class Plan:
    steps: int | None
    minutes: float | None
    """These count training itself, over all the sittings of a run."""
    reports: int
    """How many times to validate and save."""
    origin: dict[str, Any] = field(default_factory=dict)
    """The record gets these: the preset, the checkpoint that the run starts from, and any that it is held to."""


@contextlib.contextmanager
def process_group(hardware: Hardware) -> Iterator[tuple[Hardware, int]]:
    """Gives this process's hardware and rank."""
    if not distributed.is_available() or not distributed.is_torchelastic_launched():
        yield hardware, 0
        return
    if hardware.device.type == "cuda":
        hardware = Hardware(torch.device("cuda", int(os.environ["LOCAL_RANK"])), hardware.precision)
        torch.cuda.set_device(hardware.device)
    distributed.init_process_group("nccl" if hardware.device.type == "cuda" else "gloo")
    try:
        yield hardware, distributed.get_rank()
    finally:
        distributed.destroy_process_group()


class Trainer:
    def __init__(
        self,
        network: TrainableNetwork,
        fresh: bool,
        batches: Batches,
        validation: Batches,
        plan: Plan,
        hardware: Hardware,
        teacher: Network | None = None,
    ) -> None:
        """For ordinary samples, what the `teacher` gives takes the place of the truth."""
        self.batches = batches
        self.recipe = batches.recipe
        self.plan = plan
        self.hardware = hardware
        self._teacher = Engine(teacher, hardware) if teacher else None
        self._names = list(network.state_dict())
        condition(network.train(), fresh)
        self.network = network.to(hardware.device)
        self.optimisers = make_optimisers(network, self.recipe)
        self.scaler = torch.amp.GradScaler(hardware.device.type, enabled=hardware.precision == Precision.FP16)
        self.processes = (
            distributed.get_world_size() if distributed.is_available() and distributed.is_initialized() else 1
        )
        self._validation = [validation[step] for step in range(_VALIDATION_STEPS)] if batches.rank == 0 else []
        self.step = 0
        self.seconds = 0.0
        self.history: list[dict[str, float]] = []
        self.record = {
            "recipe": asdict(self.recipe),
            "network": asdict(network.config),
            "data": batches.corpus.summary(),
            "validation_data": validation.corpus.summary(),
            "budget": {"steps": plan.steps, "minutes": plan.minutes},
            "seed": batches.seed,
            "number_of_processes": self.processes,
            **plan.origin,
        }

    @property
    def done(self) -> float:
        return self.step / self.plan.steps if self.plan.steps else self.seconds / (60 * (self.plan.minutes or 1))

    def train(self, folder: RunFolder, overwrite: bool, progress: Progress) -> None:
        if state := folder.resume(self.record, overwrite):
            self._restore(state)
            log.info("resuming at step %d", self.step)
        model: nn.Module = self.network
        if self.processes > 1:
            model = nn.parallel.DistributedDataParallel(
                model, find_unused_parameters=self.network.description.is_outside
            )
        self._report(folder, None)
        loader = torch.utils.data.DataLoader(
            self.batches, None, sampler=itertools.count(self.step), num_workers=self.batches.workers
        )
        batches = iter(loader)
        losses = []
        bad_steps = 0
        while self.done < 1:
            started = time.perf_counter()
            reports = int(self.done * self.plan.reports)
            loss, sound = self._take_step(model, next(batches))
            bad_steps = 0 if sound else bad_steps + 1
            if bad_steps > _MOST_BAD_STEPS:
                raise ModelError(f"the gradients are not finite at step {self.step}; start again with a lower --rate")
            if sound:
                losses.append(loss)
            self.step += 1
            self.seconds += self._agreed(time.perf_counter() - started)
            progress(min(1.0, self.done))
            if int(self.done * self.plan.reports) > reports:
                self._report(folder, float(np.mean(losses)) if losses else None)
                losses = []

    def _take_step(self, model: nn.Module, batch: tuple[Tensor, ...]) -> tuple[float, bool]:
        """Gives the L1 loss, and whether the gradients were finite. If not, the weights stay as they are."""
        torch.manual_seed(hash((self.batches.seed, self.batches.rank, self.step)))  # Dropout then resumes exactly too.
        small, truth, weights, _ = (part.to(self.hardware.device) for part in self._held(*batch))
        error = self._output(model, small) - truth
        weights = weights.flatten(1)
        share = weights / (weights > 0).sum(1, keepdim=True)
        l1 = (share * error.abs().mean((-2, -1)).flatten(1)).sum(1).mean()
        rmse = ((share * weights * error.square().mean((-2, -1)).flatten(1)).sum(1) + 1e-8).sqrt().mean()
        squared = self.recipe.squared_loss * float(np.clip((self.done - 0.5) / 0.3, 0, 1))
        self.scaler.scale(torch.lerp(l1, 0.7 * rmse, squared)).backward()
        for optimiser in self.optimisers:
            self.scaler.unscale_(optimiser)
        most = _CLIP if self.recipe.optimiser == "muon" else torch.inf
        sound = bool(nn.utils.clip_grad_norm_(self.network.parameters(), most).isfinite())
        for optimiser in self.optimisers if sound else ():
            for group in optimiser.param_groups:
                group["lr"] = self.recipe.rate * rate_factor(self.recipe.schedule, self.done)
            optimiser.step()
        self.scaler.update()
        self.network.zero_grad()
        return l1.item(), sound

    def _held(self, small: Tensor, truth: Tensor, weights: Tensor, is_ordinary: Tensor) -> tuple[Tensor, ...]:
        """A short run on small batches would lose more on what the network already does well than it could gain."""
        if self._teacher and (held := is_ordinary > 0).any():
            truth[held] = bicubic_planes(small[held], self._teacher.description.scale) + self._teacher(small[held])
        return small, truth, weights, is_ordinary

    def _output(self, model: nn.Module, small: Tensor) -> Tensor:
        with self.hardware.differentiable():
            return model(small).float()

    @torch.no_grad()
    def _validate(self) -> float:
        """Gives the PSNR over the real views of some fixed patches."""
        scores: list[float] = []
        self.network.eval()
        for batch in self._validation:
            small, truth, weights, _ = (part.to(self.hardware.device) for part in batch)
            errors = (self._output(self.network, small) - truth).square().mean((-2, -1))
            is_real = (weights > 0).flatten(1)
            scores += map(psnr_of_error, ((errors.flatten(1) * is_real).sum(1) / is_real.sum(1)).tolist())
        self.network.train()
        return float(np.mean(scores))

    def _report(self, folder: RunFolder, loss: float | None) -> None:
        if self.batches.rank:
            return
        if not self.history or self.history[-1]["step"] < self.step:
            self.history.append(
                {"step": self.step, "psnr": self._validate(), **({} if loss is None else {"loss": loss})}
            )
            log.info(
                "step %d: validation %.2f dB%s", self.step, self.history[-1]["psnr"], f", L1 {loss:.5f}" if loss else ""
            )
        state = {
            "step": self.step,
            "seconds": self.seconds,
            "history": self.history,
            "network": self.network.state_dict(),
            "optimisers": [optimiser.state_dict() for optimiser in self.optimisers],
            "scaler": self.scaler.state_dict(),
        }
        weights = {name: attrgetter(name)(self.network).detach().cpu() for name in self._names}
        is_best = self.history[-1] is max(self.history, key=lambda entry: entry["psnr"])
        folder.save(self.record, state, self.network, weights, is_best)

    def _restore(self, state: dict[str, Any]) -> None:
        self.step, self.seconds, self.history = state["step"], state["seconds"], state["history"]
        self.network.load_state_dict(state["network"])
        for optimiser, saved in zip(self.optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        if state["scaler"]:
            self.scaler.load_state_dict(state["scaler"])

    def _agreed(self, seconds: float) -> float:
        """Takes the first process's clock, so that all take the same steps at the same rate."""
        if self.processes == 1:
            return seconds
        shared = torch.tensor(seconds, device=self.hardware.device)
        distributed.broadcast(shared, 0)
        return shared.item()
