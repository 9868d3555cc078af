"""The steps that a dispatch decision can return, besides plain writes.

The executor performs them in order. A guard that does not hold ends the list, as a failed write
does. `Lookup`, `DryRun` and `CheckRights` ask an API server and then continue the decision. The
remaining steps update the view's memory.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

from dispatcher.api.actions import Action, Create, Delete
from dispatcher.api.kinds import Kind, T_co
from dispatcher.api.objects import Key, labels_of
from dispatcher.api.types import AnyJob, Object, Pod, Workload
from dispatcher.integrations.kind import JobKind
from dispatcher.integrations.pods import is_live
from dispatcher.multicluster.core.remote_objects import delete_orphan_pods
from dispatcher.multicluster.core.view import AttemptState, DispatchView, RunId

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class ConfirmCurrent:
    """Guard: a live read shows that the manager still has this version of the object, or none."""

    kind: Kind
    key: Key
    resource_version: str | None

    def holds(self, live: Object | None) -> bool:
        return self.resource_version == (live["metadata"]["resourceVersion"] if live else None)


@dataclass(frozen=True, slots=True)
class ConfirmGone:
    """Guard: the worker has no object with this name and these labels, and this UID if given."""

    kind: Kind
    key: Key
    labels: dict[str, str]
    uid: str = ""

    def holds(self, live: Object | None) -> bool:
        if live is None or (self.uid and live["metadata"]["uid"] != self.uid):
            return True
        return not self.labels.items() <= labels_of(live).items()


@dataclass(frozen=True, slots=True)
class ConfirmNoPods:
    """Guard: the worker has no live pod with these labels. Any orphan pods are deleted."""

    namespace: str
    labels: dict[str, str]
    holds_if_forbidden: bool
    """Whether the guard holds if pods may not be listed, as under Kueue's role for a manager."""

    def deletions(self, pods: list[Pod], job_kinds: Iterable[JobKind]) -> list[Delete]:
        return delete_orphan_pods(pods, job_kinds)

    def holds(self, pods: list[Pod]) -> bool:
        return not any(map(is_live, pods))


@dataclass(frozen=True, slots=True)
class RemoteCreate:
    """Creates an object on a worker, and records a refusal in the attempt's state."""

    create: Create
    key: Key
    run: RunId


@dataclass(frozen=True, slots=True)
class SendJob(RemoteCreate):
    """Creates the job on the winner, unless the attempt was abandoned as never sent.

    The guard and `mark_sent` must run together and before the request. The placement reconciler
    then either cancels the attempt in time, or knows that the job may have reached the worker.
    """

    def holds(self, view: DispatchView) -> bool:
        return self.run not in view.cancelled_sends

    def mark_sent(self, view: DispatchView) -> bool:
        """Returns whether no earlier request can have sent the job."""
        is_first = view.unsent.get(self.key) == self.run
        if is_first:
            del view.unsent[self.key]
        return is_first

    def mark_unsent(self, view: DispatchView) -> None:
        """Undoes `mark_sent`, after a first request that provably had no effect."""
        view.unsent.setdefault(self.key, self.run)


@dataclass(frozen=True, slots=True)
class OpenPreemptionGate:
    """Lets a worker preempt for a remote Workload, and records whether the worker permits that."""

    patch: Action


class Read(NamedTuple, Generic[T_co]):
    """A live get of one object, by default on the cluster that the reconciler writes to."""

    kind: Kind[T_co]
    key: Key
    on_manager: bool = False


class Listing(NamedTuple, Generic[T_co]):
    """A list of the objects in one namespace that match the label and field selectors."""

    kind: Kind[T_co]
    namespace: str
    labels: str = ""
    fields: str = ""


@dataclass(slots=True)
class Found:
    """The answers to a `Lookup`. `get` and `listed` give each one the type of its kind."""

    objects: dict[Read, Any] = field(default_factory=dict)
    forbidden: list[Read] = field(default_factory=list)
    lists: dict[Listing, list[Any]] = field(default_factory=dict)
    """A listing that was forbidden has no entry."""

    def get(self, read: Read[_T]) -> _T | None:
        """Returns None if the object does not exist, or the read was forbidden."""
        return self.objects.get(read)

    def listed(self, listing: Listing[_T]) -> list[_T] | None:
        """Returns None if the listing was forbidden."""
        return self.lists.get(listing)


