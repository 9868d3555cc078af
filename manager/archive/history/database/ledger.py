"""Writes records, and keeps the sums of usage equal to what the records add up to.

Every change of an attempt or a pod takes back what its old row added, and adds what the new one
does. So recording the same thing again changes no sum.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from typing import TypeAlias

import sqlalchemy as sa
from sqlalchemy import Connection

from dispatcher.api.objects import ReadOnlyJson
from dispatcher.api.reports.records import (
    CANCELLED,
    QUEUED,
    RUNNING,
    AttemptRecord,
    JobRecord,
    PodRecord,
)
from manager.archive.history.database import notices, rows
from manager.archive.history.database.connection import Database
from manager.archive.history.database.schema import (
    attempts,
    cursors,
    jobs,
    manifests,
    namespaces,
    pods,
    usage,
)
from manager.archive.history.making.attempts import Ending
from manager.archive.history.making.jobs import DELETED, Observation
from manager.archive.history.making.merging import keeps_ending, merge_attempt, merge_job
from manager.archive.history.making.usage import Sums, Tally, UsageKey, counts_pods_alike

AttemptKey: TypeAlias = tuple[str, int, str]

_JOB_BY_UID = sa.select(jobs).where(jobs.c.uid == sa.bindparam("key"))
_JOB_BY_ID = sa.select(jobs).where(jobs.c.id == sa.bindparam("key"))
_ATTEMPTS_OF_JOB = sa.select(attempts).where(attempts.c.job_id == sa.bindparam("key"))
_PODS_OF_ATTEMPT = sa.select(pods).where(pods.c.attempt_id == sa.bindparam("key"))
_INSERT_JOB = sa.insert(jobs).returning(jobs.c.id)
_UPDATE_JOB = sa.update(jobs).where(jobs.c.id == sa.bindparam("key"))
_INSERT_ATTEMPT = sa.insert(attempts).returning(attempts.c.id)
_UPDATE_ATTEMPT = sa.update(attempts).where(attempts.c.id == sa.bindparam("key"))
_UPDATE_MANIFEST = sa.update(manifests).where(manifests.c.job_id == sa.bindparam("key"))
_ADD_USAGE = (
    sa.update(usage)
    .where(*(usage.c[name] == sa.bindparam(f"of_{name}") for name in UsageKey._fields))
    .values({name: usage.c[name] + sa.bindparam(f"more_{name}") for name in asdict(Sums())})
)


def key_of_attempt(attempt: AttemptRecord) -> AttemptKey:
    return attempt.workload_uid, attempt.number, attempt.worker


@dataclass(slots=True)
class Entry:
    """A job's rows while a transaction works on them. `record` is written when that ends."""

    id: int
    record: JobRecord
    version: str
    stored: tuple[JobRecord, str]
    attempts: dict[AttemptKey, tuple[int, AttemptRecord]] = field(default_factory=dict)


@contextmanager
def open_ledger(database: Database, now: float) -> Iterator["Ledger"]:
    with database.writing() as connection:
        ledger = Ledger(connection, now)
        yield ledger
        ledger.flush()


