"""Answers the managers' questions about where a pod would fit.

Nodes and Pods are listed on demand, because a preemption is too rare to pay for a cache of them.
"""

import asyncio
from functools import partial

import structlog

from dispatcher.api import keys
from dispatcher.api.kinds import LEASE, NODE, POD
from dispatcher.api.objects import Key
from dispatcher.api.store import Stored
from dispatcher.controller.declaration import Controller, Watch
from dispatcher.controller.executor import Context, Executor, Operation
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.node_room.answering import Answering, AnswerQuestions
from dispatcher.multicluster.node_room.nodes import NodeSnapshot
from dispatcher.server.process import Process

_ANNOTATION = keys.NODE_QUESTIONS.encode()
_ON_NODES = "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed"
_BINDING_WAITS = (0.5, 1.0, 2.0)
"""Together these are shorter than the time for which a manager waits for an answer."""
_log = structlog.get_logger(controller="node-answers")


def node_answers_controller(process: Process) -> Controller[Key]:
    """Declares the controller, whose keys are those of the managers' Leases.

    It reads queues and Workloads from admission's caches, so it watches only the Leases.
    """
    answering = Answering(process.cluster.view)
    return Controller(
        "node-answers",
        lambda key, _now: answering.decide(key, process.clock.monotonic()),
        [Watch(LEASE, _lease_changed, namespace=process.namespace)],
        executor=partial(_AnswerExecutor, answering),
        concurrency=1,
    )


def _lease_changed(old: Stored | None, new: Stored | None) -> list[Key]:
    return [lease.key for lease in (old, new) if lease and _ANNOTATION in lease.raw]


class _AnswerExecutor(Executor[Key]):
    def __init__(self, answering: Answering, context: Context[Key]) -> None:
        super().__init__(context)
        self._answering = answering

    async def perform(self, key: Key, action: Operation | AnswerQuestions) -> None:
        if not isinstance(action, AnswerQuestions):
            await super().perform(key, action)
            return
        try:
            snapshot = await self._list_when_bound(action.manager_id)
        except ApiError as error:
            if error.status != 403:
                raise
            # Silence would stop every preemption on this worker. With no nodes, quota decides.
            _log.warning("cannot tell managers where a pod would fit", cause=error.message)
            snapshot = NodeSnapshot(self.cluster.view, action.manager_id, ())
        await self.perform_all(key, self._answering.write(action, snapshot))

    async def _list_when_bound(self, manager_id: str) -> NodeSnapshot:
        """Gives the pods of a job that was just admitted time to reach their nodes."""
        snapshot = await self._list(manager_id)
        for seconds in _BINDING_WAITS:
            if not snapshot.awaits_pods():
                break
            await asyncio.sleep(seconds)
            snapshot = await self._list(manager_id)
        return snapshot

    async def _list(self, manager_id: str) -> NodeSnapshot:
        client = self.cluster.client
        nodes = await client.list(NODE, "")
        snapshot = NodeSnapshot(self.cluster.view, manager_id, nodes)
        if nodes:
            async for page in client.pages(POD, fields=_ON_NODES):
                snapshot.add_pods(page["items"])
        return snapshot
