"""Finds the programs of a control plane, and fetches them the first time."""

import asyncio
import os
import platform
import shutil
import sys
from pathlib import Path
from typing import TextIO

from kfleet.sandbox.errors import SandboxError, UnsupportedPlatformError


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


FOLDER_VARIABLE = "KFLEET_SANDBOX_PROGRAMS"
KUBERNETES_VERSION = "1.34.3"
OLDEST_MANAGER_VERSION = "1.32.3"
OLDEST_WORKER_VERSION = "1.31.4"
HELM_VERSION = "4.2.0"
PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kubectl")

_CHANNEL = "conda-forge"
_ADVICE = f"name a folder that holds {', '.join(PROGRAMS)} with --programs or {FOLDER_VARIABLE}"


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "kfleet"


def check_platform(*, fetching: bool) -> None:
    """Refuses at once where the sandbox cannot run, or has nothing to run."""
    if sys.platform != "linux":
        raise UnsupportedPlatformError(
            f"The sandbox needs Linux, and this is {platform.system()}: kube-apiserver is "
            "released for Linux only. Use a Linux virtual machine or container."
        )
    if fetching and platform.machine() != "x86_64":
        raise UnsupportedPlatformError(
            f"The sandbox can fetch its programs for x86-64 only, and this is "
            f"{platform.machine()}. Get them for this machine, and {_ADVICE}."
        )


async def find_programs(folder: Path | None = None) -> Path:
    """The folder that holds the programs: the one named, or else the user's cache."""
    if (named := _named(folder)) is None:
        return await find_release(KUBERNETES_VERSION)
    check_platform(fetching=False)
    if missing := _missing(named):
        raise SandboxError(f"{named} has no executable {', '.join(missing)}.")
    return named


async def find_release(version: str) -> Path:
    """The folder in the user's cache that holds the programs of this Kubernetes version."""
    check_platform(fetching=True)
    packages = (f"kubernetes-server =={version}", f"kubernetes-client =={version}", "etcd 3.4.*")
    return await fetch_once(cache_folder() / f"kubernetes-{version}", packages, PROGRAMS, _ADVICE)


async def find_helm() -> Path:
    """Fetches one pinned release of Helm, so that everyone renders the same plain manifests."""
    check_platform(fetching=True)
    prefix = cache_folder() / f"helm-{HELM_VERSION}"
    packages = (f"kubernetes-helm =={HELM_VERSION}",)
    return await fetch_once(prefix, packages, ("helm",), f"put helm in {prefix / 'bin'}") / "helm"


async def fetch_once(
    prefix: Path, packages: tuple[str, ...], programs: tuple[str, ...], advice: str
) -> Path:
    if _missing(prefix / "bin", programs):
        with open_lock(prefix.with_name("fetch.lock")) as lock:
            while not try_lock(lock):
                await asyncio.sleep(0.2)
            if _missing(prefix / "bin", programs):
                await _fetch(prefix, packages, advice)
    return prefix / "bin"


def _named(folder: Path | None) -> Path | None:
    named = folder or os.environ.get(FOLDER_VARIABLE)
    return Path(named).expanduser().absolute() if named else None


def _missing(folder: Path, programs: tuple[str, ...] = PROGRAMS) -> list[str]:
    return [name for name in programs if not shutil.which(folder / name)]


async def _fetch(prefix: Path, packages: tuple[str, ...], advice: str) -> None:
    """Installs beside `prefix` and renames, so an interrupted fetch leaves nothing that counts."""
    try:
        import rattler
    except ImportError as error:
        raise SandboxError(
            f"Fetching the sandbox's programs needs an extra: pip install 'kfleet[sandbox]'. "
            f"Or {advice}."
        ) from error
    print(f"Fetching {', '.join(packages)} into {prefix}, once.", file=sys.stderr)
    scratch = prefix.with_name("fetching")
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        records = await rattler.solve(
            [_CHANNEL],
            packages,
            gateway=rattler.Gateway(cache_dir=scratch / "index", show_progress=True),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records,
            target_prefix=scratch / "prefix",
            cache_dir=scratch / "packages",
            show_progress=True,
        )
    except Exception as error:  # rattler's errors share no base class.
        raise SandboxError(
            f"Could not fetch the programs from {_CHANNEL}: {error}\nTry again, or {advice}."
        ) from error
    shutil.rmtree(prefix, ignore_errors=True)
    (scratch / "prefix").rename(prefix)
    shutil.rmtree(scratch, ignore_errors=True)
