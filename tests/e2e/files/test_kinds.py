"""Each pod of a JobSet or a PyTorchJob has outputs of its own, stored before the job ends."""

import pytest

from dispatcher.api import keys
from tests.e2e.test_job_kinds import QUEUE, each_kind, operators, training
from tests.training import BUILDERS, editing_templates

__all__ = ["operators", "training"]

TASKS = {
    "JobSet": {"leader-0", "workers-0-0", "workers-1-0"},
    "PyTorchJob": {"master-0", "worker-0", "worker-1"},
}


@pytest.mark.full
@each_kind
async def test_the_leader_does_not_end_the_job_before_the_others_outputs_are_stored(
    member, queues, namespace, training, job_kind
):
    await queues.dispatching({"cloud": 3})
    job = BUILDERS[job_kind.framework](namespace, "a", QUEUE, annotations={keys.OUTPUTS: "result"})
    if job_kind.kind.name == "JobSet":
        for replicated in job["spec"]["replicatedJobs"]:
            replicated["template"]["spec"]["completionMode"] = "Indexed"
    with editing_templates(job) as templates:
        for seconds, template in zip((0, 2), templates, strict=True):
            template["spec"]["terminationGracePeriodSeconds"] = 0
            script = f"sleep {seconds}; echo -n done > result"
            template["spec"]["containers"][0]["command"] = ["sh", "-c", script]

    await training.submit(job)

    assert job_kind.outcome(await training.shows(job_kind.outcome, "its end")).succeeded
    assert await member.stored("a") == {
        task: {"result": b"done"} for task in TASKS[job_kind.kind.name]
    }
