"""The controller that writes the manager's questions about nodes on one worker.

Answers and timeouts are followed under a key of their own, so a write that hangs delays neither.
"""

from collections.abc import Callable
from functools import partial

import structlog

from dispatcher.api import keys
from dispatcher.api.actions import Action, RequeueAfter
from dispatcher.api.kinds import LEASE
from dispatcher.api.objects import annotations_of
from dispatcher.api.store import Stored
from dispatcher.controller.declaration import Channel, Controller, Watch, WorkerConnection
from dispatcher.controller.executor import REFUSED, Context, Executor
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.forecast.node_questions import NodeQuestions

_FOLLOW, _WRITE = "follow", "write"
_log = structlog.get_logger(controller="node-questions")


class NodeQuestionControllers:
    def __init__(
        self, questions: NodeQuestions, namespace: str, request_cycle: Callable[[], None]
    ) -> None:
        self._questions = questions
        self._namespace = namespace
        self._request_cycle = request_cycle
        self._channels: dict[str, Channel[str]] = {}
        questions.on_ask = partial(self._send, _FOLLOW)

    def declare(self, worker: WorkerConnection) -> Controller[str]:
        name = worker.name
        channel = self._channels[name] = Channel[str]()
        leases = Watch(
            LEASE,
            partial(self._lease_changed, name),
            namespace=self._namespace,
            optional=True,
            # This also withdraws the questions that an earlier leader left.
            on_state=lambda _: [_FOLLOW],
            replay=False,
        )
        return Controller(
            "node-questions",
            partial(self._decide, name),
            [leases, channel],
            executor=partial(_QuestionExecutor, partial(self._refused, name)),
            concurrency=2,
        )

    def remove_worker(self, worker: str) -> None:
        self._channels.pop(worker, None)

    def _decide(self, worker: str, key: str, now: float) -> list[Action]:
        if key == _WRITE:
            return self._questions.write(worker)
        if self._questions.follow(worker, now):
            self._request_cycle()
        self._send(_WRITE, worker)
        delay = self._questions.next_check(worker, now)
        return [] if delay is None else [RequeueAfter(delay)]

    def _lease_changed(self, worker: str, old: Stored | None, new: Stored | None) -> list[str]:
        """Ignores changes to the questions, or two leaders would keep undoing each other's."""
        changed = new or old
        if changed is None or changed.key != self._questions.lease_key(worker):
            return []
        return [_FOLLOW] if not (old and new) or _answers(old) != _answers(new) else []

    def _refused(self, worker: str, now: float) -> None:
        self._questions.record_refusal(worker, now)
        self._request_cycle()

    def _send(self, key: str, worker: str) -> None:
        if channel := self._channels.get(worker):
            channel.send(key)


def _answers(lease: Stored) -> str | None:
    return annotations_of(lease.load()).get(keys.NODE_ANSWERS)


class _QuestionExecutor(Executor[str]):
    def __init__(self, on_refusal: Callable[[float], None], context: Context[str]) -> None:
        super().__init__(context)
        self._on_refusal = on_refusal

    def on_failure(self, key: str, error: ApiError) -> None:
        if error.status not in REFUSED:
            super().on_failure(key, error)
            return
        _log.warning(
            "cannot ask the agent about nodes, so quota alone decides preemptions",
            cluster=self.cluster.client.name,
            cause=error.message,
        )
        self._on_refusal(self.clock.time())
