"""One spread array as a decision sees it, and the changes that the decision has made so far."""

from dataclasses import dataclass
from functools import cached_property

from dispatcher.api import keys
from dispatcher.api.arrays.chunks import ChunkRun, array_uid_of, parse_workload_name, read_record
from dispatcher.api.arrays.index_sets import IndexSet
from dispatcher.api.arrays.ledger import Chunk, Ledger, completed_of, failed_of
from dispatcher.api.conditions import is_true
from dispatcher.api.formats.times import parse_time
from dispatcher.api.kinds import JOB, WORKLOAD
from dispatcher.api.objects import (
    annotations_of,
    controller_of,
    finalizers_of,
    is_deleting,
    key_of,
    name_of,
    status_of,
    uid_of,
)
from dispatcher.api.placement import (
    AFTER_RESTORE,
    Placement,
    UnreadablePlacementError,
    peek_placement,
)
from dispatcher.api.store import Stored
from dispatcher.api.types import Job, Workload
from dispatcher.api.workloads import has_quota, is_active, is_evicted, is_finished
from dispatcher.integrations.batch_job import POD_SET
from dispatcher.jobframework.workload.evictions import DEACTIVATION_TARGET
from dispatcher.jobframework.workload.matching import max_execution_seconds
from dispatcher.jobframework.workload.templates import admitted_counts
from dispatcher.multicluster.core.chunks import Report, all_indexes, read_report, why_halted
from dispatcher.multicluster.core.steps import Step, confirm_current
from dispatcher.multicluster.core.view import DispatchView, RunId
from dispatcher.multicluster.placement.unknown_fate import MANAGER


@dataclass(frozen=True, slots=True)
class Member:
    """What the array needs to know of one version of one of its Workloads."""

    name: str
    uid: str
    placement: Placement
    is_readable: bool
    """False if its placement cannot be read. It is then left alone."""
    asked: tuple[int, int]
    """The most and the fewest pods that it accepts."""
    width: int
    """The pods that it has been granted, or else those that it asks for."""
    has_quota: bool
    is_evicted: bool
    is_paused: bool
    is_over: bool
    is_finalized: bool
    is_released: bool
    """Whether an administrator has released it after a restore of the manager."""
    spec_hash: str
    too_slow: str
    record: ChunkRun | None

    @property
    def number(self) -> int:
        return (parse_workload_name(self.name) or ("", 0))[1]

    @property
    def run(self) -> RunId:
        return self.uid, self.placement.attempt


@dataclass(frozen=True, slots=True)
class Ending:
    succeeded: bool
    reason: str
    message: str


@dataclass(frozen=True, slots=True)
class RemoteChunk:
    worker: str
    job: Stored[Job]
    report: Report


