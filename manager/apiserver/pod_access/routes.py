"""The routes of `runs/exec`, `runs/portforward`, `runs/metrics` and `runfiles/exec`.

A stream is opened with POST even for WebSocket, so that RBAC asks for `create`. A role that may
only read can then never give a shell.
"""

import shlex
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial

import orjson
from aiohttp import web

from dispatcher.api import keys
from dispatcher.api.actions import event
from dispatcher.api.kinds import JOB
from dispatcher.api.objects import Json, key_of
from dispatcher.api.reports.pod_access import (
    FILE_ACTIONS,
    POD_METRICS,
    RUN_FILES,
    file_command,
    summarize_usage,
)
from dispatcher.api.reports.runs import MAX_PODS, RUN
from dispatcher.controller.cluster import Cluster
from dispatcher.kube.errors import ApiError
from dispatcher.kube.pod_exec import stream_options
from dispatcher.multicluster.core.remote_objects import run_of
from manager.apiserver.front_proxy import Authenticator, client_certificate
from manager.apiserver.pod_access.targets import PlacedJob, Target, Targets, access_errors
from manager.apiserver.pod_access.tunnels import Tunnels
from manager.apiserver.requests import bad_request, checked
from manager.apiserver.streams import RequestLimiter

RESOURCES = (
    (f"{RUN.plural}/exec", RUN, ["create"]),
    (f"{RUN.plural}/portforward", RUN, ["create"]),
    (f"{RUN.plural}/metrics", RUN, ["get"]),
    (f"{RUN_FILES.plural}/exec", RUN_FILES, ["create"]),
)
"""For discovery: the name, the kind and the verbs."""

_NAMESPACE = f"/apis/{RUN.api_version}/namespaces/{{namespace}}"
_FREE_TEXT = ("command", "path")
_MAX_PORT = 65535
_SHOWN = 200


@dataclass(frozen=True, slots=True)
class _Call:
    request: web.Request
    user: str
    query: dict[str, str]
    placed: PlacedJob

    def required(self, name: str) -> str:
        value = self.request.query.get(name, "")
        if not value or "\0" in value:
            raise bad_request(f"give the parameter {name}")
        return value


_Handler = Callable[[_Call], Awaitable[web.Response]]


