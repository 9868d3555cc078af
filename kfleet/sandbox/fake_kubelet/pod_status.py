"""The statuses that a kubelet reports."""

from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import Json
from dispatcher.api.types import Container, Pod


def running(pod: Pod, started: float, now: float, *, ready: bool, restarts: int) -> Json:
    state = {"running": {"startedAt": format_time(started)}}
    return _status(pod, "Running", state, started, now, ready, restarts)


def terminated(
    pod: Pod, started: float, now: float, *, exit_code: int, restarts: int, error: str
) -> Json:
    state = _terminated_state(started, now, exit_code)
    if error:
        state["terminated"] |= {"reason": "StartError", "message": error}
    phase = "Failed" if exit_code else "Succeeded"
    return _status(pod, phase, state, started, now, False, restarts)


def _terminated_state(started: float, now: float, exit_code: int) -> Json:
    times = {"startedAt": format_time(started), "finishedAt": format_time(now)}
    reason = "Error" if exit_code else "Completed"
    return {"terminated": {"exitCode": exit_code, "reason": reason, **times}}


def _status(
    pod: Pod, phase: str, state: Json, started: float, now: float, ready: bool, restarts: int
) -> Json:
    def container_status(container: Container, state: Json) -> Json:
        return {
            "name": container["name"],
            "image": container.get("image", ""),
            "imageID": "",
            "ready": ready,
            "started": "running" in state,
            "restartCount": restarts,
            "state": state,
        }

    def init_status(container: Container) -> Json:
        sidecar_runs = container.get("restartPolicy") == "Always" and phase == "Running"
        done = _terminated_state(started, started, 0)
        return container_status(container, state if sidecar_runs else done) | {"restartCount": 0}

    def condition(name: str, holds: bool, since: float) -> Json:
        return {"type": name, "status": str(holds), "lastTransitionTime": format_time(since)}

    spec = pod["spec"]
    return {
        "phase": phase,
        "startTime": format_time(started),
        "conditions": [
            condition("PodScheduled", True, started),
            condition("Initialized", True, started),
            condition("ContainersReady", ready, now),
            condition("Ready", ready, now),
        ],
        "initContainerStatuses": [init_status(init) for init in spec.get("initContainers", [])],
        "containerStatuses": [container_status(main, state) for main in spec["containers"]],
    }
