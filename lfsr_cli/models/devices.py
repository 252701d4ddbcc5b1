"""The devices of this machine: which of them work, who may use one now, and how much memory it has left."""

import functools
import threading
import warnings

import torch
import torch.nn.functional as F

from lfsr_cli.errors import UsageError
from lfsr_cli.memory import free_memory
from lfsr_cli.models.trials import expect_agreement, first_that_works
from lfsr_cli.parallel import after_fork

CPU = torch.device("cpu")
_TOLERANCE = 0.01  # A card may round fp32 to 10 bits.
_OUT_OF_MEMORY = (
    "out of memory",  # CUDA and MPS
    "allocate memory",  # the CPU under Linux and macOS
    "not enough memory",  # the CPU under Windows
    "alloc_failed",  # cuBLAS and cuDNN
    "allocation_failed",  # cuDNN 9
    "invalid buffer size",  # MPS, for one tensor over its limit
    "insufficient memory",  # Metal
    "failed to allocate",  # Metal, and OpenCV
    "allocation failed",  # Numba
)
_locks: dict[tuple[str, int], threading.RLock] = {}
after_fork(_locks.clear)


def working_device(name: str) -> torch.device:
    """Gives the device of this name, or the best for "auto". If that fails its trial, it gives the next best."""
    present = _present()
    if name != "auto" and name not in present:
        raise UsageError(f"device {name!r} is not available; this machine has {', '.join(present)}")
    best_first = present[::-1] if name == "auto" else [name, *(present[::-1] if name == "cuda" else ["cpu"])]
    return _first_working(*best_first)


def each_device(name: str) -> list[str]:
    """Lists those that a batch shares its work among, which are all the cards that work unless the user named one."""
    device = working_device(name)
    if device.type != "cuda" or name not in ("auto", "cuda"):
        return [str(device)]
    cards = (working_device(f"cuda:{index}") for index in range(torch.cuda.device_count()))
    return [str(card) for card in cards if card != CPU] or [str(CPU)]


def lock_of(device: torch.device) -> threading.RLock:
    """A thread holds it while it uses the device. MPS aborts the process if two threads are inside it at once."""
    return _locks.setdefault((device.type, device.index or 0), threading.RLock())


def free_memory_of(device: torch.device) -> int:
    """Counts in bytes, with what torch holds there but is not using."""
    if device.type == "cuda":
        spare = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + spare
    if device.type == "mps":  # It shares the system's memory, and may have only a part of that.
        spare = torch.mps.driver_allocated_memory() - torch.mps.current_allocated_memory()
        return min(free_memory() + spare, torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory())
    return free_memory()


def is_ampere_or_later(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0)


def is_out_of_memory(error: Exception) -> bool:
    """Only CUDA's own allocator has an exception type for it."""
    typed = isinstance(error, torch.OutOfMemoryError | MemoryError)
    return typed or any(words in str(error).lower() for words in _OUT_OF_MEMORY)


def _present() -> list[str]:
    """Lists their names, with the best last."""
    present = ["cpu"]
    if torch.backends.mps.is_available():
        present.append("mps")
    if torch.cuda.is_available():
        present += [*(f"cuda:{index}" for index in range(torch.cuda.device_count())), "cuda"]
    return present


@functools.cache
def _first_working(*names: str) -> torch.device:
    return first_that_works(map(torch.device, names), _try_out)


def _try_out(device: torch.device) -> None:
    """Torch calls a card available even if it has no code for it, as for the GTX 10 series."""
    with lock_of(device), warnings.catch_warnings(action="ignore"):  # Torch warns of such a card at length.
        expect_agreement(_exercise(device), _exercise(CPU), _TOLERANCE)


def _exercise(device: torch.device) -> torch.Tensor:
    maps, filters = torch.randn(2, 8, 8, 3, 3, generator=torch.Generator().manual_seed(0)).to(device)
    maps = F.conv2d(maps, filters / 8, padding=1)
    return F.scaled_dot_product_attention(maps, maps, maps @ maps).cpu()
