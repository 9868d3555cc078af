"""Orders the heads of a cohort tree's ClusterQueues within one round."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from heapq import heapify, heappop, heapreplace
from typing import Any

from dispatcher.scheduler.cycle.nomination import Nomination
from dispatcher.scheduler.model import Workload
from dispatcher.scheduler.queue.pending import Rank
from dispatcher.scheduler.queue.state import ClusterQueueState, WorkloadInfo
from dispatcher.scheduler.quota.tree import QuotaNode, plan


@dataclass(slots=True, eq=False)
class Head:
    """The first pending Workload of a ClusterQueue, as it was when it was nominated."""

    entry: WorkloadInfo
    queue: ClusterQueueState
    workload: Workload
    rank: Rank[WorkloadInfo]
    nomination: Nomination
    version: int


def by_priority(heads: list[Head]) -> list[Head]:
    """Orders heads when fair sharing is off: least borrowing first, then priority, then age."""
    return sorted(heads, key=lambda head: (head.nomination.assignment.borrowing, head.rank))


def by_share(heads: list[Head], root: QuotaNode) -> Iterator[Head]:
    """Orders heads for fair sharing.

    Within each cohort, the child that would have the lowest share with its head admitted is first.
    """
    branches: dict[QuotaNode, dict[QuotaNode, None]] = {}
    for head in heads:
        for node in head.queue.path():
            if node.parent is not None:
                branches.setdefault(node.parent, {})[node] = None
    return _tournament(root, branches, {head.queue: head for head in heads})


def _tournament(
    node: QuotaNode,
    branches: Mapping[QuotaNode, Mapping[QuotaNode, None]],
    heads: Mapping[QuotaNode, Head],
) -> Iterator[Head]:
    if node in heads:
        yield heads[node]
    heap = []
    for child in branches.get(node, ()):
        rest = _tournament(child, branches, heads)
        heap.append(_heap_item(child, next(rest), rest))
    heapify(heap)
    while heap:
        *_, child, head, rest = heap[0]
        yield head
        if (following := next(rest, None)) is None:
            heappop(heap)
        else:
            heapreplace(heap, _heap_item(child, following, rest))


def _heap_item(node: QuotaNode, head: Head, rest: Iterator[Head]) -> tuple[Any, ...]:
    usage = head.nomination.assignment.usage
    plan(usage)
    borrows, share = node.borrows(counter.key for counter in usage), node.share()
    plan(usage, -1)
    return borrows, share, head.rank, node, head, rest
