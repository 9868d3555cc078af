"""The admissions and preemptions that the engine counts, but the view does not show yet.

Until it is sent, a decision is withdrawn by any edit that bears on it. Once sent as a
compare-and-swap of some version, it stands for as long as the view shows that version: a write
with no answer may have landed, and any later version tells the truth.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

from dispatcher.scheduler.model import Admission, Admit, Key, Preempt
from dispatcher.scheduler.objects.workload_cache import CachedWorkload


@dataclass(slots=True)
class _Pending:
    decision: Admit | Preempt
    sent_version: str = ""
    outdated: bool = False
    """A queue was edited after it was sent, so it gets no try on a later version."""


class AssumedDecisions:
    """A Workload can have an admission and then a preemption. They are written in that order."""

    def __init__(self, undo_decision: Callable[[Key], None]) -> None:
        self._undo = undo_decision
        self._pending: dict[Key, list[_Pending]] = {}
        self._doubted: dict[Key, None] = {}

    def __contains__(self, key: Key) -> bool:
        return key in self._pending

    def add(self, decision: Admit | Preempt) -> None:
        self._pending.setdefault(decision.key, []).append(_Pending(decision))

    def send(self, key: Key, version: str) -> Admit | Preempt:
        first = self._pending[key][0]
        first.sent_version = version
        return first.decision

    def was_sent(self, key: Key, version: str) -> bool:
        return key in self._pending and self._pending[key][0].sent_version == version

    def admission(self, key: Key) -> Admission | None:
        first = self._pending[key][0].decision if key in self._pending else None
        return first.admission if isinstance(first, Admit) else None

    def has_admissions(self) -> bool:
        return any(map(self.admission, self._pending))

    def withdraw(self, key: Key) -> None:
        for _ in self._pending.pop(key):
            self._undo(key)

    def queues_edited(self) -> None:
        """Each decision must then be reviewed before it is used, and all before the next cycle."""
        self._doubted = dict.fromkeys(self._pending)

    @property
    def in_doubt(self) -> bool:
        return bool(self._doubted)

    def review_some(self, limit: int) -> None:
        for key in list(islice(self._doubted, limit)):
            self.review(key)

    def review(self, key: Key) -> None:
        if key not in self._doubted:
            return
        del self._doubted[key]
        if pending := self._pending.get(key):
            pending[0].outdated = True
            if not pending[0].sent_version:
                self.withdraw(key)

    def settle(
        self, key: Key, old: CachedWorkload | None, new: CachedWorkload | None
    ) -> list[Preempt]:
        """Lets go of what a new version confirms or overtakes; returns preemptions that landed."""
        if old is None or key not in self._pending:
            return []
        if new is None or new.workload.uid != old.workload.uid:
            self.withdraw(key)
            return []
        if new.workload.admission is None and old.workload.admission is None:
            if new != old or self._pending[key][0].outdated:
                self.withdraw(key)
            return []
        left = [each for each in self._pending.pop(key) if isinstance(each.decision, Preempt)]
        if left and new.workload.admission and not new.workload.evicted:
            self._pending[key] = left
            return []
        sent = (each.decision for each in left if each.sent_version)
        return [decision for decision in sent if isinstance(decision, Preempt)]
