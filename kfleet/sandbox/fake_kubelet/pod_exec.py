"""The fake kubelet's `exec` and `portForward` endpoints, for pods that run as local processes.

They speak only WebSocket. The sandbox's API servers pass it on, and do not translate it to SPDY.
"""

import asyncio
import os
import pty
import struct
import termios
from collections.abc import Callable
from contextlib import ExitStack, suppress

import orjson
from aiohttp import WSMsgType, web

from dispatcher.api.objects import Json
from dispatcher.kube.http.upgrades import CHUNK
from dispatcher.kube.pod_exec import CLOSE, PROTOCOL, RESIZE, STATUS, STDERR, STDIN, STDOUT
from dispatcher.tasks import cancel
from kfleet.sandbox.fake_kubelet.local_container import StartError
from kfleet.sandbox.fake_kubelet.local_pod import LocalPod
from kfleet.sandbox.servers.children import LOOPBACK

_OLDER_PROTOCOL = "v4.channel.k8s.io"
_LAST_OUTPUT_SECONDS = 2.0


class ExecServer:
    def __init__(self, find: Callable[[str, str], LocalPod | None]) -> None:
        self._find = find

    def routes(self) -> list[web.RouteDef]:
        return [
            web.route("*", "/exec/{namespace}/{pod}/{container}", self._exec),
            web.route("*", "/portForward/{namespace}/{pod}", self._forward),
            web.route("*", "/attach/{namespace}/{pod}/{container}", _refuse_attach),
        ]

    def _pod_of(self, request: web.Request) -> LocalPod:
        pod = self._find(request.match_info["namespace"], request.match_info["pod"])
        if pod is None:
            raise web.HTTPBadRequest(
                text="this pod runs no process: start the sandbox with --run-commands"
            )
        return pod

    async def _exec(self, request: web.Request) -> web.WebSocketResponse:
        pod, container = self._pod_of(request), request.match_info["container"]
        if not pod.is_running(container):
            raise web.HTTPInternalServerError(text=f'container not found ("{container}")')
        socket = web.WebSocketResponse(protocols=(PROTOCOL, _OLDER_PROTOCOL), compress=False)
        await socket.prepare(request)
        status: Json = {"status": "Success"}
        with suppress(ConnectionError):
            try:
                if code := await _run(request, socket, pod, container):
                    cause = {"reason": "ExitCode", "message": str(code)}
                    status = _failure(f"command terminated with non-zero exit code: {code}")
                    status |= {"reason": "NonZeroExitCode", "details": {"causes": [cause]}}
            except (StartError, FileNotFoundError, PermissionError) as error:
                status = _failure(f"unable to start container process: {error}")
            await socket.send_bytes(bytes([STATUS]) + orjson.dumps(status))
            await socket.close()
        return socket

    async def _forward(self, request: web.Request) -> web.WebSocketResponse:
        """Connects to a port on loopback, which the sandbox's pods share."""
        self._pod_of(request)
        if not request.query.get("port", "").isdecimal():
            raise web.HTTPBadRequest(text="the sandbox forwards ports only for kfleet port-forward")
        port = int(request.query["port"])
        socket = web.WebSocketResponse(protocols=(_OLDER_PROTOCOL,), compress=False)
        await socket.prepare(request)
        for channel in (0, 1):
            await socket.send_bytes(struct.pack("<BH", channel, port))
        try:
            reader, writer = await asyncio.open_connection(LOOPBACK, port)
        except OSError as error:
            await socket.send_bytes(b"\1" + f"error forwarding port {port}: {error}".encode())
        else:
            feeding = asyncio.create_task(_feed(socket, writer, None))
            try:
                await _copy(reader, socket, 0)
            finally:
                await cancel(feeding)
                writer.close()
        await socket.close()
        return socket


async def _refuse_attach(_: web.Request) -> web.Response:
    raise web.HTTPBadRequest(text="the sandbox cannot attach to a container: use exec")


def _failure(message: str) -> Json:
    return {"status": "Failure", "message": message}


async def _run(
    request: web.Request, socket: web.WebSocketResponse, pod: LocalPod, container: str
) -> int:
    query, loop = request.query, asyncio.get_running_loop()
    terminal = None
    with ExitStack() as ours:
        with ExitStack() as theirs:
            if query.get("tty"):
                terminal, their_end = pty.openpty()
                theirs.callback(os.close, their_end)
                our_ends, their_ends = [terminal, os.dup(terminal)], [their_end] * 3
            else:
                pipes = [os.pipe()[::-1], os.pipe(), os.pipe()]
                our_ends, their_ends = [pipe[0] for pipe in pipes], [pipe[1] for pipe in pipes]
                for end in their_ends:
                    theirs.callback(os.close, end)
            transport, protocol = await loop.connect_write_pipe(
                lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader()),
                os.fdopen(our_ends[STDIN], "wb", 0),
            )
            ours.callback(transport.close)
            stdin = asyncio.StreamWriter(transport, protocol, None, loop)
            outputs = [await _reader_of(end, ours) for end in our_ends[STDOUT:]]
            process = await pod.execute(container, query.getall("command", []), their_ends)
        if not (query.get("input") or terminal):
            stdin.close()
        feeding = asyncio.create_task(_feed(socket, stdin, terminal))
        copying = [
            asyncio.create_task(_copy(reader, socket, channel if query.get(wanted) else None))
            for reader, channel, wanted in zip(
                outputs, (STDOUT, STDERR), ("output", "error"), strict=False
            )
        ]
        try:
            code = await process.wait()
            # A process that the command left in the background may keep a terminal open.
            await asyncio.wait(copying, timeout=_LAST_OUTPUT_SECONDS if terminal else None)
        finally:
            await cancel(feeding, *copying)
    return code if code >= 0 else 128 - code


async def _reader_of(descriptor: int, stack: ExitStack) -> asyncio.StreamReader:
    reader = asyncio.StreamReader(CHUNK)
    transport, _ = await asyncio.get_running_loop().connect_read_pipe(
        lambda: _Output(reader), os.fdopen(descriptor, "rb", 0)
    )
    stack.callback(transport.close)
    return reader


class _Output(asyncio.StreamReaderProtocol):
    def connection_lost(self, exc: Exception | None) -> None:
        # A terminal ends with EIO, which would make the reader drop what is still unread.
        super().connection_lost(None)


async def _copy(
    reader: asyncio.StreamReader, socket: web.WebSocketResponse, channel: int | None
) -> None:
    with suppress(ConnectionError):
        while data := await reader.read(CHUNK):
            if channel is not None:
                await socket.send_bytes(bytes([channel]) + data)


async def _feed(
    socket: web.WebSocketResponse, stdin: asyncio.StreamWriter, terminal: int | None
) -> None:
    async for message in socket:
        if message.type not in (WSMsgType.BINARY, WSMsgType.TEXT) or not message.data:
            continue
        whole = message.data if message.type is WSMsgType.BINARY else message.data.encode()
        channel, data = whole[0], whole[1:]
        if channel == STDIN and not stdin.is_closing():
            stdin.write(data)
            with suppress(ConnectionError):
                await stdin.drain()
        elif channel == CLOSE and terminal is None:
            stdin.close()
        elif channel == RESIZE and terminal is not None:
            size = orjson.loads(data)
            termios.tcsetwinsize(terminal, (size["Height"], size["Width"]))
    stdin.close()
