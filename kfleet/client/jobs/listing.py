"""The table of jobs, once or as it changes."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import suppress

from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import Json, Key, controller_of, key_of, uid_of
from dispatcher.api.store import ClusterView
from dispatcher.api.workloads import by_owner, owner_value
from dispatcher.integrations.registry import kind_of_owner
from kfleet.cli.options import Format
from kfleet.cli.output import Column, Printer, qualified_name
from kfleet.cli.text import Colour, note
from kfleet.client.formatting import format_age
from kfleet.client.jobs.lookup import KINDS, list_jobs, listable
from kfleet.client.jobs.runs import Runs
from kfleet.client.jobs.summary import Position, State, Summary, summarize_all
from kfleet.client.session import Session
from kfleet.client.staleness import warning_if_stale
from kfleet.client.watch import Change, watching

_COLOURS: dict[State, Colour] = {
    State.RUNNING: "cyan",
    State.SUCCEEDED: "green",
    State.FAILED: "red",
    State.DEACTIVATED: "red",
    State.PARKED: "yellow",
    State.WORKER_LOST: "yellow",
}
_POSITIONS_INTERVAL = 2.0
_GATHER_SECONDS = 0.1

_NAMESPACE: Column[Summary] = Column("NAMESPACE", lambda job: job.namespace)
_COLUMNS: list[Column[Summary]] = [
    Column("NAME", lambda job: job.name),
    Column("STATE", lambda job: job.state, colour=lambda job: _COLOURS.get(job.state)),
    Column("QUEUE", lambda job: job.queue),
    Column("POSITION", lambda job: job.position and job.position.place),
    Column("WORKER", lambda job: job.worker),
    Column("ATTEMPT", lambda job: job.attempt),
    Column("AGE", lambda job: format_age(time.time() - job.created)),
    Column("KIND", lambda job: job.job_kind.kind.name, wide=True),
    Column("PODS", lambda job: job.pod_count, wide=True),
    Column("PRIORITY", lambda job: job.priority, wide=True),
    Column("WORKLOAD", lambda job: job.workload and key_of(job.workload)[1], wide=True),
]

JobId = tuple[str, str, str]
"""The name of its kind, its namespace and its name."""
_KIND_BY_NAME = {kind.name: kind for kind in KINDS}


def job_printer(output: Format | None, all_namespaces: bool) -> Printer[Summary]:
    return Printer(
        output,
        [_NAMESPACE, *_COLUMNS] if all_namespaces else _COLUMNS,
        to_json=Summary.to_json,
        to_name=lambda job: qualified_name(job.job),
    )


async def print_jobs(
    session: Session, printer: Printer[Summary], namespace: str, selector: str, queue: str
) -> None:
    where = f'namespace "{namespace}"' if namespace else "any namespace"
    async with warning_if_stale(session):
        listed = await list_jobs(session, namespace, selector)
        jobs = [job for job in listed if queue in ("", job.queue)]
        printer.print_list(jobs, if_empty=f"No jobs found in {where}.")


async def watch_jobs(
    session: Session, printer: Printer[Summary], namespace: str, selector: str, queue: str
) -> None:
    """Prints a job again when its row would differ by more than its age, and says if it goes."""
    kinds = await listable(session, namespace, [*KINDS, WORKLOAD])
    selectors = {kind: "" if kind is WORKLOAD else selector for kind in kinds}
    runs = Runs(session.client)
    shown: dict[JobId, Summary] = {}
    positions: dict[Key, Position] = {}
    positions_due = 0.0
    async with watching(session, namespace, selectors) as watcher:
        touched = touched_jobs(await watcher.changes())
        while True:
            if time.monotonic() >= positions_due:
                before, positions = positions, await runs.positions(namespace)
                positions_due = time.monotonic() + _POSITIONS_INTERVAL
                moved = (key for key, position in positions.items() if before.get(key) != position)
                touched |= {
                    job for key in moved for job in _owner(watcher.view.get(WORKLOAD, *key))
                }
            jobs = summarize_all(*load_jobs(watcher.view, touched), positions)
            current = {id_of(job): job for job in jobs if queue in ("", job.queue)}
            printer.print_each(list(_changed_rows(current, shown)))
            for gone in map(shown.pop, sorted((touched & shown.keys()) - current.keys())):
                fate = "was deleted, or no longer matches" if selector or queue else "was deleted"
                note(f"{qualified_name(gone.job)} in namespace {gone.namespace} {fate}")
            await asyncio.sleep(_GATHER_SECONDS)
            touched = set()
            with suppress(TimeoutError):
                async with asyncio.timeout(_POSITIONS_INTERVAL):
                    touched = touched_jobs(await watcher.changes())


def id_of(job: Summary) -> JobId:
    return job.job_kind.kind.name, job.namespace, job.name


def _changed_rows(current: dict[JobId, Summary], shown: dict[JobId, Summary]) -> Iterator[Summary]:
    for job_id, latest in current.items():
        earlier = shown.get(job_id)
        job = shown[job_id] = latest.after(earlier)
        if earlier is None or _row_of(earlier) != _row_of(job):
            yield job


def _row_of(job: Summary) -> Json:
    return job.to_json() | {"uid": uid_of(job.job)}


def touched_jobs(changes: list[Change]) -> set[JobId]:
    touched: set[JobId] = set()
    for kind, old, new in changes:
        if stored := new or old:
            touched.update(
                _owner(stored.load()) if kind is WORKLOAD else [(kind.name, *stored.key)]
            )
    return touched


def _owner(workload: Json | None) -> list[JobId]:
    owner = controller_of(workload) if workload else None
    if workload and owner and kind_of_owner(owner):
        return [(owner["kind"], key_of(workload)[0], owner["name"])]
    return []


def load_jobs(view: ClusterView, job_ids: set[JobId]) -> tuple[list[Json], list[Json]]:
    """Those of the jobs that still exist, and their Workloads."""
    jobs, workloads = [], []
    for job_id in job_ids:
        if job := view.get(_KIND_BY_NAME[job_id[0]], *job_id[1:]):
            jobs.append(job)
            workloads += view.find(WORKLOAD, by_owner, owner_value(*job_id))
    return jobs, workloads
