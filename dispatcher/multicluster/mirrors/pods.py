"""Builds the mirror of a remote pod, and its status.

Only listed fields are copied. A remote pod may hold what its worker has injected, and an address
in a mirror's status would let a worker receive the traffic of the manager's Services.
"""

from collections.abc import Iterable

from dispatcher.api import keys
from dispatcher.api.actions import Action, Delete, Patch
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import JOB, Kind
from dispatcher.api.metadata.mirrors import node_name
from dispatcher.api.objects import (
    Json,
    ReadOnlyJson,
    annotations_of,
    key_of,
    labels_of,
    merge_diff,
    name_of,
    status_of,
    uid_of,
)
from dispatcher.api.types import AnyJob, Pod

_ANNOTATIONS = (
    keys.ATTEMPT,
    keys.COMPLETION_INDEX,
    keys.MIRROR_OF,
    "kubectl.kubernetes.io/default-container",
)
_NOT_MIRRORED = ("kueue.x-k8s.io/", keys.ON_DISRUPTION, keys.FENCE_EPOCH, keys.MANAGER_ID)
"""Labels that would make a controller of the manager act on a mirror, by their beginnings."""
_CONTAINER = ("name", "image", "restartPolicy", "stdin", "tty")
_PORT = ("name", "containerPort", "protocol")
_STATUS = ("phase", "reason", "message", "startTime")
_CONDITION = ("type", "status", "reason", "message", "lastProbeTime", "lastTransitionTime")
_CONTAINER_STATUS = (
    *("name", "image", "imageID", "containerID"),
    *("state", "lastState", "ready", "started", "restartCount"),
)
_STATUS_LISTS = ("initContainerStatuses", "containerStatuses")
_NOTHING = {"cpu": "0", "memory": "0", "ephemeral-storage": "0"}
"""Stated, so that no LimitRange fills in a default that a ResourceQuota would count."""
_KILLED = 137


def build_mirror(job: AnyJob, worker: str, real: Pod) -> Json:
    """The mirror passes every Pod Security level, and tolerates every taint."""
    namespace, name = key_of(real)
    owner = {"apiVersion": job["apiVersion"], "kind": job["kind"], "name": name_of(job)}
    annotations = {keys.CLUSTER: worker, keys.REMOTE_UID: uid_of(real)}
    spec = {
        "nodeName": node_name(worker),
        "restartPolicy": real["spec"].get("restartPolicy", "Never"),
        "containers": list(map(_container, real["spec"]["containers"])),
        "initContainers": list(map(_container, real["spec"].get("initContainers") or ())),
        "tolerations": [{"operator": "Exists"}],
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
    }
    metadata = {
        "namespace": namespace,
        "name": name,
        "labels": _labels(job, real),
        "annotations": _only(annotations_of(real), _ANNOTATIONS) | annotations,
        "ownerReferences": [{**owner, "uid": uid_of(job), "controller": True}],
    }
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def _labels(job: AnyJob, real: Pod) -> dict[str, str]:
    """The remote pod's labels, with the manager's job in place of the remote one."""
    labels = {
        name: value for name, value in labels_of(real).items() if not name.startswith(_NOT_MIRRORED)
    }
    if job["kind"] == JOB.name:
        for label, value in (("controller-uid", uid_of(job)), ("job-name", name_of(job))):
            labels |= dict.fromkeys(labels.keys() & {label, f"batch.kubernetes.io/{label}"}, value)
    return labels | {keys.MIRROR: "true", "sidecar.istio.io/inject": "false"}


def _container(container: ReadOnlyJson) -> Json:
    return _only(container, _CONTAINER) | {
        "ports": [_only(port, _PORT) for port in container.get("ports") or ()],
        "resources": {"requests": _NOTHING, "limits": _NOTHING},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }


def mirrored_status(mirror: Pod, real: Pod) -> Json:
    """The status with which `mirror` shows `real`."""
    status: ReadOnlyJson = status_of(real)
    spec: ReadOnlyJson = mirror["spec"]
    wanted = _only(status_of(mirror), ("qosClass",)) | _only(status, _STATUS)
    lists = {"conditions": [_only(entry, _CONDITION) for entry in status.get("conditions") or ()]}
    for field, containers in zip(_STATUS_LISTS, ("initContainers", "containers"), strict=True):
        names = {container["name"] for container in spec.get(containers) or ()}
        entries = (entry for entry in status.get(field) or () if entry["name"] in names)
        lists[field] = [_only(entry, _CONTAINER_STATUS) for entry in entries]
    return wanted | {field: entries for field, entries in lists.items() if entries}


def ended_status(
    pod: Pod, reason: str, message: str, now: float, *, succeeded: bool, exit_code: int = 0
) -> Json:
    """The last status of a pod whose real end is not known, as a kubelet reports a lost one."""
    status: Json = dict(status_of(pod))
    known = {entry["name"]: entry for entry in status.get("containerStatuses") or ()}
    end = {
        "exitCode": 0 if succeeded else exit_code or _KILLED,
        "reason": "Completed" if succeeded else "Error" if exit_code else "ContainerStatusUnknown",
        "finishedAt": format_time(now),
    }
    containers = []
    for container in pod["spec"]["containers"]:
        first = {"name": container["name"], "image": container.get("image", ""), "imageID": ""}
        entry = {**first, "restartCount": 0, **known.get(container["name"], {})}
        if "terminated" not in entry.get("state", {}):
            entry |= {"state": {"terminated": end}, "ready": False, "started": False}
        containers.append(entry)
    unready = {"status": "False", "lastTransitionTime": format_time(now)}
    conditions = [
        {**entry, **unready} if entry["type"] in ("Ready", "ContainersReady") else entry
        for entry in status.get("conditions") or ()
    ]
    return status | {
        "phase": "Succeeded" if succeeded else "Failed",
        "reason": reason,
        "message": message,
        "conditions": conditions,
        "containerStatuses": containers,
    }


def report_status(kind: Kind, pod: Pod, status: Json) -> list[Action]:
    """A compare-and-swap that gives the pod this status, or nothing if it has it."""
    patch = merge_diff(status_of(pod), status)
    metadata = {"resourceVersion": pod["metadata"]["resourceVersion"]}
    body = {"metadata": metadata, "status": patch}
    return [Patch(kind, *key_of(pod), body, "status")] if patch else []


def remove(kind: Kind, pod: Pod) -> Action:
    """Deletes a pod with no grace period, as its kubelet does once its containers have ended."""
    return Delete(kind, *key_of(pod), uid_of(pod), grace_seconds=0)


def _only(source: ReadOnlyJson, names: Iterable[str]) -> Json:
    return {name: source[name] for name in names if name in source}
