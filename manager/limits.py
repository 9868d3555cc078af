"""The controllers that apply budgets and each user's limit on running resources.

Until a Budget exists or a Namespace has a limit, they return at once from each event, and the
scheduler has no gate.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from prometheus_client import REGISTRY
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from dispatcher.api import keys
from dispatcher.api.actions import Action, RequeueAfter
from dispatcher.api.budgets import read_terms
from dispatcher.api.kinds import BUDGET, MULTIKUEUE_CLUSTER, NAMESPACE, WORKLOAD
from dispatcher.api.objects import Key, annotations_of, status_of
from dispatcher.api.placement import UnreadablePlacementError
from dispatcher.api.store import Stored
from dispatcher.api.types import Budget, MultiKueueCluster
from dispatcher.api.workloads import by_owner, owner_value
from dispatcher.controller.declaration import (
    AnyController,
    Channel,
    Controller,
    EventHandler,
    Watch,
)
from dispatcher.controller.executor import Clock
from dispatcher.integrations.kind import JobKind
from dispatcher.limits.default_limit import decide_default_limit
from dispatcher.limits.gate import LimitGate
from dispatcher.limits.ledger import Ledger
from dispatcher.limits.status import decide_status
from dispatcher.limits.users import read_running_limit
from dispatcher.multicluster.core.dispatch import load_dispatch
from dispatcher.multicluster.nomination.candidates import find_candidates
from dispatcher.scheduler.cycle.gate import Gate
from dispatcher.server.process import Process
from manager.dispatch.dispatcher import Dispatcher

_SOONEST_SAVE = 2.0


class Limits:
    """Keeps the ledger and the scheduler's gate up to date, and saves each Budget's totals."""

    def __init__(self, process: Process, dispatch: Dispatcher) -> None:
        self._process = process
        self._dispatch = dispatch
        self._view = process.cluster.view
        self._clock = process.clock
        self._interval = process.configuration.kfleet.budget_save_interval
        self._ledger = dispatch.budgets = Ledger(self._view, dispatch.limits_changed)
        self._gate = LimitGate(
            self._view, self._ledger, self._workers_of, lambda: dispatch.limits_changed([])
        )
        self._has_user_limits = False
        self._save_at: dict[str, float] = {}
        self._unlimited: Channel[Key] = Channel()

    def gate(self) -> Gate | None:
        """The scheduler asks for this before each of its steps."""
        return self._gate if self._has_user_limits or self._ledger.is_in_use else None

    def controllers(self) -> list[AnyController]:
        job_watches = (
            Watch(
                job_kind.kind, self._job_handler(job_kind), optional=job_kind.has_crd, replay=False
            )
            for job_kind in self._process.job_kinds
        )
        return [
            Controller(
                "budgets",
                self._decide,
                [
                    Watch(BUDGET, self._budget_changed, optional=True),
                    Watch(WORKLOAD, self._workload_changed, replay=False),
                    Watch(MULTIKUEUE_CLUSTER, self._worker_changed, replay=False),
                    # A standby notes the limits too, so that its first cycle as leader has them.
                    Watch(NAMESPACE, self._namespace_changed, on_standby=True),
                    *job_watches,
                ],
                on_start=self._start,
                metrics=self._gauges,
                concurrency=2,
            ),
            Controller(
                "budget-time-limits",
                lambda key, _: decide_default_limit(self._view, key),
                [self._unlimited],
                concurrency=2,
            ),
        ]

    def _start(self) -> list[str]:
        self._ledger.start()
        return []

    def _decide(self, name: str, now: float) -> list[Action]:
        account, budget = self._ledger.accounts(now).get(name), self._view.get(BUDGET, "", name)
        if account is None or budget is None:
            self._save_at.pop(name, None)
            return []
        # A new leader waits, as it is about to learn which jobs ended while there was none.
        first = now + self._interval if budget.get("status") else now
        due = min(self._save_at.setdefault(name, first), account.period.end)
        if now < due:
            return [RequeueAfter(due - now)]
        self._save_at[name] = now + self._interval
        self._ledger.review(account, now)
        wait = min(self._interval, account.period.end - now)
        return [RequeueAfter(wait), *decide_status(self._ledger, account, budget, now)]

    def _budget_changed(self, old: Stored | None, new: Stored | None) -> list[str]:
        self._ledger.budgets_changed()
        before, after = (stored and stored.read(read_terms) for stored in (old, new))
        is_told = old and new and old.read(_recorded) != new.read(_recorded)
        if before and after and (before != after or is_told):
            self._save_at[after.name] = 0.0
        teams = {terms.team for terms in (before, after) if terms}
        if not (old and new and old.uid == new.uid):
            self._read_again(teams, has_budget=new is not None)
        return [terms.name for terms in (after or before,) if terms]

    def _workload_changed(self, old: Stored | None, new: Stored | None) -> list[str]:
        if not self._ledger.is_in_use or (stored := new or old) is None:
            return []
        now = self._clock.time()
        self._ledger.observe(stored.key, now)
        if new is not None:
            if self._ledger.covers(new.key[0], now) and _may_be_unlimited(new):
                self._unlimited.send(new.key)
            return []
        # Nothing else now tells of its last run, so the totals are saved soon.
        accounts = self._ledger.accounts(now).items()
        names = [name for name, account in accounts if account.has_unsaved(stored.key[0])]
        for name in names:
            self._save_at[name] = min(self._save_at.get(name, math.inf), now + _SOONEST_SAVE)
        return names

    def _job_handler(self, job_kind: JobKind) -> EventHandler[str]:
        def changed(old: Stored | None, new: Stored | None) -> list[str]:
            if old and new and self._ledger.is_in_use and _is_edited(old, new):
                owner = owner_value(job_kind.kind.name, *new.key)
                owned = self._view.store(WORKLOAD).keys_in(by_owner, owner)
                for key in owned:
                    self._ledger.observe(key, self._clock.time())
                self._dispatch.read_again(owned)
            return []

        return changed

    def _worker_changed(self, old: Stored | None, new: Stored | None) -> list[str]:
        if self._ledger.is_in_use and (old and old.read(_prices)) != (new and new.read(_prices)):
            self._ledger.prices_changed(self._clock.time())
        return []

    def _namespace_changed(self, old: Stored | None, new: Stored | None) -> list[str]:
        before, after = (stored and stored.read(read_running_limit) for stored in (old, new))
        self._has_user_limits |= after is not None
        if new and before != after and self._process.admitter:
            self._read_again({new.key[1]}, has_budget=False)
            self._dispatch.limits_changed([])
        return []

    def _read_again(self, teams: set[str], *, has_budget: bool) -> None:
        """Has admission read the Workloads of these namespaces again, or all for an empty name."""
        covered = [
            stored
            for stored in self._view.store(WORKLOAD)
            if ("" in teams or stored.key[0] in teams) and b'"Finished"' not in stored.raw
        ]
        self._dispatch.read_again([stored.key for stored in covered])
        for stored in filter(_may_be_unlimited, covered) if has_budget else ():
            self._unlimited.send(stored.key)

    def _workers_of(self, key: Key) -> Iterable[str]:
        view, workload = self._dispatch.current_view(), self._view.get(WORKLOAD, *key)
        with suppress(UnreadablePlacementError):
            if dispatch := load_dispatch(view, workload) if workload else None:
                return find_candidates(view, dispatch).possible
        return ()

    @contextmanager
    def _gauges(self) -> Iterator[None]:
        gauges = BudgetGauges(self._ledger, self._clock)
        REGISTRY.register(gauges)
        try:
            yield
        finally:
            REGISTRY.unregister(gauges)


def _may_be_unlimited(workload: Stored) -> bool:
    """A cheap test on the bytes, for a waiting Workload whose job may have no time limit."""
    return not any(sign in workload.raw for sign in (b'"maximumExecutionTime', b'"admission"'))


def _is_edited(old: Stored, new: Stored) -> bool:
    return bool(
        old.load()["metadata"].get("generation") != new.load()["metadata"].get("generation")
    )


def _recorded(budget: Budget) -> object:
    return status_of(budget).get("recorded")


def _prices(cluster: MultiKueueCluster) -> str | None:
    return annotations_of(cluster).get(keys.PRICES)


class BudgetGauges(Collector):
    def __init__(self, ledger: Ledger, clock: Clock) -> None:
        self._ledger = ledger
        self._clock = clock

    def collect(self) -> Iterator[GaugeMetricFamily]:
        labels, now = ["budget", "team", "cluster", "resource"], self._clock.time()
        families = [
            GaugeMetricFamily(f"kfleet_budget_{name}", text, labels=labels)
            for name, text in (
                ("limit", "A budget's limit for one period, in hours or money."),
                ("used", "What a budget's jobs have used in this period."),
                ("committed", "What they will use besides, if each runs to its time limit."),
            )
        ]
        for account in self._ledger.accounts(now).values():
            terms = account.terms
            figures = (terms.limits, *self._ledger.totals(account, now))
            for family, amounts in zip(families, figures, strict=True):
                for name in terms.limits:
                    series = [terms.name, terms.team, terms.worker, name]
                    family.add_metric(series, amounts.get(name, 0.0))
        yield from families
