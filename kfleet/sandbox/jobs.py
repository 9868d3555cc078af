"""Submits the Jobs of one namespace, and waits for what becomes of them."""

from collections.abc import Callable
from typing import Any

from dispatcher.api.conditions import is_true
from dispatcher.api.kinds import JOB, WORKLOAD
from dispatcher.api.objects import controller_of, status_of
from dispatcher.api.types import Job, Workload
from kfleet.sandbox.cluster import SandboxCluster
from kfleet.sandbox.fake_kubelet.history import PodRun
from kfleet.sandbox.manifests import build_job
from kfleet.sandbox.queues import DEFAULT_QUEUE
from kfleet.sandbox.waiting import NeverHappenedError, describe, eventually

_TIMEOUT = 30.0


class Jobs:
    def __init__(self, cluster: SandboxCluster, namespace: str) -> None:
        self.cluster = cluster
        self.namespace = namespace

    def on(self, cluster: SandboxCluster) -> "Jobs":
        return Jobs(cluster, self.namespace)

    async def submit(self, name: str, queue: str = DEFAULT_QUEUE, **options: Any) -> Job:
        """Creates a Job. The options are those of `build_job`."""
        job = build_job(self.namespace, name, queue, **options)
        return await self.cluster.client.create(JOB, job)

    async def get(self, name: str) -> Job | None:
        return await self.cluster.client.get(JOB, self.namespace, name)

    async def delete(self, name: str) -> None:
        await self.cluster.client.delete(JOB, self.namespace, name)

    async def workloads(self) -> list[Workload]:
        return await self.cluster.client.list(WORKLOAD, self.namespace)

    async def workload(self, name: str) -> Workload | None:
        """The Workload that the Job of this name owns."""
        for workload in await self.workloads():
            if (controller_of(workload) or {}).get("name") == name:
                return workload
        return None

    async def wait(
        self, name: str, holds: Callable[[Job], object], timeout: float = _TIMEOUT
    ) -> Job:
        job: Job = await self._until(name, lambda: self.get(name), holds, timeout, "its state")
        return job

    async def wait_workload(
        self, name: str, holds: Callable[[Workload], object] = bool, timeout: float = _TIMEOUT
    ) -> Workload:
        workload: Workload = await eventually(
            lambda: self.workload(name),
            lambda found: found and holds(found),
            timeout=timeout,
            what=f"the Workload of Job {name} on {self.cluster.name}",
        )
        return workload

    async def complete(self, name: str, timeout: float = _TIMEOUT) -> Job:
        return await self.wait(name, lambda job: is_true(job, "Complete"), timeout)

    async def failed(self, name: str, timeout: float = _TIMEOUT) -> Job:
        return await self.wait(name, lambda job: is_true(job, "Failed"), timeout)

    async def running(
        self, name: str, pods: int = 1, *, cluster: str = "", timeout: float = _TIMEOUT
    ) -> list[PodRun]:
        """Waits until exactly `pods` of the Job's pods run, on `cluster` or anywhere."""
        runs: list[PodRun] = await self._until(
            name,
            lambda: self.cluster.history.running(self.namespace, name, cluster=cluster),
            lambda found: len(found) == pods,
            timeout,
            f"{pods} running pods",
        )
        return runs

    async def stopped(self, name: str, *, cluster: str = "", timeout: float = _TIMEOUT) -> None:
        await self.running(name, 0, cluster=cluster, timeout=timeout)

    def runs(self, name: str = "") -> list[PodRun]:
        return self.cluster.history.runs(self.namespace, name)

    def ran_once(self, name: str, pods: int = 1) -> bool:
        return self.cluster.history.ran_once(self.namespace, name, pods)

    def finish(self, name: str, exit_code: int = 0) -> None:
        """Has every running pod of the Job exit now, wherever it is."""
        for run in self.cluster.history.running(self.namespace, name):
            run.finish(exit_code)

    async def _until(
        self,
        name: str,
        read: Callable[[], Any],
        holds: Callable[[Any], object],
        timeout: float,
        what: str,
    ) -> Any:
        """Like `eventually`, but a failure also shows the Workload, which says why a Job waits."""
        try:
            return await eventually(
                read,
                lambda value: value is not None and holds(value),
                timeout=timeout,
                what=f"Job {name} on {self.cluster.name} to reach {what}",
            )
        except NeverHappenedError as error:
            if not self.cluster.processes:
                raise
            workload = await self.workload(name)
            status = describe(status_of(workload) if workload else {})
            raise NeverHappenedError(f"{error}\nIts Workload's status: {status}") from None
