"""Lists, describes and removes the teams that `team add` made."""

import asyncio
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial

from dispatcher.api import keys, kinds
from dispatcher.api.formats.quantity import format_amount, parse_amount
from dispatcher.api.metadata.pod_security import ENFORCE
from dispatcher.api.objects import (
    Json,
    annotations_of,
    is_deleting,
    labels_of,
    name_of,
    status_of,
)
from dispatcher.api.types import ClusterQueue, Namespace
from dispatcher.jobframework.policy.default_resources import Defaults
from dispatcher.jobframework.policy.submission import submitter_of
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.clusters.worker_quotas import amount_of, quotas_in
from dispatcher.scheduler.objects.read.workloads import holds_quota, read_usage
from dispatcher.server.rbac import shipped_roles
from kfleet.client.admin import manifests
from kfleet.client.admin.budgets import BudgetReport, list_budgets
from kfleet.client.admin.changes import Changes
from kfleet.client.admin.manifests import SHARED_QUEUE
from kfleet.client.admin.objects.lookup import target_of
from kfleet.client.errors import KfleetError, not_found
from kfleet.client.jobs.lookup import list_jobs
from kfleet.client.session import Session

_JOBS_SHOWN = 5


@dataclass(frozen=True, slots=True)
class TeamReport:
    """A team's ClusterQueue, and the budgets that name the team."""

    queue: ClusterQueue
    budgets: list[BudgetReport]

    @property
    def name(self) -> str:
        return name_of(self.queue)

    @property
    def share(self) -> Fraction:
        return manifests.share_of(self.queue)

    @property
    def running(self) -> int:
        return status_of(self.queue).get("admittedWorkloads") or 0

    @property
    def waiting(self) -> int:
        status = status_of(self.queue)
        racing = max(0, (status.get("reservingWorkloads") or 0) - self.running)
        return racing + (status.get("pendingWorkloads") or 0)

    @property
    def quota(self) -> dict[str, tuple[int, int]]:
        """By resource, over all flavors: the amount in use, and the nominal quota."""
        nominal, used = Counter[str](), Counter[str]()
        for _, quota in quotas_in(self.queue):
            nominal[quota["name"]] += amount_of(quota, "nominalQuota") or 0
        for flavor in status_of(self.queue).get("flavorsReservation") or ():
            for entry in flavor["resources"]:
                used[entry["name"]] += parse_amount(entry["name"], entry.get("total", 0))
        return {name: (used[name], amount) for name, amount in nominal.items()}

    def to_json(self) -> Json:
        return {
            "name": self.name,
            "sharePercent": float(self.share * 100),
            "running": self.running,
            "waiting": self.waiting,
            "quota": {
                name: {"used": format_amount(name, used), "nominal": format_amount(name, nominal)}
                for name, (used, nominal) in self.quota.items()
            },
            "budgets": [budget.to_json() for budget in self.budgets],
        }


@dataclass(slots=True)
class UserJobs:
    running: int = 0
    waiting: int = 0
    usage: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True, slots=True)
class TeamDetails:
    """A part that the caller may not read is None."""

    team: TeamReport
    members: list[str] | None
    policy: dict[str, str] | None
    """By the title of each rule."""
    users: dict[str, UserJobs] | None


async def list_teams(session: Session) -> list[TeamReport]:
    queues, budgets = await asyncio.gather(
        session.client.list(kinds.CLUSTER_QUEUE), list_budgets(session)
    )
    return [
        TeamReport(queue, [report for report in budgets if report.terms.team == name_of(queue)])
        for queue in sorted(filter(manifests.shares_the_fleet, queues), key=name_of)
        if name_of(queue) != SHARED_QUEUE
    ]


async def describe_team(session: Session, name: str) -> TeamDetails:
    team = _named(await list_teams(session), name)
    own = f"metadata.name={name}"
    namespaces = await session.list_if_allowed(kinds.NAMESPACE, fields=own)
    bindings = await session.list_if_allowed(kinds.ROLE_BINDING, name)
    members = [
        f"{subject['kind']} {subject['name']}"
        for binding in bindings or ()
        if binding["roleRef"]["name"] == shipped_roles.BATCH_USER
        for subject in binding.get("subjects") or ()
    ]
    policy = await _policy_of(session, namespaces[0]) if namespaces else None
    return TeamDetails(
        team, None if bindings is None else members, policy, await _users_of(session, name)
    )


