"""Renews the Lease from which `kfleet list` and the dashboard learn that the manager runs."""

import asyncio
import time

import structlog

from dispatcher.api.formats.times import format_micro_time
from dispatcher.api.kinds import LEASE
from dispatcher.api.reports.heartbeat import HEARTBEAT_INTERVAL, HEARTBEAT_LEASE
from dispatcher.kube.errors import ApiError
from dispatcher.server.process import Process

_log = structlog.get_logger()


def setup(process: Process) -> None:
    metadata = {"namespace": process.namespace, "name": HEARTBEAT_LEASE}

    async def renew() -> None:
        last_problem = ""
        while True:
            spec = {"holderIdentity": process.identity, "renewTime": format_micro_time(time.time())}
            try:
                await process.cluster.client.apply(LEASE, {"metadata": metadata, "spec": spec})
                last_problem = ""
            except ApiError as error:
                if error.message != last_problem:
                    _log.warning("cannot renew the heartbeat", cause=error.message)
                last_problem = error.message
            await asyncio.sleep(HEARTBEAT_INTERVAL)

    process.when_leading("heartbeat", renew)
