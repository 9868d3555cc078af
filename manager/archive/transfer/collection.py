"""Follows a running pod: saves its checkpoint at intervals, and its outputs when it ends.

    running --the command ends--> outputs, until stored --> checkpoint --> released
       |
       +-----the pod is stopped--> checkpoint and outputs, again once the command ends --> released

A stopped pod is killed when its grace period is over, however far this has got.
"""

import asyncio
import math
import time
from collections.abc import Awaitable
from contextlib import suppress
from functools import partial

import structlog

from dispatcher.api.kinds import JOB, POD
from dispatcher.api.metadata import files
from dispatcher.api.metadata.files import OUT_CONTAINER, WORK_FOLDER
from dispatcher.api.objects import Json, is_deleting, key_of, name_of
from dispatcher.jobframework.files.plan import Place
from dispatcher.jobframework.files.pods import (
    CommandEnd,
    command_end,
    deadline_of,
    own_containers,
    started_at,
)
from dispatcher.jobframework.files.sidecar import fails_by_task
from dispatcher.jobframework.files.tasks import count_tasks
from dispatcher.kube.client import path_of
from dispatcher.kube.errors import ApiError
from dispatcher.sidecar.remote import CommandError, Sidecar
from dispatcher.tasks import backoff, cancel
from manager.archive.store import CHECKPOINT, OUTPUTS, JobRef
from manager.archive.transfer.assignment import Assignment
from manager.archive.transfer.copies import ChangingError, Copier, Snapshot, SupersededError
from manager.archive.transfer.link import FAILURES, Link, Waiter
from manager.archive.transfer.listings import Listing, Stat

_LISTENING_SECONDS = 3600.0
_LONGEST_RETRY = 60.0
_STOP_POLL = 1.0
_CHANGES_UNTIL_WARNING = 8
_LAST_TRIES = 3
_SLOW_WRITE = 64 << 20
"""Less than this is written too fast for a signal to be likely to fall in the middle."""
_KILLED = 128
_TERMINATED = 143
_NEAR_THE_END = 10
"""A program may take this many seconds to exit after a write has failed."""
_OTHERS_SECONDS = 30.0
_log = structlog.get_logger()


