"""The fake kubelet: it runs no container, but reports pods as a real one would.

Each pod has one task, which wakes when the pod changes or its time is up. As on a real node, a
pod goes on running and ending while its API server is down; only the reports wait.
"""

import asyncio
import math
import time
from contextlib import suppress
from pathlib import Path

import structlog

from dispatcher.api.keys import HOSTNAME, VIRTUAL_NODE
from dispatcher.api.kinds import NODE, POD
from dispatcher.api.metadata.mirrors import worker_of
from dispatcher.api.objects import (
    Json,
    annotations_of,
    controller_of,
    finalizers_of,
    is_deleting,
    key_of,
    labels_of,
    status_of,
    uid_of,
)
from dispatcher.api.store import Stored
from dispatcher.api.types import Pod
from dispatcher.controller.cluster import Cluster
from dispatcher.kube.client import Client, path_of
from dispatcher.kube.errors import ApiError
from dispatcher.tasks import cancel
from kfleet.sandbox.fake_kubelet import pod_status
from kfleet.sandbox.fake_kubelet.history import History, Outcome, PodRun
from kfleet.sandbox.fake_kubelet.local_pod import LocalPod, has_command
from kfleet.sandbox.fake_kubelet.pod_exec import ExecServer
from kfleet.sandbox.fake_kubelet.pod_logs import LogServer, PodLog
from kfleet.sandbox.fake_kubelet.pod_script import PodScript, completion_index, read_script
from kfleet.sandbox.servers.children import LOOPBACK

NODE_NAME = "sandbox-node"

_RETRY_SECONDS = 0.25
_RESTART_SECONDS = 1.0
_REMOVAL_SECONDS = 2.0
_EXIT_ON_SIGTERM = 143
_EXIT_ON_SIGKILL = 137
_UNTIL_IT_EXITS = PodScript(run_seconds=math.inf, stop_seconds=math.inf)

log = structlog.get_logger()


class Kubelet:
    """Binds and runs every pod of one cluster, on whichever Node, and serves the pods' logs."""

    def __init__(self, cluster_name: str, client: Client, history: History) -> None:
        self.cluster_name = cluster_name
        self.client = client
        self.history = history
        self.binds_pods = True
        """Turn off to leave unbound pods pending, or to a real scheduler."""
        self.command_folder: Path | None = None
        """Set it to have pods' commands run as local processes, with their volumes in there."""
        self._pods: dict[str, _FakePod] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._cluster = Cluster(client)
        self._logs = LogServer(self._log_of, ExecServer(self._local_pod_of).routes())
        self._announced: set[str] = set()

    async def start(self, certificate_file: Path, key_file: Path) -> None:
        await self._logs.start(certificate_file, key_file)
        await self.client.create(NODE, _node())
        await self.announce(NODE_NAME)
        self._cluster.watch(POD).on_change(self._on_change)
        self._keep(asyncio.create_task(self._cluster.run()))
        await self._cluster.synced()

    async def stop(self) -> None:
        await cancel(*self._tasks)
        await self._logs.stop()

    async def announce(self, node: str) -> None:
        """Tells the API server where to ask for the logs of this Node's pods."""
        if node and node not in self._announced:
            self._announced.add(node)
            endpoints = {"daemonEndpoints": {"kubeletEndpoint": {"Port": self._logs.port.number}}}
            try:
                await self.client.patch(NODE, "", node, {"status": endpoints}, subresource="status")
            except ApiError:
                self._announced.discard(node)

    def _find(self, namespace: str, name: str) -> "_FakePod | None":
        stored = self._cluster.view.store(POD).get((namespace, name))
        return self._pods.get(stored.uid) if stored else None

    def _log_of(self, namespace: str, name: str) -> PodLog | None:
        return fake.log if (fake := self._find(namespace, name)) else None

    def _local_pod_of(self, namespace: str, name: str) -> LocalPod | None:
        return fake.local if (fake := self._find(namespace, name)) else None

    def reconsider(self) -> None:
        """Looks at every pod again, as is needed after turning `binds_pods` on."""
        for stored in self._cluster.view.store(POD):
            self._on_change(stored, stored)

    def _on_change(self, old: Stored | None, new: Stored | None) -> None:
        if old and (new is None or new.uid != old.uid) and old.uid in self._pods:
            self._pods.pop(old.uid).vanish()
        if new is None:
            return
        pod = new.load()
        if fake := self._pods.get(new.uid):
            fake.observe(pod)
        elif self._is_ours(pod):
            fake = self._pods[new.uid] = _FakePod(self, pod)
            self._keep(asyncio.create_task(fake.run()))

    def _is_ours(self, pod: Pod) -> bool:
        spec = pod["spec"]
        if worker_of(pod) or VIRTUAL_NODE in (spec.get("nodeSelector") or {}):
            return False
        return bool(spec.get("nodeName")) or (self.binds_pods and not spec.get("schedulingGates"))

    def _keep(self, task: asyncio.Task[None]) -> None:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


