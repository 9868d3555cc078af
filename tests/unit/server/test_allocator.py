import platform
import subprocess
import sys

import pytest

from tests.reference import REPOSITORY

PROGRAM = """
from dispatcher.server.allocator import release_free_memory

def resident_mib():
    return int(open("/proc/self/statm").read().split()[1]) // 256

buffers = [b"x" * (100_000 + number) for number in range(500)]
del buffers[:-1]
before = resident_mib()
release_free_memory()
print(before - resident_mib())
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is asked")
def test_holes_in_the_heap_go_back_to_the_system():
    released = subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=REPOSITORY)
    assert int(released) > 30
