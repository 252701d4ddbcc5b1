"""How an option is declared once, for the command line, for Python and for the records of a batch.

The groups of options live beside the code that they steer, each in a module `options.py` that is quick to import.
"""

from lfsr_cli.options.groups import Option, Options, Overwrite, Recursive
from lfsr_cli.options.keywords import options_of, spread_options
from lfsr_cli.options.values import AnyPath, Choice, Many, Number, OrObject, Pair, PathName, Switch, Text, Value

__all__ = [
    "AnyPath",
    "Choice",
    "Many",
    "Number",
    "Option",
    "Options",
    "OrObject",
    "Overwrite",
    "Pair",
    "PathName",
    "Recursive",
    "Switch",
    "Text",
    "Value",
    "options_of",
    "spread_options",
]
