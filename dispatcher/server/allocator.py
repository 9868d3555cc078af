"""Gives freed memory back to the system, which glibc does by itself only at the heap's end.

Each TLS connection has buffers of a quarter of a MiB, so a spell of reconnecting leaves holes.
"""

import ctypes
import sys

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def release_free_memory() -> None:
    if _trim is not None:
        _trim(ctypes.c_size_t(0))
