"""Each device and kernel is tried before use, and lfsr goes on with the next best when one fails."""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import torch

import lfsr_cli
from lfsr_cli import memory
from lfsr_cli.errors import UsageError
from lfsr_cli.models import devices, hardware, trials
from lfsr_cli.models.engine import Engine
from lfsr_cli.models.hardware import PLAIN_CPU, Hardware
from lfsr_cli.models.kernels.cpu import gradients, tail
from lfsr_cli.models.m2mt.config import M2MTConfig
from lfsr_cli.models.m2mt.network import M2MT
from lfsr_cli.models.options import Precision
from lfsr_cli.models.processor import has_cpu_feature
from lfsr_cli.models.registry import Models
from lfsr_cli.upscaling import tiled_network, upscaler

NO_CODE = "CUDA error: no kernel image is available for execution on the device\nSearch for more"


@pytest.fixture(autouse=True)
def said(monkeypatch, _no_unplanned_fallback):
    """What lfsr tells the user of its fallbacks, in a process that has tried nothing yet."""
    messages = []
    monkeypatch.setattr(trials, "_say_once", messages.append)
    remembered = devices._first_working, hardware._working_for_gradients, upscaler._slot
    for each in remembered:
        each.cache_clear()
    yield messages
    for each in remembered:
        each.cache_clear()


@pytest.fixture
def network():
    return M2MT(M2MTConfig(2, 1, 16, 16)).requires_grad_(False)


@pytest.fixture
def cards(monkeypatch):
    """Pretends to have CUDA cards, each of which is "sound", has "no code" in torch, or gives "wrong" results."""

    def pretend(*states, capability=(9, 0)):
        exercise = devices._exercise

        def on_a_card(device):
            state = states[device.index or 0] if device.type == "cuda" else "sound"
            if state == "no code":
                raise RuntimeError(NO_CODE)
            return exercise(devices.CPU) * (1.1 if state == "wrong" else 1)

        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(states))
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
        monkeypatch.setattr(devices, "_exercise", on_a_card)

    return pretend


@pytest.mark.parametrize(("capability", "expected"), [((7, 5), "fp16"), ((9, 0), "bf16")])
def test_a_sound_card_is_taken(cards, said, capability, expected):
    cards("sound", capability=capability)
    assert Hardware.choose() == Hardware(torch.device("cuda"), expected)
    assert not said
    with pytest.raises(UsageError, match="cuda:0"):
        Hardware.choose("cuda:1")


@pytest.mark.parametrize(("state", "cause"), [("no code", "no kernel image"), ("wrong", "differ from plain torch's")])
@pytest.mark.parametrize("name", ["auto", "cuda", "cuda:0"])
def test_a_card_that_fails_gives_way_to_the_cpu(cards, said, name, state, cause):
    cards(state, capability=(6, 1))
    assert Hardware.choose(name) == Hardware(devices.CPU, Precision.INT16)
    (message,) = said
    assert cause in message and message.endswith("with cpu.") and "\n" not in message


def test_a_batch_uses_the_cards_that_work(cards):
    cards("no code", "sound", "wrong", "sound")
    assert devices.each_device("auto") == ["cuda:1", "cuda:3"]
    assert devices.each_device("cuda:3") == ["cuda:3"]


@pytest.mark.skipif(torch.backends.mps.is_available() or torch.cuda.is_available(), reason="needs a torch without MPS")
@pytest.mark.parametrize("fails_in", ["anything", "this network"])
def test_an_mps_that_fails_gives_way_to_the_cpu(monkeypatch, said, fails_in):
    picture = np.random.default_rng(0).random((12, 12, 3), np.float32)
    expected = lfsr_cli.upscale(picture, model="spbp-s", device="cpu").data
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    if fails_in == "this network":
        monkeypatch.setattr(devices, "_try_out", lambda device: None)
    np.testing.assert_array_equal(lfsr_cli.upscale(picture, model="spbp-s").data, expected)
    (message,) = said
    assert "mps" in message and message.endswith("cpu.")


@pytest.mark.parametrize("model", ["m2mt", "spbp-s", "still"])
def test_without_numba_plain_torch_runs(monkeypatch, said, model):
    views = np.random.default_rng(0).random((5, 5, 10, 12, 3), np.float32)
    for name in [name for name in sys.modules if name.startswith("lfsr_cli.models.kernels.cpu.")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "numba", None)
    asked_for = lfsr_cli.upscale(views, model=model, device="cpu", precision="plain").data
    assert not said
    np.testing.assert_array_equal(lfsr_cli.upscale(views, model=model, device="cpu").data, asked_for)
    (message,) = said
    assert "numba" in message and message.endswith("plain torch on cpu.")


def test_without_llvm_no_feature_is_claimed(monkeypatch):
    monkeypatch.setitem(sys.modules, "llvmlite", None)
    assert not has_cpu_feature("sse2")


