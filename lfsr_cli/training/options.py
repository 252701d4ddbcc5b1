"""The options of `train`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from lfsr_cli.errors import UsageError
from lfsr_cli.models.options import Ablation, Angular, Arithmetic, Device, ModelName, Precision, Scale
from lfsr_cli.options import Choice, Many, Number, Option, Options, PathName
from lfsr_cli.training.recipes import PRESETS, Recipe


@dataclass(frozen=True, kw_only=True)
class TrainOptions(Options):
    heading = "Changing the recipe"

    preset: Annotated[
        str,
        Option(
            "Follow this recipe, which sets the network, the optimiser and how samples are made.", Choice(list(PRESETS))
        ),
    ] = "m2mt"
    scale: Scale = None
    start: Annotated[
        str | None,
        Option("Fine-tune this network: a name that `lfsr models` lists, or a checkpoint file.", ModelName(), "--from"),
    ] = None
    model_file: Annotated[
        Path | None,
        Option("Train the network of this Python file, which is written as for BasicLFSR.", PathName("FILE.py")),
    ] = None
    angular: Angular = None
    hold: Annotated[
        str | None,
        Option(
            "For samples with only blur and noise, learn what this network gives, so that a short run keeps that.",
            ModelName(),
        ),
    ] = None
    steps: Annotated[int | None, Option("Train for this many steps.", Number(1), default="the preset's")] = None
    minutes: Annotated[
        float | None,
        Option("Train for this many minutes, in place of a number of steps.", Number(0.001, metavar="M", whole=False)),
    ] = None
    validate: Annotated[
        tuple[Path, ...], Option("Validate on this data.", Many(PathName()), default="unseen crops of DATA")
    ] = ()
    reports: Annotated[int, Option("Validate and save this many times.", Number(1))] = 20
    rate: Annotated[float | None, Option("Use this peak learning rate.", Number(0, metavar="R", whole=False))] = None
    patch: Annotated[int | None, Option("Train on input patches of this many pixels a side.", Number(1, 256))] = None
    batch: Annotated[int | None, Option("Take this many patches a step, in each process.", Number(1, 4096))] = None
    blocks: Annotated[int | None, Option("Give the network this many blocks.", Number(1, 64))] = None
    channels: Annotated[int | None, Option("Give the network this many channels.", Number(1, 512))] = None
    width: Annotated[
        int | None,
        Option("Give M2MT-Net's attention over pixels this many channels, which its paper calls D.", Number(1, 2048)),
    ] = None
    ablation: Annotated[
        Ablation | None, Option("Replace one part of M2MT-Net, as its paper does in its ablations.", Choice(Ablation))
    ] = None
    seed: Annotated[int, Option("Draw the starting weights and the samples from this seed.", Number(0))] = 0
    workers: Annotated[
        int | None, Option("Make samples in this many other processes.", Number(0), default="0 on a CPU")
    ] = None
    device: Device = "auto"
    precision: Arithmetic = Precision.AUTO

    def check(self) -> None:
        if self.steps and self.minutes:
            raise UsageError("give the budget as --steps or as --minutes, not both")
        if self.model_file and (self.blocks or self.channels or self.width or self.ablation):
            raise UsageError("--model-file sets the network's size; leave out the options that change it")
        if self.angular and not self.model_file:
            raise UsageError("--angular is for a --model-file; lfsr's own networks have their own grids")
        if self.hold and self.preset != "photo":
            raise UsageError("--hold is for the samples of --preset photo")

    @property
    def recipe(self) -> Recipe:
        """The preset, with what the other options change in it."""
        recipe = PRESETS[self.preset]
        if self.patch or self.batch:
            patch, batch = recipe.batches[0]
            recipe = replace(recipe, batches=((self.patch or patch, self.batch or batch),))
        return recipe if self.rate is None else replace(recipe, rate=self.rate)

    @property
    def recipe_for_outside_network(self) -> Recipe:
        """Such a network takes light fields, and may work on one size of patch alone."""
        if PRESETS[self.preset].network != "m2mt":
            suited = ", ".join(name for name, recipe in PRESETS.items() if recipe.network == "m2mt")
            raise UsageError(f"the preset {self.preset} has no light fields for this network; take one of {suited}")
        return replace(self.recipe, batches=self.recipe.batches[:1])
