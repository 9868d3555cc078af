"""Reading and editing Jobs and Workloads, for the tests of the life cycle."""

from dispatcher.api.conditions import find_condition
from dispatcher.api.kinds import ADMISSION_CHECK, EVENT, JOB, WORKLOAD
from dispatcher.api.objects import key_of
from dispatcher.api.workloads import checks_of, has_quota, is_evicted
from kfleet.sandbox.manifests import build
from kfleet.sandbox.waiting import eventually

_SOME_TIME = "2020-01-01T00:00:00Z"


def reason(obj, condition_type):
    return (find_condition(obj, condition_type) or {}).get("reason")


def is_released(workload):
    return is_evicted(workload) and not has_quota(workload)


async def edit_job(jobs, name, patch):
    return await jobs.cluster.client.patch(JOB, jobs.namespace, name, patch)


async def set_active(jobs, name, active):
    workload = await jobs.wait_workload(name)
    await jobs.cluster.client.patch(WORKLOAD, *key_of(workload), {"spec": {"active": active}})


async def event_reasons(jobs, name):
    events = await jobs.cluster.client.list(
        EVENT, jobs.namespace, fields=f"involvedObject.name={name}"
    )
    return {event["reason"] for event in events}


async def add_check(queues, cluster, name, controller="example.com/by-hand"):
    """An active AdmissionCheck whose controller the test plays. Returns its name."""
    name = queues.full_name(name)
    check = build(ADMISSION_CHECK, name, spec={"controllerName": controller})
    await queues.apply(cluster, ADMISSION_CHECK, check)
    active = {"type": "Active", "status": "True", "reason": "Active", "message": ""}
    status = {"conditions": [{**active, "lastTransitionTime": _SOME_TIME}]}
    await cluster.client.patch(ADMISSION_CHECK, "", name, {"status": status}, subresource="status")
    return name


async def answer_check(jobs, name, state, **fields):
    """Answers the one check of the Job's Workload, once it is asked."""

    async def answer():
        workload = await jobs.workload(name)
        assert has_quota(workload)
        (check,) = checks_of(workload)
        patch = {
            "metadata": {"resourceVersion": workload["metadata"]["resourceVersion"]},
            "status": {"admissionChecks": [{**check, "state": state, **fields}]},
        }
        client = jobs.cluster.client
        return await client.patch(WORKLOAD, *key_of(workload), patch, subresource="status")

    return await eventually(answer, what=f"the check of Job {name} to be asked")
