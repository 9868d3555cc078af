"""Real control planes for the end-to-end tests, each started when a test first asks for it.

The kubelets and links run in the tests' own event loop: write `async def` tests, and never block.
Plain helpers (`eventually`, `consistently`, `build`, `build_job`, `reference`, `run_kfleet`) come
from `tests.e2e.support`.

Shared by the whole run:

    plane    A cluster with no kfleet. `async with plane.running("agent", {...}) as process`.
             Its API server has no front proxy, so a manager there serves no logs.
    single   One worker with its agent, for queueing on one cluster. It is the fleet's `on-prem`.
    fleet    `.manager`, `.workers["on-prem" | "cloud" | "gpu"]`, `.history`, `.link(name)`,
             `.register(name, kubeconfig)`, `.unregister(name)`, `.wait_until_active(name)`,
             and `.archive`, the archive's process, which has the methods of `.process` below.

A cluster has `.client`, `.kubeconfig`, `.kubectl(...)`, `.apply_file(path, namespace)`,
`.create_namespace(name)`, `.remote_kubeconfig()`, `.restart_api_server()`, `.replica()`, and

    .link     slow(seconds), cut(), silence(), limit_idle(seconds), drop_connections(), restore(),
              open_connections
    .process  stop(), kill(), start(), restart({configuration changes}), metric(name), log()
    .autoscaler  behave(paused=, max_nodes=), seen
    .history  runs(namespace, job), running(...), clusters(...), ran_once(...), overlaps(...)

For one test, on the clusters that it asks for:

    namespace  The name of a new namespace.
    queues     `await queues.local(single, 4)`, `await queues.dispatching({"cloud": 2, "gpu": 0})`,
               `set_quota`, `full_name()`, `apply(cluster, kind, body)`.
    jobs       On the manager, or else the one cluster; `jobs.on(cluster)` for another.
               `await jobs.submit("a", seconds="forever", pods=2)`, `running("a", 2)`,
               `finish("a")`, `complete`, `failed`, `stopped`, `wait`, `wait_workload`, `runs`,
               `ran_once`.

After each test the links are restored, the processes run with their usual configuration, and the
namespace's Jobs, Workloads and queues are deleted. A failure shows the end of the processes' logs.
The processes run with the shipped roles, and a test fails if one of them is denied a right, or if
a decision or a task crashes in it.

With KFLEET_TEST_OLDEST=1 the clusters run the oldest supported Kubernetes versions. One cluster of
another version is `sandbox.start_cluster(name, role, programs=await find_release(version))`.
"""

import itertools
import os
import re

import pytest

from dispatcher.api.kinds import JOB, WORKLOAD
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.kube.errors import ApiError
from kfleet.sandbox.errors import UnsupportedPlatformError
from kfleet.sandbox.fleet import SINGLE_REPLICA, WORKERS, Fleet
from kfleet.sandbox.jobs import Jobs
from kfleet.sandbox.programs import (
    OLDEST_MANAGER_VERSION,
    OLDEST_WORKER_VERSION,
    find_programs,
    find_release,
)
from kfleet.sandbox.queues import Queues
from kfleet.sandbox.waiting import together

# Their CRDs are absent until a test installs them, which every other test thereby proves harmless.
_EVERY_KIND = {"integrations": {"frameworks": list(JOB_KINDS)}}
AGENT_CONFIGURATION = {
    **_EVERY_KIND,
    **SINGLE_REPLICA,
    "kfleet": {"queueStatusInterval": "100ms"},
}
MANAGER_CONFIGURATION = {
    **_EVERY_KIND,
    "leaderElection": {
        "leaderElect": True,
        "leaseDuration": "5s",
        "renewDeadline": "4s",
        "retryPeriod": "500ms",
    },
    "multiKueue": {"workerLostTimeout": "6s", "gcInterval": "2s"},
    "kfleet": {
        "workers": {"probeInterval": "500ms", "probeTimeout": "2s", "viewInterval": "300ms"},
        "placement": {"rotationInterval": "1s", "drainMovesPerMinute": 120},
        "fenceMargin": "2s",
        "keepFinishedFor": "0s",
        "webhookCheckInterval": "1s",
        "queueStatusInterval": "100ms",
    },
}

# How the manager learns that a namespace has not let its Secrets travel.
_SECRETS_STAY = re.compile('get secrets: .* in the namespace "(?!kueue-system")')
_CRASHED = re.compile('"event":"[^"]*crashed')
_OLDEST = bool(os.environ.get("KFLEET_TEST_OLDEST"))
_LOG_LINES = 15
_LOG_WIDTH = 1200
_LOG_STARTS = pytest.StashKey()
_numbers = itertools.count(1)


