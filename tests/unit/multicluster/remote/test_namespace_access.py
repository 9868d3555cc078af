"""Which of a worker's namespaces the manager enters, and how it gets its rights there."""

import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.formats.times import parse_time
from dispatcher.api.metadata.pod_security import ENFORCE
from dispatcher.api.objects import labels_of
from dispatcher.multicluster.clusters.namespaces import why_closed
from tests.simulation.manifests import NAMESPACE, QUEUE
from tests.unit.multicluster.propagation.world import World

SUBJECTS = [{"kind": "Group", "name": "managers"}]
BINDING = (kinds.ROLE_BINDING, NAMESPACE, keys.REMOTE_JOBS_ROLE)
either_role = pytest.mark.parametrize("confined", [True, False])


def prepare(*, confined=True, labels=None, queue=None, **job):
    """`labels` is None for a worker without the namespace, and `queue` its one LocalQueue."""
    world = World(workers=("w1",), **job)
    site = world.workers["w1"]
    world.annotate(kinds.MULTIKUEUE_CLUSTER, "w1", {keys.SET_UP_QUEUE: QUEUE})
    site.delete(kinds.LOCAL_QUEUE, NAMESPACE, QUEUE)
    site.delete(kinds.NAMESPACE, "", NAMESPACE)
    if labels is not None:
        site.create(kinds.NAMESPACE, {"metadata": {"name": NAMESPACE, "labels": labels}})
    if queue:
        site.put(kinds.LOCAL_QUEUE, queue, spec={"clusterQueue": QUEUE})
    if confined:
        account = {"metadata": {"name": keys.REMOTE_ACCOUNT}, "subjects": SUBJECTS}
        site.create(kinds.CLUSTER_ROLE_BINDING, account)
    return world, site


@either_role
@pytest.mark.parametrize(
    ("labels", "queue", "by_queue"),
    [
        (None, None, False),
        ({keys.ALLOW_JOBS: "true"}, None, False),
        ({keys.MANAGER_ID: "an earlier manager"}, None, False),
        ({}, QUEUE, True),
        ({}, "another-queue", True),
    ],
)
def test_a_job_runs_in_a_namespace_that_kfleet_made_or_was_given(confined, labels, queue, by_queue):
    world, site = prepare(confined=confined, labels=labels, queue=queue)
    world.run_on("w1")

    binding = site.get(*BINDING)
    assert bool(binding) == confined
    if binding:
        assert binding["subjects"] == SUBJECTS
        assert (keys.ALLOWED_BY_LOCAL_QUEUE in labels_of(binding)) == by_queue


@either_role
def test_nothing_is_written_in_another_s_namespace_until_it_is_labelled(confined):
    volumes = [{"secret": {"secretName": "theirs"}}]
    world, site = prepare(confined=confined, labels={}, pod={"volumes": volumes})
    site.put(kinds.SECRET, "theirs")
    version = site.version
    world.settle()

    assert site.version == version
    assert f"a namespace {NAMESPACE} that kfleet did not create" in world.check["message"]
    assert f"namespace {NAMESPACE} {keys.ALLOW_JOBS}=true" in world.check["message"]

    site.patch(kinds.NAMESPACE, "", NAMESPACE, {"metadata": {"labels": {keys.ALLOW_JOBS: "true"}}})
    world.run_on("w1")


def test_the_label_false_outweighs_a_local_queue_and_kfleet_s_own_making():
    labels = {keys.ALLOW_JOBS: "false", keys.MANAGER_ID: "manager"}
    world, site = prepare(labels=labels, queue=QUEUE)
    world.settle()
    assert "closed by the label" in world.check["message"]
    assert site.get(*BINDING) is None


@pytest.mark.parametrize("name", ["kube-system", "kube-public", "kueue-system", "kfleet"])
def test_nothing_opens_a_system_namespace(name):
    namespace = {"metadata": {"name": name, "labels": {keys.ALLOW_JOBS: "true"}}}
    assert "belongs to the system" in why_closed(namespace, "kfleet", has_local_queue=True)


@pytest.mark.parametrize(
    ("confined", "on_manager", "on_worker"),
    [
        (True, None, "baseline"),
        (True, "privileged", "baseline"),
        (True, "restricted", "restricted"),
        (False, None, None),
        (False, "restricted", "restricted"),
    ],
)
def test_a_new_namespace_enforces_at_least_the_manager_s_pod_security(
    confined, on_manager, on_worker
):
    world, site = prepare(confined=confined)
    world.annotate(kinds.NAMESPACE, NAMESPACE, {ENFORCE: on_manager}, "labels")
    world.settle()
    assert labels_of(site.get(kinds.NAMESPACE, "", NAMESPACE)).get(ENFORCE) == on_worker


def test_a_binding_that_is_not_yet_in_effect_is_not_taken_for_a_missing_right():
    world, site = prepare(labels={}, queue=QUEUE, pod={"volumes": [{"configMap": {"name": "x"}}]})
    world.manager.put(kinds.CONFIG_MAP, "x")
    site.unwritable.append(kinds.WORKLOAD)
    world.settle(0)
    site.unwritable.clear()
    site.unreadable += [kinds.ROLE_BINDING, kinds.CONFIG_MAP]
    world.settle()
    assert not site.all(kinds.WORKLOAD)
    assert "gives the manager no access" in world.check["message"]

    site.unreadable.clear()
    world.run_on("w1")
    assert site.all(kinds.CONFIG_MAP)


def test_a_job_in_a_namespace_that_is_bound_already_costs_no_request():
    world, site = prepare(labels={}, queue=QUEUE)
    binding = site.put(kinds.ROLE_BINDING, keys.REMOTE_JOBS_ROLE)
    assert world.now > parse_time(binding["metadata"]["creationTimestamp"]) + 10
    world.run_on("w1")
    assert not site.reads


@pytest.mark.parametrize("allowed", ["true", "false"])
def test_a_binding_that_is_deleted_under_a_job_is_put_back_unless_that_is_barred(allowed):
    world, site = prepare()
    job = world.run_on("w1")
    site.patch(kinds.NAMESPACE, "", NAMESPACE, {"metadata": {"labels": {keys.ALLOW_JOBS: allowed}}})
    site.delete(*BINDING)
    world.settle()
    assert bool(site.get(*BINDING)) == (allowed == "true")
    assert site.all(kinds.JOB) == [job]
