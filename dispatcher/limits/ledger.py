"""Counts what each budget has left, and says whether a job fits into the budgets that cover it.

A job fits if, for each limit,

    used so far + what running jobs may still use + what this job may use  <=  the limit

where a job may use its requests for the whole of its time limit. That holds even if the limit
reaches into the next period, so that a burst at a period's end cannot overshoot the next one.

Everything here can be rebuilt from the Budgets and the Workloads. While no Budget exists, the
ledger holds nothing.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from dispatcher.api.budgets import COST, Amounts
from dispatcher.api.kinds import BUDGET, WORKLOAD
from dispatcher.api.objects import Key, key_of, uid_of
from dispatcher.api.reasons import Code
from dispatcher.api.store import ClusterView
from dispatcher.api.types import Workload
from dispatcher.api.workloads import has_quota, is_finished, is_released
from dispatcher.limits import runs
from dispatcher.limits.account import Account, Need, Share, total
from dispatcher.limits.runs import Run
from dispatcher.multicluster.clusters.members import member


@dataclass(frozen=True, slots=True)
class Booking:
    """The scheduler's reservation of quota for a job that has not started."""

    need: Need
    worker: str
    is_firm: bool
    """Whether the job will start with no further check, as one that is not dispatched does."""


@dataclass(slots=True)
class _Job:
    """One Workload that takes something from a budget."""

    run: Run | None = None
    """The part of its present run during which its requests have been as they are now."""
    began: tuple[str, str, float] | None = None
    """What identifies the present run: the Workload's UID, the worker and the start."""
    deadline: float = 0.0
    booking: Booking | None = None
    selected: dict[str, Need] = field(default_factory=dict)
    """The workers that were selected as its winner, in writes that the cache does not show."""


