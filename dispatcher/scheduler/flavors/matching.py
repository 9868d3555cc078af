"""Checks a pod set's selectors, affinity and tolerations against a flavor's labels and taints."""

from collections.abc import Mapping
from itertools import pairwise

from dispatcher.api import types
from dispatcher.api.formats.selectors import requirement_matches
from dispatcher.api.formats.topology import named_levels
from dispatcher.api.objects import ReadOnlyJson
from dispatcher.api.reasons import Code
from dispatcher.scheduler.model import Flavor, PodSet


def mismatch(pod_set: PodSet, flavor: Flavor) -> str:
    """Returns why the pods may not run on the flavor's nodes, or the empty string if they may."""
    tolerations = (*pod_set.tolerations, *flavor.tolerations)
    for taint in flavor.node_taints:
        repels = taint.get("effect") in ("NoSchedule", "NoExecute")
        if repels and not any(tolerates(toleration, taint) for toleration in tolerations):
            return Code.UNTOLERATED_TAINT(taint=taint.get("key"), flavor=flavor.name)
    # A label that the flavor does not set may have any value on its nodes.
    labels = flavor.node_labels
    selected = all(labels.get(key, value) == value for key, value in pod_set.node_selector.items())
    terms = pod_set.node_affinity
    if not selected or (terms and not any(_term_allows(term, labels) for term in terms)):
        return Code.NODE_AFFINITY(flavor=flavor.name)
    return ""


def topology_mismatch(pod_set: PodSet, flavor: Flavor) -> str:
    """Returns why the flavor cannot serve the pod set's topology request, or the empty string."""
    if not flavor.levels:
        return f"flavor {flavor.name} has no topologyName"
    named = named_levels(pod_set.topology_request)
    has = f"flavor {flavor.name} (levels {', '.join(flavor.levels)})"
    if missing := next((level for level in named if level not in flavor.levels), None):
        return f"{has} lacks the topology level {missing}"
    for wider, narrower in pairwise(named):
        if flavor.levels.index(narrower) < flavor.levels.index(wider):
            return f"{has} has no slices of level {narrower} inside a domain of level {wider}"
    return ""


def tolerates(toleration: types.Toleration, taint: types.Taint) -> bool:
    for field in ("key", "effect"):
        if toleration.get(field) and toleration[field] != taint.get(field):
            return False
    operator = toleration.get("operator") or "Equal"
    tolerated, value = toleration.get("value") or "", taint.get("value") or ""
    if operator in ("Gt", "Lt"):
        bound = {"key": "taint", "operator": operator, "values": [tolerated]}
        return requirement_matches(bound, {"taint": value})
    return operator == "Exists" or tolerated == value


def _term_allows(term: ReadOnlyJson, labels: Mapping[str, str]) -> bool:
    return all(
        requirement_matches(requirement, labels)
        for requirement in term.get("matchExpressions") or ()
        if requirement["key"] in labels
    )
