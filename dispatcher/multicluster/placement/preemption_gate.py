"""Lets one worker at a time preempt for a job. Remote Workloads race with a closed gate.

The choice is recorded on the manager first, so that a restart or a new leader does not make a
second one. An open gate is never closed again, because its victims may already be stopping.
"""

from dispatcher.api.conditions import find_condition
from dispatcher.api.types import Workload
from dispatcher.api.workloads import BLOCKED_ON_GATES, PreemptionImpact, read_preemption_impact
from dispatcher.multicluster.placement.answers import Answers
from dispatcher.multicluster.placement_update import PlacementUpdate

_RECHECK_SECONDS = 2.0


def let_one_preempt(record: PlacementUpdate, answers: Answers) -> None:
    """Records which blocked worker may preempt: the one that would lose the least work."""
    placement, now = record.dispatch.placement, record.now
    settings = record.view.settings.placing
    refusing = {name for name in answers.blocked if record.view.worker(name).refuses_to_open_gates}
    if placement.preempting in answers.blocked.keys() - refusing:
        # If the worker refuses to open the gate, no object changes, so no event would follow.
        record.requeue_after(_RECHECK_SECONDS)
    blocked = {
        name: remote_workload
        for name, remote_workload in answers.blocked.items()
        if name != placement.preempting
    }
    if not blocked or answers.admitted:
        return
    best = min(blocked, key=lambda name: (name in refusing, _preemption_cost(blocked[name])))
    due = now if answers.complete else (placement.nominated_at or now) + settings.preemption_wait
    gives_way = placement.preempting in refusing and best not in refusing
    if placement.preempting in placement.nominated and not gives_way:
        due = max(due, (placement.preempting_since or now) + settings.preemption_timeout)
    if due > now:
        record.requeue_after(due - now)
        return
    placement.preempting, placement.preempting_since = best, round(now, 3)


def _preemption_cost(remote_workload: Workload) -> tuple[bool, PreemptionImpact, str]:
    """Sorts workers by what they would preempt. Those that do not say come last, oldest first."""
    impact = read_preemption_impact(remote_workload)
    since = (find_condition(remote_workload, BLOCKED_ON_GATES) or {}).get("lastTransitionTime", "")
    return impact is None, impact or PreemptionImpact(0, 0, 0), "" if impact else since
