"""Tests on real nodes, with kfleet's image installed by its chart. `make test-nodes` runs them.

    nodes     The three clusters, whatever is installed on them.
    fleet     The same, with this checkout installed at the chart's defaults, after `kfleet init`
              and `cluster add`: `.manager`, `.workers["gpu" | "cloud"]`, and
              `.upgrade(cluster, *flags)`.
    member    A member of the team `vision`, with no other right. `neighbour` is one of `speech`.
              `await member.submit("a", script, flags)`, `running("a")`, `finish("a")`,
              `succeeded("a")`, `why("a")`, `starts("a")`, `kfleet(...)`, `kubectl(...)`.
    virtual_nodes  Turns them on, for this test and the ones that follow.
    admin     The same helpers for the cluster administrator, in the namespace `default`.

A cluster has `.client`, `.kubectl(...)`, `.helm(...)`, `.leader()`, `.kill_container(pod)` and
`.cut_off_from_the_manager()`. Its node can allocate two CPUs, of which kfleet's pods hold some.
The image for jobs is `busybox`. A user's jobs are deleted after each test, and a test undoes
its other changes itself. A failure shows each cluster's pods, warnings and logs.
"""

import os

import pytest

from tests.nodes.harness.access import turn_on_virtual_nodes
from tests.nodes.harness.fleet import connected_fleet
from tests.nodes.harness.layout import INSIDE_VARIABLE, KUBECONFIG
from tests.nodes.harness.user import User

collect_ignore_glob = [] if os.environ.get(INSIDE_VARIABLE) else ["test_*.py"]

_FAILED = pytest.StashKey()
_SHARE = 40


@pytest.fixture(scope="session")
async def nodes():
    async with connected_fleet() as fleet:
        yield fleet


@pytest.fixture(scope="session")
def teams():
    """The members, by team, that were made since kfleet was last installed."""
    return {}


@pytest.fixture
async def fleet(nodes, teams):
    if not nodes.installed:
        teams.clear()
        await nodes.install()
    return nodes


@pytest.fixture
async def virtual_nodes(fleet):
    await turn_on_virtual_nodes(fleet)


async def _member(fleet, teams, team):
    if team not in teams:
        teams[team] = await User.member_of(fleet, team, _SHARE)
    return teams[team]


@pytest.fixture
async def member(request, fleet, teams):
    user = await _member(fleet, teams, "vision")
    yield user
    await _clean_up(request, user)


@pytest.fixture
async def neighbour(request, fleet, teams):
    user = await _member(fleet, teams, "speech")
    yield user
    await _clean_up(request, user)


@pytest.fixture
async def admin(request, fleet):
    user = User(fleet, "default", KUBECONFIG)
    yield user
    await _clean_up(request, user)


@pytest.fixture(autouse=True)
async def _explained(request, nodes):
    yield
    await _explain_failure(request, nodes)


async def _clean_up(request, user):
    await _explain_failure(request, user.fleet)
    await user.delete_jobs()


async def _explain_failure(request, fleet):
    if request.node.stash.get(_FAILED, False):
        request.node.stash[_FAILED] = False
        for cluster in fleet.members:
            print(f"\n---- {cluster.name} ----\n{await cluster.describe()}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed:
        item.stash[_FAILED] = True
    return report


def pytest_collection_modifyitems(items):
    """The upgrade needs bare clusters and the removal leaves them, so they go first and last."""
    place = {"test_upgrade.py": -1, "test_removal.py": 1}
    items.sort(key=lambda item: place.get(item.path.name, 0))