@dataclass(frozen=True, slots=True)
class Lookup:
    """Reads objects that are not cached, and then continues the decision with `then`."""

    reads: tuple[Read, ...]
    then: Callable[[Found], list["Step"]] = field(repr=False)
    refused: Callable[[str], list["Step"]] | None = field(default=None, repr=False)
    listings: tuple[Listing, ...] = ()
    """Made in this order, after the reads."""

    def after_failure(self, status: int, message: str) -> list["Step"]:
        """What to do when one of the steps from `then` has failed."""
        return self.refused(message) if self.refused and status in (400, 403, 413, 422) else []


@dataclass(frozen=True, slots=True)
class DryRun:
    """Asks what the worker would store of a job, and continues the decision with the answer.

    The answer is None if the worker would refuse the job.
    """

    create: Create
    then: Callable[[AnyJob | None], list["Step"]] = field(repr=False)


class Right(NamedTuple):
    """A verb on a resource of the core group, in one namespace or in all."""

    verb: str
    resource: str
    namespace: str = ""


@dataclass(frozen=True, slots=True)
class CheckRights:
    """Asks the worker which of these rights we lack, and continues the decision with those."""

    rights: tuple[Right, ...]
    then: Callable[[list[Right]], list["Step"]] = field(repr=False)


@dataclass(frozen=True, slots=True)
class RecordFileRights:
    """Records that files can be moved in this namespace, so that a burst of jobs asks once."""

    worker: str
    namespace: str
    now: float

    def apply(self, view: DispatchView) -> None:
        view.worker(self.worker).file_rights_at[self.namespace] = self.now


@dataclass(frozen=True, slots=True)
class SetAttemptState:
    """Stores what a worker has told us about one attempt."""

    worker: str
    key: Key
    run: RunId
    state: AttemptState

    def apply(self, view: DispatchView) -> None:
        view.worker(self.worker).attempts.setdefault(self.key, {})[self.run] = self.state


@dataclass(frozen=True, slots=True)
class ClearAttemptStates:
    """Drops a worker's attempt states for a Workload that has nothing left there."""

    worker: str
    key: Key

    def apply(self, view: DispatchView) -> None:
        view.worker(self.worker).attempts.pop(self.key, None)


@dataclass(frozen=True, slots=True)
class DelayNextMove:
    """Sets when the next job may move, which limits the rate of moves in a drain or a mass loss."""

    next_move_at: float

    def apply(self, view: DispatchView) -> None:
        view.next_move_at = self.next_move_at


@dataclass(frozen=True, slots=True)
class StartHeadStartWait:
    """Records when this worker began to wait for another worker's head start to end."""

    worker: str
    key: Key

    def apply(self, view: DispatchView) -> None:
        view.head_start_waits.setdefault(self.key, {})[self.worker] = view.uptime


@dataclass(frozen=True, slots=True)
class MarkUnsent:
    """Records that this attempt's job has not been sent yet; see `recovery.lost_worker`."""

    key: Key
    run: RunId

    def apply(self, view: DispatchView) -> None:
        view.unsent[self.key] = self.run


@dataclass(frozen=True, slots=True)
class CancelSending:
    """Stops a create of this attempt's job that is already decided, but not yet sent."""

    run: RunId

    def apply(self, view: DispatchView) -> None:
        view.cancelled_sends.add(self.run)


@dataclass(frozen=True, slots=True)
class RecordRewrite:
    """Records that the worker rewrites jobs in this namespace, so that later ones get a dry run."""

    worker: str
    namespace: str
    now: float

    def apply(self, view: DispatchView) -> None:
        view.worker(self.worker).rewrote_at[self.namespace] = self.now


@dataclass(frozen=True, slots=True)
class ChargeBudgets:
    """Charges the job to its budgets on this winner, before another race can count on the same."""

    workload: Workload
    worker: str
    now: float

    def apply(self, view: DispatchView) -> None:
        if view.budgets:
            view.budgets.select(self.workload, self.worker, self.now)


Guard: TypeAlias = ConfirmCurrent | ConfirmGone | ConfirmNoPods
ViewUpdate: TypeAlias = (
    SetAttemptState
    | ClearAttemptStates
    | DelayNextMove
    | StartHeadStartWait
    | RecordRewrite
    | RecordFileRights
    | MarkUnsent
    | CancelSending
    | ChargeBudgets
)
Step: TypeAlias = (
    Action | Guard | ViewUpdate | RemoteCreate | OpenPreemptionGate | Lookup | DryRun | CheckRights
)


def confirm_current(kind: Kind, key: Key, cached: Object | None) -> ConfirmCurrent:
    return ConfirmCurrent(kind, key, cached["metadata"]["resourceVersion"] if cached else None)
