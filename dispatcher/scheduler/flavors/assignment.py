"""Assigns a flavor to each pod set in each resource group, following `flavorFungibility`.

`find_demand` lists the flavors that a Workload may use in a ClusterQueue, whatever the usage, so
its result is cached. `assign_flavors` chooses among them by the quota that is free.
"""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from enum import IntEnum

from dispatcher.api.formats.selectors import selector_matches
from dispatcher.api.formats.topology import needs_topology
from dispatcher.api.reasons import Code, join_reasons
from dispatcher.scheduler.flavors.groups import partners, shared_resources
from dispatcher.scheduler.flavors.matching import mismatch, topology_mismatch
from dispatcher.scheduler.flavors.refusal import Refusal, Shortage
from dispatcher.scheduler.model import (
    PODS,
    ClusterQueue,
    Flavor,
    FlavorResource,
    Fungibility,
    PodSet,
    PodSetAssignment,
    ResourceGroup,
    WaitReason,
    Workload,
)
from dispatcher.scheduler.quota.tree import QuotaCounter, QuotaNode
from dispatcher.scheduler.quota.usage import least_count, needed_count


@dataclass(frozen=True, slots=True)
class Option:
    """A flavor that a `Part` may use, with what one pod would be charged in it."""

    flavor: str
    per_pod: tuple[tuple[QuotaCounter, int], ...]


@dataclass(frozen=True, slots=True)
class Part:
    """One pod set's requests within one resource group. They share a flavor."""

    pod_set: int
    name: str
    options: tuple[Option, ...]
    mismatches: tuple[str, ...]
    follows: int | None = None
    """In a group of pod sets: the position of the earlier part whose flavor it must take."""


@dataclass(slots=True)
class Demand:
    """What a Workload requests of one ClusterQueue, and the flavors that each part may use."""

    parts: tuple[Part, ...] = ()
    counts: tuple[int, ...] = ()
    least_counts: tuple[int, ...] = ()
    has_choice: bool = False
    refusal: Refusal | None = None
    """Set if no amount of free quota would help."""
    first_choices: dict[int, "Assignment"] = field(default_factory=dict)
    """Cached assignments that gave every part its first flavor, keyed by `Assignment.borrowing`."""


def find_demand(
    workload: Workload,
    spec: ClusterQueue,
    queue: QuotaNode,
    flavors: Mapping[str, Flavor],
    labels: Mapping[str, str],
) -> Demand:
    """Matches a Workload against a ClusterQueue. `labels` are those of the Workload's namespace."""
    if not selector_matches(spec.namespace_selector, labels):
        note = Code.NAMESPACE_NOT_SELECTED(namespace=workload.key.namespace, queue=queue.name)
        return Demand(refusal=Refusal(WaitReason.NAMESPACE, [note]))
    covered = {resource for group in spec.groups for resource in group.resources}
    parts: list[Part] = []
    notes = [
        f"the required flavor {name} is not in ClusterQueue {queue.name}"
        for name in (() if workload.runs_elsewhere else workload.required_flavors)
        if all(name not in group.flavors for group in spec.groups)
    ]
    grouped = {} if spec.dispatches or len(workload.pod_sets) < 2 else partners(workload.pod_sets)
    for index, pod_set in enumerate(workload.pod_sets):
        requests = {resource: max(0, amount) for resource, amount in pod_set.requests.items()}
        if index in grouped:
            partner = workload.pod_sets[grouped[index]]
            requests = shared_resources(partner, spec.groups, flavors) | requests
        if PODS in covered:
            requests[PODS] = 1
        notes += [
            f"resource {resource} of pod set {pod_set.name} unavailable in ClusterQueue"
            for resource, amount in requests.items()
            if resource not in covered and amount and needed_count(pod_set)
        ]
        first = len(parts)
        for group in spec.groups:
            if asked := {name: requests[name] for name in group.resources if name in requests}:
                names, mismatches = _usable(pod_set, group, flavors, workload.required_flavors)
                options = tuple(_option(queue, name, asked) for name in names)
                parts.append(Part(index, pod_set.name, options, mismatches))
                if not options:
                    notes += mismatches or [Code.NO_FLAVOR_OFFERS(resources=", ".join(asked))]
        assigns_topology = not spec.dispatches and needed_count(pod_set)
        if assigns_topology and needs_topology(pod_set.topology_request) and not notes:
            parts[first:], notes = _with_topology(pod_set, parts[first:], flavors)
    if grouped and not notes:
        notes = _link_groups(parts, grouped, spec.groups)
    if notes:
        return Demand(refusal=Refusal(WaitReason.NO_FLAVOR, notes))
    return Demand(
        tuple(parts),
        tuple(map(needed_count, workload.pod_sets)),
        tuple(map(least_count, workload.pod_sets)),
        any(len(part.options) > 1 for part in parts),
    )


