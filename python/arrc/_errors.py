"""What can go wrong."""


class Error(Exception):
    """The base of arrc's exceptions."""


class CompileError(Error):
    """A program cannot be compiled. The message shows the place in its source."""


class RunError(Error, RuntimeError):
    """A call has failed, by a check of the program's or at a limit. The module can be called again."""


class ArgumentError(Error, TypeError, ValueError):
    """An argument does not fit its parameter."""


class CompileWarning(UserWarning):
    """What the compiler warns of."""
