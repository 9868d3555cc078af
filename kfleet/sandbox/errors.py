"""The errors that the sandbox's commands show without a traceback."""


class SandboxError(Exception):
    """Something that the user can put right. The message says what."""


class UnsupportedPlatformError(SandboxError):
    """The sandbox cannot run on this kind of machine."""
