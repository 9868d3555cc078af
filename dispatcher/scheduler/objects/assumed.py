"""Tracks the admissions and preemptions that the engine assumes, but the view does not show yet.

Until a decision is sent, any edit that affects it withdraws it. Once it is sent as a
compare-and-swap on some resourceVersion, it stays assumed while the view shows that version,
because a write without a response may have succeeded. Any later version shows the outcome.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

from dispatcher.scheduler.model import Admission, Admit, Key, Preempt, PreemptionReason
from dispatcher.scheduler.objects.workload_cache import CachedWorkload


@dataclass(slots=True)
class _Pending:
    decision: Admit | Preempt
    sent_version: str = ""
    outdated: bool = False
    """Whether a queue was edited after the write was sent.

    If so, the write is not retried on a new version of the Workload.
    """


class AssumedDecisions:
    """The assumed decisions by Workload. An admission is written before a later preemption."""

    def __init__(self, undo_decision: Callable[[Key], None]) -> None:
        self._undo = undo_decision
        self._pending: dict[Key, list[_Pending]] = {}
        self._doubted: dict[Key, None] = {}

    def __contains__(self, key: Key) -> bool:
        return key in self._pending

    def add(self, decision: Admit | Preempt) -> None:
        self._pending.setdefault(decision.key, []).append(_Pending(decision))

    def send(self, key: Key, version: str) -> Admit | Preempt:
        """Returns the Workload's next decision, and records the version that it is sent on."""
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
        """Marks every decision for review, which is due before its write and the next cycle."""
        self._doubted = dict.fromkeys(self._pending)

    @property
    def in_doubt(self) -> bool:
        return bool(self._doubted)

    def review_some(self, limit: int) -> None:
        for key in list(islice(self._doubted, limit)):
            self.review(key)

    def review(self, key: Key) -> None:
        """Withdraws a decision that is marked for review, unless it was already sent."""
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
        """Drops the decisions that a new version confirms or outdates.

        Returns the preemptions that it confirms.
        """
        if old is None or key not in self._pending:
            return []
        if new is None or new.workload.uid != old.workload.uid:
            self.withdraw(key)
            return []
        if new.workload.admission is None and old.workload.admission is None:
            if new != old or self._pending[key][0].outdated:
                self.withdraw(key)
            return []
        left = [
            pending for pending in self._pending.pop(key) if isinstance(pending.decision, Preempt)
        ]
        if left and new.workload.admission and not new.workload.evicted:
            self._pending[key] = left
            job = new.workload.fleet_job
            if job and job.started_at is not None and _takes_back(left[0].decision):
                # A worker has won it meanwhile, so its quota is in use after all.
                self.withdraw(key)
            return []
        sent = (pending.decision for pending in left if pending.sent_version)
        return [made for made in sent if isinstance(made, Preempt) and not _takes_back(made)]


def _takes_back(decision: Admit | Preempt) -> bool:
    return isinstance(decision, Preempt) and decision.reason is PreemptionReason.NO_ROOM
