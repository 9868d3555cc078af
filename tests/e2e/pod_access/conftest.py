import pytest

from dispatcher.api import keys
from dispatcher.api.kinds import JOB, NODE, POD, ROLE_BINDING, SERVICE_ACCOUNT
from dispatcher.api.objects import key_of
from dispatcher.kube.client import path_of
from dispatcher.server.rbac.roles import subject_of
from dispatcher.server.rbac.shipped_roles import BATCH_USER
from kfleet.sandbox.fleet import VIRTUAL_NODES
from kfleet.sandbox.queues import DEFAULT_QUEUE
from kfleet.sandbox.servers.processes import merged
from tests.e2e.slurm.conftest import user
from tests.e2e.support import build, build_job, eventually
from tests.e2e.users.conftest import user_api_is_served

__all__ = ["user"]


@pytest.fixture(scope="package", autouse=True)
async def _with_virtual_nodes(fleet):
    """Turns them on once for this folder's tests, as each restart of the manager takes seconds."""
    process, client = fleet.manager.process, fleet.manager.client
    usual = process.configuration
    keeping = {"kfleet": {"keepFinishedFor": "24h", "virtualNodes": {"maxPodsPerJob": 3}}}
    process.configuration = merged(usual, merged(VIRTUAL_NODES, keeping))
    await process.restart()
    await eventually(
        lambda: client.list(NODE, labels=keys.VIRTUAL_NODE),
        lambda nodes: len(nodes) >= len(fleet.workers),
    )
    yield
    process.configuration = usual
    await process.restart()
    for pod in await client.list(POD, labels=keys.MIRROR):
        await client.delete(POD, *key_of(pod), grace_seconds=0)
    await client.request("DELETE", path_of(NODE), params={"labelSelector": keys.VIRTUAL_NODE})
    await fleet.wait_until_active(*fleet.workers)


@pytest.fixture
async def dispatching(fleet, queues):
    await queues.dispatching({"cloud": 4})
    await user_api_is_served(fleet.manager)


@pytest.fixture
def start(fleet, namespace, user, dispatching, jobs):
    """Starts a Job whose pods really run a script."""

    async def start(name, script="exec sleep 600", pods=1, annotations=None, **options):
        job = build_job(namespace, name, DEFAULT_QUEUE, pods=pods, **options)
        job["metadata"].setdefault("annotations", {}).update(annotations or {})
        job["spec"]["template"]["spec"]["containers"][0]["command"] = ["sh", "-c", script]
        await fleet.manager.client.create(JOB, job)
        return await jobs.running(name, pods)

    return start


async def _batch_user(manager, namespace, file):
    reference = {"kind": "ClusterRole", "name": BATCH_USER}
    binding = {"roleRef": reference, "subjects": [subject_of("member", namespace)]}
    await manager.client.create(SERVICE_ACCOUNT, build(SERVICE_ACCOUNT, "member", namespace))
    await manager.client.create(ROLE_BINDING, build(ROLE_BINDING, "member", namespace, **binding))
    return manager.write_kubeconfig(file, await manager.token_of("member", namespace))


@pytest.fixture
async def member(fleet, namespace, tmp_path):
    """The kubeconfig of a batch user who has rights in the test's namespace alone."""
    return await _batch_user(fleet.manager, namespace, tmp_path / "member")


@pytest.fixture
async def stranger(fleet, namespace, tmp_path):
    """The kubeconfig of a member of another team."""
    await fleet.manager.create_namespace(other := f"{namespace}-other")
    return await _batch_user(fleet.manager, other, tmp_path / "stranger")
