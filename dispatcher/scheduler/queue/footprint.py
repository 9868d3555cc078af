"""Compares dispatched jobs, to tell when one cannot start unless another can.

Free quota is spread over workers, so it does not show which waiting jobs have a chance. Trying each
of them on every worker whenever a job ends would cost too much.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from operator import le

from dispatcher.scheduler.model import Workload
from dispatcher.scheduler.quota.usage import least_count


@dataclass(frozen=True, slots=True)
class Footprint:
    """What decides whether a dispatched job finds quota and room."""

    kind: Hashable
    """Equal for jobs that differ only in their amounts."""
    amounts: tuple[float, ...]
    """The time limit, and each pod set's fewest pods and their requests."""

    def is_within(self, other: "Footprint") -> bool:
        """Whether this job can start wherever the other one can."""
        return all(map(le, self.amounts, other.amounts)) and self.kind == other.kind


def footprint_of(workload: Workload) -> Footprint | None:
    """Returns None for a job that is not dispatched by a forecast."""
    if (job := workload.fleet_job) is None:
        return None
    kind: list[Hashable] = [
        workload.key.namespace,
        workload.local_queue,
        workload.priority,
        workload.may_preempt,
        workload.required_flavors,
        workload.gated,
        job.constraints,
    ]
    amounts = [job.time_limit]
    for pod_set in workload.pod_sets:
        on_node = pod_set.node_requests or {}
        rules = (
            pod_set.node_selector,
            pod_set.node_affinity,
            pod_set.tolerations,
            pod_set.topology_request,
        )
        kind.append((tuple(pod_set.requests), tuple(on_node), repr(rules) if any(rules) else ""))
        amounts += [least_count(pod_set), *pod_set.requests.values(), *on_node.values()]
    return Footprint(tuple(kind), tuple(amounts))