class Collection:
    def __init__(self, link: Link, waiter: Waiter, assignment: Assignment) -> None:
        self._link = link
        self._waiter = waiter
        self._assignment = assignment
        self._plan = assignment.plan
        self._manager = link.archive.process.cluster
        self._settings = link.archive.process.configuration.kfleet.transfer
        self._sidecar = Sidecar(link.client, waiter.pod, OUT_CONTAINER)
        self._job = link.archive.store.job(JobRef.of(assignment.job))
        is_current = partial(assignment.is_current, self._manager.view)
        self._copier = Copier(
            link.archive.store, self._job, assignment.task, self._sidecar, is_current
        )
        self._saved: dict[str, Stat] = {}
        """What the last checkpoint that this task saved was made of."""
        self._refusal = ""
        """Why a checkpoint was last refused. Each cause is reported once."""

    async def run(self) -> None:
        ending = ["0"]
        try:
            await _first_of(
                self._until_stopped_or_ended(), self._listen(), self._save_at_intervals()
            )
            if (end := command_end(self._waiter.pod)) and not is_deleting(self._waiter.pod):
                ending = await self._after_end(end)
            else:
                await self._during_stop(end)
        except SupersededError:
            # The manager stops this pod, or takes it up again if its worker was only out of reach.
            if not is_deleting(self._waiter.pod):
                return
            ending = ["143"]
        for failures in range(1, 8):
            try:
                await self._sidecar.call("release", "out", *ending)
                return
            except ApiError:  # The container's end may cut off the answer.
                await asyncio.sleep(backoff(failures, 0.5, 10.0))

    # While the command runs.

    async def _until_stopped_or_ended(self) -> None:
        while not (is_deleting(pod := self._waiter.pod) or command_end(pod)):
            time_left = (deadline_of(pod) or math.inf) - time.time()
            # Near its deadline the pod is asked, as no two clocks agree.
            if time_left < 10 and await self._was_signalled():
                return
            with suppress(TimeoutError):
                wait = min(max(time_left - 10, _STOP_POLL), _LISTENING_SECONDS)
                await asyncio.wait_for(self._waiter.changed.wait(), wait)

    async def _listen(self) -> None:
        """Returns when the kubelet stops the pod by itself, as when its node shuts down."""
        if not self._plan.checkpoint:
            await asyncio.Event().wait()
        async with self._link.listeners:
            failures = 0
            while True:
                began = time.monotonic()
                with suppress(ApiError):
                    await self._sidecar.call("await-stop", timeout=_LISTENING_SECONDS)
                    return
                failures = 1 if time.monotonic() - began > _LONGEST_RETRY else failures + 1
                await asyncio.sleep(backoff(failures, 0.5, _LONGEST_RETRY))

    async def _was_signalled(self) -> bool:
        with suppress(ApiError):
            return bool(await self._sidecar.call("recall", "stopped"))
        return False

    async def _save_at_intervals(self) -> None:
        if not self._plan.checkpoint:
            await asyncio.Event().wait()
        interval = self._plan.interval or self._settings.checkpoint_interval
        wait, failures = interval, 0
        # Frequent restarts of the archive must not put the copy off for ever.
        with suppress(ApiError):
            last = await self._job.tree(CHECKPOINT, self._assignment.task)
            began = max(last.stored if last else 0, started_at(self._waiter.pod))
            wait = min(interval, began + interval - time.time())
        while True:
            await asyncio.sleep(wait)
            try:
                async with self._link.checkpoints:
                    await self._save_checkpoint()
                wait, failures = interval, 0
            except (ApiError, ChangingError) as error:
                failures += 1
                wait = min(interval, backoff(failures, 1.3, _LONGEST_RETRY))
                if failures >= (_CHANGES_UNTIL_WARNING if _is_a_change(error) else _LAST_TRIES):
                    self._warn_of_checkpoint(error)

    async def _save_checkpoint(self, *, has_ended: bool = False, is_stopped: bool = False) -> None:
        """Nothing at all never replaces a copy, as a program may delete one to write the next."""
        snapshot = await self._copier.look(self._plan.checkpoint)
        if not (has_ended or snapshot.is_settled):
            raise ChangingError
        if snapshot.is_empty or (found := snapshot.found()) == self._saved:
            return
        if cause := await self._why_torn(snapshot, is_stopped):
            if cause != self._refusal:
                self._warn_not_saved(cause)
            self._refusal = cause
            return
        await self._copier.copy(snapshot, CHECKPOINT, self._details(None), must_not_change=True)
        self._saved = found

    async def _why_torn(self, snapshot: Snapshot, is_stopped: bool) -> str:
        """Returns why the files may be half written, or '' if nothing suggests that."""
        end = command_end(self._waiter.pod)
        at_signal = await self._copier.recall("stopped") if is_stopped else Listing()
        if end and not (at_signal.time and at_signal.time <= end.time):
            # The command ended before the sidecar got any signal.
            if not end.exit_code:
                return ""
            moment = end.time
        elif is_stopped:
            moment = at_signal.time or min(listing.time for listing in snapshot.listings.values())
        else:
            return ""
        # A program that saves on SIGTERM exits with that signal's code just after its write.
        if end and not (is_stopped and end.exit_code == _TERMINATED):
            is_cut_off = _was_killed_while_writing(end, snapshot)
        else:
            is_cut_off = False
        if is_cut_off or _stopped_while_writing(at_signal, snapshot):
            return "it was being written when the command got a signal"
        if path := await self._copier.shrunken_file(snapshot, CHECKPOINT, moment - _NEAR_THE_END):
            return f"{path[:200]!r} is smaller than its last copy, and may be half written"
        return ""

    # Once it has ended.

    async def _after_end(self, end: CommandEnd) -> list[str]:
        """Returns the sidecar's exit code, and what it should say."""
        job_kind, job = self._assignment.job_kind, self._assignment.job
        failures, failing_since = 0, time.monotonic()
        while self._plan.has_outputs:
            try:
                async with self._link.outputs:
                    await self._store_outputs(end)
                break
            except ApiError as error:
                failures += 1
                await self._report_outputs(error, failures)
                if error.reason in ("Unreachable", "Timeout"):
                    failing_since = time.monotonic()  # An outage uses up none of the time.
                is_overdue = time.monotonic() > failing_since + self._settings.outputs_timeout
                if is_overdue and fails_by_task(job_kind, job):
                    said = f"The outputs could not be stored in time: {error.message}"
                    return [str(files.NOT_STORED), said]
            longest = min(_LONGEST_RETRY, self._settings.outputs_timeout / 4)
            with suppress(TimeoutError):
                await asyncio.wait_for(
                    self._waiter.changed.wait(), backoff(failures, 0.25, longest)
                )
        await self._save_last_checkpoint(is_stopped=False)
        self._waiter.is_stored = True
        if self._plan.has_outputs and not fails_by_task(job_kind, job):
            await self._wait_for_other_pods(end)
        return ["0"]

    async def _wait_for_other_pods(self, end: CommandEnd) -> None:
        """One pod's end may end the job, and leave the others only their grace period.

        So it waits for those whose outputs are due. An operator may end a job as soon as its leader
        has succeeded, so there the pods that still run are given a moment to end too.
        """
        assignment = self._assignment
        is_job = assignment.job_kind.kind is JOB
        if is_job and not (end.exit_code or assignment.job["spec"].get("successPolicy")):
            return
        until = time.monotonic() + (0 if is_job else _OTHERS_SECONDS)
        while not is_deleting(self._waiter.pod) and any(
            command_end(other.pod) or time.monotonic() < until
            for other in self._link.waiters.values()
            if other.assignment and other.assignment.run == assignment.run and not other.is_stored
        ):
            await asyncio.sleep(0.25)

    async def _store_outputs(self, end: CommandEnd | None) -> None:
        snapshot = await self._copier.look(self._plan.outputs)
        if self._plan.changed_outputs:
            place = Place(WORK_FOLDER, "", (".",))
            now = (await self._copier.look([place])).listings[place]
            changed = _changed(await self._copier.recall("initial"), now)
            listed = snapshot.found()
            changed.found = {path: e for path, e in changed.found.items() if path not in listed}
            snapshot.listings.setdefault(place, changed)
        await self._copier.copy(snapshot, OUTPUTS, self._details(end))

    async def _save_last_checkpoint(self, *, is_stopped: bool) -> None:
        """Its failure holds nothing up: the job has ended, or goes on from the copy before."""
        for tries in range(1, _LAST_TRIES + 1) if self._plan.checkpoint else ():
            try:
                async with self._link.stops:
                    await self._save_checkpoint(has_ended=True, is_stopped=is_stopped)
                return
            except (ApiError, ChangingError) as error:
                if tries == _LAST_TRIES:
                    self._warn_of_checkpoint(error)
                await asyncio.sleep(_STOP_POLL)

    # While it is being stopped.

    async def _during_stop(self, end: CommandEnd | None) -> None:
        if end is None:
            saving = asyncio.create_task(self._save_while_stopping())
            try:
                await _first_of(self._until_status_shows_end(), self._until_logs_end())
            finally:
                await cancel(saving)
        await self._save_last_checkpoint(is_stopped=True)
        while self._plan.has_outputs:
            try:
                async with self._link.stops:
                    # Only a command that had ended before the stop has a result.
                    await self._store_outputs(end)
                return
            except ApiError as error:
                self._count_failure(error)
                await asyncio.sleep(_STOP_POLL)

    async def _save_while_stopping(self) -> None:
        """A command that ignores the signal is killed with the sidecar, and then it is too late."""
        await asyncio.sleep(_STOP_POLL)
        has_outputs = self._plan.has_outputs
        while True:
            async with self._link.stops:
                with suppress(ApiError, ChangingError, SupersededError):
                    if self._plan.checkpoint:
                        await self._save_checkpoint(is_stopped=True)
                with suppress(ApiError, SupersededError):
                    if has_outputs:
                        await self._store_outputs(None)
                        has_outputs = False
            await asyncio.sleep(_STOP_POLL)

    async def _until_status_shows_end(self) -> None:
        while command_end(self._waiter.pod) is None:
            await self._waiter.changed.wait()

    async def _until_logs_end(self) -> None:
        """A kubelet reports nothing while it stops a pod, but a log ends with its container.

        A log also ends if the connection to the kubelet breaks, so it must do so twice in a row.
        """
        path = path_of(POD, *key_of(self._waiter.pod), "log")
        for container in own_containers(self._waiter.pod):
            params, ends = {"container": container, "follow": "true", "tailLines": "0"}, 0
            while ends < 2:
                try:
                    async with self._link.client.stream(
                        path, params=params, resource="pods/log"
                    ) as log:
                        async for _ in log:
                            ends = 0
                    ends += 1
                except ApiError as error:
                    # A container that has not started has no log, and none starts during a stop.
                    ends = ends + 1 if error.status == 400 else 0
                    await asyncio.sleep(_STOP_POLL)

    # Reports.

    def _details(self, end: CommandEnd | None) -> Json:
        assignment = self._assignment
        return {
            "worker": assignment.worker,
            "workload": assignment.run[0],
            "attempt": assignment.run[1],
            "podCreated": self._waiter.pod["metadata"]["creationTimestamp"],
            "exitCode": end.exit_code if end else None,
            "tasks": count_tasks(assignment.job_kind, assignment.job),
        }

    def _count_failure(self, error: ApiError) -> None:
        worker, pod = self._link.worker, name_of(self._waiter.pod)
        FAILURES.labels(worker, "out").inc()
        _log.info("files were not stored", cluster=worker, pod=pod, cause=error.message)

    async def _report_outputs(self, error: ApiError, failures: int) -> None:
        self._count_failure(error)
        if error.status or failures > 1:
            with suppress(ApiError):
                await self._assignment.report_outputs(self._manager, error.message)

    def _warn_of_checkpoint(self, error: ApiError | ChangingError) -> None:
        cause = "its files never stay unchanged for as long as a copy takes"
        if isinstance(error, ApiError):
            self._count_failure(error)
            cause = error.message
        self._warn_not_saved(cause)

    def _warn_not_saved(self, cause: str) -> None:
        message = f"The checkpoint of pod {name_of(self._waiter.pod)} was not saved: {cause}"
        self._assignment.warn(self._manager, files.CHECKPOINT_NOT_SAVED, message)


