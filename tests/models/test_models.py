import numpy as np
import pytest
import torch

from lfsr_cli.errors import ModelError
from lfsr_cli.models.catalogue import SHIPPED, shipped_path
from lfsr_cli.models.checkpoints import load_network, read_tensors
from lfsr_cli.models.m2mt.config import M2MTConfig
from lfsr_cli.models.m2mt.layers import PixelAttention
from lfsr_cli.models.m2mt.network import M2MT
from lfsr_cli.models.spbp.network import SPBP, SPBPConfig


def parameters(network):
    return sum(tensor.numel() for tensor in network.parameters())


@pytest.mark.parametrize(
    ("name", "scale", "config", "count"),
    [
        ("m2mt", 4, M2MTConfig(4, 8), 3_986_400),
        ("m2mt", 2, M2MTConfig(2, 9), 4_444_560),
        ("photo", 4, M2MTConfig(4, 8), 3_986_400),
        ("photo", 2, M2MTConfig(2, 9), 4_444_560),
        ("spbp-s", 2, SPBPConfig(2, 16, 1), 24_448),
        ("spbp-m", 2, SPBPConfig(2, 16, 10), 159_088),
        ("spbp-l", 2, SPBPConfig(2, 32, 10), 629_440),
    ],
)
def test_shipped_checkpoints_describe_themselves(name, scale, config, count):
    network = load_network(shipped_path(name, scale))
    assert (network.config, parameters(network)) == (config, count)


@pytest.mark.parametrize("scale", [2, 4])
def test_m2mt_matches_the_published_code(shared, scale):
    patch = np.load(shared / "data/basiclfsr/one_patch.npz")
    output = load_network(shared / f"weights/m2mt_x{scale}.pth")(torch.from_numpy(patch["input"])[None])[0]
    assert np.abs(output.numpy() - patch[f"m2mt_x{scale}"])[..., 1:-1, 1:-1].max() < 1e-4


def test_m2mt_takes_any_size_and_trains():
    network = M2MT(M2MTConfig(scale=2, blocks=2, channels=16, correlation_width=24, views_per_side=3))
    output = network(torch.rand(2, 3, 3, 5, 7))
    output.square().mean().backward()
    assert output.shape == (2, 3, 3, 10, 14)
    assert all(tensor.grad.abs().sum() > 0 for name, tensor in network.named_parameters() if name.endswith("weight"))


def test_spbp_can_be_built_for_4x():
    assert SPBP(SPBPConfig(scale=4, features=8, groups=2))(torch.rand(1, 3, 5, 7)).shape == (1, 3, 20, 28)


def test_windowed_attention_is_attention_within_each_window():
    attention, tokens = PixelAttention(8, score_scale=1.0), torch.randn(2, 7, 12, 8)
    windowed = attention(tokens, window=6)
    torch.testing.assert_close(windowed[:, :4, 6:], attention(tokens[:, :4, 6:]))
    torch.testing.assert_close(windowed[:, 4:, :6], attention(tokens[:, 3:, :6])[:, 1:])


@pytest.mark.parametrize("model", [SHIPPED[1], SHIPPED[-1]], ids=lambda model: model.name)
@pytest.mark.parametrize("prefix", ["", "module."])
@pytest.mark.parametrize("wrapped", [False, True])
def test_pth_files_load_like_safetensors(tmp_path, model, prefix, wrapped):
    state = {prefix + key: tensor for key, tensor in read_tensors(model.path).items()}
    torch.save({"epoch": 3, "state_dict": state} if wrapped else state, tmp_path / "wrong_name_x9.pth")
    torch.testing.assert_close(
        load_network(tmp_path / "wrong_name_x9.pth").state_dict(), load_network(model.path).state_dict()
    )


def test_the_block_count_comes_from_the_keys(tmp_path):
    state = read_tensors(shipped_path("m2mt", 4))
    torch.save(
        {key: tensor for key, tensor in state.items() if not key.startswith(("body.6", "body.7"))}, tmp_path / "a.pth"
    )
    assert load_network(tmp_path / "a.pth").config.blocks == 6


@pytest.mark.parametrize("name", ["m2mt", "spbp-s"])
@pytest.mark.parametrize("fault", ["missing", "extra", "nan", "shape"])
def test_a_faulty_checkpoint_is_never_run(tmp_path, name, fault):
    state = read_tensors(shipped_path(name, 2))
    key = next(key for key in state if key.endswith(("linear_out.bias", "conv4.bias")))
    changes = {
        "extra": {"stranger.weight": torch.ones(1)},
        "nan": {key: state[key] * np.nan},
        "shape": {key: state[key][:3]},
    }
    state.update(changes[fault]) if fault in changes else state.pop(key)
    torch.save(state, tmp_path / "a.pth")
    with pytest.raises(ModelError, match=r"^[^\n]*a\.pth[^\n]*$"):
        load_network(tmp_path / "a.pth")


def test_a_checkpoint_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    torch.save({"state_dict": Trap()}, tmp_path / "a.pth")
    with pytest.raises(ModelError, match="plain tensors"):
        load_network(tmp_path / "a.pth")
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("name", ["a.pth", "a.safetensors"])
@pytest.mark.parametrize("content", [b"", b"not a checkpoint"])
def test_other_files_are_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ModelError):
        load_network(tmp_path / name)
