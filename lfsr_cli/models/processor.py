"""What this processor can do."""

from llvmlite import binding


def has_cpu_feature(name: str) -> bool:
    """Takes LLVM's name for the feature, such as avx2."""
    try:
        return bool(binding.get_host_cpu_features().get(name))
    except RuntimeError:  # LLVM cannot ask on every platform.
        return False
