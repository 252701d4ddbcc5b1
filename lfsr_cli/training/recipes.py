"""How to train: each paper's recipe, and ours. Importing this is quick, for `--help`."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Recipe:
    network: str
    """Its name in `models.architectures`."""
    optimiser: str
    """It is adam, or muon, which takes the matrices and leaves the rest to Adam."""
    rate: float
    schedule: str
    """linear warms up, holds, and then falls to zero. The others are those of the papers and the toolbox."""
    batches: tuple[tuple[int, int], ...]
    """The side of the input patches and their count, taken in turn, so that the network does not learn one size."""
    steps: int
    degradation: str = "bicubic"
    """It is bicubic, capture, which imitates what a camera does to views, or sensor, which simulates the camera."""
    generated: float = 0.0
    """The share of samples that are layered scenes made from photographs."""
    extra_augmentation: bool = False
    """Whether to vary zoom, focus, depth, tone and the order of colours, besides flipping and transposing."""
    squared_loss: float = 0.0
    """How far the loss moves from L1 to RMSE over the second half."""
    decay: float = 0.0


_OURS = Recipe(
    "m2mt",
    "muon",
    2e-3,
    "linear",
    batches=((32, 8), (32, 8), (64, 2)),
    steps=41_000,
    generated=0.55,
    extra_augmentation=True,
    squared_loss=1.0,
    decay=0.08,
)
PRESETS = {
    "m2mt": _OURS,
    "photo": replace(_OURS, rate=9e-4, steps=12_000, degradation="capture", generated=0.7),
    "spbp": replace(_OURS, network="spbp", batches=((48, 32),), generated=0.0, squared_loss=0.5, decay=0.03),
    "still": replace(
        _OURS, network="still", batches=((40, 8),), steps=24_000, degradation="sensor", generated=1.0, decay=0.05
    ),
    # 65 epochs of about 9,000 patches, and 1,000 epochs of 40 crops from each of 800 images.
    "m2mt-paper": Recipe("m2mt", "adam", 2e-4, "last-drop", batches=((32, 4),), steps=146_000),
    # 51 epochs of the same patches.
    "basiclfsr": Recipe("m2mt", "adam", 2e-4, "slow-halving", batches=((32, 4),), steps=115_000),
    "spbp-paper": Recipe("spbp", "adam", 1e-4, "halving", batches=((48, 40),), steps=800_000),
}


def rate_factor(schedule: str, done: float) -> float:
    """Gives the share of the peak rate that applies when the share `done` of the budget is spent."""
    if schedule == "last-drop":
        return 1.0 if done < 60 / 65 else 0.1
    if schedule == "halving":
        return 0.5 ** int(5 * done)
    if schedule == "slow-halving":
        return 0.5 ** int(51 * done / 15)
    return min(1.0, 0.05 + done / 0.01, (1 - done) / 0.85)
