"""Keeps the logs of one pod, from its first started container until it has ended or is gone."""

import asyncio
import time

import structlog

from dispatcher.api.metadata.files import is_transfer_container
from dispatcher.kube.errors import ApiError
from dispatcher.tasks import Tasks, backoff
from manager.archive.logs.container_recorder import ContainerRecorder
from manager.archive.logs.pod_state import PodState

_GIVE_UP_AFTER = 3600.0
"""For how long the end of a deleted pod's log is held in memory, while it cannot be stored."""
_log = structlog.get_logger()


class PodRecorder:
    def __init__(self, pod: PodState, interval: float) -> None:
        self.pod = pod
        self.containers = {
            container["name"]: ContainerRecorder(pod, container["name"], interval)
            for container in pod.summary["containers"]
            if not is_transfer_container(container["name"])
        }

    async def run(self) -> None:
        async with Tasks() as tasks:
            copying = [tasks.spawn("log", each.run) for each in self.containers.values()]
            await asyncio.gather(*copying)
        await self.pod.until(lambda: self.pod.is_over)
        if self.pod.runs:
            await self._close()

    async def _close(self) -> None:
        pod, failures, stored_by = self.pod, 0, time.monotonic() + _GIVE_UP_AFTER
        while True:
            try:
                async with pod.source.streams.turn(), pod.opened() as stored:
                    if not stored.is_closed:
                        stored.summary, stored.is_closed = pod.summary, True
                    await pod.save(stored)
                return
            except ApiError as error:
                failures += 1
                if not pod.is_gone:
                    stored_by = time.monotonic() + _GIVE_UP_AFTER
                elif time.monotonic() > stored_by:
                    where = {"namespace": pod.job.namespace, "pod": pod.name}
                    _log.warning("the end of a log was not kept", **where, cause=error.message)
                    return
            await asyncio.sleep(backoff(failures, 0.2, 30.0))
