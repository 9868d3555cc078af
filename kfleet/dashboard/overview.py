"""Builds the page's overview of workers, quota and budgets. What the user may not read is None."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import TypeVar, cast

from dispatcher.api.budgets import NEARLY_SPENT_AT, describe, fraction_used
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.quantity import QuantityError
from dispatcher.api.formats.times import format_time, parse_time
from dispatcher.api.kinds import (
    BUDGET,
    CLUSTER_QUEUE,
    COHORT,
    LOCAL_QUEUE,
    MULTIKUEUE_CLUSTER,
    Kind,
)
from dispatcher.api.objects import Json, key_of, name_of, status_of
from dispatcher.api.reports.fleet_view import read_view
from dispatcher.api.store import ClusterView
from dispatcher.api.types import Budget, ClusterQueue, HasConditions, LocalQueue, MultiKueueCluster
from dispatcher.multicluster.clusters.checks import ACTIVE
from dispatcher.scheduler.model import FlavorResource
from dispatcher.scheduler.objects.quota_report import Branch, Figures, build_trees
from dispatcher.scheduler.objects.read.quota_owners import read_reserved
from kfleet.client.admin.budgets import BudgetReport
from kfleet.client.admin.quota import readable_amount

KINDS = (MULTIKUEUE_CLUSTER, CLUSTER_QUEUE, COHORT, LOCAL_QUEUE, BUDGET)

_T = TypeVar("_T")
_ADMITTERS = {"Agent": "agent", "Kueue": "Kueue", "AgentAndKueue": "agent and Kueue"}


def read_overview(view: ClusterView) -> Json:
    quota = (
        _read_all(view, LOCAL_QUEUE, _local_queue)
        if not view.synced(CLUSTER_QUEUE)
        else _tree(view)
    )
    return {
        "workers": _read_all(view, MULTIKUEUE_CLUSTER, _worker),
        "quota": quota,
        "budgets": _read_all(view, BUDGET, _budget),
    }


def _read_all(view: ClusterView, kind: Kind[_T], reader: Callable[[_T], Json]) -> list[Json] | None:
    if not view.synced(kind):
        return None
    return [
        stored.read(reader) for stored in sorted(view.store(kind), key=lambda stored: stored.key)
    ]


def _worker(cluster: MultiKueueCluster) -> Json:
    health = find_condition(cluster, ACTIVE) or {}
    active, since = health.get("status") == "True", health.get("lastTransitionTime")
    worker = {
        "name": name_of(cluster),
        "active": active,
        "state": "Active" if active else health.get("reason") or "Connecting",
        "since": since and parse_time(since),
    }
    problem = _problem_of(cluster)
    view = read_view(cluster)
    if view is None:
        return worker | {"jobs": None, "facts": [], "notes": [problem] * bool(problem), "bars": []}
    if active and view.state != "Open":
        worker["state"] = view.state
    missing = "; ".join(view.missing_permissions)
    notes = (problem, view.state_message, missing and f"Missing permissions: {missing}")
    figures = {
        FlavorResource(flavor, resource): Figures(share.quota, share.used)
        for flavor, shares in view.flavors.items()
        for resource, share in shares.items()
    }
    return worker | {
        "jobs": view.jobs,
        "facts": [view.kubernetes and f"Kubernetes {view.kubernetes}", _ADMITTERS.get(view.runs)],
        "notes": list(filter(None, notes)),
        "bars": list(_bars(figures)),
    }


def _budget(budget: Budget) -> Json:
    report, bars = BudgetReport.of(budget, time.time()), []
    terms = report.terms
    for name, limit in terms.limits.items():
        used, committed = report.used.get(name, 0), report.committed.get(name, 0)
        whole = max(limit, used + committed) or 1
        bars.append(
            {
                "label": describe(name, used, limit),
                "text": f"{int(fraction_used(used, limit) * 100)}%",
                "remark": f"{round(committed / whole * 100)}% set aside" if committed else "",
                "parts": {"used": used / whole, "committed": committed / whole},
            }
        )
    nearly = "Nearly spent" if report.fraction >= NEARLY_SPENT_AT else ""
    return {
        "name": terms.name,
        "state": "Spent" if report.fraction >= 1 else nearly,
        "facts": [
            terms.team and f"team {terms.team}",
            terms.worker and f"worker {terms.worker}",
            f"until {format_time(report.period.end)[:10]}",
        ],
        "bars": bars,
    }


def _tree(view: ClusterView) -> list[Json]:
    roots = build_trees(view.all(CLUSTER_QUEUE), view.all(COHORT))
    return [_branch(branch) for root in roots for branch in root.walk()]


def _branch(branch: Branch) -> Json:
    kind = COHORT if branch.is_cohort else CLUSTER_QUEUE
    # A Cohort has no conditions or counts of Workloads.
    queue: ClusterQueue = {} if branch.is_cohort else cast(ClusterQueue, branch.obj)
    return _entry(kind, branch.node.name, queue, _bars(branch.figures), branch.depth)


def _local_queue(queue: LocalQueue) -> Json:
    """Describes a LocalQueue, whose status gives its usage but not the quota behind it."""
    try:
        reserved = read_reserved(status_of(queue))
    except QuantityError:
        reserved = {}
    bars = (
        {"label": label, "text": readable_amount(key.resource, reserved[key])}
        for key, label in _labels(reserved).items()
    )
    return _entry(LOCAL_QUEUE, "/".join(key_of(queue)), queue, bars)


def _entry(
    kind: Kind,
    name: str,
    obj: ClusterQueue | LocalQueue,
    bars: Iterable[Json],
    depth: int = 0,
) -> Json:
    status = obj.get("status") or {}
    return {
        "kind": kind.name,
        "name": name,
        "depth": depth,
        "pending": status.get("pendingWorkloads"),
        "admitted": status.get("admittedWorkloads", 0),
        "reserving": status.get("reservingWorkloads", 0),
        "problem": _problem_of(obj),
        "bars": list(bars),
    }


def _problem_of(obj: HasConditions) -> str:
    condition = find_condition(obj, ACTIVE) or {}
    return "" if condition.get("status") == "True" else condition.get("message", "")


def _bars(figures: Mapping[FlavorResource, Figures]) -> Iterator[Json]:
    for key, label in _labels(figures).items():
        amounts = figures[key]
        if not (whole := max(amounts.nominal, amounts.used)):
            continue
        borrowed = min(amounts.borrowed, amounts.used)
        parts = {"used": amounts.used - borrowed, "borrowed": borrowed, "lent": amounts.lent}
        verb, amount = ("borrows", borrowed) if borrowed else ("lends", amounts.lent)
        readable = partial(readable_amount, key.resource)
        yield {
            "label": label,
            "text": f"{readable(amounts.used)} / {readable(amounts.nominal)}",
            "remark": f"{verb} {readable(amount)}" if amount else "",
            "parts": {name: part / whole for name, part in parts.items()},
        }


def _labels(flavor_resources: Iterable[FlavorResource]) -> dict[FlavorResource, str]:
    """Labels each resource, and adds its flavor only if there are several flavors."""
    listed = list(flavor_resources)
    several = len({flavor for flavor, _ in listed}) > 1
    return {key: f"{key.resource} ({key.flavor})" if several else key.resource for key in listed}
