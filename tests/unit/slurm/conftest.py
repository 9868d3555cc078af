"""The folder in which a test runs the launcher, with Debian's busybox if it is installed."""

import shutil
import subprocess

import pytest


def _debians_busybox():
    found = shutil.which("busybox")
    usage = found and subprocess.run([found, "nc", "--help"], capture_output=True, text=True)
    return found if usage and "[-f FILE|IPADDR PORT]" in usage.stdout + usage.stderr else None


_BOTH = ["busybox", pytest.param("stand-in", marks=pytest.mark.full)]


@pytest.fixture(params=_BOTH if _debians_busybox() else ["stand-in"])
def folder(request, tmp_path):
    if request.param == "busybox":
        (tmp_path / "tools").mkdir()
        (tmp_path / "tools" / "busybox").symlink_to(_debians_busybox())
    return tmp_path