def _usable(
    pod_set: PodSet, group: ResourceGroup, flavors: Mapping[str, Flavor], required: tuple[str, ...]
) -> tuple[list[str], tuple[str, ...]]:
    names = [name for name in group.flavors if name in required] or list(group.flavors)
    faults = {name: mismatch(pod_set, flavors[name]) for name in names}
    return (
        [name for name, fault in faults.items() if not fault],
        tuple(_for_pod_set(fault, pod_set) for fault in faults.values() if fault),
    )


def _with_topology(
    pod_set: PodSet, parts: list[Part], flavors: Mapping[str, Flavor]
) -> tuple[list[Part], list[str]]:
    """Narrows the options of a pod set with a topology request to flavors that can serve it.

    One resource group with such a flavor is enough. The other groups then only count quota.
    """
    notes: list[str] = []
    narrowed, fits_topology = [], False
    for part in parts:
        faults = [topology_mismatch(pod_set, flavors[option.flavor]) for option in part.options]
        messages = [_for_pod_set(fault, pod_set) for fault in faults if fault]
        options = tuple(
            option for option, fault in zip(part.options, faults, strict=True) if not fault
        )
        fits_topology |= bool(options)
        notes += (*part.mismatches, *messages)
        if options:
            narrowed.append(
                replace(part, options=options, mismatches=(*part.mismatches, *messages))
            )
        else:
            narrowed.append(part)
    if fits_topology:
        return narrowed, []
    return parts, notes or [f"pod set {pod_set.name} asks for a topology, but for no resource"]


def _link_groups(
    parts: list[Part], grouped: Mapping[int, int], groups: Sequence[ResourceGroup]
) -> list[str]:
    """Edits `parts`, so that the members of a group share their flavor. Returns any obstacles."""
    group_of = {name: index for index, group in enumerate(groups) for name in group.flavors}
    places = {(part.pod_set, group_of[part.options[0].flavor]): n for n, part in enumerate(parts)}
    for (pod_set, group), later in places.items():
        earlier = places.get((grouped.get(pod_set, -1), group))
        if earlier is None or earlier > later:
            continue
        first, second = parts[earlier], parts[later]
        common = {option.flavor for option in first.options}
        common &= {option.flavor for option in second.options}
        if not common:
            return [f"no flavor suits both pod sets {first.name} and {second.name} of one group"]
        for place, follows in ((earlier, None), (later, earlier)):
            options = tuple(option for option in parts[place].options if option.flavor in common)
            parts[place] = replace(parts[place], options=options, follows=follows)
    return []


def _for_pod_set(fault: str, pod_set: PodSet) -> str:
    return join_reasons((fault, f" for pod set {pod_set.name}"))


def _option(queue: QuotaNode, flavor: str, requests: Mapping[str, int]) -> Option:
    counters = [queue.counter(FlavorResource(flavor, resource)) for resource in requests]
    return Option(flavor, tuple(zip(counters, requests.values(), strict=True)))


class Fit(IntEnum):
    """How a request could be satisfied, from best to worst."""

    NOW = 0
    AFTER_RECLAIM = 1
    AFTER_PREEMPTION = 2  # with a victim in its own queue
    NO_VICTIMS = 3  # it is entitled to the quota, but no Workload may be preempted for it
    NO = 4


Verdict = tuple[Fit, int]
"""A fit, and the height of the smallest subtree whose quota suffices (0 without borrowing)."""
Judge = Callable[[QuotaCounter, int], Verdict]
"""A function that says how an amount that is not free now could be obtained."""

_BEST: Verdict = (Fit.NOW, 0)
_WORST: Verdict = (Fit.NO, 0)


@dataclass(slots=True)
class Assignment:
    """The flavors chosen for a Workload, the quota that they would use, and how well that fits."""

    counts: Sequence[int]
    fit: Fit = Fit.NOW
    borrowing: int = 0
    chosen: list[tuple[Part, Option]] = field(default_factory=list)
    usage: dict[QuotaCounter, int] = field(default_factory=dict)
    contested: dict[QuotaCounter, None] = field(default_factory=dict)
    shortages: list[Shortage] = field(default_factory=list)
    failed: Part | None = None
    untried: bool = False
    """Whether the search stopped before the last flavor."""
    _pod_sets: tuple[PodSetAssignment, ...] = ()

    def pod_sets(self, workload: Workload) -> tuple[PodSetAssignment, ...]:
        """Returns the assignment in the form of `status.admission.podSetAssignments`."""
        if self._pod_sets:
            return self._pod_sets
        flavors: list[dict[str, str]] = [{} for _ in self.counts]
        usage: list[dict[str, int]] = [{} for _ in self.counts]
        for part, option in self.chosen:
            for counter, per_pod in option.per_pod:
                flavors[part.pod_set][counter.key.resource] = option.flavor
                usage[part.pod_set][counter.key.resource] = per_pod * self.counts[part.pod_set]
        names = [pod_set.name for pod_set in workload.pod_sets]
        self._pod_sets = tuple(map(PodSetAssignment, names, self.counts, flavors, usage))
        return self._pod_sets


