"""The webhooks that suspend a queued job, and set its `managedBy` if its queue dispatches."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from dispatcher.api import keys
from dispatcher.api.config import Configuration
from dispatcher.api.kinds import ADMISSION_CHECK, CLUSTER_QUEUE, LOCAL_QUEUE, Kind
from dispatcher.api.queues import check_rules, is_dispatch_check
from dispatcher.api.types import LabelSelector, MutableAnyJob
from dispatcher.controller.cluster import Cluster
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.operated import quote_quantities, reach
from dispatcher.jobframework.job.holds import holds_beside_kueue
from dispatcher.jobframework.policy import submission
from dispatcher.jobframework.policy.submission import record_submitter
from dispatcher.jobframework.settings import Settings
from dispatcher.jobframework.workload.oversized import why_too_large
from dispatcher.jobframework.workload.ownership import queue_name
from dispatcher.webhooks import files, late_queue_label
from dispatcher.webhooks.keys import SETS_A_KEY, SETS_AN_UNSUPPORTED_KEY
from dispatcher.webhooks.runtimes import attach_runtime
from dispatcher.webhooks.time_limits import find, review_time_limit
from dispatcher.webhooks.webhook import Refusal, Review, Webhook

_T = TypeVar("_T")

DEFAULT_QUEUE = "default"

_EDITS_THAT_MATTER = " || ".join(
    ["request.operation == 'CREATE'", SETS_A_KEY, SETS_AN_UNSUPPORTED_KEY]
    + [
        f"object.metadata.?{field}[?'{key}'] != oldObject.metadata.?{field}[?'{key}']"
        for field, checked in (
            ("labels", submission.CHECKED_LABELS),
            ("annotations", (*submission.CHECKED_ANNOTATIONS, keys.SUBMITTER)),
        )
        for key in checked
    ]
)
_RUNTIME = f"metadata.?annotations[?'{keys.RUNTIME}']"
_EDITS_RUNTIME = f"object.{_RUNTIME} != oldObject.{_RUNTIME}"
# A manager's jobs arrive suspended and were checked there.
_NOT_FROM_A_MANAGER = (
    f"request.operation != 'CREATE' || !object.metadata.?labels[?'{keys.ORIGIN}'].hasValue()"
    " || !object.spec.?suspend.orValue(false)"
)


def queueing_webhooks(
    cluster: Cluster, settings: Settings, job_kinds: Sequence[JobKind], configuration: Configuration
) -> list[Webhook]:
    """The job webhooks of a process that admits Workloads itself."""
    default_queue = configuration.kfleet.default_local_queue
    conditions = () if settings.manager else (_NOT_FROM_A_MANAGER,)
    webhooks = []
    for job_kind in job_kinds:
        queue = _Reviewer(cluster, settings, job_kind, default_queue).queue
        webhooks.append(_labelled_job_webhook(job_kind, ("CREATE", "UPDATE"), queue, conditions))
        webhooks += late_queue_label.late_label_webhooks(
            job_kind, queue, conditions, suspends=True, dispatches=settings.manager
        )
        if default_queue or configuration.manage_jobs_without_queue_name:
            webhooks.append(
                Webhook(
                    f"unlabelled-{job_kind.kind.plural}",
                    job_kind.kind,
                    ("CREATE",),
                    mutating=True,
                    handle=queue,
                    object_selector=_queue_label("DoesNotExist"),
                    namespace_selector=configuration.managed_jobs_namespace_selector,
                )
            )
    return webhooks


def routing_webhooks(
    cluster: Cluster, settings: Settings, job_kinds: Sequence[JobKind]
) -> list[Webhook]:
    """The job webhooks of a manager that leaves suspending and admitting to a stock Kueue."""
    webhooks = []
    for job_kind in job_kinds:
        route = _Reviewer(cluster, settings, job_kind).route_beside_kueue
        webhooks.append(_labelled_job_webhook(job_kind, ("CREATE",), route, ()))
        webhooks += late_queue_label.late_label_webhooks(
            job_kind, route, (), suspends=False, dispatches=True
        )
    return webhooks


def _labelled_job_webhook(
    job_kind: JobKind,
    operations: tuple[str, ...],
    handle: Callable[[Review[MutableAnyJob]], Awaitable[None]],
    conditions: tuple[str, ...],
) -> Webhook:
    return Webhook(
        job_kind.kind.plural,
        job_kind.kind,
        operations,
        mutating=True,
        handle=handle,
        object_selector=_queue_label("Exists"),
        match_conditions=(
            _EDITS_THAT_MATTER + (f" || {_EDITS_RUNTIME}" if job_kind.has_crd else ""),
            *conditions,
        ),
        reinvoked=True,
        watches=(LOCAL_QUEUE, CLUSTER_QUEUE, ADMISSION_CHECK),
    )


def _queue_label(operator: str) -> LabelSelector:
    return {"matchExpressions": [{"key": keys.QUEUE_NAME, "operator": operator}]}


@dataclass(frozen=True)
class _Reviewer:
    cluster: Cluster
    settings: Settings
    job_kind: JobKind
    default_queue: bool = False

    async def queue(self, review: Review[MutableAnyJob]) -> None:
        """Validates a new or edited job, and suspends a new one until it has quota."""
        job, old = review.obj, review.old
        if submission.needs_no_quota(self.settings, self.job_kind, job):
            return
        if self.job_kind.has_crd:
            quote_quantities(job)
        review.warnings.extend(submission.key_warnings(job, old))
        if old is not None:
            record_submitter(job, old, review.user)
            await self._attach_runtime(review)
            _refuse(submission.edit_problems(self.job_kind, old, job))
            self._warn_of_kueue_keys(review)
            if queue_name(job) != queue_name(old):
                await self._route(review)
            return
        if await self._is_queued(review):
            await self._attach_runtime(review)
            _refuse(submission.submission_problems(self.job_kind, job))
            self.job_kind.fill_defaults(job)
            review.warnings.extend(submission.submission_warnings(job))
            self._warn_of_kueue_keys(review)
            self.job_kind.set_suspended(job, True)
            self.job_kind.stop_pods_at_end(job)
            await self._accept(review)

    async def route_beside_kueue(self, review: Review[MutableAnyJob]) -> None:
        """Validates a new job, and leaves suspending it to Kueue."""
        job = review.obj
        if not submission.needs_no_quota(self.settings, self.job_kind, job):
            review.warnings.extend(submission.key_warnings(job, None))
            _refuse(submission.key_problems(job) + holds_beside_kueue(job))
            await self._attach_runtime(review)
            await self._accept(review)

    async def _attach_runtime(self, review: Review[MutableAnyJob]) -> None:
        await attach_runtime(self.cluster, self.job_kind, review, is_manager=self.settings.manager)

    async def _accept(self, review: Review[MutableAnyJob]) -> None:
        """Records a new job's submitter, limits its time, prepares its pods, and routes it."""
        job = review.obj
        record_submitter(job, None, review.user)
        await review_time_limit(self.cluster, self.job_kind, review)
        await files.prepare_pods(self.cluster, self.settings.namespace, self.job_kind, review)
        if not self.job_kind.problems(job) and (too_large := why_too_large(self.job_kind, job)):
            raise Refusal(too_large)
        await self._route(review)
        files.refuse_unless_dispatched(self.job_kind, job)

    def _warn_of_kueue_keys(self, review: Review[MutableAnyJob]) -> None:
        review.warnings.extend(submission.kueue_key_warnings(self.job_kind, review.obj, review.old))

    async def _is_queued(self, review: Review[MutableAnyJob]) -> bool:
        """Whether the job is queued. One with no queue gets the namespace's default, if any."""
        metadata = review.obj["metadata"]
        labels = metadata.get("labels") or {}
        if keys.QUEUE_NAME in labels:
            return True
        default = DEFAULT_QUEUE if self.default_queue else ""
        if await find(self.cluster, LOCAL_QUEUE, review.namespace, default) is not None:
            metadata["labels"] = {**labels, keys.QUEUE_NAME: DEFAULT_QUEUE}
            return True
        return self.settings.unlabelled_namespaces is not None

    async def _route(self, review: Review[MutableAnyJob]) -> None:
        """Sets `managedBy`, or warns where the job and its queue will not agree."""
        if not queue_name(review.obj):
            return
        dispatches = await self._dispatches(review)
        if dispatches is None or not self.settings.manager:
            return
        if dispatches:
            _refuse(submission.dispatch_problems(self.job_kind, review.obj))
        managed_by = self.job_kind.managed_by(review.obj)
        if dispatches and managed_by is None and review.old is None:
            self.job_kind.set_managed_by(review.obj, keys.DISPATCH_CONTROLLER)
        elif dispatches and managed_by != keys.DISPATCH_CONTROLLER:
            review.warnings.append(submission.RESUBMIT_TO_DISPATCH)
        elif not dispatches and managed_by == keys.DISPATCH_CONTROLLER:
            if review.old is None and not late_queue_label.client_set_managed_by(
                self.job_kind, review.obj
            ):
                # An earlier call set it, and then another webhook chose a different queue.
                *holder, field = self.job_kind.managed_by_path
                del reach(review.obj, *holder)[field]
            else:
                review.warnings.append(submission.RESUBMIT_TO_RUN_HERE)

    async def _dispatches(self, review: Review[MutableAnyJob]) -> bool | None:
        """Whether the job's queue dispatches. None, with a warning, if an object is missing."""
        local_queue = await self._expect(review, LOCAL_QUEUE, queue_name(review.obj))
        if local_queue is None:
            return None
        name = (local_queue.get("spec") or {}).get("clusterQueue", "")
        cluster_queue = await self._expect(review, CLUSTER_QUEUE, name)
        if cluster_queue is None:
            return None
        names = [rule["name"] for rule in check_rules(cluster_queue)]
        checks = [await self._expect(review, ADMISSION_CHECK, name) for name in names]
        if any(is_dispatch_check(check) for check in checks):
            return True
        return None if None in checks else False

    async def _expect(self, review: Review[MutableAnyJob], kind: Kind[_T], name: str) -> _T | None:
        found = await find(self.cluster, kind, review.namespace if kind.namespaced else "", name)
        if found is None:
            advice = ", and must be resubmitted if its queue then dispatches"
            review.warnings.append(
                f"{kind.name} {name!r} does not exist. The job waits until it does"
                f"{advice if self.settings.manager else ''}."
            )
        return found


def _refuse(problems: list[str]) -> None:
    if problems:
        raise Refusal("; ".join(problems))
