"""Reads from a pod's status how far its files have got."""

from dataclasses import dataclass

from dispatcher.api.formats.times import parse_time
from dispatcher.api.metadata.files import IN_CONTAINER, OUT_CONTAINER, is_transfer_container
from dispatcher.api.objects import status_of
from dispatcher.api.types import ContainerStatus, Pod


@dataclass(frozen=True, slots=True)
class CommandEnd:
    exit_code: int
    """The first that is not 0, among the job's own containers."""
    time: float


def awaits_files(pod: Pod) -> bool:
    return _is_running(pod, IN_CONTAINER)


def can_be_read(pod: Pod) -> bool:
    return _is_running(pod, OUT_CONTAINER)


def own_containers(pod: Pod) -> list[str]:
    names = (container["name"] for container in pod["spec"]["containers"])
    return [name for name in names if not is_transfer_container(name)]


def command_end(pod: Pod) -> CommandEnd | None:
    """Returns None while one of the job's own containers runs, or will be started again."""
    statuses, policy = _statuses(pod), pod["spec"].get("restartPolicy")
    ends = []
    for name in own_containers(pod):
        ended = (statuses.get(name, {}).get("state") or {}).get("terminated")
        if ended is None or policy == "Always" or (policy == "OnFailure" and ended.get("exitCode")):
            return None
        ends.append(ended)
    # A container that could not be started has no time of its end.
    times = [ended.get("finishedAt") or pod["metadata"]["creationTimestamp"] for ended in ends]
    code = next(filter(None, (ended.get("exitCode", 0) for ended in ends)), 0)
    return CommandEnd(code, max(map(parse_time, times))) if ends else None


def started_at(pod: Pod) -> float:
    return parse_time(status_of(pod).get("startTime") or pod["metadata"]["creationTimestamp"])


def deadline_of(pod: Pod) -> float | None:
    """When the kubelet stops the pod for its `activeDeadlineSeconds`. No field shows that stop."""
    seconds = pod["spec"].get("activeDeadlineSeconds")
    return started_at(pod) + seconds if seconds else None


def _is_running(pod: Pod, container: str) -> bool:
    state = _statuses(pod).get(container, {}).get("state") or {}
    return "running" in state and status_of(pod).get("phase") not in ("Succeeded", "Failed")


def _statuses(pod: Pod) -> dict[str, ContainerStatus]:
    status = status_of(pod)
    listed = (
        *(status.get("initContainerStatuses") or ()),
        *(status.get("containerStatuses") or ()),
    )
    return {container["name"]: container for container in listed}