def _is_a_change(error: Exception) -> bool:
    return isinstance(error, ChangingError | CommandError)


def _changed(initial: Listing, now: Listing) -> Listing:
    """Keeps what the job has made or changed. A folder counts only if it is new."""
    found = {
        path: entry
        for path, entry in now.found.items()
        if (path not in initial.found if entry.is_folder else initial.found.get(path) != entry)
    }
    return Listing(now.time, found)


def _was_killed_while_writing(end: CommandEnd, snapshot: Snapshot) -> bool:
    """Whether a signal ended the command just after its last write, as when out of memory."""
    last_write = max((entry.changed for entry in snapshot.found().values()), default=0)
    return end.exit_code > _KILLED and last_write >= end.time - 2


def _stopped_while_writing(at_signal: Listing, snapshot: Snapshot) -> bool:
    """Whether much was being written as the signal came, and the writing did not go on after it."""
    found = [entry for entry in snapshot.found().values() if entry.is_file]
    if set(found) != {entry for entry in at_signal.found.values() if entry.is_file}:
        return False
    recent = (entry.size for entry in found if entry.changed >= at_signal.time - 1)
    return sum(recent) > _SLOW_WRITE


async def _first_of(*steps: Awaitable[None]) -> None:
    """Runs them together until one returns or raises."""
    tasks = [asyncio.ensure_future(step) for step in steps]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()
    finally:
        await cancel(*tasks)
