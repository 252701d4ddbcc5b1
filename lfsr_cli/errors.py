"""The errors that a user can cause. Each message is one line: the cause and the way out."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class LfsrError(Exception):
    """Base of every error that is reported without a traceback."""


class InputError(LfsrError):
    """An input cannot be read, or is not what it has to be."""


class NotAnInputError(InputError):
    """A file is of a kind that lfsr does not read. A search passes over it, with the message as the reason."""


class OutputError(LfsrError):
    """An output cannot be written, or would replace something."""


class ModelError(LfsrError):
    """A checkpoint cannot be loaded, or a network cannot give a usable result."""


class UsageError(LfsrError):
    """The options contradict each other or the machine."""


class Unwritten(OutputError):
    """A long measurement succeeded, but its files could not be written. `report` has its result."""

    def __init__(self, message: str, report: dict[str, Any]) -> None:
        super().__init__(message)
        self.report = report

    @classmethod
    @contextmanager
    def keeping(cls, report: dict[str, Any]) -> Iterator[None]:
        try:
            yield
        except OutputError as error:
            raise cls(str(error), report) from error


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a batch. `summary` says what was done until then."""

    def __init__(self, summary: dict[str, Any]) -> None:
        super().__init__()
        self.summary = summary


def cause_of(error: OSError) -> str:
    """Gives the system's own words. Those of Windows tell a file in use from one that is forbidden, as errno cannot."""
    if getattr(error, "winerror", None):
        return str(error.strerror)
    return os.strerror(error.errno) if error.errno else str(error)


@contextmanager
def about(subject: object, kind: type[LfsrError], system_errors: bool = True) -> Iterator[None]:
    """Puts `subject`, if there is one, in front of errors of that `kind`, and makes the system's errors into such."""
    try:
        yield
    except kind as error:
        if subject is None:
            raise
        raise type(error)(f"{subject}: {error}") from error
    except MemoryError as error:
        if subject is None:
            raise
        raise kind(f"{subject}: is too large for this machine's memory") from error
    except OSError as error:
        if not system_errors:
            raise
        raise kind(f"{subject}: {cause_of(error)}") from error


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Reports a file as damaged, whatever error its bytes lead a library to. A lack of memory is no damage."""
    try:
        yield
    except (LfsrError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno == errno.ENOMEM:
            raise MemoryError from error
        raise InputError(f"cannot be read as {kind}; it is cut short, damaged or something else") from error


def unforeseen(error: Exception, subject: object = None) -> LfsrError:
    """Makes one line of any other error."""
    cause = f"unexpected {type(error).__name__}: {error}".splitlines()[0] + "; -v shows where"
    if isinstance(error, OSError) and error.errno:
        subject, cause = error.filename or subject, cause_of(error)
    failure = LfsrError(f"{subject}: {cause}" if subject else cause)
    failure.__cause__ = error
    return failure
