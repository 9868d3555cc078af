"""Validates queues, cohorts, flavors, workers and hand-written Workloads when they are applied."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from dispatcher.api import keys, kinds
from dispatcher.api.config import Configuration
from dispatcher.api.formats.findings import Findings, summary
from dispatcher.api.objects import is_deleting
from dispatcher.api.types import Cohort
from dispatcher.api.validation import queues
from dispatcher.api.validation.unsupported_fields import check_switches
from dispatcher.api.validation.workloads import check_workload
from dispatcher.controller.cluster import Cluster
from dispatcher.kube.errors import ApiError
from dispatcher.webhooks.webhook import Refusal, Review, Webhook

_Handle = Callable[[Review[Any]], Awaitable[None]]

# The API server evaluates these, so a finalizer can be removed even while kfleet is down,
# and an object that has become invalid can still be deleted.
_SPEC_IS_NEW = (
    "has(object.spec) && !has(object.metadata.deletionTimestamp)",
    "oldObject == null || !has(oldObject.spec) || object.spec != oldObject.spec",
)
_WRITTEN_BY_HAND = (
    "!has(object.metadata.ownerReferences) || size(object.metadata.ownerReferences) == 0",
    f"!has(object.metadata.labels) || !('{keys.ORIGIN}' in object.metadata.labels)",
    # kfleet itself edits `active` and the priority of any Workload, but never its pod sets.
    "oldObject == null || object.spec.podSets != oldObject.spec.podSets",
    "!has(object.metadata.deletionTimestamp)",
)

_CHECKS: dict[kinds.Kind, Callable[[Any], Findings]] = {
    kinds.ADMISSION_CHECK: queues.check_admission_check,
    kinds.CLUSTER_QUEUE: queues.check_cluster_queue,
    kinds.LOCAL_QUEUE: queues.check_local_queue,
    kinds.MULTIKUEUE_CLUSTER: queues.check_multikueue_cluster,
    kinds.RESOURCE_FLAVOR: queues.check_resource_flavor,
    kinds.WORKLOAD: check_workload,
}


def validation_webhooks(cluster: Cluster, configuration: Configuration) -> list[Webhook]:
    """One validating webhook for each of Kueue's kinds that kfleet checks."""
    checks: dict[kinds.Kind, _Handle] = {kinds.COHORT: partial(review_cohort, cluster)}
    checks |= {kind: partial(review_object, check) for kind, check in _CHECKS.items()}
    return [_webhook(kind, check, configuration) for kind, check in checks.items()]


def _webhook(kind: kinds.Kind, check: _Handle, configuration: Configuration) -> Webhook:
    async def handle(review: Review[Any]) -> None:
        await check(review)
        await review_object(partial(check_switches, configuration), review)

    return Webhook(
        name=kind.plural,
        kind=kind,
        operations=("CREATE", "UPDATE"),
        mutating=False,
        handle=handle,
        match_conditions=_WRITTEN_BY_HAND if kind is kinds.WORKLOAD else _SPEC_IS_NEW,
        watches=(kind,) if kind is kinds.COHORT else (),
    )


async def review_object(check: Callable[[Any], Findings], review: Review[Any]) -> None:
    spec = review.obj.get("spec")
    if not spec or is_deleting(review.obj) or spec == (review.old or {}).get("spec"):
        return
    report(review, check(review.obj))


def report(review: Review[Any], found: Findings) -> None:
    """Adds the warnings to the review, and refuses it if any finding is an error."""
    findings = list(found)
    review.warnings.extend(str(finding) for finding in findings if finding.warning)
    if faults := [finding for finding in findings if not finding.warning]:
        raise Refusal(summary(faults))


async def review_cohort(cluster: Cluster, review: Review[Cohort]) -> None:
    parents: dict[str, str] = {}
    ancestor = _parent_of(review.obj)
    while ancestor and ancestor not in parents:
        parents[ancestor] = _parent_of(await _read_cohort(cluster, ancestor))
        ancestor = parents[ancestor]
    await review_object(partial(queues.check_cohort, parents=parents), review)


def _parent_of(cohort: Cohort | None) -> str:
    return (cohort.get("spec") or {}).get("parentName", "") if cohort else ""


async def _read_cohort(cluster: Cluster, name: str) -> Cohort | None:
    """Asks the API server first: the cache may lack a cohort that the same apply just wrote."""
    try:
        return await cluster.client.get(kinds.COHORT, "", name)
    except ApiError:
        return cluster.view.get(kinds.COHORT, "", name)
