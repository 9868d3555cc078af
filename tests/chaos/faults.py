"""What goes wrong, and when. Each cluster has one fault at a time, on a schedule of its own."""

import asyncio
import re
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from dispatcher.api.kinds import WORKLOAD
from dispatcher.kube.errors import ApiError
from kfleet.sandbox.manifests import build
from kfleet.sandbox.waiting import eventually
from tests.e2e.support import run_kfleet

LOST_TIMEOUT = 20
WORKER_QUOTA = 60
MANAGER_QUOTA = 170
_NOTICING_A_LOSS = 8

_WORKER_FAULTS = {
    "short cut": 4,
    "short silence": 3,
    "long cut": 1,
    "long silence": 1,
    "cut and release": 1,
    "dropped connections": 3,
    "killed agent": 3,
    "restarted API server": 1,
    "preemption": 4,
}
_MANAGER_FAULTS = {"killed manager": 5, "restarted API server": 1, "preemption": 2}


@dataclass(frozen=True)
class Outage:
    cluster: str
    start: float
    end: float


class Faults:
    def __init__(self, namespace, manager):
        self.manager = manager
        self.namespace = namespace
        self.counts = Counter()
        self.outages = []
        self.released = set()
        """The workers and Jobs that the administrator has released."""
        self.spare_the_manager = False
        """Set for the last part of a run, over which one process's memory is followed."""
        self.over = asyncio.Event()

    async def afflict_the_archive(self, random):
        while not await self._ends_within(random.uniform(5, 25)):
            self.counts["killed archive"] += 1
            await self.manager.archive.kill()
            await asyncio.sleep(random.uniform(0, 12))
            await self.manager.archive.start()

    async def afflict(self, cluster, random, is_manager):
        weights = _MANAGER_FAULTS if is_manager else _WORKER_FAULTS
        # Dealt like cards, so that even a short run meets the rare faults.
        deck = []
        while not await self._ends_within(random.uniform(2, 9)):
            if not deck:
                deck = [name for name, weight in weights.items() for _ in range(weight)]
                random.shuffle(deck)
            fault = deck.pop()
            if is_manager and self.spare_the_manager and fault != "preemption":
                continue
            self.counts[f"{fault} ({'manager' if is_manager else 'worker'})"] += 1
            start = time.monotonic()
            await self._inflict(fault, cluster, random, is_manager)
            if not is_manager and fault != "preemption":
                self.outages.append(Outage(cluster.name, start, time.monotonic()))

    async def _inflict(self, fault, cluster, random, is_manager):
        if fault.startswith("killed"):
            await cluster.process.kill()
            await asyncio.sleep(random.uniform(0, 1))
            await cluster.process.start()
        elif fault == "restarted API server":
            await cluster.restart_api_server()
        elif fault == "dropped connections":
            cluster.link.drop_connections()
        elif fault == "cut and release":
            cluster.link.cut()
            await asyncio.sleep(_NOTICING_A_LOSS)
            await self._release(cluster.name)
            cluster.link.restore()
        elif fault == "preemption":
            await self._preempt(cluster, MANAGER_QUOTA if is_manager else WORKER_QUOTA, random)
        else:
            (cluster.link.cut if fault.endswith("cut") else cluster.link.silence)()
            long = fault.startswith("long")
            await asyncio.sleep(LOST_TIMEOUT + 14 if long else random.uniform(0.5, 6))
            cluster.link.restore()

    async def _release(self, worker):
        """A rash administrator, as the worker's pods still run. The manager may be away, too."""
        words = ("cluster", "lost", worker, "--yes", "--timeout", "10s")
        done = await run_kfleet(*words, "--kubeconfig", self.manager.kubeconfig)
        listed = re.findall(r"^\S+ +(?:job/)?(job-\d+) ", done.stdout, re.MULTILINE)
        self.released |= {(worker, name) for name in listed}

    async def _preempt(self, cluster, quota, random):
        """An urgent Workload takes nearly all of the queue for a moment."""
        container = {"name": "main", "resources": {"requests": {"cpu": str(quota - 6)}}}
        pod_set = {"name": "main", "count": 1, "template": {"spec": {"containers": [container]}}}
        spec = {"queueName": "user-queue", "priority": 1000, "podSets": [pod_set]}
        with suppress(ApiError):
            await cluster.client.create(
                WORKLOAD, build(WORKLOAD, "urgent", self.namespace, spec=spec)
            )
        await asyncio.sleep(random.uniform(1, 3))
        await eventually(
            lambda: cluster.client.delete(WORKLOAD, self.namespace, "urgent"), lambda _: True
        )

    async def _ends_within(self, seconds):
        with suppress(TimeoutError):
            await asyncio.wait_for(self.over.wait(), seconds)
        return self.over.is_set()
