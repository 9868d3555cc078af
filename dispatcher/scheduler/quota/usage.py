"""Computes how many pods a pod set needs, and how much quota an admitted Workload uses."""

from dispatcher.scheduler.model import Admission, FlavorResource, PodSet, Workload


def needed_count(pod_set: PodSet) -> int:
    """Returns the number of pods, less those that have finished and will not be replaced."""
    return max(0, pod_set.count - pod_set.reclaimable)


def least_count(pod_set: PodSet) -> int:
    """Returns the fewest pods with which partial admission may admit the pod set."""
    count = needed_count(pod_set)
    return count if pod_set.min_count is None else min(count, max(1, pod_set.min_count))


def usage_of(workload: Workload, admission: Admission | None = None) -> dict[FlavorResource, int]:
    """The quota held under an admission (by default its own), less its reclaimable pods."""
    admission = admission or workload.admission
    needed = {pod_set.name: needed_count(pod_set) for pod_set in workload.pod_sets}
    usage: dict[FlavorResource, int] = {}
    for assigned in admission.pod_sets if admission else ():
        count = needed.get(assigned.name, assigned.count)
        for resource, flavor in assigned.flavors.items():
            amount = assigned.usage.get(resource, 0)
            if count < assigned.count:
                amount = amount * count // assigned.count
            if amount > 0:
                key = FlavorResource(flavor, resource)
                usage[key] = usage.get(key, 0) + amount
    return usage
