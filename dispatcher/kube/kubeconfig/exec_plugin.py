"""Runs a kubeconfig's exec plugin, which prints an ExecCredential."""

import asyncio
import contextlib
import math
import os
import signal
import sys
import time
from dataclasses import dataclass, field

import orjson

from dispatcher.api.formats.times import parse_time
from dispatcher.api.objects import Json
from dispatcher.kube.http.credentials import Credential, bearer, credentials_error

_MAX_OUTPUT = 1 << 20
_EXTENSION = "client.authentication.k8s.io/exec"


@dataclass(frozen=True, slots=True)
class ExecPlugin:
    """A source of credentials that runs the command in a kubeconfig's `exec` section."""

    settings: Json = field(repr=False)
    cluster: Json = field(repr=False)
    timeout: float
    attended: bool
    """True lets the plugin use the terminal. A worker's plugin must not write to our log."""

    async def __call__(self) -> Credential:
        name = f"the exec plugin {self.settings.get('command')}"
        try:
            async with asyncio.timeout(self.timeout):
                code, output = await self._run()
        except TimeoutError:
            raise credentials_error(f"{name} did not finish within {self.timeout:g} s") from None
        except OSError as error:
            raise credentials_error(f"{name} could not be started: {error.strerror}") from None
        except ValueError:
            raise credentials_error(f"{name} has a malformed command, args or env") from None
        if len(output) > _MAX_OUTPUT:
            raise credentials_error(f"{name} printed more than 1 MiB")
        if code:
            raise credentials_error(f"{name} exited with code {code}")
        try:
            return _read_exec_credential(orjson.loads(output))
        except ValueError:
            raise credentials_error(f"{name} did not print a valid ExecCredential") from None

    async def _run(self) -> tuple[int, bytes]:
        command, arguments = self.settings.get("command"), self.settings.get("args") or []
        if not (isinstance(command, str) and isinstance(arguments, list)):
            raise ValueError("not a command with a list of arguments")
        interactive = (
            self.attended and os.isatty(0) and self.settings.get("interactiveMode") != "Never"
        )
        process = await asyncio.create_subprocess_exec(
            command,
            *map(str, arguments),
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
            **{
                name: str(value)
                for name, value in _named(self.settings.get("env"), "value").items()
            },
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
    extensions = _named(cluster.get("extensions"), "extension")
    if _EXTENSION in extensions:
        info["config"] = extensions[_EXTENSION]
    return info


def _named(entries: object, key: str) -> dict[str, object]:
    """Reads a list of `{name, <key>}` entries as a mapping, or raises ValueError."""
    entries = entries or []
    if not isinstance(entries, list) or not all(
        isinstance(entry, dict) and isinstance(entry.get("name"), str) and key in entry
        for entry in entries
    ):
        raise ValueError(f"not a list of entries with name and {key}")
    return {entry["name"]: entry[key] for entry in entries}


def _read_exec_credential(printed: object) -> Credential:
    """Raises ValueError unless the plugin printed a token, or a certificate with its key."""
    status = printed.get("status") if isinstance(printed, dict) else None
    if not isinstance(status, dict):
        raise ValueError("no status")
    expiry = status.get("expirationTimestamp")
    lifetime = max(parse_time(str(expiry)) - time.time(), 0.0) if expiry else math.inf
    authorization = bearer(status["token"]) if status.get("token") else ""
    certificate, key = status.get("clientCertificateData"), status.get("clientKeyData")
    if authorization and not certificate:
        return Credential(authorization, lifetime)
    if not (isinstance(certificate, str) and isinstance(key, str)):
        raise ValueError("neither a token nor a certificate with its key")
    return Credential(authorization, lifetime, certificate.encode(), key.encode())
