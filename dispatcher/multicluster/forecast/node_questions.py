"""Puts the planner's questions about nodes to the workers' agents, and follows their answers."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import cast

from dispatcher.api import keys
from dispatcher.api.actions import Action, Create, Patch
from dispatcher.api.kinds import LEASE, WORKLOAD
from dispatcher.api.objects import Json, ReadOnlyJson, annotations_of
from dispatcher.api.types import PodSpec, Workload
from dispatcher.multicluster.clusters.demand import PodSetDemand, read_demand
from dispatcher.multicluster.core.view import DispatchView
from dispatcher.multicluster.forecast.workers import queue_on
from dispatcher.multicluster.node_room.inquiry import Inquiry
from dispatcher.multicluster.node_room.messages import (
    MAX_QUESTION_BYTES,
    Question,
    encode_questions,
    questions_lease,
    read_answers,
)
from dispatcher.multicluster.nomination.candidates import agent_report
from dispatcher.scheduler.fleet.forecast import Forecast
from dispatcher.scheduler.fleet.model import NodeRoom
from dispatcher.scheduler.model import Key
from dispatcher.scheduler.objects.read.template_schema import RequestError, check_template
from dispatcher.scheduler.objects.read.workloads import holds_quota, wants_quota

_POD_FIELDS = ("nodeSelector", "overhead", "resources", "runtimeClassName", "tolerations")
_CONTAINER_FIELDS = ("resources", "restartPolicy")
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


class NodeQuestions:
    """Holds each worker's `Inquiry`. A controller for each worker calls `follow` and `write`."""

    def __init__(self, view: Callable[[], DispatchView], forecast: Forecast) -> None:
        self.on_ask: Callable[[str], None] = lambda _: None
        """Is called with a worker's name when there is a new question for its agent."""
        self._view = view
        self._forecast = forecast
        self._inquiries: defaultdict[str, Inquiry] = defaultdict(Inquiry)

    def room(self, key: Key, worker: str, now: float, flavors: Sequence[str]) -> NodeRoom | None:
        inquiry = self._inquiries.get(worker)
        if not inquiry or (question := self._question(key, worker, flavors)) is None:
            return None
        self._follow_arrivals(worker, now)
        return inquiry.room(question, key, self._version(worker), now)

    def ask(self, key: Key, worker: str, now: float, flavors: Sequence[str]) -> bool:
        if (question := self._question(key, worker, flavors)) is None:
            return False
        self._follow_arrivals(worker, now)
        inquiry = self._inquiries[worker]
        serial, is_awaited = inquiry.serial, inquiry.ask(question, key, now)
        if inquiry.serial != serial:
            self.on_ask(worker)
        return is_awaited

    def follow(self, worker: str, now: float) -> bool:
        """Takes in answers and timeouts. Returns whether a scheduling cycle is due."""
        if not (inquiry := self._inquiries.get(worker)):
            return False
        if self._can_answer(worker):
            cluster = self._view().worker(worker).cluster
            answers = cluster.read(LEASE, *self.lease_key(worker), read_answers)
            if not inquiry.follow(answers, self._is_waiting, self._version(worker), now):
                return False
        else:
            inquiry.forget()
        self._forecast.retry()
        return True

    def next_check(self, worker: str, now: float) -> float | None:
        inquiry = self._inquiries.get(worker)
        return inquiry.next_check(now) if inquiry else None

    def write(self, worker: str) -> list[Action]:
        """Writes the open questions to the worker's Lease. If none is open, clears the answers."""
        view, inquiry, key = self._view(), self._inquiries.get(worker), self.lease_key(worker)
        lease = view.worker(worker).cluster.get(LEASE, *key)
        text = encode_questions(inquiry.serial, inquiry.open_questions()) if inquiry else None
        if annotations_of(lease or {}).get(keys.NODE_QUESTIONS) == text:
            return []
        annotations = {keys.NODE_QUESTIONS: text} | ({} if text else {keys.NODE_ANSWERS: None})
        metadata: Json = {"labels": view.settings.ownership_labels, "annotations": annotations}
        if lease is not None:
            return [Patch(LEASE, *key, {"metadata": metadata})]
        metadata |= {"namespace": key[0], "name": key[1]}
        header = {"apiVersion": LEASE.api_version, "kind": LEASE.name}
        return [Create(LEASE, {**header, "metadata": metadata, "spec": {}})]

    def record_refusal(self, worker: str, now: float) -> None:
        self._inquiries[worker].record_refusal(now)
        self._forecast.retry()

    def remove_worker(self, worker: str) -> None:
        self._inquiries.pop(worker, None)

    def lease_key(self, worker: str) -> tuple[str, str]:
        settings = self._view().settings
        return settings.namespace, questions_lease(settings.manager_id, worker)

    def _question(self, key: Key, worker: str, flavors: Sequence[str]) -> Question | None:
        """Returns None if there is nobody to ask, or nothing that could be asked."""
        view = self._view()
        if not self._can_answer(worker):
            return None
        workload = view.manager.get(WORKLOAD, *key)
        if workload is None or (pod := view.manager.read(WORKLOAD, *key, largest_pod)) is None:
            return None
        local_queue = workload["spec"].get("queueName", "")
        if not (queue := queue_on(view, view.worker(worker), key.namespace, local_queue)):
            return None
        question = Question(key.namespace, queue, tuple(flavors), pod)
        return question if len(question.encoded) <= MAX_QUESTION_BYTES else None

    def _follow_arrivals(self, worker: str, now: float) -> None:
        room = self._forecast.workers.get(worker)
        if room and self._inquiries[worker].follow_arrivals(room.arrivals, now):
            self.on_ask(worker)

    def _can_answer(self, worker: str) -> bool:
        view = self._view()
        report = agent_report(view, view.worker(worker))
        return report is not None and report.answers_about_nodes

    def _is_waiting(self, key: Key) -> bool:
        return bool(self._view().manager.read(WORKLOAD, *key, _is_pending))

    def _version(self, worker: str) -> int:
        room = self._forecast.workers.get(worker)
        return room.version if room else 0


