"""A restarted agent does not get a fresh duration, and no pod of a closed epoch escapes."""

import pytest

from dispatcher.api import keys
from dispatcher.api.actions import Delete, RequeueAfter
from dispatcher.api.kinds import JOB, LEASE, POD
from dispatcher.api.store import ClusterView, Stored
from dispatcher.integrations.jobset import NAME_LABEL
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.multicluster.fencing.fence import CLOSED, lease_name
from dispatcher.multicluster.fencing.fence_agent import (
    FenceView,
    decide_fence,
    decide_heartbeat,
    decide_orphan_pods,
    may_leave_orphan_pods,
    observe_lease,
)

NOW, DURATION, PROBATION = 1_700_000_000.0, 400, 10


def lease(renewal):
    labels = {keys.MANAGER_ID: "m", keys.FENCE_EPOCH: "1"}
    metadata = {"namespace": keys.SYSTEM_NAMESPACE, "name": lease_name("m"), "labels": labels}
    return {"metadata": metadata, "spec": {"leaseDurationSeconds": DURATION, "renewTime": renewal}}


def agent_that_finds(*leases):
    view = FenceView(ClusterView(), (JOB_KINDS["batch/job"],))
    view.disabled_job_kinds = tuple(set(JOB_KINDS.values()) - set(view.job_kinds))
    for each in leases:
        each["metadata"] |= {"uid": "u", "resourceVersion": "1"}
        view.cluster.store(LEASE).put(Stored(each))
        observe_lease(view, None, each)
    return view


def last_heartbeat():
    """Of an agent that has seen the renewal "second" at `NOW`."""
    view = agent_that_finds(lease("second"))
    observe_lease(view, lease("first"), lease("second"))
    return decide_heartbeat(view, NOW)[0].body


@pytest.mark.parametrize(
    ("renewal", "away", "left"),
    [
        ("second", 100, DURATION - 100),
        ("second", DURATION - 1, 1),
        ("third", 100, DURATION - 100),
        ("third", DURATION + 100, PROBATION),
        ("second", -3600, PROBATION),
    ],
)
def test_a_restarted_agent_carries_on_from_the_deadline_that_it_saved(renewal, away, left):
    view = agent_that_finds(lease(renewal), last_heartbeat())
    assert decide_fence(view, "m", NOW + away) == [RequeueAfter(left)]


@pytest.mark.parametrize(
    "saved", ["", "[]", "{}", '{"m": 1}', '{"m": ["second"]}', '{"m": ["second", null]}']
)
def test_a_malformed_saved_deadline_counts_as_absent(saved):
    heartbeat = last_heartbeat()
    heartbeat["metadata"]["annotations"]["kfleet.io/fence-deadlines"] = saved
    view = agent_that_finds(lease("second"), heartbeat)
    assert decide_fence(view, "m", NOW) == [RequeueAfter(PROBATION)]


def test_a_deadline_in_a_heartbeat_with_no_renew_time_is_not_used():
    heartbeat = last_heartbeat()
    del heartbeat["spec"]["renewTime"]
    view = agent_that_finds(lease("second"), heartbeat)
    assert decide_fence(view, "m", NOW) == [RequeueAfter(PROBATION)]


def test_a_lease_that_lapsed_while_the_agent_was_away_is_closed_at_once():
    view = agent_that_finds(lease("second"), last_heartbeat())
    [closing] = decide_fence(view, "m", NOW + DURATION)
    assert CLOSED in closing.patch["metadata"]["annotations"]
    assert closing.patch["metadata"]["resourceVersion"] == "1"


def test_an_agent_that_cannot_tell_fences_unless_it_soon_sees_a_renewal():
    view = agent_that_finds(lease("first"))
    view.uptime = PROBATION
    [closing] = decide_fence(view, "m", NOW)
    assert CLOSED in closing.patch["metadata"]["annotations"]
    observe_lease(view, lease("first"), lease("second"))
    assert decide_fence(view, "m", NOW) == [RequeueAfter(DURATION)]


