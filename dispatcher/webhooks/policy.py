"""The manager's webhooks that hold jobs to their namespace's policy.

In a team's namespace a job gets the default queue and default resources, and may name only the
priority classes that the team was granted. There, and in any namespace from which it is dispatched,
it must meet the Pod Security level. The API server selects namespaces by their labels, so a job
anywhere else calls none of these webhooks.
"""

from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.kinds import JOB, LIMIT_RANGE, NAMESPACE, WORKLOAD, Kind
from dispatcher.api.metadata.pod_security import BASELINE, ENFORCE, RESTRICTED, PodSecurity
from dispatcher.api.objects import labels_of
from dispatcher.api.types import AnyJob, LabelSelector, MutableAnyJob, Namespace
from dispatcher.controller.cluster import Cluster
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.registry import JOB_KINDS, owner_kinds
from dispatcher.jobframework.policy import team
from dispatcher.jobframework.policy.default_resources import add_defaults
from dispatcher.jobframework.policy.pod_security import violations
from dispatcher.jobframework.policy.submission import needs_no_quota
from dispatcher.jobframework.settings import Settings
from dispatcher.webhooks.limits import WaitingJobs
from dispatcher.webhooks.runtimes import attach_runtime, defaults_in
from dispatcher.webhooks.webhook import (
    Refusal,
    Review,
    Webhook,
    made_by_its_owner,
    may_patch,
    may_patch_own_status,
)

_WRITES = ("CREATE", "UPDATE")
_MAX_SHOWN = 8
_TEAMS: LabelSelector = {"matchExpressions": [{"key": keys.DEFAULT_QUEUE, "operator": "Exists"}]}
_OTHERS_WITH_POD_SECURITY: LabelSelector = {
    "matchExpressions": [
        {"key": keys.DEFAULT_QUEUE, "operator": "DoesNotExist"},
        {"key": ENFORCE, "operator": "In", "values": [BASELINE, RESTRICTED]},
    ]
}
_QUEUED: LabelSelector = {"matchExpressions": [{"key": keys.QUEUE_NAME, "operator": "Exists"}]}
_CHANGED = " || ".join(
    f"object.{field} != oldObject.{field}"
    for field in ("?spec", "metadata.?labels", "metadata.?ownerReferences")
)


def policy_webhooks(cluster: Cluster, settings: Settings) -> list[Webhook]:
    """List these before the job webhooks, which must see the default queue label."""
    is_part = made_by_its_owner(owner_kinds())
    webhooks, waiting = [], WaitingJobs(cluster.view, list(JOB_KINDS.values()))
    # Kinds that are not enabled are included, as such a job would run without being queued.
    for job_kind in JOB_KINDS.values():
        reviewer = _Reviewer(cluster, settings, job_kind, waiting)
        kind = job_kind.kind
        # The edits of controllers and administrators are not reviewed.
        by_member = f"!{may_patch(WORKLOAD)} && !{may_patch_own_status()}"
        managed_by = ".?".join(("oldObject", *job_kind.managed_by_path))
        runs_here = f"{managed_by}.orValue('') != '{keys.DISPATCH_CONTROLLER}'"
        condition = f"request.operation == 'CREATE' ? !({is_part}) : ({_CHANGED}) && {by_member}"
        for name, mutating, handle, namespaces, jobs in (
            ("team-defaults", True, reviewer.add_defaults, _TEAMS, None),
            ("team-policy", False, reviewer.check, _TEAMS, None),
            ("pod-security", False, reviewer.check, _OTHERS_WITH_POD_SECURITY, _QUEUED),
        ):
            webhooks.append(
                Webhook(
                    f"{name}-{kind.plural}",
                    kind,
                    _WRITES,
                    mutating=mutating,
                    handle=handle,
                    object_selector=jobs,
                    namespace_selector=namespaces,
                    match_conditions=(condition,),
                    watches=(NAMESPACE, LIMIT_RANGE),
                )
            )
        webhooks.append(
            Webhook(
                f"team-orphans-{kind.plural}",
                kind,
                ("DELETE",),
                mutating=False,
                handle=reviewer.check_orphaning,
                namespace_selector=_TEAMS,
                match_conditions=(runs_here, _orphans_pods(kind), by_member),
            )
        )
    return webhooks


