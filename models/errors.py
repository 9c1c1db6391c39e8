"""The errors that the science raises on purpose."""


class InputError(ValueError):
    """The user's file or options cannot be used. The message says what was found and what to do."""


class LimitError(InputError):
    """The input is valid, but larger than a stated limit."""


class UnavailableError(RuntimeError):
    """Something that the work needs cannot be had now. The message says how to provide it."""
