"""Drives admission: every change wakes one task, which decides; two controllers write.

Admissions and preemptions have many writers and waiting reasons few, so that a backlog being
explained never delays a job that can start.
"""

import asyncio
import time
from contextlib import suppress
from functools import partial

import structlog

from dispatcher.api.actions import Action
from dispatcher.api.config import Configuration
from dispatcher.api.formats.quantity import parse_quantity
from dispatcher.api.kinds import WORKLOAD, Kind
from dispatcher.api.store import Stored
from dispatcher.controller.runner import Controller
from dispatcher.kube.errors import ApiError
from dispatcher.queueing.admission.metrics import QueueMetrics
from dispatcher.queueing.admission.queue_status import QueueStatusWriter
from dispatcher.queueing.admission.ungating import Ungater
from dispatcher.queueing.guards import RemovedWorkloads
from dispatcher.scheduler import model
from dispatcher.scheduler.objects.admitter import KINDS, Admitter, Step
from dispatcher.scheduler.objects.settings import AdmissionSettings, Transformation
from dispatcher.server.process import Process

_INVALID = (400, 413, 422)
_PAUSE_AFTER_A_CRASH = 1.0
_OBSERVED_AT_ONCE = 5000
_log = structlog.get_logger(controller="admission")


def setup(process: Process) -> None:
    if not process.admission:
        return
    loop = AdmissionLoop(process)

    async def admit() -> None:
        process.pending = loop.admitter.engine.pending
        await loop.run()

    process.when_leading("admission", admit)
    process.when_leading("admission writes", loop.decisions.run)
    process.when_leading("waiting reasons", loop.explanations.run)
    process.when_leading("removed workloads", loop.removed.run)
    process.when_leading("ungating", loop.ungater.run)
    process.when_leading("queue status", loop.statuses.controller.run)


def admission_settings(configuration: Configuration) -> AdmissionSettings:
    fair, usage = configuration.fair_sharing, configuration.admission_fair_sharing
    pods_ready = configuration.wait_for_pods_ready
    engine = model.Settings(
        tuple(fair.preemption_strategies) if fair else (),
        model.UsageSettings(
            usage.usage_half_life_time, usage.usage_sampling_interval, usage.resource_weights
        )
        if usage
        else None,
    )
    transformations = {
        rule.input: Transformation(
            {output: parse_quantity(rate) for output, rate in rule.outputs.items()},
            rule.strategy == "Retain",
            rule.multiply_by,
        )
        for rule in configuration.resources.transformations
    }
    return AdmissionSettings(
        engine,
        tuple(configuration.resources.exclude_resource_prefixes),
        transformations,
        not pods_ready or pods_ready.requeuing_strategy.timestamp == "Eviction",
        pods_ready is not None and pods_ready.block_admission,
        node_failure_timeout=configuration.kfleet.node_failure_timeout,
    )


class _DecisionWriter(Controller[model.Key]):
    def __init__(self, process: Process, admitter: Admitter, wake: asyncio.Event) -> None:
        super().__init__("admission", process.cluster, self._actions, concurrency=16)
        self._process = process
        self._admitter = admitter
        self._wake = wake

    def _actions(self, key: model.Key, now: float) -> list[Action]:
        return self._process.along_with_admission(self._admitter.actions(key, now), now)

    def write_failed(self, key: model.Key, action: Action, error: ApiError) -> None:
        super().write_failed(key, action, error)
        if error.status in _INVALID:
            self._admitter.refused(key, error.message, time.time())
            self._wake.set()


class AdmissionLoop:
    def __init__(self, process: Process) -> None:
        cluster, configuration = process.cluster, process.configuration
        self.admitter = Admitter(cluster.view, admission_settings(configuration))
        self._wake = asyncio.Event()
        self._leading = self._resting = False
        self.decisions = _DecisionWriter(process, self.admitter, self._wake)
        self.explanations: Controller[model.Key] = Controller(
            "waiting-reasons", cluster, self.admitter.explanation, concurrency=2
        )
        self.statuses = QueueStatusWriter(
            cluster, self.admitter, configuration.kfleet.queue_status_interval
        )
        self.ungater = Ungater(cluster)
        self.removed = RemovedWorkloads(cluster, self.admitter, self._wake.set)
        self._metrics = QueueMetrics(cluster, self.admitter, configuration)
        for kind in KINDS:
            cluster.watch(kind).on_change(partial(self._changed, kind))

    @property
    def idle(self) -> bool:
        """Whether every change so far has been decided on."""
        return self._resting and not self._wake.is_set()

    async def run(self) -> None:
        self._leading = True
        for kind in KINDS:
            await self._observe_all(kind)
        with self._metrics.exported():
            while True:
                self._wake.clear()
                await self._rest(self._step())

    async def _observe_all(self, kind: Kind) -> None:
        for number, stored in enumerate(list(self.admitter.view.store(kind)), 1):
            self.admitter.observe(kind, stored.key)
            if not number % _OBSERVED_AT_ONCE:
                await asyncio.sleep(0)

    def _changed(self, kind: Kind, old: Stored | None, new: Stored | None) -> None:
        if self._leading and (stored := new or old):
            if kind is WORKLOAD and old and (new is None or new.uid != old.uid):
                self.removed.removed(old.load())
            self.admitter.observe(kind, stored.key)
            self._wake.set()

    def _step(self) -> Step:
        try:
            step = self.admitter.step(time.time())
        except Exception:
            _log.exception("an admission cycle crashed")
            return Step(wake_at=time.time() + _PAUSE_AFTER_A_CRASH)
        if self.admitter.topology_tracker.active and not self.ungater.watching:
            self.ungater.watch(self._changed, self._wake.set)
        for key in step.decided:
            self.decisions.enqueue(key)
        for key in step.explained:
            self.explanations.enqueue(key)
        for error in step.errors:
            _log.warning("a malformed object was skipped", cause=error)
        self.statuses.follow(step)
        self._metrics.follow(step)
        return step

    async def _rest(self, step: Step) -> None:
        self._resting = not step.more
        if step.more:
            await asyncio.sleep(0)
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(step.wake_at and step.wake_at - time.time()):
                await self._wake.wait()