def assign_flavors(
    demand: Demand, counts: Sequence[int], policy: Fungibility, judge: Judge, excluded: Set[str]
) -> Assignment:
    """Chooses the best flavor for each part, for these pod counts, skipping `excluded` ones."""
    assignment = Assignment(counts)
    badness: Callable[[Verdict], tuple[int, ...]]
    badness = _borrowing_first if policy.preference == "PreemptionOverBorrowing" else tuple
    for part in demand.parts:
        best: tuple[Verdict, Option, list[Verdict]] | None = None
        shared = "" if part.follows is None else assignment.chosen[part.follows][1].flavor
        for option in part.options:
            if option.flavor in excluded or (shared and option.flavor != shared):
                continue
            verdicts = _judge_option(assignment, part, option, judge)
            worst = max(verdicts, key=badness)
            if _ends_search(worst, policy):
                best = worst, option, verdicts
                assignment.untried |= option is not part.options[-1]
                break
            if worst[0] is not Fit.NO and (best is None or badness(worst) < badness(best[0])):
                best = worst, option, verdicts
        if shared and not (best and _ends_search(best[0], policy)):
            # The flavor was chosen for the group's first member alone. Another may suit both.
            other = assign_flavors(demand, counts, policy, judge, {*excluded, shared})
            if other.fit < (best[0][0] if best else Fit.NO):
                return other
        if best is None:
            assignment.fit, assignment.failed = Fit.NO, part
            break
        _choose(assignment, part, best[1], best[2])
    took_first = all(option is part.options[0] for part, option in assignment.chosen)
    compares = assignment.borrowing and policy.when_can_borrow == "TryNextFlavor"
    if counts is demand.counts and assignment.fit is Fit.NOW and took_first and not compares:
        demand.first_choices[assignment.borrowing] = assignment
    return assignment


def reusable_assignment(demand: Demand) -> Assignment | None:
    """Returns a cached assignment if `assign_flavors` would choose it again, as it mostly would."""
    earlier = next(iter(demand.first_choices.values()), None)
    if earlier is None:
        return None
    borrowing = 0
    for _, option in earlier.chosen:
        for counter, _ in option.per_pod:
            amount = earlier.usage.get(counter, 0)
            if amount and (amount > counter.free() or amount > counter.free_now()):
                return None
            if counter.planned + amount > counter.quota:
                borrowing = max(borrowing, counter.source(amount).node.height)
    return demand.first_choices.get(borrowing)


def _judge_option(
    assignment: Assignment, part: Part, option: Option, judge: Judge
) -> list[Verdict]:
    count, verdicts = assignment.counts[part.pod_set], []
    for counter, per_pod in option.per_pod:
        amount = assignment.usage.get(counter, 0) + per_pod * count
        if not amount or (amount <= counter.free() and amount <= counter.free_now()):
            verdicts.append((Fit.NOW, counter.source(amount).node.height))
        else:
            assignment.shortages.append((part.name, counter, amount))
            verdicts.append(_WORST if _WORST in verdicts else judge(counter, amount))
    return verdicts


def _choose(assignment: Assignment, part: Part, option: Option, verdicts: list[Verdict]) -> None:
    assignment.chosen.append((part, option))
    count = assignment.counts[part.pod_set]
    for (counter, per_pod), verdict in zip(option.per_pod, verdicts, strict=True):
        if amount := per_pod * count:
            assignment.usage[counter] = assignment.usage.get(counter, 0) + amount
        if verdict != _BEST:
            assignment.fit = max(assignment.fit, verdict[0])
            assignment.borrowing = max(assignment.borrowing, verdict[1])
            if verdict[0] is not Fit.NOW:
                assignment.contested[counter] = None


def _ends_search(verdict: Verdict, policy: Fungibility) -> bool:
    fit, borrowing = verdict
    return (
        fit < Fit.NO_VICTIMS
        and (fit is Fit.NOW or policy.when_can_preempt == "MayStopSearch")
        and (not borrowing or policy.when_can_borrow == "MayStopSearch")
    )


def _borrowing_first(verdict: Verdict) -> tuple[int, ...]:
    fit, borrowing = verdict
    return (fit if fit >= Fit.NO_VICTIMS else 0), borrowing, fit
