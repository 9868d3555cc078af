"""The statuses that a kubelet reports."""

from collections.abc import Mapping
from typing import NamedTuple

from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import Json
from dispatcher.api.types import Container, Pod


class ContainerRun(NamedTuple):
    started: float
    restarts: int
    ended: float = 0.0
    exit_code: int | None = None
    message: str = ""


def by_container(pod: Pod, status: Json, runs: Mapping[str, ContainerRun]) -> Json:
    """Gives each container in a pod's status its own state, and the pod what follows from those."""
    has_ended = status["phase"] != "Running"
    for entry in (*status["initContainerStatuses"], *status["containerStatuses"]):
        run = runs.get(entry["name"])
        is_running = run is not None and run.exit_code is None and not has_ended
        if run is None:
            entry["state"] = {"waiting": {"reason": "PodInitializing"}}
        elif run.exit_code is not None:
            entry["state"] = _terminated_state(run.started, run.ended, run.exit_code)
            entry["state"]["terminated"] |= {"message": run.message} if run.message else {}
        elif is_running:
            entry["state"] = {"running": {"startedAt": format_time(run.started)}}
        entry |= {
            "ready": is_running,
            "started": is_running,
            "restartCount": run.restarts if run else 0,
        }
    is_initialized = any(container["name"] in runs for container in pod["spec"]["containers"])
    is_ready = all(entry["ready"] for entry in status["containerStatuses"])
    holds = {"Initialized": is_initialized, "ContainersReady": is_ready, "Ready": is_ready}
    for condition in status["conditions"]:
        condition["status"] = str(holds.get(condition["type"], True))
    return status if is_initialized or has_ended else status | {"phase": "Pending"}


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
