"""The errors that end a process."""


class FatalError(Exception):
    """The process cannot start or go on. The message must name the cause and the remedy."""


class LoggedError(Exception):
    """The process failed, and has logged why. Print nothing more, or the log stops being JSON."""
