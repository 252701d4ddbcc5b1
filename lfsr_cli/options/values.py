"""The kinds of value that options take. Each reads the command line's text, and checks a value from Python."""

import contextlib
import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any

AnyPath = str | os.PathLike[str]


class Value:
    metavar: str
    """Stands for the value in `--help`."""

    def parse(self, given: Any) -> Any:
        """Raises ValueError or TypeError if `given` does not fit. What it returns must parse to itself."""
        raise NotImplementedError

    def expected(self) -> str:
        """Completes the message "The option takes ..."."""
        return self.metavar

    def is_several(self, given: Any) -> bool:
        """Tells a collection of values from one value, for an option that may be repeated."""
        return isinstance(given, Iterable) and not isinstance(given, str)

    def text(self, value: Any) -> str:
        """Gives a parsed value as it would be typed."""
        return str(value)

    def paths(self, value: Any) -> list[Path]:
        """Lists the files or folders that a parsed value names."""
        return []

    def absolute(self, value: Any) -> Any:
        """Gives the value that means the same in another working folder."""
        return value


class Switch(Value):
    metavar = ""

    def parse(self, given: Any) -> bool:
        return bool(given)


@dataclass(frozen=True)
class Text(Value):
    metavar: str

    def parse(self, given: Any) -> str:
        return str(given)


class Choice(Value):
    """One of some values, such as the members of an enum. A mapping gives them other names."""

    def __init__(self, values: Iterable[Any] | Mapping[str, Any]) -> None:
        self._values = dict(values) if isinstance(values, Mapping) else {str(value): value for value in values}
        self.metavar = "|".join(self._values)

    def parse(self, given: Any) -> Any:
        name = str(given).lower()
        for spelling, value in self._values.items():
            with contextlib.suppress(ValueError):
                if name == spelling or (isinstance(value, Enum) and type(value)(name) is value):
                    return value
        raise ValueError

    def text(self, value: Any) -> str:
        return next(spelling for spelling, each in self._values.items() if each == value)

    def expected(self) -> str:
        *others, last = self._values
        return f"{', '.join(others)} or {last}"


@dataclass(frozen=True)
class Number(Value):
    least: float = -math.inf
    most: float = math.inf
    metavar: str = "N"
    whole: bool = True
    words: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """Words that may be given in place of a number, each with the value that it stands for."""

    def parse(self, given: Any) -> Any:
        for word, value in self.words.items():
            if given in (word, value):
                return value
        number = float(given)
        if not (math.isfinite(number) and self.least <= number <= self.most) or (self.whole and number % 1):
            raise ValueError
        return int(given if str(given).isdecimal() else number) if self.whole else number

    def expected(self) -> str:
        text = "a whole number" if self.whole else "a number"
        if self.most < math.inf:
            text += f" from {self.least:g} to {self.most:g}"
        elif self.least > -math.inf:
            text += f" of at least {self.least:g}"
        return ", or ".join([text, *self.words])


@dataclass(frozen=True)
class Pair(Value):
    """Two numbers, as a tuple or as text such as 9x9."""

    metavar: str
    example: str
    each: Number

    def parse(self, given: Any) -> tuple[Any, Any]:
        first, second = re.split(self._separator, given, flags=re.IGNORECASE) if isinstance(given, str) else given
        return self.each.parse(first), self.each.parse(second)

    def text(self, value: tuple[Any, Any]) -> str:
        return self._separator.join(map(str, value))

    @property
    def _separator(self) -> str:
        return self.example.strip("0123456789")

    def expected(self) -> str:
        return f"two numbers such as {self.example}, each {self.each.expected()}"


@dataclass(frozen=True)
class PathName(Value):
    metavar: str = "PATH"

    def parse(self, given: Any) -> Path:
        # An unset variable in a script gives an empty name, which would stand for the working folder.
        if not os.fspath(given):
            raise ValueError
        return Path(given)

    def text(self, value: Path) -> str:
        """The folders above it are left out, since the text may be shown to others."""
        return value.resolve().name

    def expected(self) -> str:
        return "the name of a file or folder"

    def paths(self, value: Path) -> list[Path]:
        return [value]

    def absolute(self, value: Path) -> Path:
        return value.absolute()


class OrObject(Value):
    """A value that is a path on the command line. From Python, an object in memory may take its place."""

    def __init__(self, path: Value, attributes: tuple[str, ...]) -> None:
        """Such an object has one of these `attributes`."""
        self._path, self._attributes, self.metavar = path, attributes, path.metavar

    def _is_object(self, given: Any) -> bool:
        return any(hasattr(given, name) for name in self._attributes)

    def is_several(self, given: Any) -> bool:
        return not self._is_object(given) and self._path.is_several(given)

    def parse(self, given: Any) -> Any:
        is_in_memory = self._is_object(given) or (isinstance(given, list | tuple) and all(map(self._is_object, given)))
        return given if is_in_memory else self._path.parse(given)

    def expected(self) -> str:
        return self._path.expected()

    def paths(self, value: Any) -> list[Path]:
        return self._path.paths(value) if isinstance(value, str | Path) else []


class Many(Value):
    """For an option that may be repeated. From Python it takes one value or a sequence of them."""

    def __init__(self, each: Value) -> None:
        self._each = each
        self.metavar = each.metavar

    def parse(self, given: Any) -> tuple[Any, ...]:
        return tuple(map(self._each.parse, given if self._each.is_several(given) else [given]))

    def expected(self) -> str:
        return self._each.expected()

    def paths(self, value: tuple[Any, ...]) -> list[Path]:
        return [path for each in value for path in self._each.paths(each)]

    def absolute(self, value: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(map(self._each.absolute, value))
