"""Decides which ConfigMaps, Secrets and Services go to one worker, and under which names."""

import hashlib
import re
from collections.abc import Iterable

from dispatcher.api import keys
from dispatcher.api.arrays.chunks import array_uid_of
from dispatcher.api.formats.names import DNS_SUBDOMAIN
from dispatcher.api.kinds import (
    CONFIG_MAP,
    LEASE,
    MULTIKUEUE_CLUSTER,
    RESOURCE_CLAIM_TEMPLATE,
    SECRET,
    SERVICE,
    Kind,
)
from dispatcher.api.objects import annotations_of, labels_of, name_of, uid_of
from dispatcher.api.types import (
    ConfigMap,
    MultiKueueCluster,
    Object,
    OwnerReference,
    Secret,
    Workload,
)
from dispatcher.integrations.references import Need, Reference, references_of
from dispatcher.multicluster.clusters.agent_report import read_report
from dispatcher.multicluster.core.dispatch import Dispatch, templates_of
from dispatcher.multicluster.core.remote_objects import PROPAGATED_KINDS
from dispatcher.multicluster.core.steps import Read
from dispatcher.multicluster.core.view import DispatchView, RunId
from dispatcher.multicluster.fencing.fence import AGENT_LEASE

SENT_KINDS = (*PROPAGATED_KINDS, RESOURCE_CLAIM_TEMPLATE)
"""A ResourceClaimTemplate is rare, so it is not watched on workers. It goes with its owner."""
SNAPSHOT_LOST = "SnapshotLost"

# What the manager found of each object. These values are stored in the placement.
SNAPSHOTTED = "packed"
NOT_PROPAGATED = "kept"
"""The object exists on the manager, but its labels do not let it be propagated."""
ABSENT = "absent"
UNREAD = "unread"
"""The object is a Secret in a namespace where the manager has no right to read Secrets."""

NO_SECRET_ACCESS = (
    "the manager may not get secrets in this namespace: bind it to the ClusterRole "
    f"{keys.SECRET_SENDER_ROLE} there"
)

_MAX_NAME = 253
_NAME = re.compile(DNS_SUBDOMAIN)


def needs_of(dispatch: Dispatch) -> dict[Reference, Need]:
    """Returns every object that the job refers to, and whether its pods can do without it."""
    needs = references_of(templates_of(dispatch.workload))
    if service := annotations_of(dispatch.job or {}).get(keys.SERVICE):
        needs[Reference(SERVICE, service[: _MAX_NAME + 1])] = Need.REQUIRED
    return needs


def candidates_of(dispatch: Dispatch) -> list[Reference]:
    """Returns the job's references whose kind can be propagated."""
    return [reference for reference in needs_of(dispatch) if reference.kind in SENT_KINDS]


def state_of(dispatch: Dispatch, reference: Reference) -> str | None:
    """Returns what the manager found of a referenced object, or None if it has not looked yet."""
    return dispatch.placement.propagated.get(str(reference))


def has_snapshots(dispatch: Dispatch) -> bool:
    """Whether the manager has looked at every object that might be propagated."""
    return all(state_of(dispatch, reference) for reference in candidates_of(dispatch))


def is_trusted(cluster: MultiKueueCluster | None) -> bool:
    """Whether this MultiKueueCluster may be sent Secrets. One that is missing may not."""
    return cluster is not None and labels_of(cluster).get(keys.UNTRUSTED, "false") == "false"


def resources_for(
    view: DispatchView, dispatch: Dispatch, worker: str, run: RunId
) -> dict[Reference, str]:
    """Returns the objects that may be sent to this worker, with the name that each has there."""
    if not dispatch.placement.propagated:
        return {}
    trusted = is_trusted(view.manager.get(MULTIKUEUE_CLUSTER, "", worker))
    return {
        reference: reference.name
        if reference.kind is SERVICE
        else _unique_name(reference.name, *run, reference)
        for reference in candidates_of(dispatch)
        if state_of(dispatch, reference) == SNAPSHOTTED
        and (trusted or reference.kind is not SECRET)
        and (reference.kind is not RESOURCE_CLAIM_TEMPLATE or _has_agent(view, worker))
    }


def _has_agent(view: DispatchView, worker: str) -> bool:
    """Kueue admits a Workload only once its templates exist, so it needs templates of its own."""
    cluster = view.worker(worker).cluster
    return cluster.read(LEASE, view.settings.namespace, AGENT_LEASE, read_report) is not None


def hash_of(available: dict[Reference, str], sent: dict[Reference, str]) -> str | None:
    """Returns a hash of the resources to propagate, marked if only some of them were sent."""
    if not available:
        return None
    return _digest(sorted(map(str, available))) + ("" if sent == available else "-in-part")


def without_config_maps(resources: dict[Reference, str]) -> dict[Reference, str]:
    """Leaves out ConfigMaps, which Kueue's role for a manager cannot create on a worker."""
    return {
        reference: name for reference, name in resources.items() if reference.kind is not CONFIG_MAP
    }


def resources_of(
    view: DispatchView, dispatch: Dispatch, worker: str, run: RunId, remote_workload: Workload
) -> dict[Reference, str] | None:
    """Returns the resources that this remote Workload was made for. None if they have changed."""
    available = resources_for(view, dispatch, worker, run)
    recorded_hash = annotations_of(remote_workload).get(keys.CARGO)
    choices = available, without_config_maps(available)
    return next((sent for sent in choices if hash_of(available, sent) == recorded_hash), None)


def is_outdated(
    view: DispatchView, dispatch: Dispatch, worker: str, run: RunId, remote_workload: Workload
) -> bool:
    """Whether the remote Workload names other resources than the job would now be sent with."""
    return resources_of(view, dispatch, worker, run, remote_workload) is None


def snapshot_uid(dispatch: Dispatch) -> str:
    """The UID of what owns the snapshots. All chunks of an array share those of its Job."""
    return array_uid_of(dispatch.workload) or dispatch.uid


def snapshot_read(dispatch: Dispatch, reference: Reference) -> Read[ConfigMap | Secret]:
    """Locates a snapshot. A Service's is a ConfigMap, so that it serves nothing on the manager."""
    name = _unique_name(f"kfleet-{reference.name}", snapshot_uid(dispatch), reference)
    return Read(SECRET if reference.kind is SECRET else CONFIG_MAP, (dispatch.key[0], name), True)


def is_snapshot_of(dispatch: Dispatch, found: Object | None) -> bool:
    return found is not None and labels_of(found).get(keys.WORKLOAD_UID) == snapshot_uid(dispatch)


def readable(reads: Iterable[Read]) -> tuple[Read, ...]:
    """Drops reads of invalid names, which a pod may refer to. Such objects count as absent."""
    return tuple(
        read for read in reads if len(read.key[1]) <= _MAX_NAME and _NAME.fullmatch(read.key[1])
    )


def owned_by(kind: Kind, owner: Object) -> list[OwnerReference]:
    name, uid = name_of(owner), uid_of(owner)
    return [{"apiVersion": kind.api_version, "kind": kind.name, "name": name, "uid": uid}]


def _unique_name(stem: str, *identity: object) -> str:
    suffix = f"-{_digest(identity)}"
    return stem[: _MAX_NAME - len(suffix)].rstrip(".") + suffix


def _digest(parts: Iterable[object]) -> str:
    return hashlib.sha256("\n".join(map(str, parts)).encode()).hexdigest()[:10]
