"""Puts budgets and each user's limit before the scheduler; see `scheduler.cycle.gate`."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from dispatcher.api import types
from dispatcher.api.budgets import in_units
from dispatcher.api.kinds import MULTIKUEUE_CLUSTER, NAMESPACE
from dispatcher.api.objects import key_of
from dispatcher.api.reasons import join_reasons
from dispatcher.api.store import ClusterView
from dispatcher.jobframework.policy.submission import submitter_of
from dispatcher.limits import runs
from dispatcher.limits.account import Need
from dispatcher.limits.ledger import Booking, Ledger
from dispatcher.limits.runs import TimeLimit
from dispatcher.limits.users import RunningLimit, UserUsage, read_running_limit
from dispatcher.scheduler.flavors.assignment import Demand
from dispatcher.scheduler.flavors.refusal import Refusal
from dispatcher.scheduler.model import PODS, Key, WaitReason, Workload
from dispatcher.scheduler.queue.state import Reservation, by_resource
from dispatcher.scheduler.quota.usage import needed_count, usage_of

_MAX_WORKERS_SHOWN = 5


class Gated(NamedTuple):
    """What the gate needs to know of a Workload, besides its pod sets."""

    user: str | None
    """The submitter, if the team limits its users. Jobs whose submitter is unknown share one."""
    time_limit: TimeLimit | None
    """Set if a budget may cover the job."""


class LimitGate:
    """Refuses the Workloads that a budget or their user's limit has no room for."""

    def __init__(
        self,
        view: ClusterView,
        ledger: Ledger,
        workers_of: Callable[[Key], Iterable[str]],
        on_room: Callable[[], None],
    ) -> None:
        """`workers_of` gives the workers that could run a job. `on_room` retries refused jobs."""
        self._view = view
        self._ledger = ledger
        self._workers_of = workers_of
        self._on_room = on_room
        self._users = UserUsage()

    def describe(self, workload: types.Workload, now: float) -> Gated | None:
        namespace, user, limit = key_of(workload)[0], None, None
        if self._limit_in(namespace):
            found = runs.job_of(self._view, workload)
            user = submitter_of(found[1]) if found else ""
        if self._ledger.covers(namespace, now):
            limit = runs.time_limit(self._view, workload)
        return None if user is None and limit is None else Gated(user, limit)

    def narrow(self, workload: Workload, demand: Demand, now: float) -> Demand:
        gated, key, counts = workload.gated, workload.key, demand.counts
        if not isinstance(gated, Gated):
            return demand
        refusal = None
        if gated.user is not None and (limit := self._limit_in(key.namespace)):
            fit = self._users.fit(
                key, gated.user, limit, workload.pod_sets, counts, demand.least_counts
            )
            if isinstance(fit, str):
                refusal, counts = Refusal(WaitReason.USER_LIMIT, [fit]), demand.least_counts
            else:
                counts = fit
        # A spent budget comes first, as it is the longer wait.
        if gated.time_limit and (reasons := self._over_budget(workload, gated, counts, now)):
            refusal = Refusal(WaitReason.BUDGET, reasons)
        if refusal:
            return Demand(refusal=refusal)
        if counts == demand.counts:
            return demand
        return replace(demand, counts=counts, first_choices={})

    def hold(self, reservation: Reservation, now: float) -> None:
        workload, assigned = reservation.entry.workload, reservation.admission.pod_sets
        gated = workload.gated if isinstance(workload.gated, Gated) else Gated(None, None)
        counts = [pod_set.count for pod_set in assigned]
        usage = by_resource(usage_of(workload, reservation.admission))
        usage[PODS] = min(sum(counts), sum(map(needed_count, workload.pod_sets)))
        if self._users.hold(workload.key, gated.user, +usage):
            self._on_room()
        job, booking = workload.fleet_job, None
        # A promise's own charge would take its worker out of its options, and so revoke it.
        is_unlikely = workload.runs_elsewhere and (reservation.promised or (job and job.stalled))
        if gated.time_limit and not (reservation.evicted or is_unlikely):
            need = _need(workload, usage, gated.time_limit.seconds(sum(counts)))
            booking = Booking(need, reservation.worker, is_firm=not workload.runs_elsewhere)
        self._ledger.book(workload.key, booking, now)

    def release(self, key: Key, now: float) -> None:
        if self._users.hold(key, None, Counter()):
            self._on_room()
        self._ledger.book(key, None, now)

    def _limit_in(self, namespace: str) -> RunningLimit | None:
        return self._view.read(NAMESPACE, "", namespace, read_running_limit)

    def _over_budget(
        self, workload: Workload, gated: Gated, counts: Sequence[int], now: float
    ) -> list[str]:
        """Returns the reasons, unless the job fits its budgets on some worker that could run it."""
        requests = Counter[str]()
        for pod_set, count in zip(workload.pod_sets, counts, strict=True):
            requests.update({name: amount * count for name, amount in pod_set.requests.items()})
        seconds = gated.time_limit.seconds(sum(counts)) if gated.time_limit else math.inf
        need = _need(workload, requests, seconds)

        def why(worker: str) -> str:
            return self._ledger.why_refused(need, worker, workload.key, now)

        if reason := why(""):
            return [reason]
        registered = (stored.key[1] for stored in self._view.store(MULTIKUEUE_CLUSTER))
        if not (workload.runs_elsewhere and any(map(why, registered))):
            return []
        reasons = {name: why(name) for name in self._workers_of(workload.key)}
        shown = [join_reasons([f"{name}: ", reason]) for name, reason in reasons.items()]
        return [*shown[:_MAX_WORKERS_SHOWN]] if all(reasons.values()) else []


def _need(workload: Workload, amounts: Counter[str], seconds: float) -> Need:
    requests = {name: in_units(name, amount) for name, amount in amounts.items() if name != PODS}
    return Need(workload.key.namespace, requests, seconds)
