"""Ties a job to the worker that holds what it has written."""

from contextlib import suppress
from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.kinds import LOCAL_QUEUE
from dispatcher.api.objects import Json, annotations_of, controller_of
from dispatcher.api.queues import cluster_queue_behind
from dispatcher.api.set_up_values import ALL_STORAGE, parse_shared_storage
from dispatcher.api.store import ClusterView
from dispatcher.api.workloads import is_evicted
from dispatcher.jobs.references import written_storage
from dispatcher.race.dispatch import Dispatch
from dispatcher.race.remote import remotes_on
from dispatcher.race.travel.cargo import templates_of
from dispatcher.race.view import RaceView

_MAX_SHOWN = 3


@dataclass(frozen=True, slots=True)
class Tie:
    worker: str
    message: str
    """Why the job waits for that worker alone, and how to let it go."""


def tie_of(view: RaceView, dispatch: Dispatch) -> Tie | None:
    if dispatch.placement.home is None or dispatch.job is None or dispatch.job_kind is None:
        return None
    worker = dispatch.placement.home[0]
    if annotations_of(dispatch.job).get(keys.LEAVE_STORAGE) == worker:
        return None
    written = written_storage(templates_of(dispatch.workload))
    queue = dispatch.workload["spec"].get("queueName", "")
    local = unshared(view.manager, dispatch.job, queue, written)
    if not local:
        return None
    kind = dispatch.job_kind.kind.name.lower()
    return Tie(
        worker,
        f"The job runs only on {worker}, which holds its storage ({', '.join(local[:_MAX_SHOWN])})."
        f" To let it start elsewhere without that: kubectl -n {dispatch.key[0]} annotate "
        f"--overwrite {kind} {dispatch.job_name} {keys.LEAVE_STORAGE}={worker}",
    )


def settle(dispatch: Dispatch, winner: str) -> None:
    """In the write that names the winner, as the manager may never get to see the job run."""
    placement = dispatch.placement
    moved = placement.home is None or placement.home[0] != winner
    if moved and written_storage(templates_of(dispatch.workload)):
        placement.home = winner, placement.attempt


def unsettle(view: RaceView, dispatch: Dispatch, *, never_started: bool = False) -> None:
    """A first winner that itself lost the job, before any pod could start, holds nothing."""
    home = dispatch.placement.home
    if home is None or home[1] != dispatch.placement.attempt or dispatch.why_withdrawn():
        return
    if never_started:
        dispatch.placement.home = None
        return
    worker = view.worker(home[0])
    remote = remotes_on(view.settings, worker, dispatch.key).get(dispatch.run)
    if not worker.healthy or remote is None or remote.copy is None or remote.job is not None:
        return
    # That our cache shows no claim counts only with a sign that none can have followed.
    turned_down = worker.note(dispatch.key, dispatch.run).fault or is_evicted(remote.copy)
    if turned_down and not controller_of(remote.copy):
        dispatch.placement.home = None


def unshared(view: ClusterView, job: Json, queue: str, storage: list[str]) -> list[str]:
    """What neither the job nor its queues mark as the same on every worker."""
    namespace = job["metadata"]["namespace"]
    marks: list[str] = []
    for source in (
        job,
        view.get(LOCAL_QUEUE, namespace, queue),
        cluster_queue_behind(view, namespace, queue),
    ):
        # A value that slipped past validation must not part a job from its checkpoints.
        with suppress(ValueError):
            marks += parse_shared_storage(annotations_of(source or {}).get(keys.SHARED_STORAGE, ""))
    return [each for each in storage if not any(covers(mark, each) for mark in marks)]


def covers(mark: str, storage: str) -> bool:
    if mark.startswith("/"):
        return f"{storage}/".startswith(f"{mark.rstrip('/')}/")
    return mark in (ALL_STORAGE, storage)
