"""The Triton kernel runs on a CUDA card if there is one, and otherwise in Triton's interpreter, which has no bf16."""

import copy
import logging
import os
import subprocess
import sys

import pytest
import torch

from lfsr_cli.models.catalogue import shipped_path
from lfsr_cli.models.checkpoints import load_network
from lfsr_cli.models.kernels.cuda.substitution import put_in_cuda_kernel
from lfsr_cli.models.m2mt.layers import ViewTransformer

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@pytest.fixture
def kernels():
    pytest.importorskip("triton")
    from lfsr_cli.models.kernels.cuda import view_transformer

    return view_transformer


@pytest.fixture
def network():
    network = load_network(shipped_path("m2mt", 4))
    del network.blocks[1:]  # the interpreter is slow
    return network.to(DEVICE)


@pytest.mark.parametrize(("views", "channels"), [(25, 48), (9, 16), (49, 72)])
def test_the_kernel_agrees_with_plain_torch(kernels, views, channels):
    plain, x = ViewTransformer(channels).requires_grad_(False).to(DEVICE), torch.randn(2, views, 1, 3, channels)
    for tensor in plain.parameters():
        tensor += 0.1 * torch.randn_like(tensor)
    expected, found = plain(x.to(DEVICE)), kernels.TritonViewTransformer(plain, torch.float16)(x.to(DEVICE))
    torch.testing.assert_close(found.float(), expected, atol=0.02 * expected.std().item(), rtol=0)


def test_a_kernel_that_passes_its_check_is_used(kernels, network):
    tuned, luma = copy.deepcopy(network), torch.rand(1, 5, 5, 2, 3, device=DEVICE)
    put_in_cuda_kernel(tuned, torch.float16)
    assert isinstance(tuned.blocks[0].view_transformer, kernels.TritonViewTransformer)
    with torch.autocast(DEVICE, torch.float16):
        found = tuned.detail(luma)
    torch.testing.assert_close(found, network.detail(luma), atol=1e-3, rtol=0)


@pytest.mark.parametrize("fault", ["missing", "wrong", "NaN", "failing"])
def test_plain_torch_takes_over_from_a_faulty_kernel(kernels, network, monkeypatch, caplog, fault):
    plain = network.blocks[0].view_transformer
    forwards = {"wrong": lambda _, x: 1.1 * plain(x), "NaN": lambda _, x: x * torch.nan, "failing": lambda _, x: 1 / 0}
    if fault == "missing":
        monkeypatch.delitem(sys.modules, kernels.__name__)
        monkeypatch.setitem(sys.modules, "triton", None)
    else:
        monkeypatch.setattr(kernels.TritonViewTransformer, "forward", forwards[fault])
    with caplog.at_level(logging.INFO, "lfsr_cli"):
        put_in_cuda_kernel(network, torch.float16)
    assert network.blocks[0].view_transformer is plain
    assert "without the GPU kernel" in caplog.text


def test_the_kernel_compiles_for_real_cards(kernels, tmp_path):
    """For Ampere and Hopper, within the shared memory that every card has. No card is needed for that."""
    program = """
import triton
from triton.backends.compiler import GPUTarget
from lfsr_cli.models.kernels.cuda.view_transformer import OPTIONS, sizes, transform
types = dict(x="*bf16", out="*bf16", weights="*bf16", biases="*fp32", pixels="i32", epsilon="fp32")
source = triton.compiler.ASTSource(transform, types | dict.fromkeys(sizes(25, 48), "constexpr"), sizes(25, 48))
for card in (80, 90):
    assert triton.compile(source, GPUTarget("cuda", card, 32), OPTIONS).metadata.shared <= 48 * 1024
"""
    environment = {**os.environ, "TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    result = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
