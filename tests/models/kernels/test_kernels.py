import contextlib
import os
import re
import subprocess
import sys

import numba
import numpy as np
import pytest
import torch
from numba.core import caching

from lfsr_cli.errors import ModelError
from lfsr_cli.models import hardware
from lfsr_cli.models.catalogue import shipped_path
from lfsr_cli.models.checkpoints import load_network
from lfsr_cli.models.engine import Engine
from lfsr_cli.models.hardware import Hardware
from lfsr_cli.models.kernels.cpu.buffers import recycled
from lfsr_cli.models.kernels.cpu.compiling import kernel
from lfsr_cli.models.kernels.cpu.direct_convolution import DirectLayer
from lfsr_cli.models.kernels.cpu.int16_pairs import add_pair_products
from lfsr_cli.models.kernels.cpu.vectors import load, store
from lfsr_cli.models.m2mt.config import M2MTConfig
from lfsr_cli.models.m2mt.network import M2MT
from lfsr_cli.models.options import Precision
from lfsr_cli.models.processor import has_cpu_feature
from lfsr_cli.models.spbp.network import SPBP, SPBPConfig
from lfsr_cli.models.still.network import Still, StillConfig


@pytest.fixture(scope="module")
def network():
    return load_network(shipped_path("m2mt", 4))


@pytest.fixture(autouse=True)
def _work_that_does_not_divide_evenly():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


PRECISIONS = pytest.mark.parametrize("precision", ["fp32", "int16"])


def assert_agree(tuned, plain, precision):
    """int16 errs by some thousandths of what the network adds."""
    torch.testing.assert_close(tuned, plain, atol=1e-4 if precision == "fp32" else 0.02 * plain.abs().max(), rtol=1e-4)
    assert (tuned - plain).square().mean().sqrt() < (1e-4 if precision == "fp32" else 4e-3) * plain.abs().max()


def with_cpu_kernels(network, precision):
    return network.prepared_for(Hardware.choose("cpu", Precision(precision)))


def disturbed(network):
    """So that no norm is the identity and no bias is zero."""
    for tensor in network.requires_grad_(False).parameters():
        tensor += 0.05 * torch.randn_like(tensor)
    return network


@PRECISIONS
@pytest.mark.parametrize("size", [(1, 1), (2, 43), (13, 7), (21, 18)])
def test_kernels_agree_with_plain_torch(network, size, precision):
    luma = torch.rand(2, 5, 5, *size)
    tuned = with_cpu_kernels(network, precision)
    assert type(tuned.tail) is not type(network.tail)
    assert_agree(tuned.detail(luma, 16), network.detail(luma, 16), precision)


@PRECISIONS
@pytest.mark.parametrize(
    "config", [M2MTConfig(2, 1, 32, 48, 3), M2MTConfig(4, 1, 64, 160, 7), M2MTConfig(2, 1, 24, 20, 2)]
)
def test_kernels_serve_other_sizes_of_network(config, precision):
    network, luma = disturbed(M2MT(config)), torch.rand(1, config.views_per_side, config.views_per_side, 6, 9)
    assert_agree(with_cpu_kernels(network, precision).detail(luma), network.detail(luma), precision)


@PRECISIONS
@pytest.mark.parametrize(("name", "size"), [("spbp-l", (23, 41)), ("spbp-m", (1, 1)), ("spbp-s", (9, 2))])
def test_spbp_kernels_agree_with_plain_torch(name, size, precision):
    plain, centred = load_network(shipped_path(name, 2)), 100 * torch.randn(2, 3, *size)
    tuned = with_cpu_kernels(plain, precision)
    assert tuned is not plain
    assert_agree(tuned.residual(centred) / 255, plain.residual(centred) / 255, precision)


@pytest.mark.parametrize("margin", [1, 3, 8])
def test_a_margin_changes_nothing_inside_it(network, margin):
    luma, inside = torch.rand(1, 5, 5, 19, 21), (..., *[slice(4 * margin, -4 * margin)] * 2)
    tuned = with_cpu_kernels(network, "fp32")
    torch.testing.assert_close(tuned.detail(luma, None, margin)[inside], tuned.detail(luma)[inside])


def test_an_spbp_that_the_kernels_cannot_compute_stays_plain():
    steep = SPBP(SPBPConfig(2, 16, 1)).requires_grad_(False)
    steep.group_activation.weight.fill_(1.5)
    for network in (steep, SPBP(SPBPConfig(4, 16, 1)), SPBP(SPBPConfig(2, 24, 1))):
        assert with_cpu_kernels(network, "fp32") is network


@pytest.mark.parametrize("level", [0.0, 1e-12, -1.0, 1e12])
def test_int16_sums_do_not_overflow_on_the_worst_input(level):
    maps, weight = np.full((1, 1, 3, 2048), level, np.float32), torch.ones(16, 1, 2048)
    weight[1, 0, 1:] = 0
    out = DirectLayer([(0, 0, 0, 0)], weight, None, 1.0, True)(maps, np.empty((1, 3, 16), np.float32))
    np.testing.assert_allclose(out[0, 0], level * weight.sum((1, 2)), rtol=1e-3)


