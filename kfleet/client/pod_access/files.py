"""Copies files and folders to and from a container, as tar archives. The image needs `tar`."""

import asyncio
import os
import shutil
import socket
import stat
import tarfile
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO

from dispatcher.api.reports.pod_access import split_path
from dispatcher.kube.http.upgrades import CHUNK
from dispatcher.kube.pod_exec import RemoteProcess
from kfleet.client.errors import Exit, KfleetError
from kfleet.client.pod_access.container import Container

_CHANGED_WHILE_READ = b"file changed as we read it"


async def copy_to(container: Container, source: Path, destination: str) -> None:
    """As `cp -r`: if the destination is a folder, the source is put into it."""
    if not source.exists():
        raise KfleetError(f"{source} does not exist", exit_code=Exit.NOT_FOUND)
    async with container.files("is-folder", destination) as process:
        is_folder = await process.wait() == 0
    if not is_folder and destination.endswith("/") and not source.is_dir():
        raise KfleetError(f"{destination} is no folder in pod {container.pod}")
    folder, name = (destination, source.name or ".") if is_folder else split_path(destination)

    def pack(stream: IO[bytes]) -> None:
        with tarfile.open(fileobj=stream, mode="w|", bufsize=CHUNK) as archive:
            archive.add(source.resolve(), f"./{'.' if name == '..' else name}")

    async with (
        container.files("write", folder) as process,
        _in_thread(pack, "wb") as (pipe, _, done),
    ):

        async def chunks() -> AsyncIterator[bytes]:
            while chunk := await pipe.read(CHUNK):
                yield chunk
            await asyncio.shield(done)

        _require_success(container, process, await process.communicate(chunks()))


async def copy_from(container: Container, source: str, destination: Path) -> None:
    """As `cp -r`. A file is replaced only once all of its new content has arrived."""
    name, notify = split_path(source)[1], container.session.notify
    target = destination / name if destination.is_dir() else destination

    def unpack(stream: IO[bytes]) -> None:
        with tarfile.open(fileobj=stream, mode="r|", bufsize=CHUNK) as archive:
            Unpacker(PurePosixPath(name), target, notify).unpack(archive)

    async with (
        container.files("read", source) as process,
        _in_thread(unpack, "rb") as (_, pipe, done),
    ):
        async for chunk in process.stdout():
            if done.done():
                # tar pads an archive after its end, which is where the thread stops reading.
                done.result()
            elif not pipe.is_closing():
                pipe.write(chunk)
                with suppress(ConnectionError):
                    await pipe.drain()
        pipe.close()
        code = await process.wait()
        if code == 1 and all(_CHANGED_WHILE_READ in line for line in process.stderr.splitlines()):
            notify(f"Warning: {_complaint(process)}")
            code = 0 if process.stderr else code
        await asyncio.wait([done])
        _require_success(container, process, code)
        done.result()


class Unpacker:
    """Writes an archive's folders and files under `target`, and nowhere else.

    The container is not trusted. So no symbolic link is made, through which a later entry or the
    user could be led to another file.
    """

    def __init__(self, root: PurePosixPath, target: Path, warn: Callable[[str], None]) -> None:
        """`root` is the name in the archive that becomes `target`."""
        self._root, self._target, self._warn = root, target, warn
        self._written: set[Path] = set()

    def unpack(self, archive: tarfile.TarFile) -> None:
        for member in archive:
            path = self._place(member.name)
            if member.isdir():
                path.mkdir(parents=True, exist_ok=True)
            elif member.isfile() and (content := archive.extractfile(member)):
                self._write(path, content, member.mode)
            elif member.islnk() and (original := self._place(member.linkname)) in self._written:
                with original.open("rb") as content:
                    self._write(path, content, member.mode)
            else:
                what = f"a link to {member.linkname}" if member.linkname else "not a regular file"
                self._warn(f"Warning: skipped {PurePosixPath(member.name)}, which is {what}")

    def _place(self, name: str) -> Path:
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or not path.is_relative_to(self._root):
            raise KfleetError(f"the container sent {name}, which is outside what was asked for")
        return self._target / path.relative_to(self._root)

    def _write(self, path: Path, content: IO[bytes], mode: int) -> None:
        if path.exists() and not (path.is_file() or path.is_dir()):
            # A device or a pipe, such as /dev/stdout, is written to and not replaced.
            with path.open("wb") as file:
                shutil.copyfileobj(content, file, CHUNK)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".kfleet-", dir=path.parent) as folder:
            whole = Path(folder, "part")
            flags = os.O_WRONLY | os.O_CREAT
            with os.fdopen(os.open(whole, flags, mode & 0o777 | stat.S_IRUSR), "wb") as file:
                shutil.copyfileobj(content, file, CHUNK)
            whole.replace(path)
        self._written.add(path)


@asynccontextmanager
async def _in_thread(
    work: Callable[[IO[bytes]], None], mode: str
) -> AsyncIterator[tuple[asyncio.StreamReader, asyncio.StreamWriter, asyncio.Task[None]]]:
    """Runs blocking `work` on one end of a pipe, and yields the other end and the work's task."""
    ours, theirs = socket.socketpair()

    def run() -> None:
        try:
            with open(theirs.detach(), mode) as stream:  # noqa: PTH123 - a descriptor
                work(stream)
        except tarfile.TarError as error:
            raise KfleetError(f"the copy is incomplete: {error}") from None

    reader, writer = await asyncio.open_connection(sock=ours, limit=CHUNK)
    done = asyncio.create_task(asyncio.to_thread(run))
    try:
        yield reader, writer, done
    finally:
        writer.transport.abort()
        await asyncio.gather(done, return_exceptions=True)


def _require_success(container: Container, process: RemoteProcess, code: int) -> None:
    if code:
        cause = _complaint(process) or f"tar exited with code {code}"
        raise KfleetError(f"in pod {container.pod}: {cause}")


def _complaint(process: RemoteProcess) -> str:
    return process.stderr.decode(errors="replace").strip()
