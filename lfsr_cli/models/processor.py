"""What this processor can do."""


def has_cpu_feature(name: str) -> bool:
    """Takes LLVM's name for the feature, such as avx2."""
    try:
        from llvmlite import binding

        return bool(binding.get_host_cpu_features().get(name))
    except (RuntimeError, ImportError, OSError):  # LLVM cannot ask on every platform, and may not even load.
        return False
