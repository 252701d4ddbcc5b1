"""The kernels check what they are given, and survive a fork, Ctrl-C and a damaged cache."""

import os
import signal
import subprocess
import sys
import threading
import types

import numpy as np
import pytest
import torch
from numba.core import event

from lfsr_cli.models.kernels.cpu import tail, threads, view_transformer
from lfsr_cli.models.kernels.cpu.caching import constants_in
from lfsr_cli.models.kernels.cpu.compiling import kernel
from lfsr_cli.models.kernels.cpu.direct_convolution import DirectLayer
from lfsr_cli.models.kernels.cpu.substitution import with_cpu_kernels
from lfsr_cli.models.kernels.cpu.winograd import WinogradLayer
from lfsr_cli.models.m2mt.config import M2MTConfig
from lfsr_cli.models.m2mt.network import M2MT


@pytest.fixture
def compiled(tmp_path, monkeypatch):
    """Compiles a kernel as a new process would, and says what it computes and whether the cache had it."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))
    (source := tmp_path / "small.py").write_text("def scale(numbers):\n    numbers[0] *= FACTOR\n")

    def run(factor):
        module = types.ModuleType("small")
        monkeypatch.setitem(sys.modules, "small", module)
        module.FACTOR = factor
        exec(compile(source.read_text(), source, "exec"), vars(module))
        scale = kernel(module.scale)
        scale(numbers := np.ones(1))
        return numbers[0], bool(scale.stats.cache_hits)

    return run


def test_the_cache_key_covers_the_constants_that_are_compiled_in(compiled):
    assert [compiled(factor) for factor in (2, 3, 2)] == [(2, False), (3, False), (2, True)]
    assert constants_in(tail._tail.py_func)[f"{tail.__name__}.LEAK"] == 0.2
    names = {name.rpartition(".")[2] for name in constants_in(view_transformer._transform.py_func)}
    assert {"HEADS", "_WIDE_BLOCK"} <= names


@pytest.mark.parametrize("pattern", ["*.nbc", "*.nbi"])
@pytest.mark.parametrize("damage", ["emptied", "holed"])
def test_a_damaged_cache_is_made_again(compiled, tmp_path, pattern, damage):
    compiled(2)
    (path,) = tmp_path.rglob(pattern)
    content, middle = path.read_bytes(), path.stat().st_size // 2
    path.write_bytes(b"" if damage == "emptied" else content[:middle] + bytes(64) + content[middle + 64 :])
    assert [compiled(2) for _ in range(2)] == [(2, False), (2, True)]


def test_ctrl_c_during_a_compile_takes_effect_when_that_ends(compiled):
    class Interrupter(event.Listener):
        survived = False

        def on_start(self, _):
            signal.raise_signal(signal.SIGINT)
            self.survived = True

        def on_end(self, _):
            pass

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), event.install_listener("numba:compile", Interrupter()) as listener:
            compiled(2)
        assert listener.survived
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks")
def test_a_forked_child_upscales_as_its_parent_does():
    program = """
import multiprocessing, numpy as np, lfsr_cli
views = np.random.default_rng(0).random((5, 5, 20, 20), np.float32)
def upscaled():
    return lfsr_cli.upscale(views, model="m2mt", views=2).data
expected = upscaled()
with multiprocessing.get_context("fork").Pool(1) as pool:
    np.testing.assert_allclose(pool.apply_async(upscaled).get(60), expected, atol=0.01)
"""
    subprocess.run([sys.executable, "-c", program], env={**os.environ, "OMP_NUM_THREADS": "2"}, check=True)


@pytest.mark.parametrize("on_torchs_threads", [True, False])
@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_threads_share_all_the_work_and_hand_back_an_error(monkeypatch, on_torchs_threads, error):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    if not on_torchs_threads:
        monkeypatch.setattr(threads, "_openmp_parallel", lambda: None)
    done, all_began = [], threading.Barrier(3, timeout=30)

    def work(start, stop, bad):
        if start < 3:
            all_began.wait()
        if start == bad:
            raise error
        done.extend(range(start, stop))

    threads.in_parallel(work, 10, None)
    assert sorted(done) == list(range(10))
    with pytest.raises(error):
        threads.in_parallel(work, 10, 1)


@pytest.mark.parametrize("stage", ["before", "merge", "pixel_attention", "split", "view_transformer", "tail"])
def test_stages_refuse_another_shape_or_type(stage):
    tuned = with_cpu_kernels(M2MT(M2MTConfig(2, 1, 16, 16, 2)).requires_grad_(False), "fp32")
    module = tuned.tail if stage == "tail" else tuned.blocks[0].get_submodule(stage)
    leading = [torch.zeros(1, 3, 3, 16)] if stage == "split" else []
    shape = (1, 3, 3) if stage == "pixel_attention" else (1, 4, 3, 3)
    module(*leading, torch.zeros(*shape, 16))
    for wrong in (torch.zeros(*shape, 32), torch.zeros(*shape, 16).double()):
        with pytest.raises(ValueError, match="this kernel takes"):
            module(*leading, wrong)


def test_layers_refuse_an_output_or_a_map_that_does_not_fit():
    maps, weight = np.zeros((1, 4, 4, 16), np.float32), torch.zeros(16, 16, 3, 3)
    for out in (maps[:, :3], np.zeros((1, 4, 8, 16), np.float32)[:, :, ::2]):
        with pytest.raises(ValueError, match="this kernel takes"):
            WinogradLayer(weight, None, 1.0, False)(maps, out)
    with pytest.raises(ValueError, match="reads map 1"):
        DirectLayer([(1, 0, 0, 0)], torch.zeros(16, 1, 16), None, 1.0, False)(maps, maps[0].copy())
