"""Gives a function that takes groups of options a keyword for each of them, with its line in the docstring."""

import functools
import inspect
import textwrap
from collections.abc import Callable
from typing import Any, get_args

from lfsr_cli.options.groups import Declared, Options, declared_in


def spread_options[Result](
    *positional: str, omit: tuple[str, ...] = ()
) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Decorates a function whose keyword parameters include groups, and whose docstring ends in its `Args:`.

    The options named in `positional` may also be given by position. Those in `omit` keep their defaults.
    """

    def decorate(function: Callable[..., Result]) -> Callable[..., Result]:
        parameters = inspect.signature(function).parameters
        groups = {name: each.annotation for name, each in parameters.items() if _is_group(each.annotation)}
        lone_options = declared_in(function)
        grouped = [each for group in groups.values() for each in declared_in(group) if each.name not in omit]
        options = {declared.name: declared for declared in [*grouped, *lone_options]}
        others = [each for name, each in parameters.items() if name not in groups and name not in options]
        keywords = [_keyword(options[name], name in positional) for name in dict.fromkeys([*positional, *options])]
        signature = inspect.signature(function).replace(
            parameters=sorted([*others, *keywords], key=lambda parameter: parameter.kind)
        )

        @functools.wraps(function)
        def with_keywords(*arguments: Any, **keywords: Any) -> Result:
            given = signature.bind(*arguments, **keywords).arguments
            for name, group in groups.items():
                names = [declared.name for declared in declared_in(group) if declared.name in given]
                given[name] = group(**{option: given.pop(option) for option in names})
            for declared in lone_options:
                given[declared.name] = declared.parse(given.get(declared.name))
            return function(**given)

        lines = [_explanation(declared) for declared in options.values()]
        with_keywords.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), *lines])
        with_keywords.__dict__.update(__signature__=signature, options=list(options.values()))
        return with_keywords

    return decorate


def options_of(function: Callable[..., Any]) -> list[Declared]:
    """Lists the options of a function that `spread_options` decorated."""
    return function.__dict__["options"]


def _is_group(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Options)


def _keyword(declared: Declared, is_positional: bool) -> inspect.Parameter:
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD if is_positional else inspect.Parameter.KEYWORD_ONLY
    return declared.parameter.replace(kind=kind, annotation=get_args(declared.parameter.annotation)[0])


def _explanation(declared: Declared) -> str:
    metavar = declared.option.value.metavar
    choices = f" It takes {declared.option.value.expected()}." if "|" in metavar else ""
    return textwrap.fill(
        f"{declared.name}: {declared.help}{choices}", 116, initial_indent=" " * 4, subsequent_indent=" " * 8
    )