async def remove_team(changes: Changes, name: str, *, delete_namespace: bool = False) -> Fraction:
    """Removes a team that has no unfinished job. Returns the shared queue's new share.

    The ClusterQueue goes last, so that a removal that was interrupted can be repeated.
    """
    session = changes.session
    teams = await list_teams(session)
    team = _named(teams, name)
    await _refuse_unfinished(session, name)
    local_queues = await session.client.list(kinds.LOCAL_QUEUE, name)
    for kind, *key in (
        (kinds.ROLE_BINDING, name, shipped_roles.BATCH_USER),
        (kinds.CLUSTER_ROLE_BINDING, "", f"{shipped_roles.BATCH_VIEWER}-{name}"),
        (kinds.ROLE_BINDING, name, shipped_roles.SECRET_SENDER),
    ):
        if binding := await session.client.get(kind, *key):
            await changes.delete(kind, binding)
    for local_queue in local_queues:
        if target_of(local_queue) == name:
            await changes.delete(kinds.LOCAL_QUEUE, local_queue)
    for report in team.budgets:
        await changes.delete(kinds.BUDGET, report.budget)
    others = (other.share for other in teams if other is not team and not is_deleting(other.queue))
    unclaimed = max(Fraction(0), 1 - sum(others, Fraction(0)))
    shared = await session.client.get(kinds.CLUSTER_QUEUE, "", SHARED_QUEUE)
    if shared and manifests.shares_the_fleet(shared):
        grow = partial(manifests.set_share, share=unclaimed)
        await changes.edit(kinds.CLUSTER_QUEUE, shared, grow)
    if delete_namespace and (namespace := await session.client.get(kinds.NAMESPACE, "", name)):
        await changes.delete(kinds.NAMESPACE, namespace)
    await changes.delete(kinds.CLUSTER_QUEUE, team.queue)
    return unclaimed


def _named(teams: list[TeamReport], name: str) -> TeamReport:
    for team in teams:
        if team.name == name:
            return team
    raise not_found("team", name, [team.name for team in teams], otherwise="See kfleet team list.")


async def _refuse_unfinished(session: Session, team: str) -> None:
    names = [job.name for job in await list_jobs(session, team) if not job.state.has_ended]
    if names:
        more = f" and {len(names) - _JOBS_SHOWN} more" if len(names) > _JOBS_SHOWN else ""
        raise KfleetError(
            f"team {team} has unfinished jobs: {', '.join(names[:_JOBS_SHOWN])}{more}",
            f"Wait for them, or cancel them with kfleet cancel -n {team} JOB.",
        )


async def _policy_of(session: Session, namespace: Namespace) -> dict[str, str]:
    annotations, labels = annotations_of(namespace), labels_of(namespace)
    limit_ranges = await session.list_if_allowed(kinds.LIMIT_RANGE, name_of(namespace))
    requests = Defaults.of(limit_ranges or []).requests
    return {
        "Default queue": labels.get(keys.DEFAULT_QUEUE, ""),
        "Default requests": ",".join(f"{name}={amount}" for name, amount in requests.items()),
        "Priority classes": annotations.get(keys.ALLOWED_PRIORITY_CLASSES, ""),
        "Pod priority classes": annotations.get(keys.ALLOWED_POD_PRIORITY_CLASSES, ""),
        "Pod Security": labels.get(ENFORCE, ""),
        "Allowed workers": annotations.get(keys.ALLOWED_WORKERS, ""),
        "Each user may run": annotations.get(keys.USER_MAX_RUNNING, ""),
        "Waiting jobs for each user": annotations.get(keys.USER_MAX_WAITING, ""),
    }


async def _users_of(session: Session, team: str) -> dict[str, UserJobs] | None:
    try:
        jobs = await list_jobs(session, team)
    except ApiError as error:
        if error.status != 403:
            raise
        return None
    users = defaultdict[str, UserJobs](UserJobs)
    for job in jobs:
        if job.state.has_ended:
            continue
        user = users[submitter_of(job.job) or "unknown"]
        if job.job_kind.is_suspended(job.job):
            user.waiting += 1
        else:
            user.running += 1
        if job.workload and holds_quota(job.workload):
            for key, amount in read_usage(job.workload).items():
                user.usage[key.resource] += amount
    return dict(sorted(users.items()))
