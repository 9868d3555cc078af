"""The demo's steps. Each acts as a user would, checks the clusters, and says what it found."""

import time
from collections.abc import Awaitable, Callable, Mapping
from functools import partial

from dispatcher.api import keys
from dispatcher.api.conditions import is_true
from dispatcher.api.kinds import (
    CLUSTER_QUEUE,
    JOB,
    MULTIKUEUE_CLUSTER,
    MULTIKUEUE_CONFIG,
    POD,
    WORKLOAD,
    WORKLOAD_PRIORITY_CLASS,
    Kind,
)
from dispatcher.api.objects import annotations_of, labels_of, uid_of
from dispatcher.api.types import ClusterQueue, Workload
from dispatcher.api.workloads import checks_of, has_quota, is_admitted
from kfleet.sandbox.errors import SandboxError
from kfleet.sandbox.fleet import WORKERS
from kfleet.sandbox.jobs import Jobs
from kfleet.sandbox.manifests import GPU, build
from kfleet.sandbox.queues import Queues
from kfleet.sandbox.waiting import eventually

Step = tuple[str, Callable[[], Awaitable[str]]]

_PREEMPTING = {"preemption": {"withinClusterQueue": "LowerPriority"}}
_PRICED = "priced"
_WAIT = 2


class Scenario:
    def __init__(self, queues: Queues) -> None:
        self._queues = queues
        self._fleet = queues.fleet
        self._namespace = queues.namespace

    @property
    def _jobs(self) -> Jobs:
        return Jobs(self._fleet.manager, self._namespace)

    def steps(self) -> list[Step]:
        return [
            ("Set up one queue that races three workers", self._set_up),
            ("Submit 'first', which needs 4 CPUs", self._run_on_premises),
            ("Submit 'second', which needs 2 CPUs", self._spill_to_the_cloud),
            ("Submit 'third', which needs a GPU", self._wait_for_a_gpu),
            ("Raise the GPU worker's quota", self._raise_the_quota),
            ("Delete 'second' on the manager", self._delete),
            ("Let the others finish", self._finish),
            ("Put a price on the cloud, and submit three Jobs", self._fill_the_cheapest_first),
            ("Submit 'urgent', with every worker full", self._preempt_one),
        ]

    async def _set_up(self) -> str:
        await self._queues.dispatching({"on-prem": 4, "cloud": 2, "gpu": {"cpu": 0, GPU: 0}})
        quotas = [f"{worker} {await self._cpu_quota(worker)}" for worker in WORKERS]
        return f"CPU quota: {', '.join(quotas)}. No worker has GPU quota yet."

    async def _run_on_premises(self) -> str:
        await self._jobs.submit("first", pods=2, requests=2, seconds="forever")
        await self._runs_only_on("first", "on-prem", pods=2)
        fitting = [worker for worker in WORKERS if await self._cpu_quota(worker) >= 4]
        _check(fitting == ["on-prem"], f"the quota of {fitting} holds 4 CPUs")
        return (
            "Runs on on-prem. The first worker to admit a job wins, and only on-prem's quota "
            "holds 4 CPUs. Its Workloads on cloud and gpu are withdrawn."
        )

    async def _spill_to_the_cloud(self) -> str:
        await self._jobs.submit("second", requests=2, seconds="forever")
        await self._runs_only_on("second", "cloud")
        await eventually(
            partial(self._cluster_queue, "on-prem"),
            lambda queue: queue["status"]["flavorsReservation"][0]["resources"][0]["total"] == "4",
            what="on-prem to show its quota as used",
        )
        return "Runs on cloud, as on-prem is full: 4 of 4 CPUs are in use."

    async def _wait_for_a_gpu(self) -> str:
        await self._jobs.submit("third", requests={"cpu": 1, GPU: 1}, seconds="forever")
        workload = await self._jobs.wait_workload("third", _gives_each_worker_s_reason)
        _check(not is_admitted(workload), "'third' was admitted without GPU quota")
        _check(not self._jobs.runs("third"), "'third' ran without GPU quota")
        return f"Is parked with no quota, and says why:\n{checks_of(workload)[0]['message']}"

    async def _raise_the_quota(self) -> str:
        await self._queues.set_quota(self._fleet.workers["gpu"], {"cpu": 4, GPU: 1})
        await self._runs_only_on("third", "gpu")
        return "With 4 CPUs and 1 GPU of quota, gpu admits 'third' and runs it."

    async def _delete(self) -> str:
        await self._jobs.delete("second")
        await self._jobs.stopped("second")
        for kind in (POD, JOB, WORKLOAD):
            await eventually(
                partial(self._fleet.workers["cloud"].client.list, kind, self._namespace),
                lambda found: not found,
                what=f"the {kind.plural} on cloud to go",
            )
        return "Its pod on cloud has stopped, and its Job and Workload there are gone."

    async def _finish(self) -> str:
        pods_by_job = {"first": 2, "third": 1}
        for name in pods_by_job:
            self._jobs.finish(name)
        for name, pods in pods_by_job.items():
            status = (await self._jobs.complete(name))["status"]
            _check(status.get("succeeded") == pods, f"'{name}' has the status {status}")
            _check(self._jobs.ran_once(name, pods), f"'{name}' ran {self._jobs.runs(name)}")
        return "'first' (2/2) and 'third' (1/1) show Complete on the manager. Each pod ran once."

    async def _fill_the_cheapest_first(self) -> str:
        queues = self._queues
        await queues.dispatching({"cloud": 1, "on-prem": 2}, name=_PRICED, worker_spec=_PREEMPTING)
        await self._annotate(MULTIKUEUE_CLUSTER, "cloud", {keys.PRICES: "cpu=0.04"})
        strategy = {keys.STRATEGY: "cheapest-first", keys.STRATEGY_WAIT: f"{_WAIT}s"}
        await self._annotate(MULTIKUEUE_CONFIG, queues.full_name(_PRICED), strategy)
        for name in ("cheap-1", "cheap-2"):
            await self._jobs.submit(name, _PRICED, seconds="forever")
            await self._runs_only_on(name, "on-prem")
        submitted = time.monotonic()
        await self._jobs.submit("spills", _PRICED, seconds="forever")
        await self._runs_only_on("spills", "cloud")
        waited = self._jobs.runs("spills")[0].start - submitted
        _check(waited >= _WAIT, f"'spills' went to the cloud after only {waited:.1f} s")
        return (
            "With the strategy cheapest-first, 'cheap-1' and 'cheap-2' fill on-prem, although "
            f"cloud is listed first and has room. 'spills' goes to cloud after {waited:.1f} s, "
            f"as the wait is {_WAIT} s."
        )

    async def _preempt_one(self) -> str:
        name = self._queues.full_name("urgent")
        urgent = build(WORKLOAD_PRIORITY_CLASS, name, value=100)
        await self._queues.apply(self._fleet.manager, WORKLOAD_PRIORITY_CLASS, urgent)
        await self._jobs.submit(
            "urgent",
            _PRICED,
            seconds="forever",
            labels={keys.PRIORITY_CLASS: name},
            annotations={keys.SPILL_AFTER: "0s"},
        )
        [run] = await self._jobs.running("urgent")
        modest = ("cheap-1", "cheap-2", "spills")
        victims = [name for name in modest if self._jobs.runs(name)[0].outcome != "running"]
        _check(len(victims) == 1, f"'urgent' preempted {victims}, not one Job")
        self._jobs.finish("urgent")
        await self._jobs.running(victims[0])
        await self._annotate(MULTIKUEUE_CLUSTER, "cloud", {keys.PRICES: None})
        return (
            f"Both workers could preempt for it, and the manager lets only {run.cluster} do so. "
            f"The one victim, '{victims[0]}', runs again once 'urgent' has finished."
        )

    async def _annotate(self, kind: Kind, name: str, annotations: Mapping[str, str | None]) -> None:
        patch = {"metadata": {"annotations": annotations}}
        await self._fleet.manager.client.patch(kind, "", name, patch)

    async def _runs_only_on(self, name: str, winner: str, pods: int = 1) -> None:
        await self._jobs.running(name, pods)
        ran_on = self._fleet.history.clusters(self._namespace, name)
        _check(ran_on == [winner], f"'{name}' ran on {', '.join(ran_on)}, not on {winner}")
        await self._jobs.wait(
            name,
            lambda job: (
                annotations_of(job)[keys.CLUSTER] == winner and job["status"]["active"] == pods
            ),
        )
        workload = await self._jobs.wait_workload(name, lambda found: is_true(found, "Admitted"))
        for loser in WORKERS:
            if loser != winner:
                await self._has_no_remote_workload(loser, workload)

    async def _has_no_remote_workload(self, worker: str, workload: Workload) -> None:
        await eventually(
            self._jobs.on(self._fleet.workers[worker]).workloads,
            lambda remotes: (
                uid_of(workload)
                not in [labels_of(remote).get(keys.WORKLOAD_UID) for remote in remotes]
            ),
            what=f"the remote Workload on {worker} to be withdrawn",
        )

    async def _cluster_queue(self, worker: str) -> ClusterQueue:
        client = self._fleet.workers[worker].client
        queue = await client.get(CLUSTER_QUEUE, "", self._queues.full_name())
        if queue is None:
            raise SandboxError(f"{worker} has no ClusterQueue")
        return queue

    async def _cpu_quota(self, worker: str) -> int:
        [group] = (await self._cluster_queue(worker))["spec"]["resourceGroups"]
        return int(group["flavors"][0]["resources"][0]["nominalQuota"])


def _gives_each_worker_s_reason(workload: Workload) -> bool:
    """Both on-prem and cloud have no GPUs at all, and the GPU worker's quota is 0."""
    message = "" if has_quota(workload) else "".join(c["message"] for c in checks_of(workload))
    return all(f"{worker}: " in message for worker in WORKERS) and message.count(GPU) >= 3


def _check(holds: bool, problem: str) -> None:
    if not holds:
        raise SandboxError(problem)
