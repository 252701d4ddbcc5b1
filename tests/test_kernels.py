import os
import subprocess
import sys

import pytest
import torch

from lfsr_cli.errors import ModelError, UsageError
from lfsr_cli.models import runtime
from lfsr_cli.models.catalogue import shipped_path
from lfsr_cli.models.checkpoints import load_network
from lfsr_cli.models.kernels.tuning import tuned_for_cpu
from lfsr_cli.models.m2mt import M2MT, M2MTConfig
from lfsr_cli.models.runtime import Engine, Hardware


@pytest.fixture(scope="module")
def network():
    return load_network(shipped_path("m2mt", 4))


@pytest.mark.parametrize("size", [(1, 1), (2, 43), (13, 7), (21, 18)])
def test_kernels_agree_with_plain_torch(network, size):
    luma = torch.rand(2, 5, 5, *size)
    tuned = tuned_for_cpu(network, torch.float32)
    assert type(tuned.tail) is not type(network.tail)
    torch.testing.assert_close(tuned.detail(luma, 16), network.detail(luma, 16), atol=2e-4, rtol=0)


@pytest.mark.parametrize(
    "config", [M2MTConfig(2, 1, 32, 48, 3), M2MTConfig(4, 1, 64, 160, 7), M2MTConfig(2, 1, 24, 20, 2)]
)
def test_kernels_serve_other_sizes_of_network(config):
    network = M2MT(config).requires_grad_(False)
    for tensor in network.parameters():
        tensor += 0.05 * torch.randn_like(tensor)  # so that no norm is the identity
    luma = torch.rand(1, config.views_per_side, config.views_per_side, 6, 9)
    torch.testing.assert_close(
        tuned_for_cpu(network, torch.float32).detail(luma), network.detail(luma), atol=1e-4, rtol=1e-4
    )


def test_kernels_of_the_other_vector_width_agree_too(tmp_path):
    """LLVM splits or joins vectors as the CPU needs, so either width runs anywhere. Also a first run's notice."""
    program = """
import logging, torch
from lfsr_cli.models import cpu
native = cpu.has_cpu_feature("avx512f")
cpu.has_cpu_feature = lambda name: not native
from lfsr_cli.models.kernels.tuning import tuned_for_cpu
from lfsr_cli.models.m2mt import M2MT, M2MTConfig
logging.basicConfig(level=logging.INFO)
network, luma = M2MT(M2MTConfig(blocks=1)).requires_grad_(False), torch.rand(1, 5, 5, 9, 11)
torch.testing.assert_close(tuned_for_cpu(network, torch.float32).detail(luma), network.detail(luma))
"""
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    result = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("Compiling the CPU kernels") == 1


@pytest.mark.parametrize("tuned", [True, False], ids=["cpu kernels", "as on a GPU"])
def test_bf16_is_close_to_fp32(network, monkeypatch, tuned):
    if not tuned:
        monkeypatch.setattr(Engine, "_prepare", lambda self, precision: self.network)
    luma = 0.4 + 0.2 * torch.rand(1, 5, 5, 6, 7)
    exact, rough = (Engine(network, Hardware.choose("cpu", precision))(luma) for precision in ("fp32", "bf16"))
    assert 1e-6 < (exact - rough).std() < 0.05 * exact.std()


def test_overflow_is_redone_in_fp32():
    network = load_network(shipped_path("spbp-s", 2))
    network.head[1].weight *= 1e6  # past fp16 in the middle, and back
    network.head[1].bias *= 1e6
    network.groups[0].up.weight /= 1e6
    rgb = torch.rand(1, 3, 8, 8)
    torch.testing.assert_close(Engine(network, Hardware.choose("cpu", "fp16"))(rgb), network(rgb))


def test_a_result_that_is_never_finite_is_an_error(network):
    with pytest.raises(ModelError, match="even in fp32"):
        Engine(network, Hardware.choose("cpu", "fp32"))(torch.full((1, 5, 5, 4, 4), torch.nan))


@pytest.mark.parametrize(("native", "expected"), [(True, "bf16"), (False, "fp32")])
def test_bf16_is_chosen_only_where_it_is_native(monkeypatch, native, expected):
    monkeypatch.setattr(runtime, "has_cpu_feature", lambda name: native)
    assert Hardware.choose("cpu").precision == expected


@pytest.mark.parametrize(("capability", "expected"), [((7, 5), "fp16"), ((9, 0), "bf16")])
def test_a_gpu_is_taken_when_present(monkeypatch, capability, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
    assert Hardware.choose() == Hardware(torch.device("cuda"), expected)
    with pytest.raises(UsageError, match="cuda:0"):
        Hardware.choose("cuda:1")
