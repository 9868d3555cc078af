"""`team add` lets nobody create pods without the policy that keeps them in their queues."""

from types import SimpleNamespace

import pytest

from dispatcher.api.kinds import ADMISSION_POLICY, ADMISSION_POLICY_BINDING, CLUSTER_ROLE
from dispatcher.api.objects import name_of
from dispatcher.server.rbac.plain_pods import NAME, policies
from dispatcher.server.rbac.shipped_roles import BATCH_USER, cluster_role
from kfleet.client.admin.changes import Changes
from kfleet.client.admin.set_up import _grant_roles

POLICY = [(ADMISSION_POLICY, NAME), (ADMISSION_POLICY_BINDING, NAME)]
ROLE = CLUSTER_ROLE, cluster_role(BATCH_USER)
OLDER_ROLE = CLUSTER_ROLE, ROLE[1] | {"rules": [{"resources": ["pods"], "verbs": ["get"]}]}


@pytest.mark.parametrize(
    ("present", "first"),
    [
        ([], [*POLICY, (CLUSTER_ROLE, BATCH_USER)]),
        ([ROLE], POLICY),
        ([ROLE, *policies()], []),
        ([OLDER_ROLE], []),
    ],
)
async def test_a_missing_policy_is_created_before_a_role_that_needs_it(present, first):
    stored, created = {(kind, name_of(body)): body for kind, body in present}, []

    async def get(kind, namespace, name):
        return stored.get((kind, name))

    async def create(kind, body, dry_run):
        created.append((kind, name_of(body)))
        return body

    session = SimpleNamespace(client=SimpleNamespace(get=get), create=create)
    await _grant_roles(Changes(session), "vision", [], "kueue-system")
    assert created[: len(first)] == first
    assert not set(POLICY).intersection(created[len(first) :])
