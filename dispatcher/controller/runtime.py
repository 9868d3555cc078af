"""Runs a process's list of controllers, including those that run once for each worker.

The simulation uses this class too. It passes its own clock and work queues, and starts the runners
on its own event loop.
"""

from collections.abc import Callable, Iterator, Sequence
from contextvars import copy_context
from typing import Any, Protocol, TypeAlias

from dispatcher.controller.cluster import Cluster
from dispatcher.controller.declaration import (
    AnyController,
    Controller,
    PerWorker,
    WorkerConnection,
)
from dispatcher.controller.executor import Clock
from dispatcher.controller.runner import Runner
from dispatcher.controller.work_queue import WorkQueue
from dispatcher.tasks import Tasks, forever, notify

Launch: TypeAlias = Callable[[Runner[Any]], Callable[[], object]]
"""Starts a runner, and returns the function that stops it."""


class WorkerConnections(Protocol):
    """What the runtime needs of the manager's connections to its workers."""

    def get(self, name: str) -> WorkerConnection | None: ...

    def on_attach(self, attach: Callable[[WorkerConnection], None]) -> None: ...

    def on_change(self, handler: Callable[[str], None]) -> None: ...


class Runtime:
    def __init__(
        self,
        controllers: Sequence[AnyController],
        cluster: Cluster,
        clock: Clock,
        workers: WorkerConnections | None = None,
        new_queue: Callable[[], WorkQueue[Any]] = WorkQueue,
    ) -> None:
        """`workers` must have no connection yet."""
        self.controllers = controllers
        self._clock = clock
        self._workers = workers
        self._new_queue = new_queue
        self._runners = [
            Runner(controller, cluster, clock, new_queue())
            for controller in controllers
            if isinstance(controller, Controller)
        ]
        self._per_worker: dict[str, tuple[WorkerConnection, list[Runner[Any]]]] = {}
        self._launch: Launch | None = None
        self._stops: dict[Runner[Any], Callable[[], object]] = {}
        if workers is not None:
            workers.on_attach(self._attach)
            workers.on_change(self._worker_changed)

    def runners(self) -> Iterator[Runner[Any]]:
        yield from self._runners
        for _, runners in self._per_worker.values():
            yield from runners

    async def run(self) -> None:
        """Runs every controller until it is cancelled."""
        # A worker connects in another task. Its controllers must run in this task's context all the
        # same, because that is where leader election forbids writes after the Lease has expired.
        leading = copy_context()
        async with Tasks() as tasks:

            def launch(runner: Runner[Any]) -> Callable[[], object]:
                name = f"{runner.cluster.client.name}: {runner.controller.name}"
                return leading.copy().run(tasks.spawn, name, runner.run).cancel

            try:
                self.start(launch)
                await forever()
            finally:
                self.stop()

    def start(self, launch: Launch) -> None:
        self._launch = launch
        for runner in list(self.runners()):
            self._stops[runner] = launch(runner)

    def stop(self) -> None:
        self._launch = None
        while self._stops:
            self._stops.popitem()[1]()

    def _attach(self, worker: WorkerConnection) -> None:
        self._detach(worker.name)
        for runner in self._runners:
            runner.watch_worker(worker.cluster)
        runners = [
            Runner(entry.declare(worker), worker.cluster, self._clock, self._new_queue())
            for entry in self.controllers
            if isinstance(entry, PerWorker)
        ]
        self._per_worker[worker.name] = worker, runners
        if self._launch:
            for runner in runners:
                self._stops[runner] = self._launch(runner)

    def _detach(self, name: str) -> None:
        if name in self._per_worker:
            for runner in self._per_worker.pop(name)[1]:
                if stop := self._stops.pop(runner, None):
                    stop()

    def _worker_changed(self, name: str) -> None:
        assert self._workers is not None
        if name in self._per_worker and self._per_worker[name][0] is not self._workers.get(name):
            self._detach(name)
        _, own = self._per_worker.get(name, (None, []))
        notify([runner.worker_changed for runner in (*self._runners, *own)], name)