class _FakePod:
    def __init__(self, kubelet: Kubelet, pod: Pod) -> None:
        self._kubelet = kubelet
        self._pod = pod
        self._path = path_of(POD, *key_of(pod))
        self.local = self._local_pod()
        self._script = _UNTIL_IT_EXITS if self.local else read_script(pod)
        self._changed = asyncio.Event()
        if self.local and self.local.has_files:
            self.local.on_change = self._changed.set
        self._gone = False
        self._exit_at = math.inf
        self._exit_code = self._script.exit_code
        self._kill_at = math.inf
        self._kill_code = _EXIT_ON_SIGKILL
        self._restarts = 0
        self.log: PodLog | None = None
        self._unprinted = list(self._script.output)
        self._reporting: asyncio.Task[None] | None = None

    def _local_pod(self) -> LocalPod | None:
        kubelet, namespace = self._kubelet, key_of(self._pod)[0]
        if kubelet.command_folder is None or not has_command(self._pod):
            return None
        return LocalPod(
            self._pod,
            lambda kind, name: kubelet.client.get(kind, namespace, name),
            kubelet.command_folder,
            lambda container, text: self.log.write(container, text) if self.log else None,
        )

    def observe(self, pod: Pod) -> None:
        self._pod = pod
        if is_deleting(pod):
            if self.local:
                self.local.terminate()
            grace = pod["metadata"].get("deletionGracePeriodSeconds", 0)
            kill_at = time.monotonic() + min(grace, self._script.stop_seconds)
            if kill_at < self._kill_at:
                self._kill_at = kill_at
                in_time = self._script.stop_seconds <= grace
                self._kill_code = _EXIT_ON_SIGTERM if in_time else _EXIT_ON_SIGKILL
        self._changed.set()

    def vanish(self) -> None:
        self._gone = True
        self._kill_at = min(self._kill_at, time.monotonic())
        self._changed.set()

    def finish(self, exit_code: int = 0) -> None:
        self._exit_at, self._exit_code = time.monotonic(), exit_code
        self._changed.set()

    def say(self, text: str) -> None:
        if self.log:
            self.log.write(self._pod["spec"]["containers"][0]["name"], f"{text}\n")

    async def run(self) -> None:
        if status_of(self._pod).get("phase") not in ("Succeeded", "Failed"):
            if await self._take():
                await self._run()
            else:
                await self._report_end(time.time(), _EXIT_ON_SIGKILL)
        while not (self._gone or is_deleting(self._pod)):
            await self._sleep(math.inf)
        if not self._pod["metadata"].get("deletionGracePeriodSeconds"):
            await self._wait_for_removal()
        options = {"gracePeriodSeconds": 0, "preconditions": {"uid": uid_of(self._pod)}}
        await self._write("DELETE", "", options)

    async def _wait_for_removal(self) -> None:
        """Waits for the API server to remove a pod with no grace period, unless it crashes."""
        while not self._gone and finalizers_of(self._pod):
            await self._sleep(math.inf)
        deadline = time.monotonic() + _REMOVAL_SECONDS
        while not self._gone and time.monotonic() < deadline:
            await self._sleep(deadline)

    async def _take(self) -> bool:
        """Binds the pod, which gives it a grace period. Returns whether it is still to run."""
        instant = self._script.run_seconds == 0 and not self._restarts_after(self._exit_code)
        # Only a bound pod has logs, too. One with nothing to show is spared that write.
        if not ((instant and not self._script.output) or self._pod["spec"].get("nodeName")):
            metadata = {"name": key_of(self._pod)[1], "uid": uid_of(self._pod)}
            binding = {
                "metadata": metadata,
                "target": {"kind": "Node", "name": _node_for(self._pod)},
            }
            if not await self._write("POST", "/binding", binding):
                # It was deleted, or is bound already: the watch will say which.
                while not (self._gone or is_deleting(self._pod) or "nodeName" in self._pod["spec"]):
                    await self._sleep(math.inf)
        await self._kubelet.announce(self._pod["spec"].get("nodeName") or _node_for(self._pod))
        return not (self._gone or is_deleting(self._pod))

    async def _run(self) -> None:
        started, run = time.time(), self._record()
        self._exit_at = run.start + self._script.run_seconds
        output = self.log = PodLog()
        commands = [asyncio.create_task(self._run_commands(self.local))] if self.local else []
        try:
            await self._live(started, run.start, output)
            run.end = time.monotonic()
            run.outcome, run.exit_code = self._ending()
        finally:
            await cancel(*commands)
            output.end()
            if self._reporting:
                await cancel(self._reporting)
        await self._report_end(started, run.exit_code)

    async def _run_commands(self, local: LocalPod) -> None:
        while True:
            self.finish(exit_code := await local.run())
            if not self._restarts_after(exit_code):
                return
            await asyncio.sleep(_RESTART_SECONDS)

    async def _live(self, started: float, start: float, output: PodLog) -> None:
        reported, ready_at = None, start + self._script.ready_seconds
        while (now := time.monotonic()) < self._kill_at:
            while self._unprinted and start + self._unprinted[0][0] <= now:
                _, container, line = self._unprinted.pop(0)
                output.write(container, f"{line}\n")
            if now >= self._exit_at:
                if not self._restarts_after(self._exit_code):
                    return
                self._restarts += 1
                self._exit_at = now + _RESTART_SECONDS + self._script.run_seconds
                self._exit_code = self._script.exit_code
            ready = now >= ready_at
            if reported != (ready, self._restarts, self._containers()):
                reported = (ready, self._restarts, self._containers())
                status = pod_status.running(
                    self._pod, started, time.time(), ready=ready, restarts=self._restarts
                )
                if self._reporting:
                    self._reporting.cancel()
                self._reporting = asyncio.create_task(self._report(status))
            says_at = start + self._unprinted[0][0] if self._unprinted else math.inf
            ends_at = min(self._exit_at, self._kill_at)
            await self._sleep(min(ends_at, says_at, math.inf if ready else ready_at))

    def _containers(self) -> dict[str, pod_status.ContainerRun] | None:
        return self.local.containers if self.local and self.local.has_files else None

    def _restarts_after(self, exit_code: int) -> bool:
        policy = self._pod["spec"].get("restartPolicy")
        restarts = policy == "Always" or (policy == "OnFailure" and exit_code != 0)
        return restarts and not self._script.error and not is_deleting(self._pod)

    def _ending(self) -> tuple[Outcome, int]:
        if self._kill_at < self._exit_at:
            return "stopped", self._kill_code
        if self.local and self._exit_code and is_deleting(self._pod):
            return "stopped", self._exit_code
        return "failed" if self._exit_code else "succeeded", self._exit_code

    def _record(self) -> PodRun:
        pod = self._pod
        owner = controller_of(pod) or {}
        run = PodRun(
            self._kubelet.cluster_name,
            *key_of(pod),
            uid=uid_of(pod),
            job=owner.get("name", ""),
            job_uid=owner.get("uid", ""),
            index=completion_index(pod),
            labels=labels_of(pod),
            annotations=annotations_of(pod),
            finish=self.finish,
            say=self.say,
            start=time.monotonic(),
        )
        self._kubelet.history.add(run)
        return run

    async def _sleep(self, until: float) -> None:
        self._changed.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(None if until == math.inf else until - time.monotonic()):
                await self._changed.wait()

    async def _report_end(self, started: float, exit_code: int) -> None:
        status = pod_status.terminated(
            self._pod,
            started,
            time.time(),
            exit_code=exit_code,
            restarts=self._restarts,
            error=self._script.error,
        )
        await self._report(status)

    async def _report(self, status: Json) -> None:
        if (containers := self._containers()) is not None:
            status = pod_status.by_container(self._pod, status, containers)
        # A strategic merge keeps the conditions that others have set, such as DisruptionTarget.
        patch = {"metadata": {"uid": uid_of(self._pod)}, "status": status}
        await self._write("PATCH", "/status", patch, "application/strategic-merge-patch+json")

    async def _write(
        self, method: str, subresource: str, body: Json, content_type: str = "application/json"
    ) -> bool:
        """Tries until the API server has accepted or refused it."""
        while not self._gone:
            try:
                await self._kubelet.client.request(
                    method, self._path + subresource, body=body, content_type=content_type
                )
                return True
            except ApiError as error:
                # An API server that has just started may not authorize anyone yet.
                if 400 <= error.status < 500 and error.status not in (401, 403, 429):
                    if error.status not in (404, 409):
                        log.warning("pod write refused", pod=self._path, error=error.message)
                    break
            await asyncio.sleep(_RETRY_SECONDS)
        return False


def _node_for(pod: Pod) -> str:
    """The Node that the pod's selector names, or else the default Node."""
    name: str = (pod["spec"].get("nodeSelector") or {}).get(HOSTNAME, NODE_NAME)
    return name


def _node() -> Json:
    capacity = {"cpu": "1000", "memory": "4Ti", "pods": "100k"}
    return {
        "apiVersion": NODE.api_version,
        "kind": NODE.name,
        "metadata": {"name": NODE_NAME, "labels": {HOSTNAME: NODE_NAME}},
        "status": {
            "capacity": capacity,
            "allocatable": capacity,
            "addresses": [{"type": "InternalIP", "address": LOOPBACK}],
            "conditions": [{"type": "Ready", "status": "True", "reason": "KubeletReady"}],
        },
    }
