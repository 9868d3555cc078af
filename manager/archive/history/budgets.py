"""Tells each Budget what the history has recorded in its period.

The manager counts only the jobs that it still has. So a new Budget would leave out deleted jobs.
"""

import asyncio
import time
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

import structlog
from sqlalchemy import Connection

from dispatcher.api.budgets import COST, Terms, read_terms, read_totals
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import BUDGET
from dispatcher.api.objects import Json, name_of, status_of
from dispatcher.api.store import Stored
from dispatcher.api.types import Budget
from dispatcher.kube.errors import ApiError
from dispatcher.server.process import Process
from manager.archive.history.database.usage_queries import UsageQuery, sum_usage
from manager.archive.history.reader import Reader

_INTERVAL = 300.0
_TOLERANCE = 1.001
_log = structlog.get_logger()


class BudgetRecords:
    def __init__(self, process: Process, reader: Reader) -> None:
        self._cluster = process.cluster
        self._reader = reader
        self._is_due = asyncio.Event()
        process.cluster.watch(BUDGET, optional=True).on_change(self._budget_changed)

    def _budget_changed(self, old: Stored | None, new: Stored | None) -> None:
        if new and (old is None or old.read(read_terms) != new.read(read_terms)):
            self._is_due.set()

    async def run(self) -> None:
        while True:
            self._is_due.clear()
            for budget in list(self._cluster.view.all(BUDGET)):
                await self._report(budget)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_due.wait(), _INTERVAL)

    async def _report(self, budget: Budget) -> None:
        name = name_of(budget)
        patch = await self._reader.read_patiently(partial(decide_recorded, budget, time.time()))
        if patch is None:
            return
        try:
            await self._cluster.client.patch(BUDGET, "", name, patch, subresource="status")
        except ApiError as error:
            _log.warning("cannot tell a budget its usage", budget=name, cause=error.message)


def decide_recorded(budget: Budget, now: float, connection: Connection) -> Json | None:
    """Returns a patch of the status, if the history has more than the manager has counted."""
    terms = read_terms(budget)
    period = terms.period_at(now)
    counted, used = read_totals(budget, period).used, _recorded(connection, terms, period.start)
    if all(used.get(name, 0) <= counted.get(name, 0) * _TOLERANCE for name in terms.limits):
        return None
    earlier = (status_of(budget).get("recorded") or {}).get("used") or {}
    recorded = {"periodStart": format_time(period.start), "used": dict.fromkeys(earlier) | used}
    return {"metadata": {"uid": budget["metadata"]["uid"]}, "status": {"recorded": recorded}}


def _recorded(connection: Connection, terms: Terms, start: float) -> dict[str, float]:
    query = UsageQuery(
        since=datetime.fromtimestamp(start, UTC).date(),
        namespaces=[terms.team] if terms.team else None,
        workers=[terms.worker] if terms.worker else None,
    )
    # Pods that seem to run are left out. After an outage of the archive, they may long have ended.
    for row in sum_usage(connection, query, now=start):
        amounts = {**row.hours, COST: row.cost}
        return {name: amounts[name] for name in terms.limits if amounts.get(name)}
    return {}
