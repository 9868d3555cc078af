"""Debian's Prometheus and promtool, and the monitoring files that they check."""

import asyncio
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import aiohttp
import pytest
import yaml

from kfleet.sandbox.programs import cache_folder
from kfleet.sandbox.servers.children import Child, ReservedPort
from tests.reference import REPOSITORY

MONITORING = REPOSITORY / "deploy" / "chart" / "monitoring"
ALERTS = MONITORING / "alerts.yaml"
_PROGRAMS = ("prometheus", "promtool")


def alert_rules():
    return [
        rule for group in yaml.safe_load(ALERTS.read_text())["groups"] for rule in group["rules"]
    ]


def dashboard_queries():
    """With the variables filled in as Grafana would."""
    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    return [
        target["expr"].replace("$__rate_interval", "5m").replace("$queue", ".+")
        for panel in panels
        for target in panel.get("targets", ())
    ]


def find_program(name):
    """From PATH, or else unpacked from Debian's package into the user's cache, once."""
    if found := shutil.which(name):
        return Path(found)
    folder = cache_folder() / "prometheus"
    if not (folder / name).exists():
        _fetch(folder)
    return folder / name


def _fetch(folder):
    if not shutil.which("apt-get"):
        pytest.fail(f"Without apt-get, put {' and '.join(_PROGRAMS)} on PATH yourself.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        # With package lists of its own, apt needs no root and changes nothing on the machine.
        Path(scratch, "lists", "partial").mkdir(parents=True)
        apt = ["apt-get", "-qq", f"-oDir::State::Lists={scratch}/lists", f"-oDir::Cache={scratch}"]
        subprocess.run([*apt, "update"], check=True, timeout=300)
        for name in _PROGRAMS:
            # Later releases of Debian give promtool a package of its own.
            if not (unpacked := Path(scratch, "usr", "bin", name)).exists():
                subprocess.run([*apt, "download", name], cwd=scratch, check=True, timeout=300)
                [package] = Path(scratch).glob(f"{name}_*.deb")
                subprocess.run(["dpkg-deb", "--extract", package, scratch], check=True)
            unpacked.rename(folder / name)


class Prometheus(Child):
    def __init__(self, folder):
        super().__init__("prometheus", folder)
        self._folder = folder
        self._port = ReservedPort()

    async def start(self, scrape):
        program = await asyncio.to_thread(find_program, "prometheus")
        every_second = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        settings = {"global": every_second, "rule_files": [str(ALERTS)], "scrape_configs": [scrape]}
        file = self._folder / "prometheus.yaml"
        file.write_text(yaml.safe_dump(settings))
        flags = [f"--config.file={file}", f"--storage.tsdb.path={self._folder / 'data'}"]
        await self.spawn([program, *flags, f"--web.listen-address={self._port.address}"], {})

    async def close(self):
        await self.kill()
        self._port.release()

    async def query(self, expression):
        """The labels and value of each series that has a number. Empty until Prometheus is up."""
        self.check_running()
        url = f"http://{self._port.address}/api/v1/query"
        try:
            async with aiohttp.request("GET", url, params={"query": expression}) as response:
                if response.status == 503:
                    return []
                assert response.ok, f"{expression}: {await response.text()}"
                series = (await response.json())["data"]["result"]
        except aiohttp.ClientConnectionError:
            return []
        return [(e["metric"], float(e["value"][1])) for e in series if e["value"][1] != "NaN"]