@pytest.fixture(scope="session")
async def programs():
    try:
        return await (find_release(OLDEST_MANAGER_VERSION) if _OLDEST else find_programs())
    except UnsupportedPlatformError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
async def worker_programs(programs):
    return await find_release(OLDEST_WORKER_VERSION) if _OLDEST else programs


@pytest.fixture(scope="session")
async def sandbox(programs, worker_programs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sandbox")
    configurations = MANAGER_CONFIGURATION, AGENT_CONFIGURATION
    async with Fleet(folder, programs, *configurations, worker_programs=worker_programs) as started:
        yield started


@pytest.fixture(scope="session")
async def plane(sandbox):
    return await sandbox.start_cluster("spare", front_proxy=False, programs=sandbox.programs)


@pytest.fixture(scope="session")
async def single(sandbox):
    return await sandbox.start_cluster(WORKERS[0], "agent")


@pytest.fixture(scope="session")
async def fleet(sandbox):
    await sandbox.start()
    return sandbox


@pytest.fixture
def clusters(request):
    """Those that the test asks for. Being session fixtures, they have started already."""
    asked = request.getfixturevalue("fleet").members if "fleet" in request.fixturenames else []
    for name in ("single", "plane"):
        if name in request.fixturenames:
            asked.append(request.getfixturevalue(name))
    return list(dict.fromkeys(asked))


@pytest.fixture(autouse=True)
async def _left_as_found(request, clusters):
    sizes = {p: p.log_file.stat().st_size for cluster in clusters for p in cluster.processes}
    request.node.stash[_LOG_STARTS] = clusters, sizes
    fleet = request.getfixturevalue("fleet") if "fleet" in request.fixturenames else None
    yield
    await _restore(clusters)
    if fleet:
        await fleet.wait_until_active(*WORKERS)
    denied = [
        f"{process.name} on {cluster.name} may not {right}"
        for cluster in clusters
        for process in cluster.processes
        for right in process.missing_rights(sizes.get(process, 0))
        if not _SECRETS_STAY.match(right)
    ]
    assert not denied, "Add the right to dispatcher/server/rbac/shipped_roles.py:\n" + "\n".join(
        denied
    )
    crashes = [
        line
        for cluster in clusters
        for process in cluster.processes
        for line in process.log_file.read_bytes()[sizes.get(process, 0) :].decode().splitlines()
        if _CRASHED.search(line)
    ]
    assert not crashes, crashes[0]


@pytest.fixture
async def namespace(request, clusters):
    assert clusters, "A test that uses a namespace must also ask for plane, single or fleet."
    words = re.sub("[^a-z0-9]+", "-", request.node.name.lower().removeprefix("test_"))
    name = f"t{next(_numbers)}-{words}"[:24].rstrip("-")
    await together(*(cluster.create_namespace(name) for cluster in clusters))
    yield name
    await _restore(clusters)
    for cluster in clusters:
        for kind in (JOB, WORKLOAD):
            await _ignoring_absence(cluster.delete_all(kind, name))


@pytest.fixture
async def queues(sandbox, clusters, namespace):
    made = Queues(sandbox, namespace)
    yield made
    await _restore(clusters)
    await made.delete()


@pytest.fixture
def jobs(clusters, namespace):
    return Jobs(clusters[0], namespace)


async def _ignoring_absence(deletion):
    try:
        await deletion
    except ApiError as error:
        if error.status != 404:
            raise


async def _restore(clusters):
    async def restore(cluster):
        cluster.link.restore()
        cluster.kubelet.binds_pods = True
        cluster.autoscaler.behave()
        if not cluster.api_server.running:
            await cluster.start_api_server()
        if not cluster.controller_manager.running:
            await cluster.restart_controller_manager()
        for process in (getattr(cluster, "process", None), getattr(cluster, "archive", None)):
            if process and (process.changes or not process.running):
                await process.start()

    await together(*map(restore, clusters))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed:
        clusters, sizes = item.stash.get(_LOG_STARTS, ([], {}))
        for cluster in clusters:
            for process in cluster.processes:
                written = process.log_file.read_bytes()[sizes.get(process, 0) :]
                if lines := written.decode(errors="replace").splitlines()[-_LOG_LINES:]:
                    tail = "\n".join(map(_shortened, lines))
                    report.sections.append((f"end of {process.log_file}", tail))
    return report


def _shortened(line):
    """Keeps both ends: a traceback names its cause last."""
    half = _LOG_WIDTH // 2
    return line if len(line) <= _LOG_WIDTH else f"{line[:half]} ... {line[-half:]}"


def pytest_collection_modifyitems(items):
    """End-to-end tests go last, so that no control plane idles beside the other tests."""
    items.sort(key=lambda item: "e2e" in item.path.parts)
