"""Computes the quota charged for one pod, after excluded resources and transformations.

This uses the local cluster's defaults. `dispatcher.multicluster.placement.winners_charge` corrects
the charge of a dispatched job to what its worker admitted.
"""

from fractions import Fraction

from dispatcher.api import types
from dispatcher.api.formats.quantity import MAX_AMOUNT, to_amount
from dispatcher.api.kinds import LIMIT_RANGE, RUNTIME_CLASS
from dispatcher.api.objects import name_of
from dispatcher.api.store import ClusterView, by_namespace
from dispatcher.scheduler.objects.read.pod_requests import (
    Quantities,
    ResourceList,
    add,
    pod_requests,
)
from dispatcher.scheduler.objects.read.template_schema import RequestError, check_request_fields
from dispatcher.scheduler.objects.settings import AdmissionSettings


def charge_per_pod(
    view: ClusterView, namespace: str, pod_set: types.PodSet, settings: AdmissionSettings
) -> dict[str, int]:
    """Returns one pod's charge. Raises RequestError if it could never run or is too large."""
    requests = requested_per_pod(view, namespace, pod_set)
    amounts = {
        name: to_amount(name, value) for name, value in transform(requests, settings).items()
    }
    for name, amount in amounts.items():
        if amount * pod_set.get("count", 1) >= MAX_AMOUNT:
            raise RequestError(f"the request for {name} is larger than any quota can be")
    return amounts


def node_requests(
    view: ClusterView, namespace: str, pod_set: types.PodSet, settings: AdmissionSettings
) -> dict[str, int] | None:
    """Returns what kube-scheduler counts for one pod, or None if that equals its charge."""
    if not settings.excluded_prefixes and not settings.transformations:
        return None
    return {
        name: to_amount(name, n) for name, n in requested_per_pod(view, namespace, pod_set).items()
    }


def transform(requests: Quantities, settings: AdmissionSettings) -> Quantities:
    kept: Quantities = {}
    made: Quantities = {}
    for name, value in requests.items():
        rule = settings.transformations.get(name)
        # An excluded resource needs no quota of its own name, but what it is turned into does.
        if (rule is None or rule.retain) and not name.startswith(settings.excluded_prefixes):
            kept[name] = value
        if rule is not None:
            units = value * requests.get(rule.multiply_by, 1)
            made = add(made, {output: units * rate for output, rate in rule.outputs.items()})
    # A negative rate may offset other outputs, but never what the pod itself asked for.
    return add(kept, {name: max(value, Fraction(0)) for name, value in made.items()})


def requested_per_pod(view: ClusterView, namespace: str, pod_set: types.PodSet) -> Quantities:
    """Returns one pod's requests, with the local LimitRange defaults and RuntimeClass overhead."""
    spec = (pod_set.get("template") or {}).get("spec") or {}
    check_request_fields(spec)
    return pod_requests(spec, _limit_ranges(view, namespace), _overhead(view, spec))


def _limit_ranges(view: ClusterView, namespace: str) -> list[types.LimitRangeItem]:
    found = sorted(view.find(LIMIT_RANGE, by_namespace, namespace), key=name_of)
    return [item for limit_range in found for item in limit_range["spec"].get("limits") or ()]


def _overhead(view: ClusterView, spec: types.PodSpec) -> ResourceList | None:
    # A missing class costs nothing: a manager need not have the classes of its workers.
    runtime_class = view.get(RUNTIME_CLASS, "", spec.get("runtimeClassName") or "") or {}
    overhead = runtime_class.get("overhead") or {}
    return overhead.get("podFixed")