@pytest.mark.skipif(not has_cpu_feature("avx2"), reason="int16 is the default only with AVX2")
def test_llvm_finds_the_instruction_for_int16_products():
    """Without it the results are the same, but several times slower."""

    @numba.njit
    def product(rows):
        store(rows, (0, 0), add_pair_products(load(rows, (0, 0), 16), rows[1, 0], load(rows, (2, 0), 16)))

    product(np.zeros((3, 16), np.float32))
    assert re.search("vpmaddwd|vpdpwssd", product.inspect_asm(product.signatures[0]))


def test_a_buffer_is_reused_only_when_nothing_refers_to_it():
    part = torch.from_numpy(recycled((4, 16))[1:])[1:]
    address = part.data_ptr() - 2 * 16 * 4
    other = recycled((4, 16))
    assert other.ctypes.data != address
    del part
    assert recycled((2, 16)).ctypes.data == address


def test_a_kernel_runs_where_no_cache_can_be_written(monkeypatch):
    def refuse(self):
        raise PermissionError

    def double(numbers):
        numbers[0] *= 2

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    kernel(double)(numbers := np.ones(1))
    assert numbers[0] == 2


def test_kernels_of_the_other_vector_width_agree_too(tmp_path):
    """LLVM splits or joins vectors as the CPU needs, so either width runs anywhere. Also a first run's notice."""
    program = """
import logging, torch
from lfsr_cli.models import processor as cpu
native = cpu.has_cpu_feature("avx512f")
cpu.has_cpu_feature = lambda name: not native
from lfsr_cli.models.kernels.cpu.substitution import with_cpu_kernels
from lfsr_cli.models.m2mt.config import M2MTConfig
from lfsr_cli.models.m2mt.network import M2MT
logging.basicConfig(level=logging.INFO)
torch.manual_seed(0)
network, luma = M2MT(M2MTConfig(blocks=1)).requires_grad_(False), torch.rand(1, 5, 5, 9, 11)
plain = network.detail(luma)
tuned = with_cpu_kernels(network, "int16")
torch.testing.assert_close(tuned.detail(luma), plain, atol=0.02 * plain.abs().max(), rtol=0)
"""
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    result = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("Compiling the CPU kernels") == 1


@pytest.mark.parametrize("tuned", [True, False], ids=["cpu kernels", "as on a GPU"])
def test_bf16_is_close_to_fp32(network, monkeypatch, tuned):
    if not tuned:
        monkeypatch.setattr(M2MT, "prepared_for", lambda self, hardware: self)
    luma = 0.4 + 0.2 * torch.rand(1, 5, 5, 6, 7)
    exact, rough = (Engine(network, Hardware.choose("cpu", precision))(luma) for precision in ("fp32", "bf16"))
    assert 1e-6 < (exact - rough).std() < 0.05 * exact.std()


def test_overflow_is_redone_in_fp32():
    network = load_network(shipped_path("spbp-s", 2))
    rgb = 1e4 * torch.rand(1, 3, 8, 8)  # Its layers then pass the range of fp16, as they did not in its trial.
    torch.testing.assert_close(
        Engine(network, Hardware.choose("cpu", "fp16"))(rgb), network.detail(rgb), atol=0.1, rtol=0
    )


def test_a_result_that_is_never_finite_is_an_error(network):
    with pytest.raises(ModelError, match="even in fp32"):
        Engine(network, Hardware.choose("cpu", "fp32"))(torch.full((1, 5, 5, 4, 4), torch.nan))


@pytest.mark.parametrize(("features", "expected"), [((), "fp32"), (("avx2",), "int16")])
def test_a_precision_is_chosen_only_where_it_is_native(monkeypatch, features, expected):
    monkeypatch.setattr(hardware, "has_cpu_feature", lambda name: name in features)
    assert Hardware.choose("cpu").precision == expected


@PRECISIONS
@pytest.mark.parametrize("name", ["m2mt", "still"])
def test_the_kernels_give_torchs_gradients(name, precision):
    """The weights are seeded, since in so small a network one rounded value that crosses a ReLU counts for much."""
    network = M2MT(M2MTConfig(2, 1, 16, 16)) if name == "m2mt" else Still(StillConfig(16, 1))
    inputs = torch.rand(2, *network.description.planes, 9, 14, requires_grad=True)

    def gradients(context):
        with context:
            outputs = network(inputs)
        return torch.autograd.grad(outputs.square().mean(), [inputs, *network.parameters()])

    plain = gradients(contextlib.nullcontext())
    with torch.profiler.profile() as profile:
        tuned = gradients(Hardware.choose("cpu", Precision(precision)).differentiable())
    assert "_ConvolutionBackward" in {event.key for event in profile.key_averages()}
    for ours, torchs in zip(tuned, plain, strict=True):
        assert (ours - torchs).norm() < (1e-3 if precision == "fp32" else 0.05) * torchs.norm() + 1e-7
