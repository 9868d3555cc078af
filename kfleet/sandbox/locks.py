"""File locks, which the kernel releases when their holder ends."""

from pathlib import Path
from typing import TextIO

from kfleet.sandbox.errors import SandboxError


def open_lock(file: Path) -> TextIO:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        return file.open("a+")
    except OSError as error:
        raise SandboxError(
            f"Cannot write to {file.parent}: {error.strerror}. XDG_CACHE_HOME chooses the folder."
        ) from error


def try_lock(lock: TextIO) -> bool:
    import fcntl  # Windows has none, and must get as far as being told what it lacks.

    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
