"""The errors that the sandbox's commands show without a traceback."""


class SandboxError(Exception):
    """A problem that the user can correct. The message says how."""


class UnsupportedPlatformError(SandboxError):
    """The sandbox cannot run on this kind of machine."""
