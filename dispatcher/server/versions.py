"""Publishes the versions of this process and of its workers in a ConfigMap that users may read."""

import asyncio
from collections.abc import Callable

import orjson
import structlog

from dispatcher import __version__
from dispatcher.api.kinds import CONFIG_MAP
from dispatcher.api.objects import Json
from dispatcher.api.reports.heartbeat import HEARTBEAT_LEASE
from dispatcher.integrations.registry import declared_kinds
from dispatcher.kube.errors import ApiError
from dispatcher.server.process import Process
from dispatcher.server.rbac.shipped_roles import VERSIONS

_LOOK_SECONDS = 1.0
_RETRY_SECONDS = 30.0


def publish_versions(process: Process, workers: Callable[[], Json] = dict) -> None:
    async def publish() -> None:
        published = None
        while True:
            listed = orjson.dumps(workers(), option=orjson.OPT_SORT_KEYS).decode()
            data = {"role": process.role, "version": __version__, "workers": listed}
            if process.role == "manager":
                # Tells commands to expect a heartbeat. A rollback to 0.1.0 removes the key again.
                data["heartbeat"] = HEARTBEAT_LEASE
            if declared := [job_kind.definition for job_kind in declared_kinds()]:
                data["jobKinds"] = orjson.dumps(declared).decode()
            try:
                if data != published:
                    metadata = {"namespace": process.namespace, "name": VERSIONS}
                    body = {"metadata": metadata, "data": data}
                    await process.cluster.client.apply(CONFIG_MAP, body)
                    published = data
            except ApiError as error:
                structlog.get_logger().warning("cannot publish the versions", error=str(error))
                await asyncio.sleep(_RETRY_SECONDS)
            await asyncio.sleep(_LOOK_SECONDS)

    process.when_leading("versions", publish)
