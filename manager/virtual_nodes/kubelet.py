"""Answers the API server's requests to the kubelets of virtual Nodes, from the real pods."""

import time
from collections.abc import Awaitable, Callable
from functools import partial

from aiohttp import web

from dispatcher.api import keys
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import POD
from dispatcher.api.objects import annotations_of, key_of, name_of
from dispatcher.api.types import Pod
from dispatcher.controller.cluster import Cluster
from dispatcher.integrations.pods import is_live
from dispatcher.kube.client import path_of
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.core.remote_objects import run_of
from manager.apiserver.pod_access.targets import Target
from manager.apiserver.pod_access.tunnels import Tunnels
from manager.apiserver.requests import LOG_OPTIONS, bad_request, checked, worker_errors
from manager.apiserver.runs import Runs
from manager.apiserver.streams import relay
from manager.virtual_nodes.callers import Callers
from manager.virtual_nodes.remote_pods import RemotePods

_Handler = Callable[[web.Request, Pod], Awaitable[web.StreamResponse]]

_LOG_OPTIONS = (
    *("follow", "previous", "timestamps", "stream"),
    *("sinceSeconds", "sinceTime", "tailLines", "limitBytes"),
)
_STREAMS = {"input": "stdin", "output": "stdout", "error": "stderr", "tty": "tty"}
"""The kubelet's names for a command's streams, and the API server's."""
_SOMEONE = "A client of the API server"
"""The API server does not tell a kubelet who asks. Its audit log does."""


class Kubelet:
    def __init__(
        self,
        cluster: Cluster,
        callers: Callers,
        remote_pods: RemotePods,
        tunnels: Tunnels,
        runs: Runs,
    ) -> None:
        self._cluster = cluster
        self._callers = callers
        self._remote_pods = remote_pods
        self._tunnels = tunnels
        self._runs = runs

    def app(self) -> web.Application:
        table: list[tuple[str, _Handler]] = [
            ("/containerLogs/{namespace}/{pod}/{container}", self._log),
            ("/exec/{namespace}/{pod}/{container}", partial(self._run, "exec")),
            ("/attach/{namespace}/{pod}/{container}", partial(self._run, "attach")),
            ("/portForward/{namespace}/{pod}", self._forward),
        ]
        app = web.Application()
        app.router.add_get("/healthz", partial(self._answer, None))
        app.add_routes(web.route("*", path, partial(self._answer, use)) for path, use in table)
        return app

    async def _answer(self, handler: _Handler | None, request: web.Request) -> web.StreamResponse:
        try:
            await self._callers.check(request)
        except ApiError as error:
            return _failure(error.status if error.status in (401, 403) else 500, error)
        if handler is None:
            return web.Response(text="ok")
        try:
            path = request.match_info
            mirror = await self._cluster.client.get(POD, path["namespace"], path["pod"])
            if mirror is None:
                raise bad_request(f"there is no pod {path['pod']}")
            return await handler(request, mirror)
        except ApiError as error:
            # With any other status, the API server replaces the message with one of its own.
            return _failure(400 if 400 <= error.status < 500 else 500, error)

    async def _log(self, request: web.Request, mirror: Pod) -> web.StreamResponse:
        options = {name: request.query[name] for name in _LOG_OPTIONS if name in request.query}
        options["container"] = request.match_info["container"]
        # Only a node keeps an earlier container's log apart, or counts bytes.
        needs_node = options.get("previous") == "true" or "limitBytes" in options
        with self._tunnels.held_by(_holder(mirror)):
            if (is_live(mirror) or needs_node) and (target := await self._remote_pods.find(mirror)):
                path = path_of(POD, *key_of(mirror), "log")
                with worker_errors(target.worker):
                    opening = target.client.stream(path, params=options, resource="pods/log")
                    async with opening as chunks:
                        return await relay(request, chunks)
            return await self._kept_log(request, mirror, options)

    async def _kept_log(
        self, request: web.Request, mirror: Pod, options: dict[str, str]
    ) -> web.StreamResponse:
        """The log of a pod that has ended, from the archive or else from its worker."""
        placed, run = self._remote_pods.job(mirror), run_of(mirror)
        namespace, name = key_of(placed.job)
        query = {"kind": placed.job_kind.kind.name, "attempt": str(run[1] if run else 0)}
        query |= {option: options[option] for option in LOG_OPTIONS if option in options}
        if seconds := options.get("sinceSeconds"):
            query["sinceTime"] = format_time(max(0, time.time() - int(seconds)))
        if uid := annotations_of(mirror).get(keys.REMOTE_UID):
            query["podUID"] = uid
        path = {"namespace": namespace, "name": name, "pod": name_of(mirror)}
        return await self._runs.log(request, checked(path, query, tuple(query)))

    async def _run(self, subresource: str, request: web.Request, mirror: Pod) -> web.Response:
        target, asked = await self._target(mirror), request.query
        command = asked.getall("command", [])
        query = [
            target.container(request.match_info["container"]),
            *(("command", word) for word in command),
            *((theirs, "true") for ours, theirs in _STREAMS.items() if asked.get(ours) == "1"),
        ]
        what = f"ran {command[0][:200]} in" if command else "attached to"
        return await self._relay(request, target, subresource, query, subresource.title(), what)

    async def _forward(self, request: web.Request, mirror: Pod) -> web.Response:
        """With SPDY there is no port in the query, as each stream names its own."""
        ports = ",".join(request.query.getall("port", []))
        query, target = [("ports", ports)] if ports else [], await self._target(mirror)
        return await self._relay(
            request, target, "portforward", query, "PortForward", "forwarded a port to"
        )

    async def _target(self, mirror: Pod) -> Target:
        if target := await self._remote_pods.find(mirror):
            return target
        raise bad_request(f"pod {name_of(mirror)} is gone from its worker")

    async def _relay(
        self,
        request: web.Request,
        target: Target,
        subresource: str,
        query: list[tuple[str, str]],
        reason: str,
        what: str,
    ) -> web.Response:
        record = partial(self._cluster.record, target.event(reason, f"{_SOMEONE} {what}"))
        holder = _holder(target.pod)
        return await self._tunnels.relay(request, holder, target, subresource, query, record)


def _holder(pod: Pod) -> str:
    """The user is not known here, so the limit for one user applies to each namespace."""
    return f"namespace {key_of(pod)[0]}"


def _failure(status: int, error: ApiError) -> web.Response:
    response = web.Response(status=status, text=error.message)
    response.force_close()
    return response
