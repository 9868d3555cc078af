"""Reads and writes one kubeconfig file, safely beside a running kubectl."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from dispatcher.api.documents import dump_yaml
from dispatcher.api.objects import Json
from dispatcher.multicluster.clusters.credentials.contexts import KubeconfigError, parse_kubeconfig

_MAX_FILE = 16 << 20
_POLL_SECONDS = 0.05


def read_kubeconfig(path: Path) -> Json:
    try:
        with path.open("rb") as file:
            config = parse_kubeconfig(file.read(_MAX_FILE + 1), limit=_MAX_FILE) or {}
    except OSError as error:
        raise KubeconfigError(f"cannot read the kubeconfig {path}: {error.strerror}") from None
    except KubeconfigError as error:
        raise KubeconfigError(f"{path}: {error}") from None
    if not isinstance(config, dict):
        raise KubeconfigError(f"{path} is not a kubeconfig: it is not a YAML mapping")
    return config


def write_kubeconfig(path: Path, config: Json) -> None:
    """Writes in place, as kubectl does, so that links, mounts, owner and mode all stay."""
    data = dump_yaml(config).encode()
    with path.open("r+b") as file:
        size = file.seek(0, os.SEEK_END)
        # The file grows by blank lines first, so a full disk fails before anything is overwritten.
        file.write(b"\n" * (len(data) - size))
        file.flush()
        os.fsync(file.fileno())
        file.seek(0)
        file.write(data.ljust(size, b"\n"))
        file.truncate(len(data))


@asynccontextmanager
async def lock_file(path: Path, stale_after: float) -> AsyncIterator[None]:
    """Holds a lock by creating `path`. A lock older than `stale_after` seconds is taken over."""
    started = time.monotonic()
    while True:
        with suppress(FileExistsError):
            path.touch(exist_ok=False)
            break
        with suppress(FileNotFoundError):
            # A file server's clock may be ahead of ours, so the time spent waiting counts too.
            if max(time.time() - path.lstat().st_mtime, time.monotonic() - started) > stale_after:
                path.unlink()
                started = time.monotonic()
        await asyncio.sleep(_POLL_SECONDS)
    try:
        yield
    finally:
        path.unlink(missing_ok=True)
