"""Converts requests to the units of records: CPUs, GiB and devices."""

from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction

from dispatcher.api.reports.records import Amounts
from dispatcher.api.types import PodSet, PodSpec
from dispatcher.scheduler.objects.read.pod_requests import pod_requests
from dispatcher.scheduler.objects.read.template_schema import RequestError

_IN_BYTES = ("memory", "ephemeral-storage", "hugepages-")


def of_pod(spec: PodSpec) -> Amounts:
    """Invalid requests count as none, since no such pod can run."""
    try:
        return _converted(pod_requests(spec))
    except RequestError:
        return {}


def of_pod_sets(pod_sets: Iterable[PodSet], counts: Mapping[str, int]) -> Amounts:
    """`counts` replaces the counts of the pod sets that it names."""
    total: Counter[str] = Counter()
    for pod_set in pod_sets:
        count = counts.get(pod_set.get("name", "main"), pod_set.get("count", 1))
        per_pod = of_pod(pod_set["template"].get("spec") or {})
        total.update({resource: amount * count for resource, amount in per_pod.items()})
    return {resource: round(amount, 9) for resource, amount in total.items() if amount}


def _converted(requests: Mapping[str, Fraction]) -> Amounts:
    return {
        resource: round(float(value / 2**30 if resource.startswith(_IN_BYTES) else value), 9)
        for resource, value in sorted(requests.items())
        if value > 0
    }
