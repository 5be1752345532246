"""The one error that users are meant to read."""


class InputError(ValueError):
    """A table, file or setting that can't be used. The message names the cause and the remedy, in plain text."""
