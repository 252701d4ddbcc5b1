"""The names of SPBP's tensors in the authors' checkpoints, which lfsr's own files share."""

TELLING_KEY = "block.upPac.0.weight"
KEY_OF_EACH_GROUP = r"block\.upPac\.\d+\.weight"
_OUTER_LAYERS = {
    "sub_mean": "subtract_mean",
    "add_mean": "add_mean",
    "conv_in": "first",
    "prelu1": "head.0",
    "feat_in": "head.1",
    "prelu2": "head.2",
    "block.prelu": "group_activation",
    "block.compress_out": "tail.0",
    "prelu3": "tail.1",
    "conv4": "tail.2",
    "prelu": "tail.4",
    "conv_out": "tail.5",
}


def layers(groups: int) -> dict[str, str]:
    """Maps their names to ours."""
    names = dict(_OUTER_LAYERS)
    for i in range(groups):
        names[f"block.upPac.{i}"] = f"groups.{i}.up"
        names[f"block.downBlocks.{i}"] = f"groups.{i}.down"
        names[f"block.uptranBlocks.{i}"] = f"groups.{i + 1}.squeeze_low"
        names[f"block.downtranBlocks.{i}"] = f"groups.{i + 1}.squeeze_high"
    return names
