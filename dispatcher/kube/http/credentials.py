"""Credentials that expire, and where new ones come from."""

import asyncio
import base64
import contextlib
import math
import os
import signal
import sys
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import orjson

from dispatcher.api.documents import DocumentError, decode_text
from dispatcher.api.objects import Json
from dispatcher.api.times import parse_time
from dispatcher.kube.errors import ApiError
from dispatcher.tasks import backoff, cancel

REREAD_INTERVAL = 60.0
_RENEW_AHEAD = 300.0
_SHORTEST_USE = 1.0
_MAX_OUTPUT = 1 << 20


@dataclass(frozen=True, slots=True)
class Credential:
    authorization: str = field(default="", repr=False)
    lifetime: float = math.inf
    certificate: bytes = field(default=b"", repr=False)
    key: bytes = field(default=b"", repr=False)


Source: TypeAlias = Callable[[], Awaitable[Credential]]


class Credentials:
    """Keeps a credential fresh.

    A renewal is a task of its own, shared by all requests. They wait for it only if the credential
    has expired or was refused, and their deadlines do not cut it short.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        self._current = Credential()
        self._expires = self._renew_at = self._next_attempt = -math.inf
        self._failure: ApiError | None = None
        self._failures = 0
        self._renewal: asyncio.Task[None] | None = None

    async def get(self) -> Credential:
        now = time.monotonic()
        if now < self._renew_at:
            return self._current
        if self._renewal is None and now >= self._next_attempt:
            self._renewal = asyncio.create_task(self._renew(), name="renew credentials")
        if now >= self._expires:
            # Not after a failure: a plugin that hangs would pass for a slow server.
            if self._renewal is not None and self._failure is None:
                await asyncio.wait([self._renewal])
            if self._failure is not None:
                raise _failed(self._failure.message)
        return self._current

    async def replace(self, refused: Credential) -> bool:
        """After a 401. Says whether there now is another credential to try."""
        if refused is self._current:
            self._expires = self._renew_at = -math.inf
        return await self.get() != refused

    async def close(self) -> None:
        if self._renewal is not None:
            await cancel(self._renewal)

    async def _renew(self) -> None:
        try:
            self._current = await self._source()
        except ApiError as error:
            self._failure = error
            self._failures += 1
            self._next_attempt = time.monotonic() + backoff(self._failures, _SHORTEST_USE, 8.0)
        else:
            now, lifetime = time.monotonic(), self._current.lifetime
            self._failure, self._failures = None, 0
            self._expires = now + lifetime
            self._renew_at = self._expires - min(lifetime / 2, _RENEW_AHEAD)
            self._next_attempt = now + _SHORTEST_USE
        finally:
            self._renewal = None


def _failed(message: str) -> ApiError:
    return ApiError(0, "Credentials", message)


async def constant(credential: Credential) -> Credential:
    return credential


def bearer(token: object) -> str:
    text = token.strip() if isinstance(token, str) else ""
    if not (text and text.isascii() and text.isprintable()):
        raise _failed("the token is empty, or holds a character that a header cannot")
    return f"Bearer {text}"


def basic(username: object, password: object) -> str:
    return f"Basic {base64.b64encode(f'{username}:{password}'.encode()).decode()}"


async def read_token_file(path: Path) -> Credential:
    try:
        token = decode_text(path.read_bytes())
    except (OSError, DocumentError):
        raise _failed(f"cannot read the token file {path}") from None
    return Credential(bearer(token), 2 * REREAD_INTERVAL)


@dataclass(frozen=True, slots=True)
class ExecPlugin:
    """A kubeconfig's `exec` section. The library's runner has no timeout and logs the output."""

    settings: Json = field(repr=False)
    cluster: Json = field(repr=False)
    timeout: float
    attended: bool
    """The user's own plugin may talk to the terminal. A worker's may not write to our log."""

    async def __call__(self) -> Credential:
        name = f"the exec plugin {self.settings.get('command')}"
        try:
            async with asyncio.timeout(self.timeout):
                code, output = await self._run()
        except TimeoutError:
            raise _failed(f"{name} did not finish within {self.timeout:g} s") from None
        except OSError as error:
            raise _failed(f"{name} could not be started: {error.strerror}") from None
        except (ValueError, LookupError, TypeError):
            raise _failed(f"{name} has a malformed command, args or env") from None
        if len(output) > _MAX_OUTPUT:
            raise _failed(f"{name} printed more than 1 MiB")
        if code:
            raise _failed(f"{name} exited with code {code}")
        try:
            return _read_exec_status(orjson.loads(output)["status"])
        except (ValueError, LookupError, TypeError, AttributeError):
            raise _failed(f"{name} did not print a valid ExecCredential") from None

    async def _run(self) -> tuple[int, bytes]:
        interactive = (
            self.attended and os.isatty(0) and self.settings.get("interactiveMode") != "Never"
        )
        process = await asyncio.create_subprocess_exec(
            self.settings["command"],
            *map(str, self.settings.get("args") or ()),
            env=self._environment(interactive),
            stdin=None if interactive else asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=None if self.attended else asyncio.subprocess.DEVNULL,
            start_new_session=not interactive,
        )
        assert process.stdout is not None
        try:
            return 0, await process.stdout.readexactly(_MAX_OUTPUT + 1)
        except asyncio.IncompleteReadError as ended:
            return await process.wait(), ended.partial
        finally:
            if process.returncode is None or not process.stdout.at_eof():
                await _kill(process, with_children=not interactive)

    def _environment(self, interactive: bool) -> dict[str, str]:
        spec: Json = {"interactive": interactive}
        if self.settings.get("provideClusterInfo"):
            spec["cluster"] = _cluster_info(self.cluster)
        version = self.settings.get("apiVersion")
        request = {"apiVersion": version, "kind": "ExecCredential", "spec": spec}
        return {
            **os.environ,
            **{item["name"]: str(item["value"]) for item in self.settings.get("env") or ()},
            "KUBERNETES_EXEC_INFO": orjson.dumps(request).decode(),
        }


async def _kill(process: asyncio.subprocess.Process, *, with_children: bool) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if with_children and sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(1.0):
            await process.communicate()


def _cluster_info(cluster: Json) -> Json:
    shared = ("server", "tls-server-name", "certificate-authority-data", "proxy-url")
    info = {key: cluster[key] for key in shared if key in cluster}
    for extension in cluster.get("extensions") or ():
        if extension["name"] == "client.authentication.k8s.io/exec":
            info["config"] = extension["extension"]
    return info


def _read_exec_status(status: Json) -> Credential:
    expiry = status.get("expirationTimestamp")
    lifetime = max(parse_time(expiry) - time.time(), 0.0) if expiry else math.inf
    authorization = bearer(status["token"]) if status.get("token") else ""
    if authorization and not status.get("clientCertificateData"):
        return Credential(authorization, lifetime)
    certificate, key = status["clientCertificateData"], status["clientKeyData"]
    return Credential(authorization, lifetime, certificate.encode(), key.encode())
