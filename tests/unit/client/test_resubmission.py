import sys

import pytest

from dispatcher.api import keys
from dispatcher.api.config.job_kinds import JobKindDefinition
from dispatcher.api.objects import annotations_of
from dispatcher.integrations.deadlines import SCRIPT_ALLOWANCE
from dispatcher.integrations.registry import JOB_KINDS, declare_kinds
from kfleet.client.batch.resizing import resize_draft
from kfleet.client.errors import KfleetError
from kfleet.client.jobs.summary import summarize
from kfleet.client.resubmission import _tasks_to_run, change_pods, copy_job
from kfleet.client.submit import drafts
from kfleet.client.submit.options import PodOptions, QueueOptions
from tests.training import BUILDERS, SIMULATION
from tests.unit.client.objects import BATCH_JOB, job
from tests.unit.slurm.support import draft, local_pods


def test_a_copy_keeps_what_was_asked_for_and_nothing_of_the_run():
    first = job(suspend=False, ended="Failed", worker="gpu")
    first["metadata"]["annotations"] |= {keys.ON_MOVE: "restart", keys.ATTEMPT: "3", "note": "x"}
    first["spec"] |= {"selector": {"matchLabels": {"a": "b"}}, "ttlSecondsAfterFinished": 5}
    again = copy_job(BATCH_JOB, first)
    assert again["metadata"]["generateName"] == "train-"
    assert not {"name", "uid"} & set(again["metadata"])
    assert not {keys.ATTEMPT, keys.CLUSTER} & set(annotations_of(again))
    assert annotations_of(again).items() >= {keys.ON_MOVE: "restart", "note": "x"}.items()
    assert not {"selector", "managedBy"} & set(again["spec"])
    assert ("status" in again, again["spec"]["ttlSecondsAfterFinished"]) == (False, 5)


@pytest.mark.skipif(sys.platform != "linux", reason="pods run on Linux")
async def test_a_resized_script_sees_its_new_size(tmp_path):
    text = (
        "#!/bin/sh\necho $SLURM_MEM_PER_NODE $SLURM_MEM_PER_CPU\nsrun printenv SLURM_CPUS_PER_TASK"
    )
    first = draft(text, "-n2 -c1 --mem-per-cpu=1G -t 1")
    size = PodOptions(cpu="6", memory="8Gi")
    change_pods(BATCH_JOB, first.job, size)
    again = resize_draft(first, size, QueueOptions(time="2h"))
    spec = again.job["spec"]["template"]["spec"]
    wanted = {"requests": {"cpu": "6", "memory": "8Gi"}, "limits": {"memory": "8Gi"}}
    assert [spec[part][0]["resources"] for part in ("containers", "initContainers")] == [wanted] * 2
    assert spec["activeDeadlineSeconds"] == 7200 + SCRIPT_ALLOWANCE
    assert drafts.read_submission_info(again.job).seconds == 7200
    [(pod, lines)] = local_pods(again, tmp_path)
    assert (await pod.run(), lines) == (0, ["8192", "3", "3"])


def array(**fields):
    built = job(suspend=False, completedIndexes="0", failedIndexes="1", **fields)
    built["metadata"]["annotations"][keys.TASK_IDS] = "10-13"
    built["spec"]["completions"] = 4
    return summarize(built, None)


@pytest.mark.parametrize(
    ("first", "reference", "all_tasks", "expected"),
    [
        (array(), "7", False, [1]),
        (array(), "7_[10-11]", True, [0, 1]),
        (array(), "7", True, "would run twice"),
        (array(ended="Failed"), "7", False, [1, 2, 3]),
        (array(ended="Failed"), "7_10", False, "add --all"),
        (array(ended="Failed"), "7", True, [0, 1, 2, 3]),
        (summarize(job(suspend=False), None), "train", False, "would run twice"),
        (summarize(job(ended="Complete"), None), "train", False, []),
    ],
)
def test_nothing_that_may_still_run_is_repeated(first, reference, all_tasks, expected):
    if isinstance(expected, list):
        assert _tasks_to_run(first, reference, all_tasks) == expected
    else:
        with pytest.raises(KfleetError, match=expected):
            _tasks_to_run(first, reference, all_tasks)


@pytest.mark.parametrize("framework", BUILDERS)
def test_a_job_of_any_kind_is_copied_with_more_memory(framework):
    declare_kinds([JobKindDefinition.model_validate(SIMULATION).to_json()])
    job_kind, first = JOB_KINDS[framework], BUILDERS[framework]("team", "a", "queue")
    first["metadata"]["uid"] = "uid"
    job_kind.set_managed_by(first, keys.DISPATCH_CONTROLLER)
    again = copy_job(job_kind, first)
    assert (job_kind.managed_by(again), job_kind.is_suspended(again)) == (None, True)
    change_pods(job_kind, again, PodOptions(memory="8Gi"))
    firsts = [pod["spec"]["containers"][0] for pod in job_kind.pod_templates(again).values()]
    assert {container["resources"]["limits"]["memory"] for container in firsts} == {"8Gi"}