class PodAccess:
    def __init__(
        self, cluster: Cluster, authenticator: Authenticator, targets: Targets, tunnels: Tunnels
    ) -> None:
        self._cluster = cluster
        self._authenticator = authenticator
        self._targets = targets
        self._tunnels = tunnels
        self._limiter = RequestLimiter()

    def routes(self) -> list[web.RouteDef]:
        run, files = (f"{_NAMESPACE}/{kind.plural}/{{name}}" for kind in (RUN, RUN_FILES))
        table: list[tuple[str, str, _Handler, tuple[str, ...]]] = [
            ("POST", f"{run}/exec", self._exec, ("pod", "container", "command", "stdin", "tty")),
            ("POST", f"{run}/portforward", self._forward, ("pod", "ports")),
            ("POST", f"{files}/exec", self._files, ("pod", "container", "action", "path")),
            ("GET", f"{run}/metrics", self._metrics, ()),
        ]
        return [
            web.route(method, path, partial(self._answer, handler, ("kind", *allowed)))
            for method, path, handler, allowed in table
        ]

    async def _answer(
        self, handler: _Handler, allowed: tuple[str, ...], request: web.Request
    ) -> web.Response:
        try:
            user = self._authenticator.user_of(request)
            free = set(_FREE_TEXT).intersection(allowed)
            given = {name: value for name, value in request.query.items() if name not in free}
            query = checked(request.match_info, given, allowed)
            placed = self._targets.job(
                query["namespace"], query["name"], query.get("kind", JOB.name)
            )
            return await handler(_Call(request, user, query, placed))
        except ApiError as error:
            status = {"kind": "Status", "apiVersion": "v1", "status": "Failure"}
            details = {"code": error.status, "reason": error.reason, "message": error.message}
            response = _json(status | details, error.status)
            if "Upgrade" in request.headers or client_certificate(request) is None:
                response.force_close()
            return response

    async def _exec(self, call: _Call) -> web.Response:
        # The arguments stay out of the Event, because they may hold a secret.
        what = f"ran {shlex.quote(call.required('command')[:_SHOWN])} in"
        stdin, tty = (call.query.get(name) == "true" for name in ("stdin", "tty"))
        command = call.request.query.getall("command")
        return await self._run(call, command, "Exec", what, stdin=stdin, tty=tty)

    async def _files(self, call: _Call) -> web.Response:
        action, path = FILE_ACTIONS.get(call.required("action")), call.required("path")
        if action is None:
            raise bad_request(f"action must be one of {', '.join(FILE_ACTIONS)}")
        what = {"read": "copied {} from", "write": "copied into {} of", "is-folder": "tested {} in"}
        return await self._run(
            call,
            file_command(action, path),
            "Copy",
            what[action].format(shlex.quote(path[:_SHOWN])),
            stdin=action == "write",
            tty=False,
        )

    async def _run(
        self, call: _Call, command: Sequence[str], reason: str, what: str, *, stdin: bool, tty: bool
    ) -> web.Response:
        target = await self._target(call)
        query = [
            target.container(call.required("container")),
            *(("command", word) for word in command),
            *stream_options(stdin=stdin, tty=tty),
        ]
        return await self._relay(call, target, "exec", query, reason, what)

    async def _forward(self, call: _Call) -> web.Response:
        port = call.required("ports")
        if not 0 < int(port) <= _MAX_PORT:
            raise bad_request(f"ports must be one port from 1 to {_MAX_PORT}")
        target, what = await self._target(call), f"connected to port {port} of"
        return await self._relay(
            call, target, "portforward", [("ports", port)], "PortForward", what
        )

    async def _target(self, call: _Call) -> Target:
        return await self._targets.pod(call.placed, call.required("pod"))

    async def _relay(
        self,
        call: _Call,
        target: Target,
        subresource: str,
        query: Sequence[tuple[str, str]],
        reason: str,
        what: str,
    ) -> web.Response:
        record = partial(self._cluster.record, target.event(reason, f"{call.user} {what}"))
        return await self._tunnels.relay(
            call.request, call.user, target, subresource, query, record
        )

    async def _metrics(self, call: _Call) -> web.Response:
        placed, pods = call.placed, list[Json]()
        namespace, name = key_of(placed.job)
        with self._limiter.held_by(call.user):
            for worker, runs in placed.runs.items():
                client = self._targets.client(worker)
                labels = f"{keys.WORKLOAD_UID} in ({','.join(uid for uid, _ in sorted(runs))})"
                with access_errors(worker, "metrics"):
                    try:
                        listed = await client.list(POD_METRICS, namespace, labels=labels)
                    except ApiError as error:
                        if error.status not in (404, 503):
                            raise
                        raise bad_request("no metrics-server answers there") from None
                pods += [
                    summarize_usage(metrics) | {"worker": worker}
                    for metrics in listed
                    if run_of({"metadata": metrics["metadata"]}) in runs
                ]
        message = f"{call.user} read the resource usage of the job's pods"
        self._cluster.record(event(placed.job_kind.kind, placed.job, "Top", message))
        header = {"apiVersion": RUN.api_version, "kind": RUN.name}
        metadata = {"namespace": namespace, "name": name}
        omitted = max(0, len(pods) - MAX_PODS)
        return _json(
            {**header, "metadata": metadata, "pods": pods[:MAX_PODS], "omittedPods": omitted}
        )


def _json(body: Json, status: int = 200) -> web.Response:
    return web.Response(body=orjson.dumps(body), status=status, content_type="application/json")
