"""Writes the rows of pods, and how far each watch of pods has got."""

from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, replace

import sqlalchemy as sa

from dispatcher.api.reports.records import FAILED, STOPPED, AttemptRecord, PodRecord
from manager.archive.history.database import rows
from manager.archive.history.database.ledger import Entry, Ledger, key_of_attempt
from manager.archive.history.database.schema import attempts, cursors, jobs, pods
from manager.archive.history.making.merging import merge_pod
from manager.archive.history.making.pods import PodObservation, Sample

_MAX_CLOCK_SKEW = 86_400.0
_JOB_OF_WORKLOAD = (
    sa.select(attempts.c.job_id).where(attempts.c.workload_uid == sa.bindparam("key")).limit(1)
)
_THIS_POD = pods.c.attempt_id == sa.bindparam("of_attempt"), pods.c.uid == sa.bindparam("of_uid")
_POD = sa.select(pods).where(*_THIS_POD)
_UPDATE_POD = sa.update(pods).where(*_THIS_POD)


@dataclass(frozen=True, slots=True)
class Cursor:
    """The position of the watch of the pods on one worker, or on the manager."""

    worker: str
    version: str
    since: float
    """Since when the watch has missed nothing."""
    heard: float


def read_cursors(connection: sa.Connection) -> list[Cursor]:
    return [Cursor(**row) for row in connection.execute(sa.select(cursors)).mappings()]


def put_cursor(ledger: Ledger, cursor: Cursor) -> None:
    ledger.connection.execute(sa.delete(cursors).where(cursors.c.worker == cursor.worker))
    ledger.connection.execute(sa.insert(cursors), asdict(cursor))
    ledger.forget_cursors()


def record_pod(ledger: Ledger, seen: PodObservation) -> bool:
    """Returns False if the pod belongs to no attempt that is on record, at least not yet."""
    found = _remote_attempt(ledger, seen) if seen.workload_uid else _local_attempt(ledger, seen)
    if found is None:
        return False
    entry, attempt = found
    attempt = replace(attempt, measured=True)
    attempt_id = ledger.put_attempt(entry, attempt)
    pod = _within_reason(seen.pod, entry, ledger.now)
    key = {"of_attempt": attempt_id, "of_uid": pod.uid}
    if row := ledger.connection.execute(_POD, key).mappings().first():
        stored = rows.pod_from(row, attempt.worker, attempt.number)
        if (pod := merge_pod(stored, pod)) == stored:
            return True
        ledger.connection.execute(_UPDATE_POD, rows.pod_row(pod) | key)
    else:
        ledger.connection.execute(sa.insert(pods), rows.pod_row(pod) | {"attempt_id": attempt_id})
    ledger.count_pod(entry, attempt, pod)
    if pod.state == FAILED and pod.exit_code:
        entry.record = replace(entry.record, exit_code=pod.exit_code)
    return True


def _remote_attempt(ledger: Ledger, seen: PodObservation) -> tuple[Entry, AttemptRecord] | None:
    job_id = ledger.connection.execute(_JOB_OF_WORKLOAD, {"key": seen.workload_uid}).scalar()
    entry, pod = None if job_id is None else ledger.entry_with_id(job_id), seen.pod
    # A pod's labels are no proof that it is a job's, so they count only in the job's namespace.
    if entry is None or entry.record.namespace != seen.namespace:
        return None
    key = seen.workload_uid, pod.attempt, pod.worker
    if key not in entry.attempts:
        # The Workload has yet to show this attempt, or has had so many that it no longer does.
        attempt = AttemptRecord(*key, pod.started, queue=entry.record.queue, measured=True)
        if entry.record.ended is not None:
            attempt = replace(attempt, ended=pod.ended or pod.started, reason="Unknown")
        ledger.add_attempt(entry, attempt)
    return entry, entry.attempts[key][1]