@pytest.mark.parametrize("spoiled", [lambda x: 1.2 * x, lambda x: x * torch.nan], ids=["wrong", "NaN"])
@pytest.mark.parametrize(("types", "expected"), [([np.int32], "fp32"), ([np.int32, np.float32], "plain")])
def test_a_kernel_that_miscomputes_gives_way(monkeypatch, said, network, spoiled, types, expected):
    forward = tail.FusedTail.forward
    monkeypatch.setattr(
        tail.FusedTail,
        "forward",
        lambda self, x: (spoiled if self.expand.dtype in types else torch.clone)(forward(self, x)),
    )
    engine, luma = Engine(network, Hardware.choose("cpu")), torch.rand(1, 5, 5, 7, 8)
    torch.testing.assert_close(engine(luma), network.detail(luma), atol=1e-4, rtol=0)
    assert engine.hardware.precision == expected and len(said) == 1


@pytest.mark.parametrize("precision", ["int16", "fp32", "bf16"])
@pytest.mark.parametrize(("name", "scale"), [("m2mt", 2), ("photo", 4), ("spbp-l", 2), ("still", 4)])
def test_sound_kernels_pass_their_trial(said, name, scale, precision):
    wanted = Hardware.choose("cpu", Precision(precision))
    assert Engine(Models([name], scale).network(name), wanted).hardware == wanted
    assert not said


def test_wrong_gradients_give_way_to_torchs(monkeypatch, said, network):
    assert isinstance(Hardware.choose("cpu").differentiable(), gradients.KernelsWithGradients) and not said
    assert not isinstance(PLAIN_CPU.differentiable(), gradients.KernelsWithGradients)
    hardware._working_for_gradients.cache_clear()
    right = gradients.filter_gradient
    monkeypatch.setattr(gradients, "filter_gradient", lambda *maps: right(*maps).flip(2))
    assert not isinstance(Hardware.choose("cpu").differentiable(), gradients.KernelsWithGradients)
    assert "plain torch" in said[0]


def test_one_thread_at_a_time_is_in_a_device(monkeypatch, network):
    """Two engines stand for the weights that `auto` tries on one input, and those that enlarge another."""
    engines = [Engine(network, PLAIN_CPU) for _ in range(2)]
    inside, entered = threading.Semaphore(), []

    def detail(self, inputs, window, margin):
        entered.append(inside.acquire(blocking=False))
        time.sleep(0.02)
        inside.release()
        return inputs

    monkeypatch.setattr(M2MT, "detail", detail)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda engine: engine(torch.zeros(1)), 2 * engines))
    assert entered == [True] * 4


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("MPS backend out of memory (MPS allocated: 8.9 GB, other allocations: 1.2 GB, max allowed: 9.07 GB)", True),
        ("Invalid buffer size: 5.34 GB", True),
        ("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`", True),
        ("cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED", True),
        ("DefaultCPUAllocator: not enough memory: you tried to allocate 9 bytes", True),
        ("CUDA error: CUBLAS_STATUS_INVALID_VALUE when calling `cublasSgemm`", False),
        ("CUDA error: an illegal memory access was encountered", False),
    ],
)
def test_a_lack_of_memory_is_told_from_other_errors(message, expected):
    assert devices.is_out_of_memory(RuntimeError(message)) == expected


@pytest.mark.parametrize(
    ("own", "files", "expected"),
    [
        ("0::/", {"memory.max": "900", "memory.stat": "anon 200\nfile 600"}, 700),
        ("0::/", {"memory.max": "max", "memory.stat": "anon 200"}, 5000),
        ("0::/job/step", {"job/memory.max": "900", "job/memory.stat": "anon 300", "job/step/memory.max": "max"}, 600),
        (
            "4:memory:/docker/a\n3:cpu:/",
            {"memory/memory.limit_in_bytes": "800", "memory/memory.stat": "total_rss 1"},
            799,
        ),
    ],
    ids=["a container", "no limit", "a cluster's job", "the first version"],
)
def test_a_containers_limit_counts(tmp_path, monkeypatch, own, files, expected):
    for name, text in {"own": own, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_ALL_GROUPS", tmp_path)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=5000))
    assert memory.free_memory() == expected


@pytest.mark.parametrize(
    ("precision", "gigabytes", "expected"), [("int16", 8, 216), ("int16", 1, 108), ("plain", 8, 216), ("plain", 4, 108)]
)
def test_tiles_fit_the_free_memory(monkeypatch, precision, gigabytes, expected):
    monkeypatch.setattr(devices, "free_memory", lambda: gigabytes * 10**9)
    monkeypatch.setattr(tiled_network, "blend_tiles", lambda enlarge, size, scale, tile, *_: tile)
    engine = Engine(Models(["m2mt"], 4).network("m2mt"), Hardware.choose("cpu", Precision(precision)))
    assert tiled_network.TiledNetwork(engine)._blend(None, (434, 625), lambda share: None) == expected
    assert tiled_network.TiledNetwork(engine, 300)._blend(None, (434, 625), lambda share: None) == 300


def test_mps_gets_no_more_than_the_system_allows_it(monkeypatch):
    sizes = {"recommended_max_memory": 500, "driver_allocated_memory": 150, "current_allocated_memory": 100}
    for name, size in sizes.items():
        monkeypatch.setattr(torch.mps, name, lambda size=size: size)
    for free, expected in ((200, 250), (2000, 400)):
        monkeypatch.setattr(devices, "free_memory", lambda free=free: free)
        assert devices.free_memory_of(torch.device("mps")) == expected
