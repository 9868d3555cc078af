"""Ties a job to the worker that holds its storage: what it has written, and its claims' homes."""

from collections import defaultdict
from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.metadata.claims import advice, unshared
from dispatcher.api.objects import annotations_of
from dispatcher.api.placement import Winner
from dispatcher.jobframework.job.run import storage_worker
from dispatcher.multicluster.core.dispatch import Dispatch, is_unsent
from dispatcher.multicluster.core.remote_objects import INHERITED, is_claimed, remotes_on
from dispatcher.multicluster.core.steps import CancelSending, Step
from dispatcher.multicluster.core.view import DispatchView
from dispatcher.multicluster.storage import homes, job_claims

_MAX_SHOWN = 3


@dataclass(frozen=True, slots=True)
class Tie:
    """The restriction of a job to the one worker that holds its storage."""

    worker: str
    """Empty if the job's storage is on several workers, so that none can run it."""
    message: str
    """Why the job waits for that worker alone, and how to lift the restriction."""
    reasons: dict[str, str]
    """What to say of each worker that holds the storage, if the job cannot run there."""
    summary: str = ""
    """As `message`, but true of every job that mounts the same storage."""


def tie_of(view: DispatchView, dispatch: Dispatch) -> Tie | None:
    """Returns the job's tie, or None if its storage lets it run on any worker."""
    job, job_kind, placement = dispatch.job, dispatch.job_kind, dispatch.placement
    if job is None or job_kind is None:
        return None
    left = annotations_of(job).get(keys.LEAVE_STORAGE)
    # A winner with no tie has not started the job, so the homes that it set are about to go.
    undone = (dispatch.uid, placement.attempt) if placement.winner and not placement.home else None
    at_home = {
        claim: home
        for claim, home in homes.homes_of(view, dispatch).items()
        if home and home.worker != left and (home.workload_uid, home.attempt) != undone
    }
    holders = {claim: home.worker for claim, home in at_home.items()}
    own = placement.home or _inherited_home(dispatch)
    if own and own[0] != left:
        # What the job itself wrote comes first, unless an administrator has moved it since.
        moved = [claim for claim, home in at_home.items() if home.origin == "moved"]
        holders |= {
            storage: own[0] for storage in _written_locally(view, dispatch) if storage not in moved
        }
    if not holders:
        return None
    held: dict[str, list[str]] = defaultdict(list)
    for storage, worker in holders.items():
        held[worker].append(storage)
    claims = [
        claim
        for claim, home in at_home.items()
        if home.worker == holders[claim] and home.origin != "generated"
    ]
    return _describe(view, dispatch, job_kind.kind.name.lower(), held, claims)


def _describe(
    view: DispatchView, dispatch: Dispatch, kind: str, held: dict[str, list[str]], claims: list[str]
) -> Tie:
    names = {worker: ", ".join(storage[:_MAX_SHOWN]) for worker, storage in held.items()}
    worker = next(iter(held))
    home = f"{_describe_home(view, dispatch, claims[0])}. " if claims else ""
    way_out = (
        f"{home}To let the job start without what is on {worker}: kubectl -n {dispatch.key[0]} "
        f"annotate --overwrite {kind} {dispatch.job_name} {keys.LEAVE_STORAGE}={worker}"
    )
    if len(held) == 1:
        message = f"The job runs only on {worker}, which holds its storage ({names[worker]})"
        summary = (
            f"{message}. {home}To let the job start without what is on {worker}, give it the "
            f"annotation {keys.LEAVE_STORAGE}={worker}"
        )
        reasons = {worker: "is not one of this queue's workers"}
        return Tie(worker, f"{message}. {way_out}", reasons, summary)
    reasons = {name: f"holds only part of the job's storage ({names[name]})" for name in held}
    return Tie("", f"The job's storage is on more than one worker. {way_out}", reasons)


def _describe_home(view: DispatchView, dispatch: Dispatch, claim: str) -> str:
    how = advice(dispatch.key[0], claim, view.settings.namespace)
    return f"Claim {claim} is undeclared, so every job that mounts it goes to its home. {how}"


def describe_homes(
    view: DispatchView, dispatch: Dispatch, winner: str, *, placing: bool = False
) -> str:
    """Returns text about undeclared claims, to append to a placed job's message.

    `placing` means that the winner is being recorded, so its new homes are not stored yet.
    """
    written = homes.written_by(dispatch) if placing else []
    generated = homes.generated_claims(dispatch)
    for claim, home in homes.homes_of(view, dispatch).items():
        if claim not in generated and (home.worker == winner if home else claim in written):
            return f". {_describe_home(view, dispatch, claim)}"
    return ""


def _written_locally(view: DispatchView, dispatch: Dispatch) -> list[str]:
    """Returns the storage that the job writes and that other workers do not share.

    Claims that an operator generates are new on each worker, whatever is declared.
    """
    generated = homes.generated_claims(dispatch)
    queue = dispatch.workload["spec"].get("queueName", "")
    written = [storage for storage in homes.written_by(dispatch) if storage not in generated]
    return [*unshared(view.manager, dispatch.job or {}, queue, written), *generated]


def _inherited_home(dispatch: Dispatch) -> tuple[str, int] | None:
    """Returns where the job ran under an earlier Workload, as before it was resized or held."""
    is_new = dispatch.placement.attempt == 1 and dispatch.placement.winner is None
    worker = storage_worker(dispatch.job) if dispatch.job and is_new else ""
    return (worker, INHERITED) if worker else None


def before_placing(view: DispatchView, dispatch: Dispatch, winner: str) -> list[Step]:
    """Call before the winner is set. Returns the writes that must precede its record."""
    dispatch.placement.home = dispatch.placement.home or _inherited_home(dispatch)
    return [
        *homes.set_homes(view, dispatch, winner),
        *job_claims.record_cleanup(view, dispatch, winner),
    ]


def tie_to_winner(dispatch: Dispatch, winner: str) -> None:
    """Ties a job that writes storage to its winner, in the write that names the winner.

    It cannot wait until the job runs, because the worker may be lost before the manager sees that.
    """
    placement = dispatch.placement
    moved = placement.home is None or placement.home[0] != winner
    # A chunk has only shared or scratch storage, and its tasks may go on anywhere.
    if moved and not dispatch.is_chunk and homes.written_by(dispatch):
        placement.home = winner, placement.attempt


def untie_if_unused(
    view: DispatchView, dispatch: Dispatch, winner: Winner, *, never_started: bool = False
) -> list[Step]:
    """Removes the tie to a first winner on which provably no pod started.

    Returns the steps that must come before anything else, so that none starts there later.
    """
    home = dispatch.placement.home
    if home is None or home[1] != dispatch.placement.attempt or dispatch.why_withdrawn():
        return []
    if never_started:
        dispatch.placement.home = None
        return []
    if is_unsent(view, dispatch, winner):
        dispatch.placement.home = None
        return [CancelSending(dispatch.run)]
    worker = view.worker(home[0])
    remote = remotes_on(view.settings, worker, dispatch.key).get(dispatch.run)
    if not worker.healthy or remote is None or remote.workload is None or remote.job is not None:
        return []
    # The cache may be stale, so an unclaimed Workload proves this only if the job was refused. An
    # eviction is no proof: the worker may admit the Workload again while the job is on its way.
    refused = worker.attempt_state(dispatch.key, dispatch.run).fault
    if refused and not is_claimed(remote.workload):
        dispatch.placement.home = None
    return []
