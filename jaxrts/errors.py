"""The one exception that stands for a mistake in what the user gave."""


class InputError(ValueError):
    """A bad option, name or file. The command line prints it and exits with 2."""
