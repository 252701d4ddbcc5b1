"""The errors that a user can cause. Each message is one line: the cause and the way out."""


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
