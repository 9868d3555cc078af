"""Describes what is wrong with a job's pods, from the summaries that `summarize_pod` gives."""

from collections.abc import Iterator

from dispatcher.api.objects import Json
from dispatcher.api.reports.deleted_pods import DeletedPod
from dispatcher.api.reports.runs import failure_of
from kfleet.client.jobs.runs import Run
from kfleet.client.jobs.summary import Summary
from kfleet.client.jobs.why.advice import advice_for
from kfleet.client.jobs.why.files import transfer_trouble

Trouble = tuple[str, str]
"""What is wrong, and what would help."""

_MAX_TROUBLES = 8
_CANNOT_PULL = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")
_STILL_STARTING = ("", "ContainerCreating", "PodInitializing")


def pod_trouble(pods: list[Json], job: Summary) -> list[Trouble]:
    """Returns each problem once, with the first pod that has it and a count of the others."""
    affected: dict[Trouble, list[str]] = {}
    for pod in pods:
        for trouble in _troubles(pod, job):
            affected.setdefault(trouble, []).append(pod["name"])
    return [
        (f"Pod {names[0]}{f' (and {len(names) - 1} more)' if names[1:] else ''} {what}", advice)
        for (what, advice), names in list(affected.items())[:_MAX_TROUBLES]
    ]


def _troubles(pod: Json, job: Summary) -> Iterator[Trouble]:
    reason, message = pod.get("reason"), pod.get("message", "")
    if reason == "Unschedulable":
        advice = (
            "Ask for less per pod, or check its nodeSelector and tolerations: having quota does "
            "not mean that a node has room."
        )
        yield f"cannot be scheduled: {message}", advice
    elif reason == "SchedulingGated":
        yield "is held back by a scheduling gate", ""
    elif reason:
        yield f"was stopped by its cluster ({reason}): {message}", ""
    else:
        for container in pod["containers"]:
            if trouble := _container_trouble(container, pod, job):
                yield trouble


def _container_trouble(container: Json, pod: Json, job: Summary) -> Trouble | None:
    name, reason = container["name"], container.get("reason", "")
    message = str(container.get("message", reason))
    if reason in _CANNOT_PULL:
        advice = "Check the image's name and tag, and that the worker may pull it."
        return f"cannot pull the image {container['image']}: {message}", advice
    if trouble := transfer_trouble(container):
        return trouble
    if failure := failure_of(container):
        times = (
            f", and has restarted {container['restarts']} times" if container["restarts"] else ""
        )
        if failure.get("reason") == "OOMKilled":
            limit = f" ({container['memoryLimit']})" if "memoryLimit" in container else ""
            what = f"was killed for using more memory than container {name} may{limit}{times}"
            return what, _more_memory(job)
        said = f": {failure['message']}" if "message" in failure else ""
        choice = ("-c", name) if name != pod["defaultContainer"] else ()
        what = f"exited with code {failure['exitCode']} in container {name}{times}{said}"
        return what, f"Read its log: {job.hint('logs', *choice)}"
    if container["state"] == "waiting" and reason not in _STILL_STARTING:
        return f"cannot start container {name}: {message}", " ".join(advice_for(message, job))
    return None


def _more_memory(job: Summary) -> str:
    return f"Submit it again with more memory: {job.hint('resubmit', '--memory', 'AMOUNT')}"


def deleted_pod_trouble(run: Run, job: Summary) -> Iterator[Trouble]:
    """Yields what happened to the failed or disrupted pods that no longer exist, newest first."""
    present = {pod["name"] for pod in run.pods_not_in_deleted}
    for pod in reversed(run.deleted):
        if pod.name not in present:
            yield (
                f"Pod {pod.name} {_cause(pod)}.{_ending(pod)}",
                _more_memory(job) if pod.oom else "",
            )


def _cause(pod: DeletedPod) -> str:
    if pod.reason:
        return f"was stopped by its cluster ({pod.reason}): {pod.message}".rstrip(":. ")
    return "was deleted while it ran" if pod.interrupted else "failed, and has since been deleted"


def _ending(pod: DeletedPod) -> str:
    if not pod.container:
        return ""
    killed = " was killed for using too much memory, and" if pod.oom else ""
    return f" Container {pod.container}{killed} exited with code {pod.code}."
