"""Decides when the agent lists its Nodes and Pods for a manager, and what it then writes.

New questions are answered at once. Those that stay in the Lease are looked at again, ever more
seldom, and the answers are written only if they have changed.
"""

import math
from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.actions import Action, Patch, RequeueAfter
from dispatcher.api.kinds import LEASE
from dispatcher.api.objects import Key, annotations_of, labels_of
from dispatcher.api.store import ClusterView
from dispatcher.multicluster.node_room.messages import (
    Answers,
    Questions,
    encode_answers,
    read_answers,
    read_questions,
)
from dispatcher.multicluster.node_room.nodes import NodeSnapshot

_SHORTEST_WAIT = 0.01
_BETWEEN_LISTS = 1.0
_AFTER_FAILURE = 10.0
_SHORTEST_RECHECK = 20.0
_LONGEST_RECHECK = 300.0


@dataclass(frozen=True, slots=True)
class AnswerQuestions:
    """The action that lists the Nodes and Pods, and continues with `Answering.write`."""

    lease: Key
    manager_id: str
    questions: Questions


@dataclass(frozen=True, slots=True)
class _Listing:
    questions: Questions
    first_at: float
    """When the agent first listed for these questions."""
    at: float


class Answering:
    """Paces the agent's answers to each manager's Lease. Its times are on a monotonic clock."""

    def __init__(self, view: ClusterView) -> None:
        self._view = view
        self._listings: dict[Key, _Listing] = {}

    def decide(self, key: Key, now: float) -> list[AnswerQuestions | RequeueAfter]:
        manager_id = labels_of(self._view.get(LEASE, *key) or {}).get(keys.MANAGER_ID)
        questions = self._view.read(LEASE, *key, read_questions)
        if questions is None or not manager_id:
            self._listings.pop(key, None)
            return []
        last = self._listings.get(key)
        due = last.at + self._pause(key, last, questions) if last else -math.inf
        if now < due:
            return [RequeueAfter(max(due - now, _SHORTEST_WAIT))]
        first_at = last.first_at if last and last.questions.serial == questions.serial else now
        self._listings[key] = _Listing(questions, first_at, now)
        return [AnswerQuestions(key, manager_id, questions), RequeueAfter(_SHORTEST_RECHECK)]

    def write(self, action: AnswerQuestions, snapshot: NodeSnapshot) -> list[Action]:
        asked, lease = action.questions, self._view.get(LEASE, *action.lease)
        rooms = {
            name: snapshot.answer(question) if question else None
            for name, question in asked.by_id.items()
        }
        text, present = encode_answers(Answers(asked.serial, rooms)), annotations_of(lease or {})
        if keys.NODE_QUESTIONS not in present or present.get(keys.NODE_ANSWERS) == text:
            return []
        return [
            Patch(LEASE, *action.lease, {"metadata": {"annotations": {keys.NODE_ANSWERS: text}}})
        ]

    def _pause(self, key: Key, last: _Listing, questions: Questions) -> float:
        answers = self._view.read(LEASE, *key, read_answers)
        if answers and answers.cover(questions):
            return min(max((last.at - last.first_at) / 2, _SHORTEST_RECHECK), _LONGEST_RECHECK)
        return _AFTER_FAILURE if last.questions == questions else _BETWEEN_LISTS
