"""The one error that the sandbox's commands show without a traceback."""


class SandboxError(Exception):
    """Something that the user can put right. The message says what."""
