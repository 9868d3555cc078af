"""kfleet's processes, run beside a control plane as they would be in a pod."""

import asyncio
import sys
from pathlib import Path

import aiohttp
import orjson
import yaml
from prometheus_client.parser import text_string_to_metric_families

from dispatcher.api.objects import Json
from dispatcher.server.logs import MISSING_RIGHT
from dispatcher.server.options import Role
from dispatcher.tasks import cancel
from kfleet.sandbox.servers.children import Child, ReservedPort, import_variables
from kfleet.sandbox.servers.control_plane import wait_until_ready

_HEADER = {"apiVersion": "config.kueue.x-k8s.io/v1beta2", "kind": "Configuration"}
_REVIVE_SECONDS = 1.0


def merged(base: Json, changes: Json) -> Json:
    """`base` with `changes` laid over it at every depth. None removes a key."""
    result = dict(base)
    for key, value in changes.items():
        if value is None:
            result.pop(key, None)
        elif isinstance(value, dict) and isinstance(result.get(key), dict):
            result[key] = merged(result[key], value)
        else:
            result[key] = value
    return result


def metric_total(text: str, name: str, /, **labels: str) -> float:
    """The sum of the samples of that name which have these labels."""
    lines = "".join(line for line in text.splitlines(keepends=True) if line.startswith(name))
    return sum(
        sample.value
        for family in text_string_to_metric_families(lines)
        for sample in family.samples
        if sample.name == name and labels.items() <= sample.labels.items()
    )


class KfleetProcess(Child):
    """A manager, an agent or an archive. Once ready, it is restarted after a crash, as a pod is."""

    def __init__(
        self, name: str, role: Role, kubeconfig: Path, configuration: Json, *flags: str
    ) -> None:
        super().__init__(name, kubeconfig.parent)
        self.role = role
        self.kubeconfig = kubeconfig
        self.configuration = configuration
        self.flags = flags
        self.changes: Json = {}
        """How the running configuration differs from `configuration`."""
        self.variables: dict[str, str] = {}
        """Environment variables, from the next start on."""
        self.unasked_exits: list[int] = []
        self.port = ReservedPort()
        self.webhook_port = ReservedPort()
        self.url = f"http://{self.port.address}"
        self._reviver: asyncio.Task[None] | None = None

    async def start(self, changes: Json | None = None) -> None:
        """Returns when it is ready. `changes` apply to the configuration until the next start."""
        await self.stop()
        self.changes = changes or {}
        await self._launch()
        await self.ready()
        self._reviver = asyncio.create_task(self._revive())

    async def restart(self, changes: Json | None = None) -> None:
        await self.start(changes)

    async def ready(self) -> None:
        await wait_until_ready(self, f"{self.url}/readyz")

    async def stop(self) -> int | None:
        await self._stop_reviving()
        return await super().stop()

    async def kill(self) -> None:
        await self._stop_reviving()
        await super().kill()

    async def close(self) -> None:
        await self.kill()
        self.port.release()
        self.webhook_port.release()

    def missing_rights(self, offset: int = 0) -> list[str]:
        """The requests that RBAC refused on its own cluster, from this byte of its log on."""
        lines = self.log_file.read_bytes()[offset:].splitlines()
        entries = [orjson.loads(line) for line in lines if MISSING_RIGHT.encode() in line]
        return [f"{entry['verb']} {entry['resource']}: {entry['cause']}" for entry in entries]

    async def metrics(self) -> str:
        async with aiohttp.request("GET", f"{self.url}/metrics", raise_for_status=True) as response:
            return await response.text()

    async def metric(self, name: str, /, **labels: str) -> float:
        return metric_total(await self.metrics(), name, **labels)

    async def _launch(self) -> None:
        file = self.log_file.with_suffix(".yaml")
        file.write_text(yaml.safe_dump(merged(_HEADER | self.configuration, self.changes)))
        command: list[str | Path] = [sys.executable, "-m", "kfleet", self.role]
        command += ["--kubeconfig", self.kubeconfig, "--config", file]
        command += ["--listen", self.port.address]
        if self.role != "archive":
            command += ["--install", "--webhook-url", f"https://{self.webhook_port.address}"]
        await self.spawn([*command, *self.flags], import_variables() | self.variables)

    async def _revive(self) -> None:
        while True:
            self.unasked_exits.append(await self.wait())
            await asyncio.sleep(_REVIVE_SECONDS)
            await self._launch()

    async def _stop_reviving(self) -> None:
        if self._reviver:
            await cancel(self._reviver)
            self._reviver = None