def _local_attempt(ledger: Ledger, seen: PodObservation) -> tuple[Entry, AttemptRecord] | None:
    for entry in filter(None, map(ledger.entry_of, seen.job_uids)):
        local = {
            number: attempt for number, attempt in entry.attempts.values() if not attempt.worker
        }
        if not local or entry.record.namespace != seen.namespace:
            continue
        known = sa.select(pods.c.attempt_id).where(
            pods.c.attempt_id.in_(local), pods.c.uid == seen.pod.uid
        )
        if attempt_id := ledger.connection.execute(known).scalar():
            return entry, local[attempt_id]
        in_order = sorted(local.values(), key=lambda attempt: attempt.started)
        begun = [attempt for attempt in in_order if attempt.started <= seen.pod.started]
        return entry, begun[-1] if begun else in_order[0]
    return None


def _within_reason(pod: PodRecord, entry: Entry, now: float) -> PodRecord:
    """Keeps a node whose clock is far off from adding years to the sums."""
    earliest, latest = entry.record.submitted - _MAX_CLOCK_SKEW, now + _MAX_CLOCK_SKEW
    started = min(max(pod.started, earliest), latest)
    ended = None if pod.ended is None else min(max(pod.ended, started), latest)
    return replace(pod, started=started, ended=ended)


def _running(ledger: Ledger, worker: str) -> list[sa.RowMapping]:
    owner = attempts.c.job_id, attempts.c.workload_uid, attempts.c.number, jobs.c.namespace
    # Without this, SQLite would read every attempt that there has ever been.
    having = sa.select(pods.c.attempt_id).where(pods.c.ended.is_(None))
    query = (
        sa.select(pods, *owner)
        .join(attempts, attempts.c.id == pods.c.attempt_id)
        .join(jobs, jobs.c.id == attempts.c.job_id)
        .where(pods.c.ended.is_(None), attempts.c.worker == worker)
        .where(attempts.c.id.in_(having.correlate(None)))
    )
    return list(ledger.connection.execute(query).mappings())


def bridge_gap(ledger: Ledger, worker: str, present: Collection[str], last_heard: float) -> None:
    """Makes up for events that a watch has missed. `present` has the UIDs of the pods there now.

    A pod that has gone meanwhile is taken to have run until its attempt ended. An attempt of which
    no pod was ever seen counts by its requests.
    """
    for row in _running(ledger, worker):
        if row["uid"] not in present:
            entry = ledger.entry_with_id(row["job_id"])
            attempt = entry.attempts[row["workload_uid"], row["number"], worker][1]
            ended = min(attempt.ended or ledger.now, ledger.now)
            pod = replace(rows.pod_from(row, worker, attempt.number), ended=ended, state=STOPPED)
            local = () if worker else (entry.record.uid,)
            record_pod(
                ledger, PodObservation(row["namespace"], pod, worker and row["workload_uid"], local)
            )
    unseen = (
        sa.select(attempts)
        .where(attempts.c.job_id.in_(sa.select(jobs.c.id).where(jobs.c.ended >= last_heard)))
        .where(attempts.c.worker == worker, attempts.c.measured, attempts.c.ended >= last_heard)
        .where(~sa.exists().where(pods.c.attempt_id == attempts.c.id))
    )
    for row in list(ledger.connection.execute(unseen).mappings()):
        entry = ledger.entry_with_id(row["job_id"])
        attempt = entry.attempts[key_of_attempt(rows.attempt_from(row))][1]
        ledger.put_attempt(entry, replace(attempt, measured=False))


def record_samples(ledger: Ledger, worker: str, samples: Iterable[Sample]) -> None:
    """Takes each running pod to have used the CPUs of its sample since its previous one."""
    by_name = {(sample.namespace, sample.name): sample for sample in samples}
    for row in _running(ledger, worker):
        sample, since = (
            by_name.get((row["namespace"], row["name"])),
            row["sampled"] or row["started"],
        )
        if sample is None or sample.time <= since:
            continue
        seconds = sample.cpus * (sample.time - since)
        values = {
            "peak_memory": max(row["peak_memory"] or 0, sample.memory),
            "cpu_seconds": (row["cpu_seconds"] or 0.0) + seconds,
            "sampled": sample.time,
        }
        key = {"of_attempt": row["attempt_id"], "of_uid": row["uid"]}
        ledger.connection.execute(_UPDATE_POD, values | key)
        entry = ledger.entry_with_id(row["job_id"])
        entry.record = replace(
            entry.record,
            peak_memory=max(entry.record.peak_memory or 0, sample.memory),
            cpu_seconds=(entry.record.cpu_seconds or 0.0) + seconds,
        )
