"""One Workload on the manager, with its job, its dispatch check and its placement."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar, cast, overload

from dispatcher.api import keys
from dispatcher.api.arrays.chunks import CHUNK, array_uid_of, remote_job_name
from dispatcher.api.arrays.ledger import SPREAD, Chunk, UnreadableLedgerError, read_ledger
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.kinds import ADMISSION_CHECK, JOB, LOCAL_QUEUE
from dispatcher.api.objects import (
    Key,
    annotations_of,
    controller_of,
    finalizers_of,
    is_deleting,
    key_of,
    status_of,
    uid_of,
)
from dispatcher.api.placement import Placement, UnreadablePlacementError, Winner, peek_placement
from dispatcher.api.queues import cluster_queue_behind, is_dispatch_check
from dispatcher.api.types import (
    AdmissionCheckState,
    AnyJob,
    Job,
    MutableAdmissionCheckState,
    MutablePodSetAssignment,
    MutablePodTemplateSpec,
    MutableWorkload,
    PodTemplateSpec,
    Workload,
)
from dispatcher.api.workloads import (
    EVICTED,
    PLACEMENT,
    checks_of,
    has_quota,
    is_active,
    is_evicted,
    is_finished,
)
from dispatcher.integrations.kind import JobKind
from dispatcher.multicluster.core.chunks import chunk_job
from dispatcher.multicluster.core.settings import LossPolicy
from dispatcher.multicluster.core.view import DispatchView, Fault, RunId

if TYPE_CHECKING:
    import typing_extensions

    _W_co = typing_extensions.TypeVar("_W_co", bound=Workload, covariant=True, default=Workload)
else:
    # Python 3.11 has no defaults for type variables, and only mypy needs this one.
    _W_co = TypeVar("_W_co", covariant=True)
_W = TypeVar("_W", bound=Workload)

_DEFAULT_GRACE = 30


@dataclass(slots=True)
class Dispatch(Generic[_W_co]):
    """A Workload on the manager that is dispatched to workers, with its job and its placement.

    A plain `Dispatch` may hold the cache's own Workload. A `Dispatch[MutableWorkload]` holds a
    copy, which the placement reconciler edits. The placement is shared with other readers, until a
    `PlacementUpdate` replaces it with a copy.
    """

    key: Key
    uid: str
    workload: _W_co
    placement: Placement
    check: AdmissionCheckState | None
    """The entry in the Workload's `admissionChecks` through which it is dispatched."""
    job_kind: JobKind | None
    job_name: str
    job: AnyJob | None
    """The job that owns the Workload. None if the cache has no job with the owner's UID."""
    is_chunk: bool = False
    """Whether it is part of a spread array. `job` then only stands in, and is never written."""
    array: Job | None = None
    """For a chunk: the Job that owns it, as it really is."""
    chunk: Chunk | None = None
    """For a chunk: the tasks that its array has given to the present attempt, once it has."""

    @property
    def run(self) -> RunId:
        return self.uid, self.placement.attempt

    @property
    def racing_run(self) -> RunId:
        return self.uid, self.placement.racing_attempt

    @property
    def has_result(self) -> bool:
        if self.is_chunk:
            return is_true(self.workload, CHUNK)
        return bool(self.job and self.job_kind and self.job_kind.outcome(self.job))

    @property
    def is_over(self) -> bool:
        """Whether this Workload will never run again. Once true, it stays true."""
        return is_deleting(self.workload) or is_finished(self.workload) or self.has_result

    @property
    def grace(self) -> float:
        """The longest termination grace period of the job's pods, in seconds."""
        specs = (
            pod_set["template"].get("spec", {}) for pod_set in self.workload["spec"]["podSets"]
        )
        return float(
            max(spec.get("terminationGracePeriodSeconds", _DEFAULT_GRACE) for spec in specs)
        )

    def why_withdrawn(self) -> Fault | None:
        """Returns why the manager does not let the job run now, or None if it does."""
        workload = self.workload
        if self.has_result:
            return Fault("Finished", "the job has ended")
        if is_deleting(workload) or (self.job is not None and is_deleting(self.job)):
            return Fault("Deleted", "it was deleted on the manager")
        if is_finished(workload):
            return Fault("Finished", "the Workload was marked finished on the manager")
        if is_evicted(workload):
            evicted = find_condition(workload, EVICTED) or {}
            return Fault(evicted["reason"], f"evicted on the manager: {evicted['message']}")
        if not is_active(workload):
            return Fault("Deactivated", "the Workload was deactivated on the manager")
        if self.check is None or not has_quota(workload):
            return Fault("QuotaReleased", "the Workload lost its quota on the manager")
        return None


