"""Choosing victims by fair share.

The search walks down from the root, always into the child with the highest share. A victim in
another queue is judged by the shares of the two subtrees that part at the lowest common cohort.
"""

from collections.abc import Callable, Iterator, Sequence
from heapq import heapify, heappop, heappush
from typing import Any

from dispatcher.admission.model import FairStrategy, PreemptionReason
from dispatcher.admission.queue import Queue
from dispatcher.admission.quota import Node, plan
from dispatcher.admission.records import Grant, VictimRank
from dispatcher.admission.trial import Trial, Victims


def find_fair_victims(trial: Trial, strategies: Sequence[FairStrategy]) -> Victims:
    return trial.run(_Search(trial, strategies).run)


class _Search:
    def __init__(self, trial: Trial, strategies: Sequence[FairStrategy]) -> None:
        self._trial = trial
        self._strategies = strategies
        self._path = list(trial.queue.path())
        self._rest: dict[Queue, Iterator[VictimRank]] = {}
        self._next: dict[Queue, VictimRank] = {}
        self._passed_over: dict[Queue, VictimRank] = {}

    def run(self) -> bool:
        trial, root = self._trial, self._path[-1]
        reclaims = trial.queue.spec.preemption.reclaim != "Never"
        for queue in trial.queue.tree.queues if trial.queue.tree and reclaims else [trial.queue]:
            trial.steps += 1
            if queue is trial.queue or queue.borrows(trial.contested):
                self._rest[queue] = trial.candidates(queue)
                self._advance(queue)
        within_nominal = not trial.queue.borrows(trial.contested)
        for queue in self._by_share(root):
            if queue is trial.queue:
                fits = trial.take(self._pop(queue), PreemptionReason.IN_QUEUE)
            elif within_nominal:
                fits = trial.take(self._pop(queue), PreemptionReason.RECLAMATION)
            else:
                fits = self._take_first_fair(queue, self._strategies[0])
            if fits:
                return True
        if len(self._strategies) == 1:
            return False
        # The second strategy gets the best victim of each queue that the first one turned down.
        self._next, self._rest, self._passed_over = self._passed_over, {}, {}
        return any(
            self._take_first_fair(queue, self._strategies[1]) for queue in self._by_share(root)
        )

    def _advance(self, queue: Queue) -> None:
        rank = next(self._rest.get(queue, iter(())), None)
        if rank is None:
            self._next.pop(queue, None)
        else:
            self._next[queue] = rank

    def _pop(self, queue: Queue) -> Grant:
        grant = self._next[queue][-1]
        self._advance(queue)
        return grant

    def _take_first_fair(self, queue: Queue, strategy: FairStrategy) -> bool:
        ours, theirs = self._sides(queue)
        share, initial = ours.share(), theirs.share()
        self._trial.steps += 1
        if share > initial or (share == initial and strategy == "LessThanInitialShare"):
            self._passed_over.setdefault(queue, self._next.pop(queue))
            return False
        while (rank := self._next.get(queue)) is not None:
            grant = self._pop(queue)
            if strategy == "LessThanInitialShare" or share <= self._share_without(theirs, grant):
                return self._trial.take(grant, PreemptionReason.FAIR_SHARING)
            self._passed_over.setdefault(queue, rank)
        return False

    def _share_without(self, node: Node, grant: Grant) -> float:
        self._trial.steps += 2
        plan(grant.usage, -1)
        share = node.share()
        plan(grant.usage)
        return share

    def _sides(self, queue: Queue) -> tuple[Node, Node]:
        theirs = next(node for node in queue.path() if node.parent in self._path)
        return next(node for node in self._path if node.parent is theirs.parent), theirs

    def _by_share(self, node: Node) -> Iterator[Queue]:
        """The next queue to take a victim from. Only the branch just visited is ranked again."""
        if isinstance(node, Queue):
            while node in self._next:
                yield node
            return
        heap = [place for child in node.children if (place := self._place(child, None))]
        heapify(heap)
        while heap:
            *_, child, visit = heappop(heap)
            visit = visit or self._by_share(child).__next__
            try:
                yield visit()
            except StopIteration:
                continue
            if place := self._place(child, visit):
                heappush(heap, place)

    def _place(self, node: Node, visit: Callable[[], Queue] | None) -> tuple[Any, ...] | None:
        """At equal shares a cohort goes first, then the queue with the better victim."""
        if isinstance(node, Queue):
            if node not in self._next:
                return None
            tie: tuple[Any, ...] = (1, node is self._trial.queue, self._next[node])
        else:
            tie = (0, node.name)
        if node.share() == 0 and node not in self._path:
            return None
        return (-node.share(), tie, node, visit)
