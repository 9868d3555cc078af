"""What we find on a worker that no Workload on the manager accounts for.

Running work is stopped only if we know that its Workload was deleted, or its job has been placed
again. A manager that was restored from a backup has simply never heard of the newer jobs, and must
let them finish.
"""

from dataclasses import replace

from dispatcher.api.actions import Wake
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import Json, Key, controller_of
from dispatcher.api.workloads import is_placed
from dispatcher.jobs.registry import kind_of_owner
from dispatcher.race.debts import debts_of
from dispatcher.race.remote import CARGO_KINDS, Remote, manager_key_of, run_labels
from dispatcher.race.steps import ConfirmGone, Remember, Step, confirm_current
from dispatcher.race.view import RaceView, RunId, WorkerState
from dispatcher.race.withdraw import remove


def sweep_orphan(
    view: RaceView,
    worker: WorkerState,
    key: Key,
    run: RunId,
    remote: Remote,
    namesake: Json | None,
    now: float,
) -> list[Step]:
    """`namesake` is the Workload, of another UID, that the manager now has under this name."""
    known_deleted = run[0] in view.seen_deleted or any(
        debt.uid == run[0] for _, debt in debts_of(view, key)
    )
    if remote.may_be_running and not (known_deleted or _runs_again(namesake)):
        note, limit = worker.note(key, run), view.settings.stop_unknown_jobs_after
        if note.unknown_since is None:
            confirm = confirm_current(WORKLOAD, key, namesake)
            return [confirm, Remember(worker.name, key, run, replace(note, unknown_since=now))]
        if limit is None:
            return []
        if (remaining := note.unknown_since + limit - now) > 0:
            return [Wake(remaining)]
    steps = remove(worker, key, run, remote)
    if not steps:
        return []
    return [confirm_current(WORKLOAD, key, namesake), *confirm_no_job(key, run, remote), *steps]


def _runs_again(namesake: Json | None) -> bool:
    """A Workload's name comes from its job's UID, so the namesake runs the very same job."""
    return namesake is not None and is_placed(namesake)


def confirm_no_job(key: Key, run: RunId, remote: Remote) -> list[Step]:
    """A claimed copy has a job, even if our cache has not seen it yet."""
    owner = controller_of(remote.copy) if remote.copy and remote.job is None else None
    job_kind = kind_of_owner(owner)
    if owner is None or job_kind is None:
        return []
    return [ConfirmGone(job_kind.kind, (key[0], owner["name"]), run_labels(run))]


def keys_on(view: RaceView, worker: WorkerState) -> set[Key]:
    """Every Workload of the manager that this worker holds something of, or that we noted."""
    found = set(worker.notes)
    for kind in (WORKLOAD, *CARGO_KINDS, *(each.kind for each in view.settings.job_kinds)):
        found.update(
            key for obj in worker.cluster.store(kind) if (key := manager_key_of(obj.load()))
        )
    return found


def count_unknown_jobs(worker: WorkerState) -> int:
    return sum(
        note.unknown_since is not None for notes in worker.notes.values() for note in notes.values()
    )
