"""A manager and one worker that the tests set up with the commands alone."""

import pytest
import yaml

from dispatcher.api.kinds import JOB
from kfleet.sandbox.fleet import SINGLE_REPLICA, Fleet
from kfleet.sandbox.jobs import Jobs
from kfleet.sandbox.servers.credentials import merge_kubeconfigs
from tests.e2e.support import eventually, together
from tests.e2e.users.conftest import Command

WORKER = "east"
TEAM = "vision"
AGENT = {**SINGLE_REPLICA, "kfleet": {"queueStatusInterval": "100ms"}}
MANAGER = {
    **SINGLE_REPLICA,
    "kfleet": {
        "workers": {"probeInterval": "200ms", "probeTimeout": "2s", "viewInterval": "200ms"},
        "budgetSaveInterval": "500ms",
        "queueStatusInterval": "100ms",
    },
}


@pytest.fixture(scope="package")
async def pair(programs, worker_programs, tmp_path_factory):
    """The worker has no agent yet, and neither cluster has a single queue."""
    folder = tmp_path_factory.mktemp("admin")
    async with Fleet(folder, programs, MANAGER, AGENT, worker_programs=worker_programs) as fleet:
        await together(fleet.start_cluster("manager", "manager"), fleet.start_cluster(WORKER))
        await fleet.manager.install_archive(MANAGER)
        contexts = merge_kubeconfigs([each.build_kubeconfig() for each in fleet.clusters.values()])
        (fleet.folder / "kubeconfig").write_text(yaml.safe_dump(contexts))
        yield fleet


@pytest.fixture
def clusters(pair):
    """So that their logs are shown, and checked for rights that a process lacks."""
    return list(pair.clusters.values())


@pytest.fixture
def manager(pair):
    return pair.manager


@pytest.fixture
def worker(pair):
    return pair.clusters[WORKER]


@pytest.fixture
def kfleet(pair, capsys):
    return Command(capsys, pair.folder / "kubeconfig", "")


async def install_agent(worker):
    if not hasattr(worker, "process"):
        await worker.install("agent", AGENT)


@pytest.fixture
async def team(kfleet, manager, worker):
    """The jobs of a team on a working fleet. Each command is safe to repeat."""
    await install_agent(worker)
    await kfleet("init")
    await kfleet("cluster", "add", WORKER, "--context", WORKER, "--quota", "cpu=10")
    await kfleet("team", "add", TEAM, "--share", "30")
    yield Jobs(manager, TEAM)
    await kfleet("cluster", "uncordon", WORKER, expect=None)
    await manager.delete_all(JOB, TEAM)
    await eventually(Jobs(manager, TEAM).workloads, lambda left: not left, timeout=15)
