"""What the manager's webhooks do for budgets, and for each user's limit on waiting jobs."""

import math
import time
from collections.abc import Iterable, Sequence

from dispatcher.api import keys
from dispatcher.api.budgets import Terms, describe, read_totals
from dispatcher.api.kinds import BUDGET, POD_JOB, WORKLOAD
from dispatcher.api.metadata.time_limits import LONGEST_LIMIT
from dispatcher.api.metadata.user_limits import parse_max_waiting
from dispatcher.api.objects import annotations_of, key_of, name_of, uid_of
from dispatcher.api.store import ClusterView
from dispatcher.api.types import AnyJob, MutableAnyJob, Namespace
from dispatcher.api.workloads import by_owner, is_finished, owner_value
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.registry import kind_of_owner
from dispatcher.jobframework.policy.submission import submitter_of
from dispatcher.jobframework.policy.time_limits import stated_limit
from dispatcher.limits import runs
from dispatcher.limits.account import charge, total
from dispatcher.multicluster.clusters.members import member
from dispatcher.webhooks.webhook import Refusal, Review

_CACHED_WITHIN = 5.0


def check_longer_run(
    view: ClusterView, budgets: Sequence[Terms], job_kind: JobKind, job: AnyJob, old: AnyJob
) -> None:
    """Refuses to raise a running job's time limit by more than a budget's saved totals leave."""
    before, after = (stated_limit(job_kind, version) or LONGEST_LIMIT for version in (old, job))
    if after <= before:
        return
    extra, namespace = math.inf if after >= LONGEST_LIMIT else after - before, key_of(old)[0]
    owned = view.find(WORKLOAD, by_owner, owner_value(job_kind.kind.name, *key_of(old)))
    running = [
        (start[0], runs.requests_of(workload)[0])
        for workload in owned
        if not is_finished(workload) and (start := runs.present_start(workload))
    ]
    for terms in budgets:
        needed = total(
            charge(requests, extra, member(view, worker).prices)
            for worker, requests in running
            if terms.covers(namespace, worker)
        )
        budget = view.get(BUDGET, "", terms.name) or {}
        used, committed, _ = read_totals(budget, terms.period_at(time.time()))
        for name, limit in terms.limits.items():
            left = max(0.0, limit - used.get(name, 0) - committed.get(name, 0))
            if needed[name] > left:
                raise Refusal(
                    f"the job cannot run that much longer, as budget {terms.name} has only "
                    f"{describe(name, left)} left. Ask for less time, or for a larger budget"
                )


class WaitingJobs:
    """Refuses a user's new job while too many of theirs wait."""

    def __init__(self, view: ClusterView, job_kinds: Sequence[JobKind]) -> None:
        self._view = view
        self._job_kinds = job_kinds
        self._accepted: dict[str, tuple[str, JobKind, str, float]] = {}
        """By UID, the jobs that were just accepted, and that the cache may not show yet."""

    def check(self, namespace: Namespace, job_kind: JobKind, review: Review[MutableAnyJob]) -> None:
        text, team = annotations_of(namespace).get(keys.USER_MAX_WAITING), name_of(namespace)
        if text is None or review.old is not None:
            return
        try:
            limit = parse_max_waiting(text)
        except ValueError as error:
            raise Refusal(f"{keys.USER_MAX_WAITING} of namespace {team} {error}") from None
        # kfleet creates a PodJob for its Pod's user. Another webhook refuses a forged submitter.
        submitter = submitter_of(review.obj) if job_kind.kind is POD_JOB else ""
        user, now = f"{team}/{submitter or review.user}", time.monotonic()
        self._accepted = {
            uid: (owner, kind, name, at)
            for uid, (owner, kind, name, at) in self._accepted.items()
            if now < at + _CACHED_WITHIN
            and self._view.store(kind.kind).get((owner.partition("/")[0], name)) is None
        }
        stores = (self._view.store(kind.kind) for kind in self._job_kinds)
        waiting = sum(len(store.keys_in(_by_waiting_user, user)) for store in stores)
        waiting += sum(entry[0] == user for entry in self._accepted.values())
        if waiting >= limit:
            raise Refusal(
                f"you have {waiting} waiting job{'s' * (waiting > 1)} in team {team}, which allows "
                f"each user {limit}. Wait until one starts, or submit the work as one array"
            )
        if not review.dry_run:
            self._accepted[uid_of(review.obj)] = user, job_kind, name_of(review.obj), now


def _by_waiting_user(job: AnyJob) -> Iterable[str]:
    job_kind = kind_of_owner({"apiVersion": job["apiVersion"], "kind": job["kind"]})
    user = submitter_of(job)
    if not (user and job_kind and job_kind.is_suspended(job)) or job_kind.outcome(job):
        return ()
    return (f"{key_of(job)[0]}/{user}",)
