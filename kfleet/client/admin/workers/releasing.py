"""Releases jobs that kfleet holds because they may still be running, or may have run already."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from dispatcher.api import keys, kinds
from dispatcher.api.conditions import is_true
from dispatcher.api.formats.times import parse_time
from dispatcher.api.objects import Json, finalizers_of, is_deleting, key_of, name_of, uid_of
from dispatcher.api.placement import (
    AFTER_RESTORE,
    Placement,
    UnreadablePlacementError,
    read_placement,
)
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.clusters.checks import ACTIVE
from kfleet.cli.admin.columns import owner_of
from kfleet.cli.output import Column, Printer
from kfleet.cli.text import say
from kfleet.client.admin.objects.editing import confirm
from kfleet.client.admin.workers.maintenance import find_workers
from kfleet.client.errors import Exit, KfleetError
from kfleet.client.formatting import format_age
from kfleet.client.hints import hint
from kfleet.client.session import Session

_AT_ONCE = 16
_POLL_SECONDS = 0.5


@dataclass(frozen=True, slots=True)
class HeldJob:
    workload: Json
    placement: Placement

    @property
    def job(self) -> str:
        name = owner_of(self.workload) or self.placement.job or name_of(self.workload)
        return f"{name} (deleted)" if is_deleting(self.workload) else name

    @property
    def age(self) -> str:
        return format_age(time.time() - parse_time(self.workload["metadata"]["creationTimestamp"]))

    @property
    def run(self) -> tuple[str, int]:
        return uid_of(self.workload), self.placement.attempt


Selection: TypeAlias = Callable[[Placement], bool]
Listing: TypeAlias = Callable[[], Awaitable[list[HeldJob]]]

_COLUMNS: list[Column[HeldJob]] = [
    Column("NAMESPACE", lambda held: key_of(held.workload)[0]),
    Column("JOB", lambda held: held.job),
    Column("WORKLOAD", lambda held: name_of(held.workload)),
    Column("AGE", lambda held: held.age),
]


def select_held(workloads: Iterable[Json], is_held: Selection) -> list[HeldJob]:
    """Leaves out a record that only a newer kfleet can read."""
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


def of_unknown_fate(placement: Placement) -> bool:
    return placement.is_held_after_restore


def count_jobs(count: int) -> str:
    return f"{count} {'job' if count == 1 else 'jobs'}"


@dataclass(frozen=True, slots=True)
class Release:
    session: Session
    yes: bool
    dry_run: bool
    timeout: float

    async def from_lost_worker(self, name: str) -> None:
        """The worker need not be registered any more: deleting its object makes it lost."""

        async def list_held() -> list[HeldJob]:
            cluster = await self.session.client.get(kinds.MULTIKUEUE_CLUSTER, "", name)
            if cluster and is_true(cluster, ACTIVE):
                raise KfleetError(
                    f"worker {name} is Active, so it is not lost",
                    f"To move its jobs: {hint('cluster', 'drain', name, '--wait')}",
                )
            return await self._list(placed_on(name))

        held = await list_held()
        if not held:
            await find_workers(self.session, [name])
            say(f"Worker {name} has no jobs.")
            return
        warning = (
            f"This lets {count_jobs(len(held))} run elsewhere. "
            f"Any whose pods still run on {name} will run twice"
        )
        await self._release(held, list_held, name, warning)

    async def after_restore(self) -> None:
        list_held = partial(self._list, of_unknown_fate)
        held = await list_held()
        if not held:
            say("No job is held after a restore.")
            return
        warning = (
            f"This queues {count_jobs(len(held))} again. "
            "Any that has already run will run twice, so delete those first"
        )
        await self._release(held, list_held, AFTER_RESTORE, warning)

    async def _list(self, is_held: Selection) -> list[HeldJob]:
        return select_held(await self.session.client.list(kinds.WORKLOAD), is_held)

    async def _release(
        self, held: list[HeldJob], list_held: Listing, mark: str, warning: str
    ) -> None:
        Printer(None, _COLUMNS).print_list(held)
        if self.dry_run:
            say(f"{count_jobs(len(held))} would be released (dry run).")
            return
        if not self.yes:
            confirm(warning, refused="nothing was released")
        listed = {each.run for each in held}
        deadline = time.monotonic() + self.timeout
        # Only what was shown is released, and only while it is still held.
        while left := [each for each in await list_held() if each.run in listed]:
            if time.monotonic() > deadline:
                raise KfleetError(
                    f"the manager has not yet released {count_jobs(len(left))} of {len(held)}",
                    f"Check that the manager runs: {hint('doctor')}",
                    Exit.TIMEOUT,
                )
            for start in range(0, len(left), _AT_ONCE):
                batch = left[start : start + _AT_ONCE]
                await asyncio.gather(*(self._mark(each, mark) for each in batch))
            await asyncio.sleep(_POLL_SECONDS)
        say(f"Released {count_jobs(len(held))}.")

    async def _mark(self, held: HeldJob, mark: str) -> None:
        metadata = held.workload["metadata"]
        if (metadata.get("annotations") or {}).get(keys.RELEASE) == mark:
            return
        edit = {"annotations": {keys.RELEASE: mark}, "resourceVersion": metadata["resourceVersion"]}
        try:
            await self.session.patch(kinds.WORKLOAD, held.workload, {"metadata": edit})
        except ApiError as error:
            if error.status not in (404, 409):  # The next listing shows what became of it.
                raise
