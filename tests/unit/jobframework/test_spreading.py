"""What a job that asks to be spread must be like, and how a worker closes one of its chunks."""

import pytest

from dispatcher.api import keys
from dispatcher.api.actions import RequeueAfter
from dispatcher.api.arrays.chunks import Assignment, encode_assignment
from dispatcher.api.arrays.index_sets import IndexSet
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.jobframework.job import chunk_closing
from dispatcher.jobframework.policy import spreading
from kfleet.sandbox.manifests import build_job
from kfleet.sandbox.servers.processes import merged

BATCH = JOB_KINDS["batch/job"]
WORKLOAD = {"metadata": {}, "spec": {"podSets": [{"name": "main", "count": 2, "minCount": 1}]}}


def array(changes=None):
    job = build_job("n", "a", pods=4, annotations={keys.SPREAD: "true"}, completionMode="Indexed")
    return merged(job, changes or {})


def annotated(key, value):
    return {"metadata": {"annotations": {key: value}}}


def in_template(changes):
    return {"spec": {"template": changes}}


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"spec": {"completionMode": "NonIndexed"}}, "spec.completionMode"),
        ({"spec": {"completions": 20_001}}, "spec.completions"),
        ({"spec": {"manualSelector": True}}, "spec.manualSelector"),
        (in_template({"spec": {"restartPolicy": "OnFailure"}}), "restartPolicy"),
        (in_template({"metadata": {"labels": {keys.ON_DISRUPTION: "restart-job"}}}), "disruption"),
        (in_template(annotated(keys.REQUIRED_TOPOLOGY, "rack")), "required-topology"),
        (annotated(keys.ON_MOVE, "restart"), keys.ON_MOVE),
        (annotated(keys.SERVICE, "peers"), keys.SERVICE),
        (annotated(keys.PREBUILT_WORKLOAD, "mine"), keys.PREBUILT_WORKLOAD),
        (annotated(keys.MIN_PARALLELISM, "2"), keys.MIN_PARALLELISM),
        (annotated(keys.COMPLETIONS_EQUAL_PARALLELISM, "true"), "completions-equal"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(changes, field):
    [problem] = spreading.submission_problems(BATCH, array(changes))
    assert field in problem.partition(": ")[0]
    whole = merged(array(changes), annotated(keys.SPREAD, "false"))
    assert spreading.submission_problems(BATCH, whole) == []


def test_only_a_batch_job_can_be_spread():
    assert spreading.submission_problems(BATCH, array()) == []
    assert spreading.submission_problems(JOB_KINDS["jobset.x-k8s.io/jobset"], array())


def close(running, completed="0-10", failed="", cancelled=""):
    annotations = {
        keys.CHUNK: encode_assignment(Assignment(IndexSet.parse("10-29"))),
        keys.CANCELLED_INDEXES: cancelled,
    }
    job = array(
        {
            "metadata": {"annotations": annotations, "resourceVersion": "1"},
            "spec": {"completions": 30, "parallelism": 2, "maxFailedIndexes": 20},
            "status": {"completedIndexes": completed, "failedIndexes": failed},
        }
    )
    pods = [annotated(keys.COMPLETION_INDEX, str(index)) for index in running]
    [action] = chunk_closing.close(job, WORKLOAD, pods)
    return None if isinstance(action, RequeueAfter) else merged(job, action.patch)


def test_a_closed_chunk_keeps_its_running_tasks_and_its_charge():
    closed = close([11, 12])
    assert [closed["spec"][name] for name in ("completions", "maxFailedIndexes")] == [13, 13]
    assert BATCH.pod_sets(closed)[0]["count"] == 2
    closed["status"]["succeeded"] = 12
    assert BATCH.reclaimable_pods(closed) == {"main": 1}


def test_a_finished_task_whose_pod_is_gone_stays_in_the_chunk():
    assert close([11, 12], "0-10,13", "14")["spec"]["completions"] == 15


def test_a_cancelled_task_does_not_keep_a_chunk_open():
    assert close([11, 12], failed="25", cancelled="25")["spec"]["completions"] == 13


def test_a_chunk_is_not_closed_while_a_pod_may_be_on_its_way():
    assert close([11]) is None
    assert close([12, 13]) is None  # Index 11 waits to be tried again.
