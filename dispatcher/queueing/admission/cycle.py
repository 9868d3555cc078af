"""Admission. One controller runs the scheduler's cycles, and others write what it has decided.

Admissions and preemptions have many concurrent writers and waiting reasons have few, so explaining
a backlog never delays a job that can start.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import structlog

from dispatcher.api import objects
from dispatcher.api.actions import Action, RequeueAfter
from dispatcher.api.kinds import RESOURCE_CLAIM_TEMPLATE, WORKLOAD, Kind
from dispatcher.api.store import Stored
from dispatcher.controller.declaration import Channel, Controller, Watch
from dispatcher.controller.executor import Context, Executor
from dispatcher.controller.informer import Informer
from dispatcher.jobframework.pods.remaining import pods_of
from dispatcher.kube.errors import ApiError
from dispatcher.queueing.admission.metrics import QueueMetrics
from dispatcher.queueing.admission.queue_status import QueueStatusWriter
from dispatcher.queueing.admission.removed_workloads import removed_workloads_controller
from dispatcher.queueing.admission.ungating import ungating_controller
from dispatcher.queueing.settings import admission_settings
from dispatcher.scheduler.cycle.gate import Gate
from dispatcher.scheduler.model import Key
from dispatcher.scheduler.objects.admitter import KINDS, Admitter
from dispatcher.scheduler.objects.read.placements import Dispatching
from dispatcher.scheduler.objects.topology_tracker import NODE_KINDS
from dispatcher.server.process import Process


@dataclass(frozen=True)
class DispatchHook:
    """How the manager's dispatch takes part in admission. An agent has none."""

    source: Dispatching
    changes: Channel[Sequence[objects.Key]]
    """Gets the Workloads to read again, if any, whenever the forecast has changed."""
    after_cycle: Callable[[], None]
    amend: Callable[[list[Action], float], list[Action]]
    """May add to the writes that admission has decided on for one Workload."""
    gate: Callable[[], Gate | None]
    """Gives the gate of budgets and other limits, once there is any."""
    retries: Channel[None]
    """Gets a message when a Workload that the gate has refused may be admitted."""


CYCLE = "cycle"
"""The only key of the controller that runs the scheduler."""
_INVALID = (400, 413, 422)
_log = structlog.get_logger(controller="admission")


class Admission:
    """The scheduler's state, and the controllers that share it."""

    def __init__(self, process: Process, dispatch: DispatchHook | None = None) -> None:
        self._process = process
        self._dispatch = dispatch
        view, configuration = process.cluster.view, process.configuration
        self.admitter = Admitter(
            view, admission_settings(configuration), dispatch.source if dispatch else None
        )
        self._statuses = QueueStatusWriter(
            self.admitter, configuration.kfleet.queue_status_interval
        )
        self._metrics = QueueMetrics(view, self.admitter, configuration)
        self._cycles: Channel[str] = Channel()
        self._decided: Channel[Key] = Channel()
        self._explained: Channel[Key] = Channel()
        self._removed: Channel[objects.Key] = Channel()
        self._topology_in_use: Channel[None] = Channel()
        self._devices_in_use: Channel[None] = Channel()
        if dispatch:
            dispatch.changes.subscribe(self._forecast_changed)
            dispatch.retries.subscribe(lambda _: self.admitter.engine.retry_waiting())

    def controllers(self) -> list[Controller[Any]]:
        admitter, request_cycle = self.admitter, partial(self._cycles.send, CYCLE)
        node_watches = (
            Watch(
                kind,
                partial(self._observe, kind),
                enabled_by=self._topology_in_use,
                on_state=lambda _: [CYCLE],
            )
            for kind in NODE_KINDS
        )
        return [
            Controller(
                "admission-cycle",
                self._run_cycle,
                [
                    *(Watch(kind, partial(self._observe, kind)) for kind in KINDS),
                    *node_watches,
                    Watch(
                        RESOURCE_CLAIM_TEMPLATE,
                        partial(self._observe, RESOURCE_CLAIM_TEMPLATE),
                        optional=True,
                        enabled_by=self._devices_in_use,
                        on_state=self._claim_templates_listed,
                    ),
                    *self._metrics.watches(),
                    self._cycles,
                ],
                on_start=self._start,
                metrics=self._metrics.exported,
                concurrency=1,
            ),
            Controller(
                "admission",
                self._writes,
                [self._decided],
                executor=partial(_AdmissionExecutor, admitter, request_cycle),
                concurrency=16,
            ),
            Controller("waiting-reasons", admitter.explanation, [self._explained], concurrency=2),
            removed_workloads_controller(admitter, self._removed, request_cycle),
            ungating_controller(admitter.view, self._topology_in_use, self._metrics.pod_ungated),
            self._statuses.controller(),
        ]

    def _start(self) -> list[str]:
        self._process.admitter = self.admitter
        return [CYCLE]

    def _observe(self, kind: Kind, old: Stored | None, new: Stored | None) -> list[str]:
        if kind is WORKLOAD and old and new is None:
            self._workload_deleted(old)
        if stored := new or old:
            self.admitter.observe(kind, stored.key)
        return [CYCLE]

    def _claim_templates_listed(self, informer: Informer) -> list[str]:
        """A template that was not known until now may be known to be missing."""
        if informer.store.synced:
            self.admitter.observe(RESOURCE_CLAIM_TEMPLATE, ("", ""))
        return [CYCLE]

    def _forecast_changed(self, workloads: Sequence[objects.Key]) -> None:
        for key in workloads:
            self.admitter.observe(WORKLOAD, key)
        self._cycles.send(CYCLE)

    def _workload_deleted(self, workload: Stored) -> None:
        if workload.read(pods_of):
            self.admitter.keep_charging(workload.load())
            self._removed.send(workload.key)

    def _run_cycle(self, _: str, now: float) -> list[Action]:
        if gate := self._dispatch and self._dispatch.gate():
            self.admitter.set_gate(gate)
        began = time.perf_counter()
        step = self.admitter.step(now)
        self._metrics.follow(step, time.perf_counter() - began)
        if self.admitter.topology_tracker.active:
            self._topology_in_use.send(None)
        if self.admitter.needs_claim_templates:
            self._devices_in_use.send(None)
        for key in step.decided:
            self._decided.send(key)
        for key in step.explained:
            self._explained.send(key)
        for error in step.errors:
            _log.warning("a malformed object was skipped", cause=error)
        self._statuses.follow(step)
        if self._dispatch:
            self._dispatch.after_cycle()
        if step.more:
            return [RequeueAfter(0.0)]
        return [RequeueAfter(step.wake_at - now)] if step.wake_at else []

    def _writes(self, key: Key, now: float) -> list[Action]:
        actions = self.admitter.actions(key, now)
        return self._dispatch.amend(actions, now) if self._dispatch else actions


class _AdmissionExecutor(Executor[Key]):
    """Tells the scheduler when the API server refuses an admission, so that it frees the quota."""

    def __init__(
        self, admitter: Admitter, request_cycle: Callable[[], None], context: Context[Key]
    ) -> None:
        super().__init__(context)
        self._admitter = admitter
        self._request_cycle = request_cycle

    def on_failure(self, key: Key, error: ApiError) -> None:
        super().on_failure(key, error)
        if error.status in _INVALID:
            self._admitter.refused(key, error.message, self.clock.time())
            self._request_cycle()