def largest_pod(workload: Workload) -> PodSpec | None:
    """Returns the scheduling fields of the pod with most accelerators, then CPUs, then memory."""
    pod_sets = workload["spec"]["podSets"]
    try:
        for pod_set in pod_sets:
            check_template(pod_set.get("template"))
    except RequestError:
        return None
    demands = zip(read_demand(workload).pod_sets, pod_sets, strict=True)
    wanted = [(_size(demand), pod_set) for demand, pod_set in demands if demand.count]
    if not wanted:
        return None
    _, largest = max(wanted, key=lambda item: item[0])
    return _scheduling_fields(largest["template"].get("spec") or {})


def _size(demand: PodSetDemand) -> tuple[int, int, int]:
    requests = demand.per_pod
    accelerators = sum(amount for name, amount in requests.items() if "/" in name)
    return accelerators, requests.get("cpu", 0), requests.get("memory", 0)


def _scheduling_fields(spec: PodSpec) -> PodSpec:
    """Leaves out commands and variables, which may be secret and differ from job to job."""
    pod = _only(spec, _POD_FIELDS)
    lists = {"containers": spec.get("containers"), "initContainers": spec.get("initContainers")}
    for name, containers in lists.items():
        if containers:
            pod[name] = [_only(container, _CONTAINER_FIELDS) for container in containers]
    if required := ((spec.get("affinity") or {}).get("nodeAffinity") or {}).get(_REQUIRED):
        pod["affinity"] = {"nodeAffinity": {_REQUIRED: required}}
    return cast(PodSpec, pod)


def _only(record: ReadOnlyJson, fields: tuple[str, ...]) -> Json:
    return {name: record[name] for name in fields if record.get(name)}


def _is_pending(workload: Workload) -> bool:
    return wants_quota(workload) and not holds_quota(workload)