def load_dispatch(view: DispatchView, workload: _W) -> Dispatch[_W] | None:
    """Returns None for a Workload that is not dispatched. Raises `UnreadablePlacementError`."""
    placement = peek_placement(workload)
    check = find_dispatch_check(view, workload, placement.check)
    if (
        check is None
        and keys.PLACEMENT_FINALIZER not in finalizers_of(workload)
        and find_condition(workload, PLACEMENT) is None
    ):
        return None
    key = key_of(workload)
    owner = controller_of(workload)
    job_kind = (
        view.settings.job_kind_of(owner)
        if owner
        else view.settings.job_kind_named(placement.framework)
    )
    job = None
    if owner and job_kind:
        job = view.manager.get(job_kind.kind, key[0], owner["name"])
        if job is not None and uid_of(job) != owner["uid"]:
            job = None
    job_name = owner["name"] if owner else placement.job
    dispatch = Dispatch(key, uid_of(workload), workload, placement, check, job_kind, job_name, job)
    if array_uid_of(workload):
        _load_chunk(dispatch)
    return dispatch


def _load_chunk(dispatch: Dispatch[_W]) -> None:
    dispatch.is_chunk, dispatch.job_name = True, remote_job_name(dispatch.key[1], dispatch.uid)
    if dispatch.job is None or dispatch.job_kind is None or dispatch.job_kind.kind is not JOB:
        dispatch.job = None
        return
    array = dispatch.array = dispatch.job
    try:
        dispatch.chunk = read_ledger(array).chunk_of(dispatch.run)
    except UnreadableLedgerError as error:
        raise UnreadablePlacementError(f"nor can its Job's {SPREAD} condition: {error}") from error
    pod_set = dispatch.workload["spec"]["podSets"][0]
    dispatch.job = chunk_job(array, pod_set["count"], pod_set.get("minCount", 1), dispatch.chunk)


def find_dispatch_check(
    view: DispatchView, workload: Workload, recorded_name: str = ""
) -> AdmissionCheckState | None:
    # The recorded name keeps a running job going should its AdmissionCheck be deleted.
    for check in checks_of(workload):
        name = check["name"]
        if name == recorded_name or is_dispatch_check(view.manager.peek(ADMISSION_CHECK, "", name)):
            return check
    return None


def is_unsent(view: DispatchView, dispatch: Dispatch, winner: Winner) -> bool:
    """Whether this leader can prove that the job has not been sent to its winner."""
    return winner.sender == view.leading_since and view.unsent.get(dispatch.key) == dispatch.run


def loss_policy(view: DispatchView, dispatch: Dispatch) -> LossPolicy:
    """Returns what is done with this job if its worker is lost."""
    chosen = chosen_policy(view, dispatch)
    # A value that slipped past validation must not make a job run twice.
    return cast(LossPolicy, chosen) if chosen in ("requeue", "fence") else "wait"


def chosen_policy(view: DispatchView, dispatch: Dispatch) -> str:
    """Returns the unvalidated loss policy of the job, or else of its queues or the settings."""
    namespace, queue = dispatch.key[0], dispatch.workload["spec"].get("queueName", "")
    winner = dispatch.placement.winner
    for source in (
        dispatch.job,
        view.manager.peek(LOCAL_QUEUE, namespace, queue),
        cluster_queue_behind(view.manager, namespace, queue),
    ):
        if source is None and winner and winner.loss_policy:
            return winner.loss_policy
        if (chosen := annotations_of(source or {}).get(keys.ON_WORKER_LOSS)) is not None:
            return chosen
    return view.settings.on_worker_loss


@overload
def templates_of(workload: MutableWorkload) -> Sequence[MutablePodTemplateSpec]: ...
@overload
def templates_of(workload: Workload) -> Sequence[PodTemplateSpec]: ...
def templates_of(workload: Workload) -> Sequence[PodTemplateSpec]:
    return [pod_set["template"] for pod_set in workload["spec"]["podSets"]]


def editable_check(
    workload: MutableWorkload, check: AdmissionCheckState | None
) -> MutableAdmissionCheckState | None:
    """Returns this entry of the Workload's `admissionChecks`, for a caller that edits it."""
    for entry in status_of(workload).get("admissionChecks") or ():
        if entry is check:
            return entry
    return None


def editable_assignments(workload: MutableWorkload) -> list[MutablePodSetAssignment]:
    """Returns the Workload's `podSetAssignments`, for a caller that edits them."""
    return (status_of(workload).get("admission") or {}).get("podSetAssignments") or []