class Ledger:
    """One writing transaction."""

    def __init__(self, connection: Connection, now: float) -> None:
        self.connection = connection
        self.now = now
        self._entries: dict[int, Entry] = {}
        self._by_uid: dict[str, Entry] = {}
        self._tally = Tally()
        self._followed: dict[str, float] | None = None
        self._namespaces: set[str] = set()

    def record(self, seen: Observation) -> Entry:
        """Merges what was seen of a job with its rows."""
        entry = self.entry_of(seen.job.uid)
        stored = entry.record if entry else None
        if entry is None:
            entry = self._insert(seen.job)
        else:
            entry.record = merge_job(entry.record, seen.job, is_whole=seen.manifest is not None)
        entry.version = seen.version
        self._record_attempts(entry, seen)
        if entry.record.ended is None:
            runs = any(attempt.ended is None for _, attempt in entry.attempts.values())
            entry.record = replace(entry.record, state=RUNNING if runs else QUEUED)
        # While a job runs its manifest is in etcd, so most changes need not be written here.
        is_final = seen.job.ended is not None
        is_outdated = stored and stored.state != seen.job.state and keeps_ending(stored, seen.job)
        if seen.manifest and (stored is None or (is_final and not is_outdated)):
            self._put_manifest(entry, seen.manifest)
        if seen.subscription:
            notices.add_due(self.connection, entry.id, entry.record, seen.subscription, self.now)
        return entry

    def mark_gone(self, uid: str) -> None:
        """Records that a job is no longer on the manager, when nothing more is known of it."""
        if entry := self.entry_of(uid):
            deleted = replace(entry.record, state=CANCELLED, ended=self.now, cause=DELETED)
            self.record(Observation(replace(deleted, gone=True)))

    def put_files(self, uid: str, config_map: ReadOnlyJson) -> None:
        if entry := self.entry_of(uid):
            values = {"key": entry.id, "files": rows.pack(config_map)}
            self.connection.execute(_UPDATE_MANIFEST, values)

    def entry_of(self, uid: str) -> Entry | None:
        return self._by_uid.get(uid) or self._load(_JOB_BY_UID, uid)

    def entry_with_id(self, job_id: int) -> Entry:
        entry = self._entries.get(job_id) or self._load(_JOB_BY_ID, job_id)
        if entry is None:
            raise LookupError(f"an attempt belongs to job {job_id}, which has no row")
        return entry

    def put_attempt(self, entry: Entry, attempt: AttemptRecord) -> int:
        """Writes an attempt as it is given, and returns its row's id."""
        key, namespace = key_of_attempt(attempt), entry.record.namespace
        attempt_id, stored = entry.attempts.get(key, (0, None))
        if attempt == stored:
            return attempt_id
        with self._counting(entry) as tally:
            if stored is None:
                values = vars(attempt) | {"job_id": entry.id}
                attempt_id = self.connection.execute(_INSERT_ATTEMPT, values).scalar_one()
            else:
                self.connection.execute(_UPDATE_ATTEMPT, vars(attempt) | {"key": attempt_id})
                tally.add_attempt(namespace, stored, -1)
            tally.add_attempt(namespace, attempt)
            if stored and not counts_pods_alike(stored, attempt):
                for row in self.connection.execute(
                    _PODS_OF_ATTEMPT, {"key": attempt_id}
                ).mappings():
                    pod = rows.pod_from(row, attempt.worker, attempt.number)
                    tally.add_pod(namespace, stored, pod, -1)
                    tally.add_pod(namespace, attempt, pod)
        entry.attempts[key] = attempt_id, attempt
        return attempt_id

    def add_attempt(self, entry: Entry, attempt: AttemptRecord) -> int:
        """Writes a new attempt, and what follows from it for its job."""
        job = entry.record
        followed_since = self._followed_since(attempt.worker)
        attempt = replace(
            attempt,
            user=job.user,
            waited=None if entry.attempts else max(0.0, attempt.started - job.submitted),
            measured=attempt.measured or followed_since <= attempt.started + 1,
        )
        attempt_id = self.put_attempt(entry, attempt)
        known = [attempt for _, attempt in entry.attempts.values()]
        entry.record = replace(
            entry.record,
            attempts=len(known),
            started=min(attempt.started for attempt in known),
            worker=max(known, key=lambda attempt: (attempt.started, attempt.number)).worker,
        )
        return attempt_id

    def count_pod(self, entry: Entry, attempt: AttemptRecord, pod: PodRecord) -> None:
        """Adds a pod to the sums. Call it once, when the pod's row gets its end."""
        with self._counting(entry) as tally:
            tally.add_pod(entry.record.namespace, attempt, pod)

    def forget_cursors(self) -> None:
        self._followed = None

    def flush(self) -> None:
        for entry in self._entries.values():
            if (entry.record, entry.version) != entry.stored:
                values = rows.job_row(entry.record) | {"key": entry.id, "version": entry.version}
                self.connection.execute(_UPDATE_JOB, values)
        for key, sums in self._tally.sums.items():
            if not sums.is_zero:
                self._add_usage(key._asdict(), asdict(sums))

    def _record_attempts(self, entry: Entry, seen: Observation) -> None:
        job = entry.record
        shown = seen.attempts or ([seen.past_run] if seen.past_run and not entry.attempts else [])
        for attempt in sorted(shown, key=lambda attempt: attempt.started):
            if known := entry.attempts.get(key_of_attempt(attempt)):
                merged = merge_attempt(known[1], attempt, job_ended=job.ended is not None)
                self.put_attempt(entry, merged)
            else:
                self.add_attempt(entry, attempt)
        shown_keys = set(map(key_of_attempt, shown))
        for key, (_, attempt) in list(entry.attempts.items()):
            ending = None if key in shown_keys else seen.endings.get(key[0], seen.other_ending)
            if job.ended is not None and (ending is None or ending.reason == "Unknown"):
                ending = Ending(job.ended, job.state, job.cause)
            if ending:
                self.put_attempt(entry, ending.close(attempt))

    def _load(self, query: sa.Executable, key: str | int) -> Entry | None:
        row = self.connection.execute(query, {"key": key}).mappings().first()
        if row is None:
            return None
        record = rows.job_from(row)
        entry = self._keep(Entry(row["id"], record, row["version"], (record, row["version"])))
        for found in self.connection.execute(_ATTEMPTS_OF_JOB, {"key": entry.id}).mappings():
            attempt = rows.attempt_from(found)
            entry.attempts[key_of_attempt(attempt)] = found["id"], attempt
        return entry

    def _insert(self, job: JobRecord) -> Entry:
        values = rows.job_row(job) | {"version": ""}
        job_id = self.connection.execute(_INSERT_JOB, values).scalar_one()
        if job.namespace not in self._namespaces:
            self._namespaces.add(job.namespace)
            named = sa.select(namespaces).where(namespaces.c.name == job.namespace)
            if self.connection.execute(named).first() is None:
                self.connection.execute(sa.insert(namespaces), {"name": job.namespace})
        return self._keep(Entry(job_id, job, "", (job, "")))

    def _keep(self, entry: Entry) -> Entry:
        self._entries[entry.id] = self._by_uid[entry.record.uid] = entry
        return entry

    def _put_manifest(self, entry: Entry, manifest: ReadOnlyJson) -> None:
        values = {"job": rows.pack(manifest)}
        if not self.connection.execute(_UPDATE_MANIFEST, values | {"key": entry.id}).rowcount:
            self.connection.execute(sa.insert(manifests), values | {"job_id": entry.id})

    def _followed_since(self, worker: str) -> float:
        if self._followed is None:
            found = self.connection.execute(sa.select(cursors))
            self._followed = {row.worker: row.since for row in found}
        return self._followed.get(worker, float("inf"))

    @contextmanager
    def _counting(self, entry: Entry) -> Iterator[Tally]:
        """Adds to the job's cost whatever is added to the sums meanwhile."""
        before = self._tally.cost
        yield self._tally
        if change := self._tally.cost - before:
            entry.record = replace(entry.record, cost=entry.record.cost + change)

    def _add_usage(self, key: dict[str, object], sums: dict[str, object]) -> None:
        values = {f"of_{name}": value for name, value in key.items()}
        values |= {f"more_{name}": value for name, value in sums.items()}
        if not self.connection.execute(_ADD_USAGE, values).rowcount:
            self.connection.execute(sa.insert(usage), key | sums)
