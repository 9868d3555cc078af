"""Reads sums of usage from the archive, and lays them out as a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from dispatcher.api.reports.records import USAGE, UsageRow, gpus_in
from dispatcher.kube.client import path_of
from kfleet.client.history.records import ask
from kfleet.client.session import Session


@dataclass(frozen=True, slots=True)
class UsageFilter:
    since: date | None = None
    until: date | None = None
    """The first day that is left out. Days are in UTC."""
    by: Sequence[str] = ()
    users: Sequence[str] = ()
    queues: Sequence[str] = ()
    workers: Sequence[str] = ()


async def read_usage(session: Session, namespace: str, wanted: UsageFilter) -> list[UsageRow]:
    """An empty namespace means all in which the user may list Jobs."""
    params = {
        "since": wanted.since.isoformat() if wanted.since else "",
        "until": wanted.until.isoformat() if wanted.until else "",
        "by": ",".join(wanted.by),
        "user": "\n".join(wanted.users),
        "queue": ",".join(wanted.queues),
        "worker": ",".join(wanted.workers),
    }
    answer = await ask(session, path_of(USAGE, namespace), params)
    return [UsageRow.from_json(item) for item in answer["items"]]


def figures_of(row: UsageRow) -> dict[str, float]:
    """The figures that a table shows of a row. Scripts rely on their names."""
    return {
        "jobs": row.jobs,
        "cpuHours": row.hours.get("cpu", 0.0),
        "gibHours": row.hours.get("memory", 0.0),
        "gpuHours": gpus_in(row.hours),
        "cost": row.cost,
        "meanWaitSeconds": row.wait_seconds / row.jobs if row.jobs else 0.0,
        "lostCpuHours": row.lost_hours.get("cpu", 0.0),
        "lostGpuHours": gpus_in(row.lost_hours),
    }


def total_of(rows: Sequence[UsageRow]) -> UsageRow:
    resources = {resource for row in rows for resource in row.hours}
    return UsageRow(
        {},
        {name: sum(row.hours.get(name, 0.0) for row in rows) for name in resources},
        {name: sum(row.lost_hours.get(name, 0.0) for row in rows) for name in resources},
        sum(row.cost for row in rows),
        sum(row.jobs for row in rows),
        sum(row.wait_seconds for row in rows),
    )
