"""The messages that are to be sent. Each has one row, which stays so that none is added twice."""

from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy import Connection

from dispatcher.api.metadata.notify import END, FAIL, START, Subscription
from dispatcher.api.reports.records import DEACTIVATED, FAILED, RUNNING, JobRecord
from manager.archive.history.database import rows
from manager.archive.history.database.schema import jobs, notices

MAX_AGE = 86_400.0
"""No message is sent of something that happened longer ago."""
_AT_ONCE = 100


@dataclass(frozen=True, slots=True)
class Notice:
    job_id: int
    job: JobRecord
    state: str
    """The state that the message tells of. The job may have left it since."""
    destination: str
    """Empty if the job names none."""
    tries: int


def states_to_tell(job: JobRecord, subscription: Subscription, now: float) -> list[str]:
    events, states = subscription.events, []
    if START in events and job.started is not None and now - job.started < MAX_AGE:
        states.append(RUNNING)
    is_wanted = END in events or (FAIL in events and job.state in (FAILED, DEACTIVATED))
    if is_wanted and job.ended is not None and now - job.ended < MAX_AGE:
        states.append(job.state)
    return states


def add_due(
    connection: Connection, job_id: int, job: JobRecord, subscription: Subscription, now: float
) -> None:
    if states := states_to_tell(job, subscription, now):
        told = set(connection.scalars(sa.select(notices.c.state).where(notices.c.job_id == job_id)))
        new = [
            {"job_id": job_id, "state": state, "destination": destination, "due": now, "tries": 0}
            for state in states
            if state not in told
            for destination in subscription.destinations or ("",)
        ]
        if new:
            connection.execute(sa.insert(notices), new)


def list_due(connection: Connection, now: float) -> list[Notice]:
    """The oldest first, and a job's start before its end."""
    query = (
        sa.select(jobs, notices.c.state.label("told"), notices.c.destination, notices.c.tries)
        .join(jobs, jobs.c.id == notices.c.job_id)
        .where(notices.c.due <= now)
        .order_by(notices.c.due, notices.c.state != RUNNING)
        .limit(_AT_ONCE)
    )
    return [
        Notice(row["id"], rows.job_from(row), row["told"], row["destination"], row["tries"])
        for row in connection.execute(query).mappings()
    ]


def reschedule(connection: Connection, notice: Notice, due: float | None) -> None:
    """Counts a try. With no new time, the message is never tried again."""
    connection.execute(
        sa.update(notices)
        .where(notices.c.job_id == notice.job_id, notices.c.state == notice.state)
        .where(notices.c.destination == notice.destination)
        .values(due=due, tries=notice.tries + 1)
    )
