"""Why a process cannot start or go on."""


class FatalError(Exception):
    """The message is all that the administrator sees, so it names the cause and the remedy."""


class LoggedError(Exception):
    """The process failed and its log says why. Nothing more is printed: the log is JSON."""
