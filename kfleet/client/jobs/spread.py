"""Reads an array that is spread over workers: its chunks, and the Workload that stands for it."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from dispatcher.api.arrays.chunks import ChunkRun, array_uid_of, chunk_runs, parse_workload_name
from dispatcher.api.arrays.ledger import Chunk, UnreadableLedgerError, read_ledger
from dispatcher.api.objects import name_of, uid_of
from dispatcher.api.placement import UnreadablePlacementError, read_placement
from dispatcher.api.types import Job, Workload
from dispatcher.api.workloads import is_active, is_finished


@dataclass(frozen=True, slots=True)
class Spread:
    """The chunks of one array. Without the right to read Workloads, it has only open ones."""

    chunks: tuple[Chunk, ...] = ()
    """The open chunks: those whose pods may exist."""
    runs: tuple[ChunkRun, ...] = ()
    """The chunks that have ended, and then the open ones."""
    workloads: Mapping[str, Workload] = field(default_factory=dict)
    """The chunks' Workloads by UID, oldest first."""

    @property
    def lost(self) -> list[Chunk]:
        """The open chunks whose worker cannot be reached."""
        return [chunk for chunk in self.chunks if _is_lost(self.workloads.get(chunk.uid))]

    @property
    def waiting(self) -> Workload | None:
        """The Workload that asks for room for more tasks, whose conditions say why they wait."""
        has_tasks = {chunk.uid for chunk in self.chunks}
        return next((own for own in self._unfinished() if uid_of(own) not in has_tasks), None)

    @property
    def leading(self) -> Workload | None:
        """The Workload that says most about the array: a paused one, the waiting one, the last."""
        unfinished = self._unfinished()
        paused = [workload for workload in unfinished if not is_active(workload)]
        return next(
            filter(
                None, [*paused, self.waiting, *unfinished, *reversed([*self.workloads.values()])]
            ),
            None,
        )

    def _unfinished(self) -> list[Workload]:
        return [own for own in reversed([*self.workloads.values()]) if not is_finished(own)]


def read_spread(job: Job, workloads: Iterable[Workload]) -> Spread:
    """`workloads` may include other jobs' Workloads. An unreadable ledger lists no chunks."""
    own = [workload for workload in workloads if array_uid_of(workload) == uid_of(job)]
    own.sort(key=lambda workload: parse_workload_name(name_of(workload)) or ())
    by_uid = {uid_of(workload): workload for workload in own}
    with suppress(UnreadableLedgerError):
        return Spread(read_ledger(job).chunks, tuple(chunk_runs(job, own)), by_uid)
    return Spread(workloads=by_uid)


def _is_lost(workload: Workload | None) -> bool:
    with suppress(UnreadablePlacementError):
        return workload is not None and read_placement(workload).phase == "WorkerLost"
    return False
