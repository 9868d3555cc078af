"""Reads the cohort tree, with each member's quota and usage."""

from dispatcher.api import kinds
from dispatcher.api.formats.quantity import UNLIMITED_AMOUNT, describe_amount, format_amount
from dispatcher.api.objects import status_of
from dispatcher.scheduler.objects.quota_report import Branch, build_trees
from kfleet.client.admin.objects.lookup import is_kind
from kfleet.client.errors import not_found
from kfleet.client.session import Session

_UNITS = (("Pi", 2**50), ("Ti", 2**40), ("Gi", 2**30), ("Mi", 2**20))


def readable_amount(resource: str, amount: int) -> str:
    """Rounds an amount for a table, as a share of memory is seldom a whole number of any unit."""
    if amount >= UNLIMITED_AMOUNT:
        return describe_amount(resource, amount)
    if resource == "cpu":
        return f"{amount // 1000}.{amount % 1000:03}".rstrip("0").rstrip(".")
    if resource in ("memory", "ephemeral-storage") or resource.startswith("hugepages-"):
        for suffix, unit in _UNITS:
            if amount >= unit:
                return f"{amount / unit:.1f}".removesuffix(".0") + suffix
    return format_amount(resource, amount)


async def read_quota_trees(session: Session, name: str = "") -> list[Branch]:
    """The tree of every root cohort, or only the one below the named cohort or ClusterQueue."""
    queues = await session.client.list(kinds.CLUSTER_QUEUE)
    roots = build_trees(queues, await session.client.list(kinds.COHORT))
    if name:
        branches = [branch for root in roots for branch in root.walk()]
        roots = [branch for branch in branches if branch.node.name == name]
        if not roots:
            raise not_found("cohort or ClusterQueue", name, (found.node.name for found in branches))
    return roots


def pending_workloads(branch: Branch) -> int:
    """The number of pending Workloads in a ClusterQueue, or in all those below a cohort."""
    return sum(
        status_of(member.obj).get("pendingWorkloads") or 0
        for member in branch.walk()
        if member.obj and is_kind(member.obj, kinds.CLUSTER_QUEUE)
    )
