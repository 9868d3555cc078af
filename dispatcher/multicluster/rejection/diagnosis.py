"""Says why none of a job's pods has started, from the pods and the worker's Events."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from dispatcher.api.conditions import find_condition
from dispatcher.api.metadata.files import is_transfer_container
from dispatcher.api.objects import is_deleting, status_of, uid_of
from dispatcher.api.reasons import Code
from dispatcher.api.reports.runs import summarize_event
from dispatcher.api.types import ContainerStatus, Event, Pod
from dispatcher.multicluster.core.view import Fault

# As reported by the Job controller, the training operator and the JobSet operator.
_CREATE_FAILED = ("FailedCreate", "FailedCreatePod", "JobCreationFailed")
_CREATE_PREAMBLE = re.compile(r'^.*?Error creating: (?:pods "[^"]*" is forbidden: )?')
# As reported by the cluster autoscaler and by Karpenter.
_SCALING_UP = ("TriggeredScaleUp", "Nominated")
_NOT_SCALING_UP = ("NotTriggerScaleUp", "FailedScaleUp")
_PULL_ENDED = ("Pulled", "Failed", "BackOff")
_CANNOT_PULL = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")
_BEING_CREATED = ("", "ContainerCreating", "PodInitializing")


@dataclass(frozen=True, slots=True)
class Diagnosis:
    fault: Fault | None
    """What keeps a pod from starting, if anything is known to."""
    progress: str = ""
    """What is under way that may yet let a pod start."""


def has_started(pod: Pod) -> bool:
    """Whether any container has run. An init container does work too, unless it moves files."""
    return status_of(pod).get("phase", "Pending") != "Pending" or any(
        status.get("restartCount")
        or status.get("lastState")
        or status.get("state", {}).keys() - {"waiting"}
        for status in _container_statuses(pod)
        if not is_transfer_container(status.get("name", ""))
    )


def is_bound(pod: Pod) -> bool:
    return bool(pod["spec"].get("nodeName"))


def why_pods_are_refused(events: list[Event], uids: set[str]) -> str:
    """Returns the API server's last refusal of a pod for one of the objects with these UIDs."""
    about = (event for event in events if event["involvedObject"].get("uid") in uids)
    failures = [event for event in about if event.get("reason") in _CREATE_FAILED]
    return _CREATE_PREAMBLE.sub("", _latest(failures).get("message", ""))


def diagnose(pods: list[Pod], events: list[Event]) -> Diagnosis:
    """Explains pods of which none has started. Progress with any one of them counts for all."""
    by_pod: dict[str, list[Event]] = {}
    for event in events:
        by_pod.setdefault(event["involvedObject"].get("uid", ""), []).append(event)
    found = [
        (_on_its_node if is_bound(pod) else _without_a_node)(pod, by_pod.get(uid_of(pod), []))
        for pod in pods
        if not is_deleting(pod)
    ]
    return Diagnosis(
        next((diagnosis.fault for diagnosis in found if diagnosis.fault), None),
        next((diagnosis.progress for diagnosis in found if diagnosis.progress), ""),
    )


def _without_a_node(pod: Pod, events: list[Event]) -> Diagnosis:
    if pod["spec"].get("schedulingGates"):
        return Diagnosis(None)
    fault = Fault("PodsUnschedulable", Code.UNSCHEDULABLE(cause=_why_unbound(pod, events)))
    if status_of(pod).get("nominatedNodeName"):
        return Diagnosis(fault, "the scheduler is making room on a node")
    if _is_under_way(events, _SCALING_UP, _NOT_SCALING_UP):
        return Diagnosis(fault, "a scale-up is under way")
    return Diagnosis(fault)


def _why_unbound(pod: Pod, events: list[Event]) -> str:
    made = {claim["name"] for claim in status_of(pod).get("resourceClaimStatuses") or ()}
    for claim in pod["spec"].get("resourceClaims") or ():
        if (template := claim.get("resourceClaimTemplateName")) and claim["name"] not in made:
            return Code.NO_CLAIM_TEMPLATE(template=template)
    scheduled = find_condition(pod, "PodScheduled") or {}
    scheduler = pod["spec"].get("schedulerName", "default-scheduler")
    return scheduled.get("message") or _last_warning(events) or f"{scheduler} has not placed them"


def _on_its_node(pod: Pod, events: list[Event]) -> Diagnosis:
    fault = next(filter(None, map(_container_fault, _container_statuses(pod))), None)
    # After a failed pull, a container's status shows that failure all through the next pull.
    for container in {event["involvedObject"].get("fieldPath") for event in events}:
        own = [event for event in events if event["involvedObject"].get("fieldPath") == container]
        if _is_under_way(own, ("Pulling",), _PULL_ENDED):
            return Diagnosis(fault, "an image is being pulled")
    latest = _latest(events)
    is_warning = latest.get("type") == "Warning" and latest.get("reason") != "FailedScheduling"
    if fault is None and is_warning:
        fault = Fault("PodsCannotStart", Code.PODS_CANNOT_START(cause=latest.get("message", "")))
    return Diagnosis(fault, "" if fault else "a node is setting up a pod")


def _container_fault(status: ContainerStatus) -> Fault | None:
    waiting = status.get("state", {}).get("waiting") or {}
    reason = waiting.get("reason", "")
    cause = waiting.get("message") or reason
    if reason in _CANNOT_PULL:
        return Fault(
            "ImageUnavailable", Code.IMAGE_UNAVAILABLE(image=status["image"], detail=cause)
        )
    if reason not in _BEING_CREATED:
        return Fault("PodsCannotStart", Code.PODS_CANNOT_START(cause=cause))
    return None


def _is_under_way(events: list[Event], begun: tuple[str, ...], ended: tuple[str, ...]) -> bool:
    def latest(reasons: tuple[str, ...]) -> str:
        return max(
            (_time_of(event) for event in events if event.get("reason") in reasons), default=""
        )

    return latest(begun) > latest(ended)


def _last_warning(events: list[Event]) -> str:
    warnings = (event for event in events if event.get("type") == "Warning")
    return _latest(warnings).get("message", "")


def _latest(events: Iterable[Event]) -> Event:
    """Returns the most recent Event, or an empty one if there is none."""
    return max(events, key=_time_of, default=None) or {}


def _time_of(event: Event) -> str:
    """Cut to whole seconds, as only some Events have fractions."""
    return str(summarize_event(event)["time"])[:19]


def _container_statuses(pod: Pod) -> list[ContainerStatus]:
    status = status_of(pod)
    return [*(status.get("initContainerStatuses") or ()), *(status.get("containerStatuses") or ())]
