"""Keeps the board up to date from the cluster, with whatever the user may read."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial

from dispatcher.api.kinds import JOB, WORKLOAD
from dispatcher.controller.cluster import Cluster
from dispatcher.kube.client import path_of
from dispatcher.kube.errors import ApiError
from dispatcher.tasks import Tasks
from kfleet.client.crashes import report_crashes
from kfleet.client.errors import from_api_error
from kfleet.client.jobs.estimates import Estimates, list_estimates
from kfleet.client.jobs.kinds import served_kinds
from kfleet.client.jobs.logs.reader import LogOptions, LogReader
from kfleet.client.jobs.lookup import listable
from kfleet.client.jobs.runs import Runs
from kfleet.client.jobs.summary import State, Summary
from kfleet.client.jobs.why.evidence import gather_evidence
from kfleet.client.jobs.why.explain import Evidence
from kfleet.client.session import Session
from kfleet.client.staleness import StalenessMonitor
from kfleet.dashboard import overview
from kfleet.dashboard.board import Board
from kfleet.dashboard.unsent_log import UnsentLog

_REFRESH_INTERVAL = 0.25
_ESTIMATES_INTERVAL = 5.0
_POSITIONS_INTERVAL = 2.0


@dataclass(frozen=True)
class ClusterSource:
    """Reads a job's details and logs from the cluster, when a page opens that job."""

    session: Session

    async def evidence(self, job: Summary) -> Evidence:
        return await gather_evidence(self.session, job)

    async def follow_log(self, job: Summary, options: LogOptions, log: UnsentLog) -> None:
        await LogReader(self.session, job, options, log.write, log.tell, log.report).follow()


@asynccontextmanager
async def following(session: Session) -> AsyncIterator[Board]:
    """Yields a board that follows the cluster. Later failures are shown on the page and retried."""
    report_crashes(session.notify)
    namespace = await _choose_namespace(session)
    cluster = Cluster(session.client)
    board = Board(cluster.view, session.client.server, namespace, session.notify)
    for kind in (*await served_kinds(session.client), WORKLOAD, *overview.KINDS):
        scope = namespace if kind.namespaced else ""
        if await listable(session, scope, [kind]):
            informer = cluster.watch(kind, namespace=scope, optional=True)
            informer.on_change(partial(board.record_change, kind))
    cluster.on_state(lambda: board.set_problem("caches", _problem_of(cluster)))
    monitor, report = StalenessMonitor(session.client), partial(board.set_problem, "manager")
    async with Tasks() as tasks:
        tasks.spawn("caches", cluster.run)
        await cluster.synced()
        await board.refresh()
        tasks.spawn("board", partial(_keep_refreshed, board))
        tasks.spawn("staleness", partial(monitor.watch, report, cluster.restart_watches))
        tasks.spawn("positions", partial(_keep_positions, board, Runs(session.client), namespace))
        tasks.spawn("estimates", partial(_keep_estimates, board, session, namespace))
        yield board


async def _choose_namespace(session: Session) -> str:
    """Returns an empty string, for all namespaces, if none was given and the user may list all."""

    async def probe(namespace: str) -> str:
        await session.client.request("GET", path_of(JOB, namespace), params={"limit": "1"})
        return namespace

    if not session.namespace_given:
        try:
            return await probe("")
        except ApiError as error:
            if error.status != 403:
                raise
    return await probe(session.namespace)


def _problem_of(cluster: Cluster) -> str:
    for kind, informer in cluster.informers.items():
        # A queue that may be listed but not watched is listed again every few seconds.
        harmless = (410,) if kind in (JOB, WORKLOAD) else (403, 404, 410)
        if informer.problem and informer.problem.status not in harmless:
            return str(from_api_error(informer.problem, cluster.client.server))
    return ""


async def _keep_refreshed(board: Board) -> None:
    while True:
        await asyncio.sleep(_REFRESH_INTERVAL)
        await board.refresh()


async def _keep_positions(board: Board, runs: Runs, namespace: str) -> None:
    """Polls the positions in the queues, which cannot be watched, while a page is open."""
    while True:
        if not board.subscriptions:
            await asyncio.sleep(_REFRESH_INTERVAL)
            continue
        waits = any(row["state"] == State.QUEUED for row in board.rows.values())
        board.set_positions(await runs.positions(namespace) if waits else {})
        await asyncio.sleep(_POSITIONS_INTERVAL)


async def _keep_estimates(board: Board, session: Session, namespace: str) -> None:
    """Polls the estimated starts in a task of their own, as they may take seconds."""
    while True:
        if not board.subscriptions:
            await asyncio.sleep(_REFRESH_INTERVAL)
            continue
        waits = any(State(row["state"]).waits for row in board.rows.values())
        estimates = await list_estimates(session.client, namespace) if waits else Estimates()
        board.set_estimates(estimates)
        await asyncio.sleep(_ESTIMATES_INTERVAL)
