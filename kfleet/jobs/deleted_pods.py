"""What `why` says of a job's pods that have been deleted."""

from collections.abc import Iterator

from dispatcher.api.deleted_pods import DeletedPod
from kfleet.jobs.pod_trouble import MORE_MEMORY, Trouble
from kfleet.jobs.runs import Run


def deleted_pod_trouble(run: Run) -> Iterator[Trouble]:
    present = {pod["name"] for pod in run.pods}
    for pod in reversed(run.deleted):
        if pod.name not in present:
            yield f"Pod {pod.name} {_cause(pod)}.{_ending(pod)}", MORE_MEMORY if pod.oom else ""


def _cause(pod: DeletedPod) -> str:
    if pod.reason:
        return f"was stopped by its cluster ({pod.reason}): {pod.message}".rstrip(":. ")
    return "was deleted while it ran" if pod.interrupted else "failed, and has since been deleted"


def _ending(pod: DeletedPod) -> str:
    if not pod.container:
        return ""
    killed = " was killed for using too much memory, and" if pod.oom else ""
    return f" Container {pod.container}{killed} exited with code {pod.code}."
