"""Other people's networks, called as BasicLFSR calls them or as BasicLFSR-plus does."""

import copy
import inspect
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn

from lfsr_cli.errors import ModelError, UsageError
from lfsr_cli.models.model_file import ModelFile, blamed_on
from lfsr_cli.models.network import TRAINING_PATCH, Colour, Description, Network, TrainableNetwork, bicubic_planes
from lfsr_cli.models.options import SCALES, USUAL_VIEWS, Precision
from lfsr_cli.models.tensor_names import State, differences

_OTHER_GRIDS = (3, 7, 9, 2, 4, 6, 8)
_OURS = "network."


@dataclass(frozen=True)
class ExternalConfig:
    name: str
    scale: int
    views: int
    takes_rgb: bool
    """Whether it takes (B, 3, U, V, H, W) and returns a dict with `SR`. Otherwise it takes a mosaic of luma."""
    sha256: str | None = None


class ExternalNetwork(TrainableNetwork):
    title = "the model file's network"
    trains_on_views = True
    gains: ClassVar = {}
    checkpoint_suffix = ".pth"

    def __init__(
        self, network: nn.Module, config: ExternalConfig, start: Callable[[nn.Module], Any] | None = None
    ) -> None:
        """`start` sets the weights of one of its layers for training."""
        super().__init__()
        self.network, self.config, self._start = network, config, start
        # It is known to work only in fp32, and on the patches that it was trained on.
        self.description = Description(
            scale=config.scale,
            views=config.views,
            colour=Colour.RGB if config.takes_rgb else Colour.LUMA,
            tile=TRAINING_PATCH,
            overlap=0,
            precisions=(Precision.FP32,),
            is_outside=True,
        )

    @classmethod
    def of_file(cls, file: ModelFile, scale: int, views: int) -> Self:
        config = ExternalConfig(file.path.name, scale, views, file.follows_plus, file.sha256)
        return cls(file.build(scale, views), config, file.weights_init)

    @classmethod
    def of_module(cls, module: nn.Module, views: int) -> Self:
        """Finds how it is called, and its scale, by trying it on one patch."""
        failures = []
        for takes_rgb in (False, True):
            trial = cls(module, ExternalConfig(type(module).__name__, 1, views, takes_rgb))
            try:
                with torch.no_grad():
                    patch = torch.rand(1, *trial.description.planes, TRAINING_PATCH, TRAINING_PATCH)
                    out = trial._called(patch)
            except ModelError as error:
                failures.append(error)
                continue
            if (scale := out.shape[-1] / TRAINING_PATCH / (1 if takes_rgb else views)) in SCALES:
                return cls(module, ExternalConfig(trial.config.name, int(scale), views, takes_rgb))
        cause = f" ({failures[0]})" if failures else ""
        raise ModelError(
            f"{type(module).__name__} enlarges neither a mosaic nor (B, 3, U, V, H, W) 2 or 4 times{cause}"
        )

    def forward(self, inputs: Tensor) -> Tensor:
        batch, side, scale = len(inputs), self.config.views, self.config.scale
        height, width = (scale * length for length in inputs.shape[-2:])
        out = self._called(inputs)
        due = (
            (batch, 3, side, side, height, width) if self.config.takes_rgb else (batch, 1, side * height, side * width)
        )
        if out.shape != due:
            raise ModelError(
                f"{self.config.name}: its network gives {tuple(out.shape)} where {due} is due; check its scale"
            )
        return out.movedim(1, 3) if self.config.takes_rgb else out.reshape(batch, side, -1, side, width).transpose(2, 3)

    def detail(self, inputs: Tensor, window: int | None = None, margin: int = 0) -> Tensor:
        return self(inputs) - bicubic_planes(inputs, self.description.scale)

    def to_checkpoint(self, state: State, for_authors: bool) -> State:
        return {key.removeprefix(_OURS): tensor for key, tensor in state.items()}

    def initialise(self) -> None:
        with blamed_on(self.config.name):
            self.network.apply(self._start or (lambda layer: None))

    def _called(self, inputs: Tensor) -> Tensor:
        side = self.config.views
        takes_info = len(inspect.signature(self.network.forward).parameters) > 1
        if self.config.takes_rgb:
            arguments = inputs.movedim(3, 1).clone(memory_format=torch.contiguous_format), None
        else:
            mosaic = inputs.transpose(2, 3).reshape(len(inputs), 1, side * inputs.shape[3], -1)
            arguments = mosaic, [side, side]  # type: ignore[assignment]
        with blamed_on(self.config.name):
            out = self.network(*arguments[: 1 + takes_info])
            return torch.as_tensor(out["SR"] if isinstance(out, dict) else out)


def as_network(module: nn.Module, views: int | None) -> Network:
    """Gives a copy of a Python caller's module, whose own mode and device therefore stay as they are."""
    own = copy.deepcopy(module).eval().requires_grad_(False).cpu()
    return own if isinstance(own, Network) else ExternalNetwork.of_module(own, views or USUAL_VIEWS)


def load_external(
    file: ModelFile, checkpoint: Path, state: State, record: dict[str, Any], scale: int | None, views: int | None
) -> ExternalNetwork | str:
    """Builds the file's network at the scale and grid that the tensors fit, or else says how they differ.

    Where several fit, the checkpoint's own record or name decides, and then the user's `scale`.
    """
    recorded = record.get("network") or {}
    named_grid, named_scale = (re.search(pattern, checkpoint.name) for pattern in (r"_(\d+)x\1_", r"_([24])x_"))
    views = views or recorded.get("views") or (int(named_grid[1]) if named_grid else None)
    wanted = recorded.get("scale") or (int(named_scale[1]) if named_scale else scale)
    mismatches: list[dict[str, list[str]]] = []
    for side in [views] if views else (USUAL_VIEWS, *_OTHER_GRIDS):
        fitting = {}
        for network in _built(file, side, scale, is_likely=not mismatches):
            own = network.network.state_dict()
            for tensors in _spellings(state):
                mismatches.append(differences(own, tensors))
                if not mismatches[-1]:
                    network.network.load_state_dict(tensors)
                    fitting[network.config.scale] = network.eval()
        if len(fitting) > 1 and not wanted:
            raise UsageError(f"{checkpoint}: its tensors fit both scales; give -s")
        if fitting:
            return fitting.get(wanted or 0) or next(iter(fitting.values()))
    closest = min(mismatches, key=lambda kinds: sum(map(len, kinds.values())))
    return "; ".join(
        f"{kind} {', '.join(keys[:3])}" + (f" and {len(keys) - 3} more" if len(keys) > 3 else "")
        for kind, keys in closest.items()
    )


def _built(file: ModelFile, views: int, scale: int | None, is_likely: bool) -> list[ExternalNetwork]:
    """A network may support one scale or grid only, so a failure counts only for the one that is asked for."""
    networks = []
    for each in SCALES:
        try:
            networks.append(ExternalNetwork.of_file(file, each, views))
        except ModelError:
            if is_likely and (each == scale or (each == SCALES[-1] and not networks)):
                raise
    return networks


def _spellings(state: State) -> Iterator[State]:
    """A network that was saved inside a trainer has that one's name for it in front of every key."""
    yield state
    if len({key.partition(".")[0] for key in state}) == 1:
        yield {key.partition(".")[2]: tensor for key, tensor in state.items()}
