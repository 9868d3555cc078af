"""Which of a job's references go to one worker, and under which names."""

import hashlib
import re
from collections.abc import Iterable

from dispatcher.api import keys
from dispatcher.api.formats.names import DNS_SUBDOMAIN
from dispatcher.api.kinds import CONFIG_MAP, MULTIKUEUE_CLUSTER, SECRET, SERVICE, Kind
from dispatcher.api.objects import Json, annotations_of, labels_of
from dispatcher.integrations.references import Need, Reference, references_of
from dispatcher.multicluster.core.dispatch import Dispatch, templates_of
from dispatcher.multicluster.core.remote_objects import PROPAGATED_KINDS
from dispatcher.multicluster.core.steps import Read
from dispatcher.multicluster.core.view import DispatchView, RunId

SNAPSHOT_LOST = "SnapshotLost"

# What the manager found, as the record of a placement stores it.
SNAPSHOTTED = "packed"
NOT_PROPAGATED = "kept"
"""It is there, but may not leave."""
ABSENT = "absent"
UNREAD = "unread"
"""A Secret in a namespace where the manager may read none, as is so until it is let in."""

NO_SECRET_ACCESS = (
    "the manager may not get secrets in this namespace: bind it to the ClusterRole "
    f"{keys.SECRET_SENDER_ROLE} there"
)

_MAX_NAME = 253
_NAME = re.compile(DNS_SUBDOMAIN)


def needs_of(dispatch: Dispatch) -> dict[Reference, Need]:
    needs = references_of(templates_of(dispatch.workload))
    if service := annotations_of(dispatch.job or {}).get(keys.SERVICE):
        needs[Reference(SERVICE, service[: _MAX_NAME + 1])] = Need.REQUIRED
    return needs


def candidates_of(dispatch: Dispatch) -> list[Reference]:
    """The references whose kind can travel."""
    return [each for each in needs_of(dispatch) if each.kind in PROPAGATED_KINDS]


def state_of(dispatch: Dispatch, reference: Reference) -> str | None:
    """None until the manager has looked."""
    return dispatch.placement.propagated.get(str(reference))


def has_snapshots(dispatch: Dispatch) -> bool:
    return all(state_of(dispatch, each) for each in candidates_of(dispatch))


def is_trusted(cluster: Json | None) -> bool:
    """Any doubt counts against the worker."""
    return cluster is not None and labels_of(cluster).get(keys.UNTRUSTED, "false") == "false"


def resources_for(
    view: DispatchView, dispatch: Dispatch, worker: str, run: RunId
) -> dict[Reference, str]:
    """What is sent to this worker, with the name that each copy has there."""
    if not dispatch.placement.propagated:
        return {}
    trusted = is_trusted(view.manager.get(MULTIKUEUE_CLUSTER, "", worker))
    return {
        each: each.name if each.kind is SERVICE else _unique_name(each.name, *run, each)
        for each in candidates_of(dispatch)
        if state_of(dispatch, each) == SNAPSHOTTED and (trusted or each.kind is not SECRET)
    }


def hash_of(whole: dict[Reference, str], sent: dict[Reference, str]) -> str | None:
    """Stands for all that may be sent to a worker, and for how much of that is."""
    if not whole:
        return None
    return _digest(sorted(map(str, whole))) + ("" if sent == whole else "-in-part")


def without_config_maps(resources: dict[Reference, str]) -> dict[Reference, str]:
    """For a worker that gives the manager only Kueue's role, where jobs use the worker's own."""
    return {each: name for each, name in resources.items() if each.kind is not CONFIG_MAP}


def resources_of(
    view: DispatchView, dispatch: Dispatch, worker: str, run: RunId, remote_workload: Json
) -> dict[Reference, str] | None:
    """What this Workload copy was made for. None if that is no longer what may be sent."""
    whole, stamp = (
        resources_for(view, dispatch, worker, run),
        annotations_of(remote_workload).get(keys.CARGO),
    )
    choices = whole, without_config_maps(whole)
    return next((each for each in choices if hash_of(whole, each) == stamp), None)


def is_outdated(
    view: DispatchView, dispatch: Dispatch, worker: str, run: RunId, remote_workload: Json
) -> bool:
    """A worker runs a job only if its containers are the copy's, with the very same names."""
    return resources_of(view, dispatch, worker, run, remote_workload) is None


def snapshot_read(dispatch: Dispatch, reference: Reference) -> Read:
    """A Service's snapshot is a ConfigMap, so that it serves nothing on the manager."""
    name = _unique_name(f"kfleet-{reference.name}", dispatch.uid, reference)
    return Read(SECRET if reference.kind is SECRET else CONFIG_MAP, (dispatch.key[0], name), True)


def is_snapshot_of(dispatch: Dispatch, found: Json | None) -> bool:
    return found is not None and labels_of(found).get(keys.WORKLOAD_UID) == dispatch.uid


def readable(reads: Iterable[Read]) -> tuple[Read, ...]:
    """A pod may name what no object can be called. That is absent, and is not asked for."""
    return tuple(
        read for read in reads if len(read.key[1]) <= _MAX_NAME and _NAME.fullmatch(read.key[1])
    )


def owned_by(kind: Kind, owner: Json) -> list[Json]:
    metadata = owner["metadata"]
    identity = {"name": metadata["name"], "uid": metadata["uid"]}
    return [{"apiVersion": kind.api_version, "kind": kind.name, **identity}]


def _unique_name(stem: str, *identity: object) -> str:
    suffix = f"-{_digest(identity)}"
    return stem[: _MAX_NAME - len(suffix)].rstrip(".") + suffix


def _digest(parts: Iterable[object]) -> str:
    return hashlib.sha256("\n".join(map(str, parts)).encode()).hexdigest()[:10]
