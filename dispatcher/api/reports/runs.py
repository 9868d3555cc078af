"""What the manager's aggregated API tells users of a job's pods and their Events.

These are summaries: a pod's spec may hold what a worker has injected, which is not the user's.
"""

from collections.abc import Sequence

from dispatcher.api import keys
from dispatcher.api.kinds import Kind
from dispatcher.api.objects import (
    Json,
    ReadOnlyJson,
    annotations_of,
    is_deleting,
    labels_of,
    name_of,
    status_of,
    uid_of,
)
from dispatcher.api.types import Container, Event, Pod, PodStatus

GROUP = "runs.kfleet.io"
VERSION = "v1alpha1"
RUN = Kind(GROUP, VERSION, "Run", "runs", True)
"""One attempt of a job, by the job's name. Its subresources are `log` and `events`."""
POSITION = Kind(GROUP, VERSION, "Position", "positions", True)
"""A waiting Workload's place in its ClusterQueue, by the Workload's name."""

WORKER_UNAVAILABLE = "WorkerUnavailable"
"""The reason of an error that is the worker's, not the manager's or the user's."""
MAX_PODS = 2000
MAX_EVENTS = 50

_MAX_MESSAGE = 1024
_DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container"


def summarize_pod(pod: Pod, index_label: str = keys.COMPLETION_INDEX) -> Json:
    spec, status = pod["spec"], status_of(pod)
    index = labels_of(pod).get(index_label) or annotations_of(pod).get(index_label, "")
    names = [container["name"] for container in spec["containers"]]
    default = annotations_of(pod).get(_DEFAULT_CONTAINER)
    statuses = {
        container["name"]: container
        for group in (status.get("initContainerStatuses"), status.get("containerStatuses"))
        for container in group or ()
    }
    summary = {
        "name": name_of(pod),
        "uid": uid_of(pod),
        "index": int(index) if index.isascii() and index.isdigit() and len(index) < 10 else None,
        "created": pod["metadata"].get("creationTimestamp", ""),
        "phase": status.get("phase", "Pending"),
        "stopping": is_deleting(pod),
        "node": spec.get("nodeName", ""),
        "defaultContainer": default if default in names else names[0],
        "containers": [
            _summarize_container(container, statuses.get(container["name"], {}))
            for container in (*spec.get("initContainers", ()), *spec["containers"])
        ],
    }
    return summary | _trouble(status)


def _trouble(status: PodStatus) -> Json:
    """What keeps the pod as a whole from running, or has ended it."""
    if status.get("reason"):
        return _reason_of(status)
    for condition in status.get("conditions") or ():
        if (condition["type"], condition["status"]) in (
            ("PodScheduled", "False"),
            ("DisruptionTarget", "True"),
        ):
            return _reason_of(condition)
    return {}


def _summarize_container(container: Container, status: ReadOnlyJson) -> Json:
    state, details = next(iter((status.get("state") or {"waiting": {}}).items()))
    summary = {
        "name": container["name"],
        "image": container.get("image", ""),
        "state": state,
        "restarts": status.get("restartCount", 0),
        **_reason_of(details),
    }
    if started := details.get("startedAt"):
        summary["started"] = started
    if limit := ((container.get("resources") or {}).get("limits") or {}).get("memory"):
        summary["memoryLimit"] = limit
    if last := (status.get("lastState") or {}).get("terminated"):
        summary["last"] = _reason_of(last)
    return summary


def _reason_of(source: ReadOnlyJson) -> Json:
    found: Json = {field: source[field] for field in ("reason", "exitCode") if field in source}
    if message := source.get("message"):
        found["message"] = message[:_MAX_MESSAGE]
    return found


def container_of(pod: Json, name: str = "") -> Json | None:
    """Of a pod's summary: the named container, or else the default one."""
    wanted = name or pod["defaultContainer"]
    return next((container for container in pod["containers"] if container["name"] == wanted), None)


def failure_of(container: Json) -> Json | None:
    """How a container's present run failed, or else its last, if either did."""
    return next(
        (run for run in (container, container.get("last", {})) if run.get("exitCode")), None
    )


def is_troubled(pod: Json) -> bool:
    containers = pod["containers"]
    stuck = any(
        container["state"] == "waiting" and "message" in container for container in containers
    )
    return stuck or "reason" in pod or any(map(failure_of, containers))


def most_telling(pods: list[Json], limit: int) -> list[Json]:
    """At most `limit` summaries, by index and then age. Those in trouble are the last to go."""

    def order(pod: Json) -> tuple[int, str, str]:
        return pod["index"] or 0, pod["created"], pod["name"]

    def interest(pod: Json) -> tuple[bool, bool]:
        return not is_troubled(pod), pod["phase"] == "Succeeded"

    return sorted(sorted(sorted(pods, key=order), key=interest)[:limit], key=order)


def summarize_event(event: Event) -> Json:
    subject = event["involvedObject"]
    seen = (event.get("series") or {}).get("lastObservedTime") or event.get("lastTimestamp")
    return {
        "type": event.get("type", "Normal"),
        "object": f"{subject.get('kind', '').lower()}/{subject.get('name', '')}",
        "reason": event.get("reason", ""),
        "message": event.get("message", "")[:_MAX_MESSAGE],
        "time": seen or event.get("eventTime") or event["metadata"].get("creationTimestamp", ""),
    }


def latest_events(events: Sequence[Event], uids: set[str]) -> list[Json]:
    """Summaries of those about these very objects, the newest last."""
    about = (event for event in events if event["involvedObject"].get("uid") in uids)
    return sorted(map(summarize_event, about), key=lambda event: event["time"])[-MAX_EVENTS:]