class Array:
    """The attributes begin as the Job has them. `status` turns them into the next write."""

    def __init__(self, view: DispatchView, job: Job, ledger: Ledger, now: float) -> None:
        self.view = view
        self.job = job
        self.stored = ledger
        self.now = now
        self.namespace = key_of(job)[0]
        self.chunks = {chunk.run: chunk for chunk in ledger.chunks}
        self.completed, self.failed = completed_of(job), failed_of(job)
        self.failures: int = status_of(job).get("failed", 0)
        self.pace = dict(ledger.pace)
        self.interrupted = ledger.interrupted
        self.last, self.restore_seen = ledger.last, ledger.restore_seen
        self.ending: Ending | None = None
        """Set if this decision has found that the array must end."""
        self.is_urgent = False
        """Whether something waits for the write. Mere progress is written once a second."""
        self.before: list[Step] = []
        """Guards that must hold before the Job is written."""
        self.records: dict[str, ChunkRun] = {}
        """By Workload: the record that it must get once the Job is written."""

    @cached_property
    def members(self) -> list[Member]:
        """The Workloads that are neither finished nor being deleted, oldest first."""
        store = self.view.manager.store(WORKLOAD)
        found = (store.get(key) for key in store.keys_in(by_live_array, uid_of(self.job)))
        members = (stored.read(_read_member) for stored in found if stored)
        return sorted((member for member in members if member.is_readable), key=_number)

    def member(self, name: str, uid: str) -> Member | None:
        """Returns this very Workload, finished or not."""
        stored = self.view.manager.store(WORKLOAD).get((self.namespace, name))
        return stored.read(_read_member) if stored and stored.uid == uid else None

    def workload(self, name: str) -> Workload:
        """Returns the Workload of a member."""
        workload = self.view.manager.get(WORKLOAD, self.namespace, name)
        assert workload is not None
        return workload

    def confirm_workload(self, name: str) -> None:
        """Writes the Job only if a live read bears out what the cache has under this name."""
        key = self.namespace, name
        self.before.append(confirm_current(WORKLOAD, key, self.view.manager.get(WORKLOAD, *key)))
        self.is_urgent = True

    @cached_property
    def remotes(self) -> list[RemoteChunk]:
        """The array's Jobs on all workers. What a lost worker last reported is still true."""
        found = []
        value = f"{self.view.settings.manager_id}/{uid_of(self.job)}"
        for worker in self.view.workers.values():
            store = worker.cluster.store(JOB)
            for key in store.keys_in(_by_array, value):
                stored = store.get(key)
                if stored and (report := stored.read(read_report)):
                    # A cluster may be registered twice.
                    sent_to = stored.read(_addressee)
                    if sent_to == worker.name or sent_to not in self.view.workers:
                        found.append(RemoteChunk(worker.name, stored, report))
        return found

    @cached_property
    def _reports(self) -> dict[tuple[str, RunId], Report]:
        return {(remote.worker, remote.report.run): remote.report for remote in self.remotes}

    def report_of(self, chunk: Chunk) -> Report | None:
        return self._reports.get((chunk.worker, chunk.run))

    @property
    def done(self) -> IndexSet:
        return self.completed | self.failed

    @property
    def pool(self) -> IndexSet:
        """The indexes that may be given out."""
        pool = all_indexes(self.job) - self.done
        for chunk in self.chunks.values():
            pool -= chunk.indexes
        return pool

    @property
    def slots(self) -> int:
        return sum(chunk.slots for chunk in self.chunks.values())

    @property
    def parallelism(self) -> int:
        return self.job["spec"].get("parallelism", 1)

    @property
    def elapsed(self) -> float:
        """The seconds since the Job started, or was last resumed."""
        started = status_of(self.job).get("startTime")
        return max(0.0, self.now - parse_time(started)) if started else 0.0

    @property
    def time_left(self) -> float | None:
        """What remains of the Job's maximum execution time, if it has one."""
        limit = max_execution_seconds(self.job)
        return None if limit is None else limit - self.stored.ran - self.elapsed

    @cached_property
    def is_paused(self) -> bool:
        return any(member.is_paused for member in self.members)

    @property
    def why_stopped(self) -> str:
        """Why no task may run now, or an empty string."""
        if self.ending:
            return f"The job has {'succeeded' if self.ending.succeeded else 'failed'}"
        paused = "One of the job's Workloads is deactivated" if self.is_paused else ""
        return why_halted(self.job) or paused

    def idle_members(self) -> list[Member]:
        """Returns the members that have no open chunk."""
        busy = {chunk.uid for chunk in self.chunks.values()}
        return [member for member in self.members if member.uid not in busy]


def by_live_array(workload: Workload) -> tuple[str, ...]:
    """Indexes a chunk's Workload by the UID of its Job, until it is finished or deleted."""
    uid = array_uid_of(workload)
    if not uid or is_finished(workload) or is_deleting(workload):
        return ()
    return (uid,) if (controller_of(workload) or {}).get("uid") == uid else ()


def _by_array(remote_job: Job) -> tuple[str, ...]:
    uid = array_uid_of(remote_job)
    return (f"{remote_job['metadata']['labels'].get(keys.MANAGER_ID)}/{uid}",) if uid else ()


def _addressee(remote_job: Job) -> str:
    return annotations_of(remote_job).get(keys.WORKER, "")


def _number(member: Member) -> int:
    return member.number


def _read_member(workload: Workload) -> Member:
    try:
        placement, is_readable = peek_placement(workload), True
    except UnreadablePlacementError:
        placement, is_readable = Placement(), False
    pod_set, annotations = workload["spec"]["podSets"][0], annotations_of(workload)
    width = admitted_counts(workload).get(POD_SET, pod_set["count"])
    is_over = is_finished(workload) or is_deleting(workload)
    return Member(
        name=name_of(workload),
        uid=uid_of(workload),
        placement=placement,
        is_readable=is_readable,
        asked=(pod_set["count"], pod_set.get("minCount", pod_set["count"])),
        width=placement.winner.counts.get(POD_SET, width) if placement.winner else width,
        has_quota=has_quota(workload),
        is_evicted=is_evicted(workload),
        is_paused=not is_active(workload) or is_true(workload, DEACTIVATION_TARGET),
        is_over=is_over,
        is_finalized=is_over and keys.PLACEMENT_FINALIZER not in finalizers_of(workload),
        is_released=placement.unknown_fate == MANAGER
        and annotations.get(keys.RELEASE) == AFTER_RESTORE,
        spec_hash=annotations.get(keys.JOB_SPEC, ""),
        too_slow=annotations.get(keys.TOO_SLOW, ""),
        record=read_record(workload),
    )
