"""Renews the Lease from which `kfleet list` and the dashboard learn that the manager runs."""

from functools import partial

import structlog

from dispatcher.api.actions import RequeueAfter
from dispatcher.api.formats.times import format_micro_time
from dispatcher.api.kinds import LEASE
from dispatcher.api.reports.heartbeat import HEARTBEAT_INTERVAL, HEARTBEAT_LEASE
from dispatcher.controller.declaration import Controller
from dispatcher.controller.executor import Context, Executor, Operation
from dispatcher.kube.errors import ApiError
from dispatcher.server.process import Process

_log = structlog.get_logger()


class _Renew:
    """The action that renews the Lease."""


def heartbeat_controller(process: Process) -> Controller[str]:
    return Controller(
        "heartbeat",
        lambda _name, _now: [_Renew(), RequeueAfter(HEARTBEAT_INTERVAL)],
        executor=partial(_HeartbeatExecutor, process),
        on_start=lambda: [HEARTBEAT_LEASE],
        concurrency=1,
    )


class _HeartbeatExecutor(Executor[str]):
    """Does not back off after a failure, and logs a failure only when its cause changes."""

    def __init__(self, process: Process, context: Context[str]) -> None:
        super().__init__(context)
        self._process = process
        self._last_problem = ""

    async def perform(self, key: str, action: Operation | _Renew) -> None:
        if not isinstance(action, _Renew):
            return await super().perform(key, action)
        metadata = {"namespace": self._process.namespace, "name": key}
        renewed = format_micro_time(self.clock.time())
        spec = {"holderIdentity": self._process.identity, "renewTime": renewed}
        try:
            await self.cluster.client.apply(LEASE, {"metadata": metadata, "spec": spec})
            self._last_problem = ""
        except ApiError as error:
            if error.message != self._last_problem:
                _log.warning("cannot renew the heartbeat", cause=error.message)
            self._last_problem = error.message
        return None