class Ledger:
    """The accounts of all budgets."""

    def __init__(self, view: ClusterView, on_change: Callable[[list[Key]], None]) -> None:
        """`on_change` is called when an earlier answer may be wrong, with the refused races."""
        self._view = view
        self._on_change = on_change
        self._accounts: dict[str, Account] = {}
        self._jobs: dict[Key, _Job] = {}
        self._refused_races: dict[Key, None] = {}
        self._valid_until = 0.0
        self._is_started = False

    @property
    def is_in_use(self) -> bool:
        return self._is_started and bool(self._accounts or len(self._view.store(BUDGET)))

    def start(self) -> None:
        """Call this once every change is reported. A standby's ledger covers nothing."""
        self._is_started = True

    def budgets_changed(self) -> None:
        self._valid_until = 0.0

    def prices_changed(self, now: float) -> None:
        for account in self._accounts.values():
            account.version = ""
        self._load(now)
        self._announce()

    def accounts(self, now: float) -> Mapping[str, Account]:
        if now >= self._valid_until:
            self._load(now)
        return self._accounts

    def covers(self, namespace: str, now: float) -> bool:
        return any(self._covering(namespace, now))

    # Questions.

    def why_refused(self, need: Need, worker: str, own: Key | None, now: float) -> str:
        """Returns why a job that waits for quota may not run on that worker, or an empty string."""
        return self._why_refused(need, worker, own, now, booked=True)

    def why_barred(self, workload: Workload, worker: str, now: float, *, racing: bool) -> str:
        """Returns why a budget keeps the Workload off that worker, or an empty string.

        Without `racing`, the answer holds for every job like this one that waits for quota.
        """
        key = key_of(workload)
        if not (self.is_in_use and any(a.terms.covers(key[0], worker) for a in self._all(now))):
            return ""
        need, own = self._need_of(workload), key if racing else None
        reason = self._why_refused(need, worker, own, now, booked=not racing)
        if reason and racing:
            self._refused_races[key] = None
        return reason

    def totals(self, account: Account, until: float) -> tuple[Amounts, Amounts]:
        return account.totals((job.run for job in self._jobs.values() if job.run), until)

    # Changes.

    def observe(self, key: Key, now: float) -> None:
        """Reads a Workload that has changed or was deleted."""
        if self.covers(key[0], now) or key in self._jobs:
            self._read(key, now)
            self._update(key, now)

    def book(self, key: Key, booking: Booking | None, now: float) -> None:
        if (booking and self.covers(key[0], now)) or key in self._jobs:
            self._jobs.setdefault(key, _Job()).booking = booking
            self._update(key, now)

    def select(self, workload: Workload, worker: str, now: float) -> None:
        """Charges a job from the moment that its winner is selected, which precedes the write."""
        key = key_of(workload)
        if self.is_in_use and self.covers(key[0], now):
            self._jobs.setdefault(key, _Job()).selected[worker] = self._need_of(workload)
            self._update(key, now)

    def review(self, account: Account, now: float) -> None:
        """Reads the budget's running jobs again, as their time limits may have been edited."""
        for key, job in list(self._jobs.items()):
            if job.run and account.terms.covers(key[0], job.run.worker):
                self.observe(key, now)

    def _all(self, now: float) -> Iterator[Account]:
        return iter(self.accounts(now).values())

    def _covering(self, namespace: str, now: float) -> Iterator[Account]:
        return (account for account in self._all(now) if account.terms.team in ("", namespace))

    def _need_of(self, workload: Workload) -> Need:
        requests, width = runs.requests_of(workload)
        seconds = runs.time_limit(self._view, workload).seconds(width)
        return Need(key_of(workload)[0], requests, seconds)

    def _why_refused(
        self, need: Need, worker: str, own: Key | None, now: float, *, booked: bool
    ) -> str:
        for account in self._covering(need.namespace, now):
            terms = account.terms
            is_priced = worker and COST in terms.limits and terms.covers(need.namespace, worker)
            if is_priced and (problem := member(self._view, worker).problem):
                return Code.BUDGET_NEEDS_PRICES(budget=terms.name, problem=problem)
            if reason := account.why_refused(need, worker, own, booked=booked):
                return reason
        return ""

    def _prices(self, worker: str) -> Mapping[str, float]:
        return member(self._view, worker).prices if worker else {}

    def _load(self, now: float) -> None:
        """Makes the accounts agree with the Budgets, and with the period that `now` is in."""
        known, accounts, new, changed = self._accounts, {}, [], []
        is_stale = len(known) != len(self._view.store(BUDGET))
        for stored in self._view.store(BUDGET):
            account = known.get(stored.key[1])
            if account is None or account.uid != stored.uid:
                new.append(account := Account(stored.load(), self._prices, now))
                changed.append(account)
            elif account.version != stored.resource_version or now >= account.period.end:
                before, has_refused = account.terms, account.has_refused
                account.reset(stored.load(), now)
                is_stale |= has_refused or account.terms != before
                changed.append(account)
            accounts[stored.key[1]] = account
        self._accounts = accounts
        self._valid_until = min((a.period.end for a in accounts.values()), default=math.inf)
        if new:
            self._read_workloads(new, now)
        if not accounts:
            self._jobs.clear()
        for key, job in self._jobs.items():
            for account in changed:
                if account.terms.team in ("", key[0]):
                    account.set_share(key, _share(account, job, now))
        if is_stale or new or any(account.answers_have_changed for account in changed):
            self._announce()

    def _read_workloads(self, new: list[Account], now: float) -> None:
        """Finds the running jobs of new accounts, and what has ended since their totals."""
        teams, since = {account.terms.team for account in new}, min(a.since for a in new)
        for stored in self._view.store(WORKLOAD):
            # The test on the bytes saves parsing a backlog that has never run.
            has_run = b'"admission"' in stored.raw or b'"Evicted"' in stored.raw
            if has_run and ("" in teams or stored.key[0] in teams):
                self._read(stored.key, now, [a for a in self._accounts.values() if a not in new])
                for run in runs.past_runs(self._view, stored.load(), since):
                    for account in new:
                        account.add_ended(run)
                self._update(stored.key, now)

    def _read(self, key: Key, now: float, charged: list[Account] | None = None) -> None:
        """Brings a Workload's run up to date. One that has ended is added to `charged`."""
        workload, job = self._view.get(WORKLOAD, *key), self._jobs.get(key)
        is_live = workload is not None and not (is_finished(workload) or is_released(workload))
        start = runs.present_start(workload) if workload and is_live else None
        if job is None and start is None:
            return
        job = self._jobs.setdefault(key, _Job())
        began = (uid_of(workload), *start) if workload and start else None
        requests, width = runs.requests_of(workload) if workload and start else ({}, 0)
        goes_on = began is not None and began == job.began
        if job.run and not (goes_on and requests == job.run.requests):
            end = now
            if workload and job.began and uid_of(workload) == job.began[0] and not began:
                end = runs.ended_at(self._view, workload, job.run.start, now)
            for account in self._accounts.values() if charged is None else charged:
                account.add_ended(replace(job.run, end=end))
            job.run = None
        if workload and start:
            job.run = job.run or Run(key[0], start[0], requests, now if goes_on else start[1])
            limit = runs.time_limit(self._view, workload).seconds(width, now - start[1])
            job.deadline = start[1] + limit
        if (began and not goes_on) or not (workload and is_live and has_quota(workload)):
            job.selected.clear()
        job.began = began

    def _update(self, key: Key, now: float) -> None:
        job = self._jobs.get(key)
        if job is None:
            return
        if not (job.run or job.booking or job.selected):
            del self._jobs[key]
        has_changed = False
        for account in self._covering(key[0], now):
            account.set_share(key, _share(account, job, now))
            has_changed |= account.answers_have_changed
        if has_changed:
            self._announce()

    def _announce(self) -> None:
        for account in self._accounts.values():
            account.forget_answers()
        races, self._refused_races = self._refused_races, {}
        self._on_change(list(races))


def _share(account: Account, job: _Job, now: float) -> Share:
    """A run without a time limit, or past it, is charged as it goes."""
    until = now if math.isinf(job.deadline) else max(now, job.deadline)
    running = account.used_by(job.run, until) if job.run else {}
    selected: dict[str, float] = {}
    for worker, need in job.selected.items():
        for name, amount in _bounded(account, need, worker).items():
            selected[name] = max(amount, selected.get(name, 0))
    if job.run or job.selected or job.booking is None:
        return Share(total([running, selected]))
    booked = _bounded(account, job.booking.need, job.booking.worker)
    return Share(firm=booked) if job.booking.is_firm else Share(booked=booked)


def _bounded(account: Account, need: Need, worker: str) -> Amounts:
    return {} if math.isinf(need.seconds) else account.needed_for(need, worker)
