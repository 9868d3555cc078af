"""Steps and readings that the placement tests share."""

from dispatcher.api.kinds import MULTIKUEUE_CLUSTER, MULTIKUEUE_CONFIG, WORKLOAD_PRIORITY_CLASS
from dispatcher.api.objects import status_of
from dispatcher.api.reports.fleet_view import read_view
from dispatcher.api.workloads import has_quota
from tests.e2e.dispatch.steps import message_of, phase_of
from tests.e2e.support import build, eventually

EVERYWHERE = {"on-prem": 4, "cloud": 4, "gpu": 4}
PREEMPTING = {"preemption": {"withinClusterQueue": "LowerPriority"}}


async def annotate(cluster, kind, name, annotations, labels=(), namespace=""):
    metadata = {"annotations": dict(annotations), "labels": dict(labels)}
    await cluster.client.patch(kind, namespace, name, {"metadata": metadata})


async def configure(queues, annotations):
    await annotate(queues.fleet.manager, MULTIKUEUE_CONFIG, queues.full_name(), annotations)


async def priority(queues, value):
    """The labels of a job of this priority."""
    name = queues.full_name(f"priority-{value}")
    body = build(WORKLOAD_PRIORITY_CLASS, name, value=value)
    await queues.apply(queues.fleet.manager, WORKLOAD_PRIORITY_CLASS, body)
    return {"kueue.x-k8s.io/priority-class": name}


def nominees_of(workload):
    return status_of(workload).get("nominatedClusterNames", [])


async def parked(jobs, name, *phrases):
    def holds(workload):
        said = str(status_of(workload).get("conditions")) + message_of(workload)
        at_rest = "Reset by" not in message_of(workload) and not has_quota(workload)
        return phase_of(workload) == "Parked" and at_rest and all(p in said for p in phrases)

    return await jobs.wait_workload(name, holds)


async def view_shows(fleet, worker, holds):
    async def read():
        return read_view(await fleet.manager.client.get(MULTIKUEUE_CLUSTER, "", worker))

    return await eventually(read, lambda view: view and holds(view), what=f"the view of {worker}")
