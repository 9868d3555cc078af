"""From a job's annotations to its Workload's request, and from its assignment to its pods."""

import pytest

from dispatcher.api import keys, kinds
from dispatcher.jobframework.policy.submission import submission_problems, submission_warnings
from dispatcher.jobframework.workload.ownership import new_workload
from kfleet.sandbox.manifests import BLOCK, RACK, build_job
from tests.unit.jobframework.world import BATCH_JOB, KEY
from tests.unit.scheduler.topology.racks import Racks, pod_set


def job_asking(annotations, **spec):
    job = build_job(*KEY, "queue", **spec)
    job["spec"]["template"]["metadata"]["annotations"] = annotations
    job["metadata"]["uid"] = "uid"
    return job


def admitted(*pod_sets, **shape):
    racks = Racks(**shape)
    racks.ask("job", *pod_sets)
    return racks


@pytest.mark.parametrize(
    ("annotations", "mode", "expected"),
    [
        ({}, "NonIndexed", None),
        ({keys.UNCONSTRAINED_TOPOLOGY: "true"}, "NonIndexed", {"unconstrained": True}),
        ({keys.PREFERRED_TOPOLOGY: RACK}, "NonIndexed", {"preferred": RACK}),
        (
            {keys.REQUIRED_TOPOLOGY: RACK, keys.UNCONSTRAINED_TOPOLOGY: "false"},
            "Indexed",
            {"required": RACK, "podIndexLabel": keys.COMPLETION_INDEX},
        ),
    ],
)
def test_annotations_become_the_topology_request(annotations, mode, expected):
    job = job_asking(annotations, completionMode=mode)
    (described,) = new_workload(BATCH_JOB, job, dispatched=False)["spec"]["podSets"]
    assert submission_problems(BATCH_JOB, job) == []
    assert described.get("topologyRequest") == expected


@pytest.mark.parametrize(
    ("annotations", "cause"),
    [
        ({keys.REQUIRED_TOPOLOGY: RACK, keys.UNCONSTRAINED_TOPOLOGY: "true"}, "contradict"),
        ({keys.REQUIRED_TOPOLOGY: ""}, "must be at most 63 letters"),
        ({keys.PREFERRED_TOPOLOGY: "one rack"}, "must be at most 63 letters"),
        ({keys.UNCONSTRAINED_TOPOLOGY: "yes"}, 'must be "true" or "false"'),
        ({keys.POD_SET_GROUP: "7"}, "a name that is not a number"),
        ({keys.SLICE_TOPOLOGY: "rack", keys.SLICE_SIZE: "0"}, "a whole number from 1"),
        ({keys.SLICE_CONSTRAINTS: '[{"topology": "rack"}]'}, "a JSON list of 1 to 3"),
        ({keys.POD_INDEX_OFFSET: "-1"}, "a whole number from 0"),
    ],
)
def test_a_bad_annotation_is_refused_with_its_cause(annotations, cause):
    (problem,) = submission_problems(BATCH_JOB, job_asking(annotations))
    assert problem.startswith("pod set main: annotation")
    assert cause in problem


def test_an_annotation_on_the_job_itself_gets_a_warning():
    (warning,) = submission_warnings(build_job(*KEY, annotations={keys.REQUIRED_TOPOLOGY: RACK}))
    assert "belongs on the pod template" in warning


def test_each_rank_gets_its_own_place_in_whatever_order_the_pods_come():
    racks = admitted(pod_set(4))
    for rank in (3, 0, 2, 1):
        racks.make_pods("job", [rank])
        racks.ungate("job")
    assert [racks.sent_to(f"job-{rank}") for rank in range(4)] == racks.hosts("job")


def test_ranks_count_on_through_the_groups_of_a_pod_set():
    request = {"required": RACK, "subGroupIndexLabel": "group", "subGroupCount": 2}
    racks = admitted(pod_set(4, request))
    for group in ("1", "0"):
        racks.make_pods("job", [0, 1], suffix=f"-of-{group}", labels={"group": group})
        racks.ungate("job")
    pods = [f"job-{rank}-of-{group}" for group in (0, 1) for rank in (0, 1)]
    assert list(map(racks.sent_to, pods)) == racks.hosts("job")


def test_a_pod_beyond_the_assignment_waits_for_a_place_to_empty():
    racks = admitted(pod_set(2, gpus=2))
    racks.make_pods("job", [0, 1, 2])
    racks.ungate("job")
    assert racks.sent_to("job-2") == ""
    racks.edit("job-1", kinds.POD, status={"phase": "Succeeded"})
    racks.ungate("job")
    assert racks.sent_to("job-2") == "r1-h2"


def test_a_replacement_waits_for_its_own_place_while_the_old_pod_stops():
    racks = admitted(pod_set(2, gpus=2))
    racks.start("job")
    racks.remove(kinds.POD, "job-1")
    racks.edit("job-0", kinds.POD, metadata={"deletionTimestamp": "2024-01-01T00:00:00Z"})
    racks.make_pods("job", [0], suffix="-again")
    racks.ungate("job")
    assert racks.sent_to("job-0-again") == ""
    racks.remove(kinds.POD, "job-0")
    racks.ungate("job")
    assert racks.sent_to("job-0-again") == "r1-h1"


def test_other_gates_and_selectors_stay_and_every_level_is_added_without_a_host():
    racks = admitted(pod_set(1, pod={"nodeSelector": {BLOCK: "b1"}}), levels=(BLOCK, RACK))
    racks.make_pods("job")
    gates = [{"name": "theirs"}, {"name": keys.TOPOLOGY_GATE}]
    racks.edit("job-0", kinds.POD, spec={"schedulingGates": gates})
    racks.ungate("job")
    spec = racks.get("job-0", kinds.POD)["spec"]
    assert spec["schedulingGates"] == [{"name": "theirs"}]
    assert spec["nodeSelector"] == {BLOCK: "b1", RACK: "b1-r1"}


def test_the_pods_of_an_evicted_workload_stay_gated():
    racks = admitted(pod_set(4), racks=1)
    racks.remove(kinds.NODE, "g-b1-r1-h2")
    racks.run()
    racks.make_pods("job")
    racks.ungate("job")
    assert (racks.evicted(), racks.sent_to("job-0")) == ({"job": "NodeFailures"}, "")
