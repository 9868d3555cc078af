"""Gives a cohort the quota that is lost when its ClusterQueues' shares are rounded down.

The remainder is the quota of a Cohort of kfleet's own, which has no members and is a child of the
queues' cohort. Every queue can borrow it, and a Cohort that an administrator wrote is never edited.

It is computed from the workers' quotas as the ClusterQueues have stored them, so an outage changes
nothing. It grows only after the queues have shrunk, and a queue grows only after it has shrunk.
"""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

from dispatcher.api import keys
from dispatcher.api.actions import Action, Create, delete, update
from dispatcher.api.formats.quantity import format_amount
from dispatcher.api.kinds import CLUSTER_QUEUE, COHORT
from dispatcher.api.objects import editable, is_deleting
from dispatcher.api.queues import holds_remainder
from dispatcher.api.store import ClusterView
from dispatcher.api.types import ClusterQueue, MutableCohort, MutableResourceGroup
from dispatcher.multicluster.clusters import shares, worker_quotas
from dispatcher.multicluster.clusters.members import AnnotationError
from dispatcher.scheduler.model import Amounts, FlavorResource
from dispatcher.scheduler.objects.read.quota_owners import parent_of, read_quota_owner

_PREFIX = "kfleet-remainder-"
_MAX_NAME = 253
# The limits of a Cohort's `resourceGroups`.
_MAX_GROUPS = 16
_MAX_NAMES_IN_GROUP = 64
_MAX_QUOTAS_IN_GROUP = 512
_MAX_NAMES = 256


@dataclass(frozen=True, slots=True)
class Portion:
    """What one ClusterQueue has of one flavor resource."""

    key: FlavorResource
    exact: Fraction
    """What its share gives it, before rounding."""
    nominal: int
    """Its nominal quota at present."""


@dataclass(frozen=True, slots=True)
class _Group:
    flavors: frozenset[str]
    resources: frozenset[str]


def remainders_of(portions: Iterable[Portion]) -> Amounts:
    """Returns the whole units that the shares give together, and that no queue has or is due."""
    left: dict[FlavorResource, Fraction] = defaultdict(Fraction)
    for portion in portions:
        left[portion.key] += portion.exact - max(portion.nominal, math.floor(portion.exact))
    return {key: math.floor(amount) for key, amount in left.items() if amount >= 1}


def remainder_name(cohort: str) -> str:
    """Returns the name of the Cohort that holds this cohort's remainder."""
    name = _PREFIX + cohort
    if len(name) <= _MAX_NAME:
        return name
    return _PREFIX + hashlib.sha256(cohort.encode()).hexdigest()[:32]


def by_remainder(queue: ClusterQueue) -> tuple[str, ...]:
    """Indexes a ClusterQueue by the name of the Cohort that holds its cohort's remainder."""
    return (remainder_name(cohort),) if (cohort := parent_of(queue)) else ()


def decide_remainder(view: ClusterView, name: str, _now: float) -> list[Action]:
    """Creates, edits or deletes the Cohort of this name, unless someone else has written it."""
    stored = view.get(COHORT, "", name)
    if not view.synced(COHORT) or (stored and (is_deleting(stored) or not holds_remainder(stored))):
        return []
    due = _due(view, name)
    if not due:
        return [delete(COHORT, stored, if_unchanged=True)] if stored else []
    cohort: MutableCohort = {
        "apiVersion": COHORT.api_version,
        "kind": COHORT.name,
        "metadata": {"name": name, "labels": {keys.REMAINDER: "true"}},
    }
    if stored:
        cohort = editable(stored)
    spec = cohort.setdefault("spec", {})
    spec["parentName"] = parent_of(view.find(CLUSTER_QUEUE, by_remainder, name)[0])
    if _held(view, name) != due:
        spec["resourceGroups"] = [_resource_group(group, due) for group in _groups_for(due)]
    return update(COHORT, stored, cohort) if stored else [Create(COHORT, cohort)]


