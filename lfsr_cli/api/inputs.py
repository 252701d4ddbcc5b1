"""The forms in which the functions take their inputs."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lfsr_cli.errors import InputError, ModelError, UsageError, about
from lfsr_cli.options import AnyPath, Options

if TYPE_CHECKING:
    import numpy as np

    from lfsr_cli.lightfield import LightField

type Input = LightField | np.ndarray | AnyPath
type Inputs = Input | Sequence[Input]
type Paths = AnyPath | Sequence[AnyPath]
Data = dict[str, Any]
"""Plain data, as the command prints it with `--json`."""


def as_source(given: Any) -> "Path | LightField | np.ndarray":
    import numpy as np

    from lfsr_cli.lightfield import LightField, as_array

    if isinstance(given, LightField | np.ndarray):
        return given
    if hasattr(given, "detach"):
        return as_array(given)
    if not isinstance(given, str | os.PathLike):
        raise UsageError(f"an input is a path, a LightField, a NumPy array or a tensor, not a {type(given).__name__}")
    if not os.fspath(given):
        raise UsageError("the name of an input is empty; write . for the working folder")
    return Path(given)


def as_sources(given: Any) -> "list[Path | LightField | np.ndarray]":
    is_several = isinstance(given, Sequence | Iterator) and not isinstance(given, str)
    return [as_source(each) for each in (given if is_several else [given])]


def as_paths(given: Any) -> list[Path]:
    sources = as_sources(given)
    paths = [source for source in sources if isinstance(source, Path)]
    if len(paths) < len(sources):
        raise UsageError("this takes files or folders; for a light field in memory, leave out `out` and use `save`")
    return paths


def refuse_without_out(*groups: Options) -> None:
    """Options of writing and of batches would silently do nothing for a result that is returned."""
    for group in groups:
        if names := list(group.settings()):
            raise UsageError(f"{names[0]} applies only to what is written; give `out` too")


@contextlib.contextmanager
def naming(source: object) -> Iterator[None]:
    """Puts the name of an input in front of the errors of the work on it, if it has one."""
    name = source if isinstance(source, Path) else None
    with about(name, InputError, system_errors=False), about(name, ModelError, system_errors=False):
        yield
