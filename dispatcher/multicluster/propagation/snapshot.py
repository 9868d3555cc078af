"""Takes snapshots of the objects to propagate, before a job first races. Writes to the manager.

Snapshots are created first and recorded afterwards. Their names follow from the Workload's UID, so
after a crash in between they are found again, and the content that was read first stays.
"""

from functools import partial

from dispatcher.api import keys
from dispatcher.api.actions import Create
from dispatcher.api.kinds import JOB, RESOURCE_CLAIM_TEMPLATE, SECRET, SERVICE, WORKLOAD
from dispatcher.api.objects import Json, editable, uid_of
from dispatcher.api.placement import UnreadablePlacementError
from dispatcher.api.types import ObjectMeta
from dispatcher.integrations.references import Reference, excess
from dispatcher.multicluster.core.dispatch import Dispatch, load_dispatch
from dispatcher.multicluster.core.remote_objects import remotes_on
from dispatcher.multicluster.core.steps import Found, Lookup, Read, Step
from dispatcher.multicluster.core.view import DispatchView
from dispatcher.multicluster.placement_update import PlacementUpdate
from dispatcher.multicluster.propagation import contents, resources
from dispatcher.multicluster.propagation.resources import (
    ABSENT,
    NOT_PROPAGATED,
    SNAPSHOTTED,
    UNREAD,
)

_RETRY_SECONDS = 30.0


def ensure_snapshots(record: PlacementUpdate) -> bool:
    """Takes any missing snapshots, and returns whether the race must wait for them."""
    dispatch = record.dispatch
    candidates = resources.candidates_of(dispatch)
    if resources.has_snapshots(dispatch):
        _reread_originals(record, candidates)
        return False
    if too_many := excess(candidates):
        _reject(record, too_many)
        return True
    reads = [
        read
        for reference in candidates
        for read in (resources.snapshot_read(dispatch, reference), _original(dispatch, reference))
    ]
    then, refused = partial(_take_snapshots, record, candidates), partial(_wait, record)
    record.after.append(Lookup(resources.readable(reads), then, refused))
    return True


def _original(dispatch: Dispatch, reference: Reference) -> Read:
    return Read(reference.kind, (dispatch.key[0], reference.name), on_manager=True)


def _state_of_original(dispatch: Dispatch, reference: Reference, found: Found) -> str:
    read = _original(dispatch, reference)
    if read in found.forbidden:
        return SNAPSHOTTED if resources.state_of(dispatch, reference) == SNAPSHOTTED else UNREAD
    original = found.get(read)
    if original is None:
        return ABSENT
    return SNAPSHOTTED if contents.may_propagate(reference.kind, original) else NOT_PROPAGATED


def _take_snapshots(
    earlier: PlacementUpdate, candidates: list[Reference], found: Found
) -> list[Step]:
    if forbidden := [read.kind.plural for read in found.forbidden if read.kind is not SECRET]:
        return _wait(earlier, f"it may not get {forbidden[0]} in this namespace")
    record = _reload(earlier)
    if record is None:
        return []
    dispatch, states, size = record.dispatch, {}, 0
    for reference in candidates:
        read = resources.snapshot_read(dispatch, reference)
        snapshot, original = found.get(read), found.get(_original(dispatch, reference))
        if snapshot and not resources.is_snapshot_of(dispatch, snapshot):
            return _wait(earlier, f"{read.kind.name} {read.key[1]} is in the way of a snapshot")
        states[str(reference)] = (
            SNAPSHOTTED if snapshot else _state_of_original(dispatch, reference, found)
        )
        if original and not snapshot and states[str(reference)] == SNAPSHOTTED:
            if reference.kind is RESOURCE_CLAIM_TEMPLATE:
                content = contents.claim_template_snapshot(original)
            elif reference.kind is not SERVICE:
                content = contents.data_of(original)
            elif flaw := contents.why_invalid(original):
                return _reject(record, f"{reference} {flaw}")
            else:
                content = contents.service_snapshot(original)
            record.before.append(_create_snapshot(dispatch, read, content))
            size += contents.size_of(read.kind, content)
        elif snapshot:
            size += contents.size_of(read.kind, snapshot)
    if size > contents.MAX_BYTES:
        return _reject(
            record,
            f"its ConfigMaps and Secrets hold {size} bytes, and at most {contents.MAX_BYTES >> 20} "
            f"MiB may be propagated. Put large data on a volume, or label a ConfigMap "
            f"{keys.TRAVEL}=false",
        )
    dispatch.placement.propagated = states
    return record.steps()


def _create_snapshot(dispatch: Dispatch, read: Read, content: Json) -> Create:
    metadata: ObjectMeta = {
        "namespace": read.key[0],
        "name": read.key[1],
        "labels": {keys.WORKLOAD_UID: resources.snapshot_uid(dispatch)},
        "ownerReferences": resources.owned_by(JOB, dispatch.array)
        if dispatch.array
        else resources.owned_by(WORKLOAD, dispatch.workload),
    }
    header = {"apiVersion": read.kind.api_version, "kind": read.kind.name, "metadata": metadata}
    return Create(read.kind, header | content)


def _reread_originals(record: PlacementUpdate, candidates: list[Reference]) -> None:
    """After a worker's refusal, rereads the objects with no snapshot: they may have changed."""
    dispatch = record.dispatch
    without_snapshot = [
        reference
        for reference in candidates
        if resources.state_of(dispatch, reference) != SNAPSHOTTED
    ]
    if without_snapshot and _is_refused(record.view, dispatch):
        reads = resources.readable(_original(dispatch, reference) for reference in without_snapshot)
        record.after.append(Lookup(reads, partial(_forget_changed, record, without_snapshot)))


def _is_refused(view: DispatchView, dispatch: Dispatch) -> bool:
    key, run = dispatch.key, dispatch.racing_run
    return any(
        worker.attempt_state(key, run).refusal and run not in remotes_on(view.settings, worker, key)
        for worker in map(view.worker, dispatch.placement.nominated)
    )


def _forget_changed(
    earlier: PlacementUpdate, without_snapshot: list[Reference], found: Found
) -> list[Step]:
    record = _reload(earlier)
    if record is None:
        return []
    dispatch = record.dispatch
    for reference in without_snapshot:
        if resources.state_of(dispatch, reference) not in (
            SNAPSHOTTED,
            _state_of_original(dispatch, reference, found),
        ):
            dispatch.placement.propagated.pop(str(reference), None)
    return record.steps()


def _reload(earlier: PlacementUpdate) -> PlacementUpdate | None:
    """Reloads the Workload after live reads, during which it may have changed."""
    view, before = earlier.view, earlier.dispatch
    workload = view.manager.get(WORKLOAD, *before.key)
    if workload is None or uid_of(workload) != before.uid:
        return None
    try:
        dispatch = load_dispatch(view, editable(workload))
    except UnreadablePlacementError:
        return None
    if dispatch is None or dispatch.why_withdrawn() or dispatch.racing_run != before.racing_run:
        return None
    return PlacementUpdate(view, dispatch, workload, earlier.now)


def _wait(earlier: PlacementUpdate, cause: str) -> list[Step]:
    record = _reload(earlier)
    if record is None:
        return []
    record.withdraw_race()
    record.set_message(f"The manager cannot take snapshots of the resources to propagate: {cause}")
    record.requeue_after(_RETRY_SECONDS)
    return record.steps()


def _reject(record: PlacementUpdate, cause: str) -> list[Step]:
    record.before.clear()
    record.withdraw_race()
    record.set_message(f"The job cannot be dispatched: {cause}", "Rejected")
    return record.steps()
