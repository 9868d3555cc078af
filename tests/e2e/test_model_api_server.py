"""Every test here runs twice: on the simulation's model of a cluster, and on a real one."""

import pytest

from dispatcher.api import keys
from dispatcher.api.conditions import is_true
from dispatcher.api.kinds import JOB, POD, WORKLOAD
from dispatcher.api.objects import finalizers_of, is_deleting, key_of, uid_of
from dispatcher.kube.errors import ApiError
from tests.e2e.support import build, build_job, eventually
from tests.simulation.cluster.cluster import ModelCluster
from tests.simulation.loop import Loop

EARLY, LATE = "2030-01-01T00:00:00Z", "2030-01-02T00:00:00Z"
HOLD = "example.com/hold"


class ModelClient:
    """Lets the model's controllers run a little before each request."""

    def __init__(self):
        self._cluster = ModelCluster("model", Loop(), lambda pod: (1e9, "Succeeded"))

    def __getattr__(self, verb):
        async def request(*arguments, **options):
            self._cluster.loop.run_for(0.5)
            self._cluster.writer = "user"
            return getattr(self._cluster, verb)(*arguments, **options)

        return request


class Api:
    def __init__(self, client, namespace):
        self.client = client
        self.namespace = namespace

    async def job(self, name="a", *, managed=True, **spec):
        """A `managed` Job is left alone by the Job controller."""
        spec = {"parallelism": 2, "completions": 4, "completionMode": "Indexed", **spec}
        if managed:
            spec["managedBy"] = keys.DISPATCH_CONTROLLER
        job = build_job(self.namespace, name, seconds="forever", labels={"job": name})
        job["spec"] |= spec
        job["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] = 1
        return await self.client.create(JOB, job)

    async def workload(self, **metadata):
        template = build_job(self.namespace, "a")["spec"]["template"]
        spec = {
            "queueName": "queue",
            "podSets": [{"name": "main", "count": 1, "template": template}],
        }
        workload = build(WORKLOAD, "a", self.namespace, spec=spec)
        workload["metadata"] |= metadata
        return await self.client.create(WORKLOAD, workload)

    async def get(self, obj):
        return await self.client.get(kind_of(obj), *key_of(obj))

    async def patch(self, obj, **patch):
        return await self.client.patch(kind_of(obj), *key_of(obj), patch)

    async def patch_status(self, obj, status, **others):
        patch = {"status": status, **others}
        return await self.client.patch(kind_of(obj), *key_of(obj), patch, subresource="status")

    async def delete(self, obj, **options):
        return await self.client.delete(kind_of(obj), *key_of(obj), **options)

    async def wait(self, obj, holds):
        return await eventually(lambda: self.get(obj), holds)

    async def live_pods(self, job):
        selector = f"batch.kubernetes.io/controller-uid={uid_of(job)}"
        pods = await self.client.list(POD, self.namespace, labels=selector)
        return [pod for pod in pods if pod["status"]["phase"] in ("Pending", "Running")]


def kind_of(obj):
    return JOB if obj["kind"] == "Job" else WORKLOAD


def version(obj):
    return obj["metadata"]["resourceVersion"]


def conditions(*types):
    return {"conditions": [{"type": name, "status": "True"} for name in types]}


async def answer(request):
    try:
        await request
    except ApiError as error:
        return error.status
    return 200


@pytest.fixture(scope="module")
async def installed(plane):
    async with plane.running("agent"):
        pass


@pytest.fixture(params=["model", "real"])
def api(request, plane, installed, namespace):
    return Api(ModelClient() if request.param == "model" else plane.client, namespace)


async def test_a_name_is_taken_once_and_a_new_object_has_a_new_uid(api):
    first = await api.workload()
    with pytest.raises(ApiError) as refused:
        await api.workload()
    assert (refused.value.status, refused.value.reason) == (409, "AlreadyExists")
    await api.delete(first)
    assert await api.delete(first) is None
    assert await answer(api.patch(first, spec={"priority": 1})) == 404
    assert uid_of(await api.workload()) != uid_of(first)


async def test_a_merge_patch_merges_maps_replaces_lists_and_removes_nulls(api):
    made = await api.workload(
        labels={"a": "1", "b": "2"}, annotations={"a": "1"}, finalizers=[HOLD]
    )
    edits = {"labels": {"a": None, "c": "3"}, "annotations": {"a": None}, "finalizers": []}
    metadata = (await api.patch(made, metadata=edits))["metadata"]
    assert metadata["labels"] == {"b": "2", "c": "3"}
    assert "annotations" not in metadata
    assert "finalizers" not in metadata


async def test_only_a_change_moves_the_version_and_a_stale_version_conflicts(api):
    for made in (await api.workload(), await api.job()):
        stale = {"resourceVersion": version(made)}
        assert version(await api.patch(made, metadata=stale)) == version(made)
        changed = await api.patch(made, metadata={"labels": {"a": "1"}, **stale})
        assert int(version(changed)) > int(version(made))
        assert await answer(api.patch(made, metadata=stale)) == 409
        assert await answer(api.patch_status(made, {}, metadata=stale)) == 409


async def test_status_and_spec_are_written_apart(api):
    job = await api.job()
    job = await api.patch(job, spec={"suspend": True}, status={"active": 1})
    assert (job["status"], job["metadata"]["generation"]) == ({}, 2)
    job = await api.patch_status(
        job, {"active": 1, "failed": 0, "ready": 0}, spec={"suspend": False}
    )
    assert job["status"] == {"active": 1, "ready": 0}
    assert (job["spec"]["suspend"], job["metadata"]["generation"]) == (True, 2)


async def test_preconditions_protect_another_object_or_version(api):
    made = await api.workload()
    changed = await api.patch(made, spec={"priority": 1})
    assert await answer(api.delete(made, uid="another")) == 409
    assert await answer(api.delete(made, resource_version=version(made))) == 409
    assert await answer(api.patch(made, metadata={"uid": "another"}, spec={"priority": 2})) == 422
    await api.delete(made, uid=uid_of(made), resource_version=version(changed))
    assert await api.get(made) is None


async def test_a_finalizer_holds_a_deletion_and_none_can_be_added_then(api):
    made = await api.workload(finalizers=[HOLD])
    assert is_deleting(await api.delete(made))
    assert await answer(api.patch(made, metadata={"finalizers": [HOLD, f"{HOLD}-too"]})) == 422
    last = await api.patch(made, metadata={"finalizers": []})
    assert is_deleting(last)
    assert not finalizers_of(last)
    assert await api.get(made) is None


@pytest.mark.parametrize("cascade", ["Background", "Foreground", "Orphan"])
async def test_the_garbage_collector_follows_each_cascade(api, cascade):
    job = await api.job(managed=False)
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": "a", "uid": uid_of(job)}
    owner |= {"controller": True, "blockOwnerDeletion": True}
    workload = await api.workload(ownerReferences=[owner], finalizers=[HOLD])
    await api.wait(job, lambda found: found["status"].get("active") == 2)
    await api.delete(job, propagation=cascade)
    if cascade == "Orphan":
        await api.wait(job, lambda found: found is None)
        assert "ownerReferences" not in (await api.get(workload))["metadata"]
        assert len(await api.live_pods(job)) == 2
    else:
        await api.wait(workload, is_deleting)
        await eventually(lambda: api.live_pods(job), lambda pods: not pods)
        assert (await api.get(job) is not None) == (cascade == "Foreground")
    await api.patch(workload, metadata={"finalizers": []})
    await api.wait(job, lambda found: found is None)


STARTED = {"startTime": EARLY}
COMPLETE = {**STARTED, "completionTime": LATE, **conditions("SuccessCriteriaMet", "Complete")}
FAILED = {**STARTED, **conditions("FailureTarget", "Failed")}
STATUS_WRITES = [
    # The Job's spec, its stored status, the patch, and the answer.
    ({}, {}, {"active": -1}, 422),
    ({}, {}, {"active": 1, "ready": 2}, 422),
    ({}, {"failed": 2}, {"failed": 1}, 422),
    ({"suspend": True}, {"succeeded": 2}, {"succeeded": None}, 422),
    ({"parallelism": 4}, {"succeeded": 2}, {"succeeded": 1}, 200),
    ({}, STARTED, {"startTime": LATE}, 422),
    ({}, STARTED, {"startTime": None}, 422),
    ({"suspend": True}, STARTED, {"startTime": None}, 200),
    ({}, {}, COMPLETE, 200),
    ({}, {}, FAILED, 200),
    ({}, {}, COMPLETE | {"active": 1}, 422),
    ({}, {}, FAILED | {"terminating": 1}, 422),
    ({"suspend": True}, {}, COMPLETE | {"startTime": None}, 422),
    ({}, {}, COMPLETE | {"completionTime": None}, 422),
    ({}, {}, COMPLETE | {"startTime": LATE, "completionTime": EARLY}, 422),
    ({}, {}, FAILED | {"completionTime": LATE}, 422),
    ({}, {}, COMPLETE | conditions("Complete"), 422),
    ({}, {}, FAILED | conditions("Failed"), 422),
    ({}, {}, conditions("SuccessCriteriaMet", "FailureTarget"), 422),
    ({}, conditions("FailureTarget"), {"conditions": None}, 422),
    ({}, COMPLETE, {"completionTime": "2030-01-03T00:00:00Z"}, 422),
    ({}, {"completedIndexes": "0-2"}, {"completedIndexes": "1,3"}, 200),
    ({}, {}, {"completedIndexes": "2,1"}, 422),
    ({}, {}, {"completedIndexes": "4"}, 422),
    ({"completionMode": "NonIndexed"}, {}, {"completedIndexes": "0"}, 422),
    ({}, {}, {"failedIndexes": "0"}, 422),
]


async def test_a_jobs_status_is_validated(api):
    for number, case in enumerate(STATUS_WRITES):
        spec, stored, patch, expected = case
        job = await api.job(f"case-{number}", **spec)
        await api.patch_status(job, stored)
        assert await answer(api.patch_status(job, patch)) == expected, case


SELECTOR = {"template": {"spec": {"nodeSelector": {"pool": "spot"}}}}
SPEC_WRITES = [
    ({"suspend": True}, {}, SELECTOR | {"suspend": False}, 200),
    ({"suspend": True}, {}, {"template": {"metadata": {"labels": {"a": "1"}}}}, 200),
    ({"suspend": True}, STARTED, SELECTOR, 422),
    ({"suspend": False}, {}, SELECTOR | {"suspend": True}, 422),
    ({"suspend": True}, {}, {"template": {"spec": {"terminationGracePeriodSeconds": 9}}}, 422),
    ({}, {}, {"managedBy": None}, 422),
    ({}, {}, {"completions": 5}, 422),
    ({}, {}, {"parallelism": 0}, 200),
]


async def test_a_jobs_template_changes_only_before_it_starts(api):
    for number, case in enumerate(SPEC_WRITES):
        spec, stored, patch, expected = case
        job = await api.job(f"case-{number}", **spec)
        await api.patch_status(job, stored)
        assert await answer(api.patch(job, spec=patch)) == expected, case


async def test_a_workload_keeps_its_rules(api):
    workload = await api.workload()
    assert await answer(api.patch(workload, spec={"queueName": "other"})) == 200
    admission = {"clusterQueue": "queue", "podSetAssignments": [{"name": "main"}]}
    await api.patch_status(workload, {"admission": admission, "clusterName": "one"})
    assert await answer(api.patch(workload, spec={"queueName": "third"})) == 422
    assert await answer(api.patch(workload, spec={"priority": 5})) == 200
    unexplained = {"type": "A", "status": "True", "message": "", "lastTransitionTime": EARLY}
    for status, expected in (
        ({"clusterName": "two"}, 422),
        ({"nominatedClusterNames": ["two"]}, 422),
        ({"conditions": [unexplained | {"reason": ""}]}, 422),
        ({"clusterName": None, "nominatedClusterNames": ["two"]}, 200),
    ):
        assert await answer(api.patch_status(workload, status)) == expected, status


async def test_the_job_controller_resumes_and_counts_no_failure_for_a_suspension(api):
    job = await api.job(managed=False, suspend=True, parallelism=4)
    await api.wait(job, lambda found: is_true(found, "Suspended"))
    await api.patch_status(job, {"succeeded": 3, "completedIndexes": "0-2"})
    await api.patch(job, spec={"suspend": False})
    await api.wait(job, lambda found: found["status"].get("active") == 1)
    await api.patch(job, spec={"suspend": True})
    await eventually(lambda: api.live_pods(job), lambda pods: not pods)
    status = (await api.wait(job, lambda found: not found["status"].get("active")))["status"]
    assert (status["completedIndexes"], status.get("failed", 0)) == ("0-2", 0)


async def test_a_suspended_job_with_nothing_left_to_do_ends_only_with_a_start_time(api):
    job = await api.job(managed=False, suspend=True)
    await api.wait(job, lambda found: is_true(found, "Suspended"))
    await api.patch_status(job, {"succeeded": 4, "completedIndexes": "0-3"})
    decided = await api.wait(job, lambda found: is_true(found, "SuccessCriteriaMet"))
    assert not is_true(decided, "Complete")
    await api.patch_status(job, {"startTime": "2020-01-01T00:00:00Z"})
    await api.wait(job, lambda found: is_true(found, "Complete"))