def blocks_growth(view: ClusterView, queue: ClusterQueue, *, is_recorded: bool) -> set[str]:
    """Returns the resources of which the cohort's remainder may hold what the queue is due.

    `is_recorded` says whether the queue has stored its workers' present quotas. Until it has, the
    remainder cannot have followed them.
    """
    if not (cohort := parent_of(queue)) or not (held := _held(view, remainder_name(cohort))):
        return set()
    due = _due(view, remainder_name(cohort)) if is_recorded else {}
    return {key.resource for key, amount in held.items() if amount > due.get(key, 0)}


def _held(view: ClusterView, name: str) -> Amounts:
    cohort = view.get(COHORT, "", name)
    if cohort is None or not holds_remainder(cohort):
        return {}
    quotas = read_quota_owner(cohort).quotas
    return {key: quota.nominal for key, quota in quotas.items() if quota.nominal}


def _due(view: ClusterView, name: str) -> Amounts:
    members = view.store(CLUSTER_QUEUE).keys_in(by_remainder, name)
    due = remainders_of(portion for _, queue in members for portion in _portions(view, queue))
    groups = _groups_for(due)
    return {
        key: amount
        for key, amount in due.items()
        if any(key.flavor in group.flavors and key.resource in group.resources for group in groups)
    }


def _portions(view: ClusterView, name: str) -> Iterator[Portion]:
    """Yields nothing for a queue whose quota does not follow its workers'."""
    queue = view.peek(CLUSTER_QUEUE, "", name)
    if queue is None or is_deleting(queue):
        return
    config = shares.config_of(view, queue)
    if config is None or not shares.has_opted_in(queue, config):
        return
    try:
        share, factor = shares.share_and_factor(queue, config)
    except AnnotationError:
        return
    for key, total, nominal in view.read(CLUSTER_QUEUE, "", name, _recorded_totals) or ():
        yield Portion(key, total * factor * share, nominal)


def _recorded_totals(queue: ClusterQueue) -> list[tuple[FlavorResource, int, int]]:
    """For each flavor resource: the sum of the workers' stored quotas, and the nominal quota."""
    workers = worker_quotas.read_last_seen(queue).values()
    if not workers:
        return []
    totals = []
    for group in queue["spec"].get("resourceGroups") or ():
        for flavor in group["flavors"]:
            stored_as = worker_quotas.counted_as(group, flavor["name"])
            for quota in flavor["resources"]:
                stored = FlavorResource(stored_as, quota["name"])
                total = sum(amounts.get(stored, 0) for amounts in workers)
                nominal = worker_quotas.amount_of(quota, "nominalQuota")
                totals.append((FlavorResource(flavor["name"], quota["name"]), total, nominal))
    return totals


def _groups_for(amounts: Amounts) -> list[_Group]:
    """Groups the flavors and resources so that each is in one group, as the API demands.

    The queues may group theirs in different ways. What would exceed the API's limits is left out.
    """
    groups: list[_Group] = []
    for flavor, resource in sorted(amounts):
        joined = [g for g in groups if flavor in g.flavors or resource in g.resources]
        merged = _Group(
            frozenset([flavor]).union(*(group.flavors for group in joined)),
            frozenset([resource]).union(*(group.resources for group in joined)),
        )
        extended = [*(group for group in groups if group not in joined), merged]
        if _is_within_limits(extended):
            groups = extended
    return groups


def _is_within_limits(groups: list[_Group]) -> bool:
    sizes = [(len(group.flavors), len(group.resources)) for group in groups]
    return (
        len(groups) <= _MAX_GROUPS
        and all(max(size) <= _MAX_NAMES_IN_GROUP for size in sizes)
        and all(math.prod(size) <= _MAX_QUOTAS_IN_GROUP for size in sizes)
        and all(sum(counts) <= _MAX_NAMES for counts in zip(*sizes, strict=True))
    )


def _resource_group(group: _Group, amounts: Amounts) -> MutableResourceGroup:
    def quota(flavor: str, resource: str) -> str:
        return format_amount(resource, amounts.get(FlavorResource(flavor, resource), 0))

    resources = sorted(group.resources)
    return {
        "coveredResources": resources,
        "flavors": [
            {
                "name": flavor,
                "resources": [{"name": r, "nominalQuota": quota(flavor, r)} for r in resources],
            }
            for flavor in sorted(group.flavors)
        ],
    }
