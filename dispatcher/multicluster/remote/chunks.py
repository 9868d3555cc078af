"""Sends a chunk's Job only where it cannot run any index but its own.

Such a Job lists other chunks' indexes too, and relies on the agent to mark them as done. Stock
Kueue would run them. Only workers whose heartbeat reports an agent are nominated, but a heartbeat
outlasts an agent that was replaced.
"""

from dispatcher.api.actions import RequeueAfter
from dispatcher.api.objects import name_of
from dispatcher.api.types import MutableAnyJob
from dispatcher.multicluster.core.creation import Creation, Proceed
from dispatcher.multicluster.core.steps import Step
from dispatcher.multicluster.fencing.fence import has_live_agent
from dispatcher.multicluster.nomination.candidates import agent_report

ARRAY_NAME = "KFLEET_ARRAY_NAME"
_RECHECK_SECONDS = 1.0


def require_agent(creation: Creation[MutableAnyJob], proceed: Proceed[MutableAnyJob]) -> list[Step]:
    """Makes the Job one that only an agent starts, or else waits for a new heartbeat."""
    view, worker, array = creation.view, creation.worker, creation.dispatch.array
    if array is None:
        return proceed(creation)
    report = agent_report(view, worker)
    if report and report.closes_chunks:
        # Kueue refuses a Job whose containers differ from its Workload's. This agent minds only
        # their requests.
        container = creation.body["spec"]["template"]["spec"]["containers"][0]
        container["env"] = [
            {"name": ARRAY_NAME, "value": name_of(array)},
            *container.get("env", ()),
        ]
    elif not (report and has_live_agent(view, worker)):
        return [RequeueAfter(_RECHECK_SECONDS)]
    return proceed(creation)