def of_epoch(epoch, name="a", owner=None, **labels):
    labels |= {keys.MANAGER_ID: "m", keys.FENCE_EPOCH: epoch}
    labels |= {keys.WORKLOAD_UID: "w", keys.ATTEMPT: "1"}
    metadata = {"namespace": "n", "name": name, "uid": name, "resourceVersion": "1"}
    if owner:
        reference = {"kind": "Job", "name": owner, "uid": owner, "controller": True}
        metadata["ownerReferences"] = [reference]
    return {"metadata": metadata | {"labels": labels}, "spec": {}}


@pytest.mark.parametrize(
    ("epoch", "owner", "job_is_there", "deleted"),
    [
        ("1", None, False, False),
        ("0", None, False, True),
        ("0", None, True, True),
        ("0", "a", False, True),
        ("0", "a", True, False),
    ],
)
def test_only_a_closed_epochs_pods_without_a_job_are_deleted(epoch, owner, job_is_there, deleted):
    view = agent_that_finds(lease("first"))
    if job_is_there:
        view.cluster.store(JOB).put(Stored(of_epoch(epoch)))
    actions = decide_orphan_pods(view, "m", lease("first"), [of_epoch(epoch, "pod", owner)])
    assert actions[:1] == [Delete(POD, "n", "pod", "pod")] * deleted


def test_a_job_that_a_jobset_left_behind_goes_once_and_before_its_pods():
    pods = [of_epoch("0", name, "part", **{NAME_LABEL: "a"}) for name in ("p", "q")]
    *deletions, _ = decide_orphan_pods(agent_that_finds(), "m", None, pods)
    assert [(each.kind, each.uid) for each in deletions] == [(JOB, "part"), (POD, "p"), (POD, "q")]


def test_a_job_that_is_being_deleted_heeds_no_suspension_and_shields_no_pod():
    view, job = agent_that_finds(), of_epoch("0")
    job["metadata"]["deletionTimestamp"] = "2023-11-14T22:13:20Z"
    view.cluster.store(JOB).put(Stored(job))
    assert may_leave_orphan_pods(view, JOB, of_epoch("0"), job)
    assert Delete(POD, "n", "p", "p") in decide_orphan_pods(
        view, "m", None, [of_epoch("0", "p", "a")]
    )


@pytest.mark.parametrize("job_is_kept", [False, True])
def test_a_part_whose_pod_has_failed_goes_unless_its_finished_job_is_kept(job_is_kept):
    view = agent_that_finds()
    pod = of_epoch("0", "p", "part", **{NAME_LABEL: "a"}) | {"status": {"phase": "Failed"}}
    if job_is_kept:
        ending = {"conditions": [{"type": "Failed", "status": "True"}]}
        view.cluster.store(JOB).put(Stored(of_epoch("0") | {"status": ending}))
    deletions = decide_orphan_pods(view, "m", None, [pod])[:-1]
    assert deletions == ([] if job_is_kept else [Delete(JOB, "n", "part", "part")])


def test_a_pod_of_an_epoch_that_the_caches_have_yet_to_see_is_spared():
    view, reopened = agent_that_finds(lease("first")), lease("second")
    reopened["metadata"]["labels"][keys.FENCE_EPOCH] = "2"
    assert decide_orphan_pods(view, "m", reopened, [of_epoch("2", "p", "a")]) == []


def test_another_managers_pods_are_not_judged_by_this_ones_lease():
    assert decide_orphan_pods(agent_that_finds(), "other", None, [of_epoch("1", "p", "a")]) == []


def test_pods_are_not_listed_while_all_goes_well():
    view = agent_that_finds(lease("first"))
    assert not may_leave_orphan_pods(view, LEASE, lease("first"), lease("second"))
    assert not may_leave_orphan_pods(view, JOB, of_epoch("1"), None)
    assert may_leave_orphan_pods(view, JOB, of_epoch("0"), None)
    assert may_leave_orphan_pods(view, LEASE, lease("first"), None)
