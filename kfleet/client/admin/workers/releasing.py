"""Releases jobs that kfleet holds because they may still be running, or may have run already."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import TypeAlias

from dispatcher.api import keys, kinds
from dispatcher.api.conditions import is_true
from dispatcher.api.objects import finalizers_of, is_deleting, name_of, uid_of
from dispatcher.api.placement import (
    AFTER_RESTORE,
    Placement,
    UnreadablePlacementError,
    read_placement,
)
from dispatcher.api.types import Workload
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.clusters.checks import ACTIVE
from kfleet.client.admin.objects.lookup import owner_of
from kfleet.client.admin.workers.maintenance import find_workers
from kfleet.client.errors import Exit, KfleetError
from kfleet.client.hints import hint
from kfleet.client.session import Session

_AT_ONCE = 16
_POLL_SECONDS = 0.5


@dataclass(frozen=True, slots=True)
class HeldJob:
    """A job that does not run again until an administrator releases it."""

    workload: Workload
    placement: Placement

    @property
    def job(self) -> str:
        name = owner_of(self.workload) or self.placement.job or name_of(self.workload)
        return f"{name} (deleted)" if is_deleting(self.workload) else name

    @property
    def run(self) -> tuple[str, int]:
        """The Workload's UID and the number of the attempt, which identify what is held."""
        return uid_of(self.workload), self.placement.attempt


Selection: TypeAlias = Callable[[Placement], bool]
Listing: TypeAlias = Callable[[], Awaitable[list[HeldJob]]]


def select_held(workloads: Iterable[Workload], is_held: Selection) -> list[HeldJob]:
    """The Workloads whose placement passes the test, except any that only a newer kfleet reads."""
    found = []
    for workload in workloads:
        try:
            placement = read_placement(workload)
        except UnreadablePlacementError:
            continue
        if keys.PLACEMENT_FINALIZER in finalizers_of(workload) and is_held(placement):
            found.append(HeldJob(workload, placement))
    return found


def placed_on(worker: str) -> Selection:
    return lambda placement: placement.winner is not None and placement.winner.worker == worker


def is_held_after_restore(placement: Placement) -> bool:
    return placement.is_held_after_restore


def count_jobs(count: int) -> str:
    return f"{count} {'job' if count == 1 else 'jobs'}"


@dataclass(frozen=True, slots=True)
class Release:
    """Held jobs that were found, so that they can be shown before `carry_out` releases them."""

    session: Session
    held: list[HeldJob]
    list_held: Listing
    mark: str
    """The value of `kfleet.io/release` that tells the manager to release a job."""

    async def carry_out(self, timeout: float) -> None:
        """Marks the jobs, and waits until the manager has released them all."""
        held = self.held
        listed = {job.run for job in held}
        deadline = time.monotonic() + timeout
        # Only what was shown is released, and only while it is still held.
        while left := [job for job in await self.list_held() if job.run in listed]:
            if time.monotonic() > deadline:
                raise KfleetError(
                    f"the manager has not yet released {count_jobs(len(left))} of {len(held)}",
                    f"Check that the manager runs: {hint('doctor')}",
                    Exit.TIMEOUT,
                )
            for start in range(0, len(left), _AT_ONCE):
                batch = left[start : start + _AT_ONCE]
                await asyncio.gather(*(self._annotate(job) for job in batch))
            await asyncio.sleep(_POLL_SECONDS)

    async def _annotate(self, held: HeldJob) -> None:
        metadata = held.workload["metadata"]
        if (metadata.get("annotations") or {}).get(keys.RELEASE) == self.mark:
            return
        edit = {
            "annotations": {keys.RELEASE: self.mark},
            "resourceVersion": metadata["resourceVersion"],
        }
        try:
            await self.session.patch(kinds.WORKLOAD, held.workload, {"metadata": edit})
        except ApiError as error:
            if error.status not in (404, 409):  # The next listing shows what became of it.
                raise


async def find_on_lost_worker(session: Session, name: str) -> Release:
    """The jobs placed on a lost worker, which may have been unregistered since."""

    async def list_held() -> list[HeldJob]:
        cluster = await session.client.get(kinds.MULTIKUEUE_CLUSTER, "", name)
        if cluster and is_true(cluster, ACTIVE):
            raise KfleetError(
                f"worker {name} is Active, so it is not lost",
                f"To move its jobs: {hint('cluster', 'drain', name, '--wait')}",
            )
        return select_held(await session.client.list(kinds.WORKLOAD), placed_on(name))

    held = await list_held()
    if not held:
        await find_workers(session, [name])
    return Release(session, held, list_held, name)


async def find_after_restore(session: Session) -> Release:
    """The jobs for which a restore of etcd has left it unknown whether they have run."""

    async def list_held() -> list[HeldJob]:
        return select_held(await session.client.list(kinds.WORKLOAD), is_held_after_restore)

    return Release(session, await list_held(), list_held, AFTER_RESTORE)
