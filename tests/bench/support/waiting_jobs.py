"""A backlog on one cluster: a queue whose quota is all taken, and Jobs that wait behind that."""

import os
import time
from contextlib import asynccontextmanager
from unittest.mock import patch

from dispatcher.api.conditions import find_condition
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.workloads import QUOTA_RESERVED, has_quota
from kfleet.sandbox.jobs import Jobs
from kfleet.sandbox.queues import Queues
from kfleet.sandbox.waiting import eventually
from tests.bench.support.load import submit_all, wait_unless_stalled
from tests.bench.support.meters import first_seen, settled_writes

_NAMESPACE = "backlog"
_CPUS = 100
_GO_MEMORY = "6GiB"
"""The sandbox's usual limit would have an API server with so many objects collect all the time."""


class Backlog:
    def __init__(self, arena):
        self.cluster = arena.fleet.manager
        self.controller = arena.controllers[self.cluster.name]
        self._jobs = Jobs(self.cluster, _NAMESPACE)

    async def fill(self, count):
        """Seconds from the first submission until each Job has its Workload and a reason."""
        await self.cluster.create_namespace(_NAMESPACE)
        queue = await Queues(None, _NAMESPACE).local(self.cluster, _CPUS)
        await self._jobs.submit("first", queue, requests=_CPUS, seconds="forever")
        await self._jobs.running("first")
        async with first_seen([self.cluster], WORKLOAD, _NAMESPACE, _has_reason) as explained:
            start = time.monotonic()
            await submit_all([self.cluster], _NAMESPACE, queue, count, _over_half_the_quota)
            await wait_unless_stalled(explained, count)
        assert len(explained) == count, f"only {len(explained)} of {count} Jobs got a reason"
        await settled_writes([self.cluster])
        return max(explained.values()) - start

    async def restart(self):
        """Seconds from the program's start to its next admission. Room came while it was down."""
        async with first_seen([self.cluster], WORKLOAD, _NAMESPACE, _has_quota) as admitted:
            await self.controller.stop()
            self._jobs.finish("first")
            await self._jobs.complete("first")
            start = time.monotonic()
            await self.controller.start()
            await eventually(lambda: len(admitted) > 1, timeout=300, what="the next admission")
        return max(admitted.values()) - start


@asynccontextmanager
async def backlog_of(contestant):
    with patch.dict(os.environ, GOMEMLIMIT=_GO_MEMORY):
        async with contestant(workers=()) as arena:
            yield Backlog(arena)


def _over_half_the_quota(number):
    """Gives each Job a different size, as Kueue explains only one of identical Workloads."""
    return {"requests": {"cpu": f"{500 * _CPUS + 1 + number}m"}, "seconds": "forever"}


def _has_reason(stored):
    condition = find_condition(stored.load(), QUOTA_RESERVED)
    return condition and condition["status"] == "False" and condition["message"]


def _has_quota(stored):
    return b'"admission"' in stored.raw and has_quota(stored.load())
