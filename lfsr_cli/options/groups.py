"""An option's declaration, and the base of the dataclasses that group options."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from lfsr_cli.errors import UsageError
from lfsr_cli.options.values import Switch, Value


@dataclass(frozen=True)
class Option:
    """Declares an option when it annotates a field or a parameter: `Annotated[int, Option("Help.", Number())]`."""

    help: str
    value: Value = field(default_factory=Switch)
    flags: str = ""
    """Its spellings on the command line, the long one first. By default that is the name of the field."""
    default: str = ""
    """Says in words what happens without the option, where the default value does not."""
    is_setting: bool = True
    """False if it changes only how or where a result is computed, or if the content of the file it names counts."""
    heading: str = ""
    """Its heading in `--help`, if that is not its group's."""


@dataclass(frozen=True)
class Declared:
    """An option together with the parameter that it annotates."""

    parameter: inspect.Parameter
    option: Option
    heading: str
    """`--help` lists it under these words, unless it is one of the command's everyday options."""

    @property
    def name(self) -> str:
        return self.parameter.name

    @property
    def flags(self) -> list[str]:
        return self.option.flags.split() or ["--" + self.name.replace("_", "-")]

    @property
    def help(self) -> str:
        default = self.parameter.default
        is_shown = default not in (None, ()) and not isinstance(self.option.value, Switch)
        words = self.option.default or (
            (", ".join(map(str, default)) if isinstance(default, tuple) else str(default)) if is_shown else ""
        )
        return self.option.help + (f"  [default: {words}]" if words else "")

    def parse(self, given: Any) -> Any:
        if given is None:
            return self.parameter.default
        try:
            return self.option.value.parse(given)
        except (ValueError, TypeError, OverflowError):
            raise UsageError(f"{self.flags[0]} takes {self.option.value.expected()}, not {given!r}") from None


def declared_in(owner: Callable[..., Any]) -> list[Declared]:
    """Lists the options among the parameters of a function, or the fields of a group."""
    return [
        Declared(parameter, note, note.heading or getattr(owner, "heading", Options.heading))
        for parameter in inspect.signature(owner).parameters.values()
        for note in getattr(parameter.annotation, "__metadata__", ())
        if isinstance(note, Option)
    ]


@dataclass(frozen=True, kw_only=True)
class Options:
    """A group of options. Its values are checked and converted when it is made, wherever they come from."""

    heading: ClassVar[str] = "Other options"

    def __post_init__(self) -> None:
        for declared in declared_in(type(self)):
            object.__setattr__(self, declared.name, declared.parse(getattr(self, declared.name)))
        self.check()

    def check(self) -> None:
        """Raises UsageError if the options contradict each other."""

    def settings(self) -> dict[str, Any]:
        """Gives what makes the result differ. Defaults are left out, so a new option outdates no finished output."""
        return {declared.name: value for declared, value in self._given() if declared.option.is_setting}

    def as_arguments(self) -> list[str]:
        """Spells the options that were given as on the command line. They must each take one value."""
        return [f"{declared.flags[0]}={declared.option.value.text(value)}" for declared, value in self._given()]

    def paths(self) -> list[Path]:
        """Lists the files and folders that the options name. They are inputs, and no output may replace them."""
        return [path for declared, value in self._given() for path in declared.option.value.paths(value)]

    def absolute(self) -> Self:
        """Gives the same options for a worker that has another working folder."""
        changes = {declared.name: declared.option.value.absolute(value) for declared, value in self._given()}
        return replace(self, **changes)

    def _given(self) -> Iterator[tuple[Declared, Any]]:
        for declared in declared_in(type(self)):
            if (value := getattr(self, declared.name)) != declared.parameter.default:
                yield declared, value


Overwrite = Annotated[
    bool, Option("Replace the output file that you name, and any earlier outputs of lfsr in the way.")
]
Recursive = Annotated[bool, Option("Search the subfolders of the inputs too.", flags="--recursive -r")]
