"""The manager's questions to one worker's agent: which are open, and what was answered when.

Only the planning of a preemption asks. A question then stays in the Lease for as long as a job that
asked it waits, so that the agent can report a change, such as a node that was uncordoned. Time
alone never makes the manager ask again, and so the writes stop when nothing changes.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from dispatcher.multicluster.node_room.messages import MAX_QUESTIONS, Answers, Question
from dispatcher.scheduler.fleet.model import NodeRoom
from dispatcher.scheduler.model import Key

ANSWER_TIMEOUT = 5.0
ANSWER_LIFETIME = 10.0
"""Nobody is evicted on the strength of an older answer."""
REFUSAL_LIFETIME = 60.0

_NO_NODES = NodeRoom({}, ())


@dataclass(slots=True)
class _Asked:
    question: Question
    askers: set[Key] = field(default_factory=set)
    serial: int = 0
    asked_at: float = 0.0
    answered_at: float | None = None
    """None while an answer is awaited."""
    timed_out: bool = False
    room: NodeRoom | None = None
    version: int = 0
    """The version of the worker's forecast when the answer came."""

    def is_fresh(self, now: float) -> bool:
        return self.answered_at is not None and 0 <= now - self.answered_at < ANSWER_LIFETIME


class Inquiry:
    """The manager's questions to one agent, with their answers.

    A `version` argument is that of the worker's forecast, which changes with the jobs on it.
    """

    def __init__(self) -> None:
        self.serial = 0
        self._asked: dict[str, _Asked] = {}
        self._answers: Answers | None = None
        self._refused_until = 0.0
        self._arrivals = 0

    def __bool__(self) -> bool:
        return bool(self._asked)

    def room(self, question: Question, asker: Key, version: int, now: float) -> NodeRoom | None:
        """Returns the nodes that a plan may use, or None if no answer applies.

        An agent that has not answered in time offers no node.
        """
        if (asked := self._asked.get(question.id)) is None:
            return None
        asked.askers.add(asker)
        if asked.answered_at is None:
            return _NO_NODES if asked.timed_out else None
        # An old answer still rules out a worker where nothing has changed. Otherwise a job could
        # go round the workers for ever, as each answer expired while it asked the others.
        return asked.room if asked.is_fresh(now) or asked.version == version else None

    def ask(self, question: Question, asker: Key, now: float) -> bool:
        """Asks, unless there is a fresh answer. Returns whether an answer is awaited."""
        if now < self._refused_until:
            return False
        is_new = question.id not in self._asked
        asked = self._asked.setdefault(question.id, _Asked(question))
        asked.askers.add(asker)
        if asked.is_fresh(now):
            return False
        if is_new or asked.answered_at is not None:
            self._demand_answer(asked, now)
        return True

    def follow_arrivals(self, arrivals: int, now: float) -> bool:
        """Asks everything again if a preemptor has arrived, and returns whether it did.

        An earlier answer shows that job's node as free, and others would be evicted for nothing.
        """
        has_arrived, self._arrivals = arrivals != self._arrivals, arrivals
        if has_arrived:
            for asked in self._asked.values():
                self._demand_answer(asked, now)
        return has_arrived and bool(self._asked)

    def open_questions(self) -> list[Question]:
        """Returns those that belong in the Lease: the unanswered ones, and then the latest."""

        def order(asked: _Asked) -> tuple[bool, int]:
            is_answered = asked.answered_at is not None
            return is_answered, -asked.serial if is_answered else asked.serial

        return [asked.question for asked in sorted(self._asked.values(), key=order)[:MAX_QUESTIONS]]

    def follow(
        self, answers: Answers | None, is_waiting: Callable[[Key], bool], version: int, now: float
    ) -> bool:
        """Takes in the Lease's answers and the time. Returns whether jobs should plan again."""
        changed = self._receive(answers, version, now)
        for name, asked in list(self._asked.items()):
            if asked.answered_at is None and now >= asked.asked_at + ANSWER_TIMEOUT:
                changed |= not asked.timed_out
                asked.timed_out = True
            asked.askers = set(filter(is_waiting, asked.askers))
            if not asked.askers and not asked.is_fresh(now):
                # A job that waited behind the askers must now ask for itself.
                del self._asked[name]
                changed = True
        return changed

    def next_check(self, now: float) -> float | None:
        """Returns in how many seconds `follow` is due, or None if nothing is being asked."""
        return min(
            (
                asked.asked_at + ANSWER_TIMEOUT - now
                if asked.answered_at is None and not asked.timed_out
                else ANSWER_LIFETIME
                for asked in self._asked.values()
            ),
            default=None,
        )

    def record_refusal(self, now: float) -> None:
        """Stops asking for a while, because the worker refused the write. Quota alone decides."""
        self.forget()
        self._refused_until = now + REFUSAL_LIFETIME

    def forget(self) -> None:
        self._asked.clear()

    def _demand_answer(self, asked: _Asked, now: float) -> None:
        # Taken from the clock, so that the answers to an earlier leader do not count.
        self.serial = asked.serial = max(int(now * 1000), self.serial + 1)
        asked.asked_at, asked.answered_at, asked.timed_out = now, None, False

    def _receive(self, answers: Answers | None, version: int, now: float) -> bool:
        are_new, self._answers = answers != self._answers, answers
        if answers is None or answers.serial > self.serial:
            return False
        changed = False
        for name, room in answers.by_id.items():
            asked = self._asked.get(name)
            if asked and answers.serial >= asked.serial and (are_new or asked.answered_at is None):
                changed |= asked.answered_at is None or asked.room != room
                asked.answered_at, asked.room, asked.version = now, room, version
        return changed
