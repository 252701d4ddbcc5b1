"""The errors that a user can cause. Each message is one line: the cause and the way out."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


class LfsrError(Exception):
    """Base of every error that is reported without a traceback."""


class InputError(LfsrError):
    """An input cannot be read, or is not what it has to be."""


class OutputError(LfsrError):
    """An output cannot be written, or would replace something."""


class ModelError(LfsrError):
    """A checkpoint cannot be loaded, or a network cannot give a usable result."""


class UsageError(LfsrError):
    """The options contradict each other or the machine."""


@contextmanager
def about(subject: object, kind: type[LfsrError], system_errors: bool = True) -> Iterator[None]:
    """Puts `subject` in front of errors of that `kind`, and makes the system's errors into such."""
    try:
        yield
    except kind as error:
        raise type(error)(f"{subject}: {error}") from error
    except MemoryError as error:
        raise kind(f"{subject}: is too large for this machine's memory") from error
    except OSError as error:
        if not system_errors:
            raise
        raise kind(f"{subject}: {os.strerror(error.errno) if error.errno else error}") from error


def unforeseen(error: Exception, subject: object = None) -> LfsrError:
    """One line for any other error."""
    cause = f"unexpected {type(error).__name__}: {error}".splitlines()[0] + "; -v shows where"
    if isinstance(error, OSError) and error.errno:
        subject, cause = error.filename or subject, os.strerror(error.errno)
    failure = LfsrError(f"{subject}: {cause}" if subject else cause)
    failure.__cause__ = error
    return failure