def _orphans_pods(kind: Kind) -> str:
    """CEL that is true if a deletion orphans the job's pods. That is the default for a Job."""
    default = "true" if kind is JOB else "'orphan' in oldObject.metadata.?finalizers.orValue([])"
    return (
        "has(request.options.propagationPolicy) ? request.options.propagationPolicy == 'Orphan'"
        f" : request.options.?orphanDependents.orValue({default}) == true"
    )


@dataclass
class _Reviewer:
    cluster: Cluster
    settings: Settings
    job_kind: JobKind
    waiting: WaitingJobs
    _minor: int = 0

    async def add_defaults(self, review: Review[MutableAnyJob]) -> None:
        job, job_kind = review.obj, self.job_kind
        namespace = await self._namespace(review, keys.DEFAULT_QUEUE)
        if not team.is_team(namespace) or needs_no_quota(self.settings, job_kind, job):
            return
        if review.old is None and job_kind.framework not in self.settings.frameworks:
            raise Refusal(
                f"every job in namespace {review.namespace} must be queued, and this manager does "
                f"not queue {job_kind.kind.name}s. An administrator can add {job_kind.framework} "
                "to its integrations.frameworks"
            )
        await attach_runtime(self.cluster, job_kind, review, is_manager=True)
        # No schema has checked a custom resource yet.
        if job_kind.has_crd and (problems := job_kind.problems(job)):
            # One that was there before its kind was queued can still be edited.
            known = job_kind.problems(review.old) if review.old else []
            _refuse([problem for problem in problems if problem not in known])
            return
        team.add_queue(namespace, job, review.old)
        add_defaults(job_kind, job, review.old, defaults_in(self.cluster.view, review.namespace))

    async def check(self, review: Review[MutableAnyJob]) -> None:
        job, job_kind = review.obj, self.job_kind
        namespace = await self._namespace(review, keys.DEFAULT_QUEUE, ENFORCE)
        if team.is_team(namespace):
            _refuse(team.team_problems(namespace, job_kind, job, review.old))
        elif job_kind.managed_by(job) != keys.DISPATCH_CONTROLLER:
            return
        policy = PodSecurity.of(labels_of(namespace))
        self._minor = self._minor or (await self.cluster.client.version())[1]
        minor = self._minor if policy.minor is None else min(policy.minor, self._minor)

        def forbidden(obj: AnyJob) -> list[str]:
            templates = job_kind.pod_templates(obj)
            return [
                f"pod set {name}: {problem}" if len(templates) > 1 else problem
                for name, template in templates.items()
                for problem in violations(template, policy.level, minor)
            ]

        known = set(forbidden(review.old)) if review.old else set()
        _refuse(
            [problem for problem in forbidden(job) if problem not in known],
            f'namespace {review.namespace} enforces the Pod Security level "{policy.level}": ',
        )
        if team.is_team(namespace):
            self.waiting.check(namespace, job_kind, review)

    async def check_orphaning(self, review: Review[MutableAnyJob]) -> None:
        job, job_kind = review.obj, self.job_kind
        if job_kind.has_pods(job) or not (job_kind.is_suspended(job) or job_kind.outcome(job)):
            raise Refusal(
                "the job's pods would go on running outside the quota. Delete them with it: use "
                "the propagationPolicy Background, as kubectl does without --cascade=orphan"
            )

    async def _namespace(self, review: Review[MutableAnyJob], *selecting: str) -> Namespace:
        """Reads the namespace. The API server saw a `selecting` label, so one without is stale."""
        cached = self.cluster.view.peek(NAMESPACE, "", review.namespace)
        if cached and any(label in labels_of(cached) for label in selecting):
            return cached
        named = f"metadata.name={review.namespace}"
        [namespace] = await self.cluster.client.list(NAMESPACE, fields=named)
        return namespace


def _refuse(problems: list[str], preface: str = "") -> None:
    if len(problems) > _MAX_SHOWN:
        problems = [*problems[:_MAX_SHOWN], f"and {len(problems) - _MAX_SHOWN} more"]
    if problems:
        raise Refusal(preface + "; ".join(problems))
