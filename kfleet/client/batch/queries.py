"""Selects jobs and their tasks, for squeue, sacct, scancel and `scontrol show job`."""

import math
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from dispatcher.api.objects import name_of, status_of, uid_of
from dispatcher.integrations.tasks import task_ids
from dispatcher.tasks import all_in_order
from kfleet.client.batch.records import Record, pods_that_failed, records_of, with_pods
from kfleet.client.batch.sources import in_order, live_jobs, recorded_jobs
from kfleet.client.batch.users import Caller, identify
from kfleet.client.batch.values import ENDED
from kfleet.client.history.records import task_times
from kfleet.client.jobs.addresses import Address, job_at
from kfleet.client.jobs.estimates import list_estimates
from kfleet.client.jobs.lookup import find_job
from kfleet.client.jobs.summary import Summary
from kfleet.client.session import Session

ALL_CLUSTERS = "all"

_AT_ONCE = 8
_WEEK = 7 * 86_400


@dataclass(frozen=True, slots=True)
class JobFilter:
    """Selects the jobs and tasks that match every field. A field's default matches all."""

    addresses: Sequence[Address] = ()
    references: Collection[str] = ()
    """The ids of jobs that have no number, which are the names of their objects."""
    names: Collection[str] | None = None
    queues: Collection[str] | None = None
    workers: Collection[str] | None = None
    """Workers' names. `all`, and the namespace's name, stand for every worker."""
    hosts: Collection[str] | None = None
    """The names of workers, or of the job's own nodes."""
    users: Collection[str] | None = None
    accounts: Collection[str] | None = None
    """A job has the account that it was submitted with, and also that of its namespace."""
    qos: Collection[str] | None = None
    states: Collection[str] | None = None
    """Slurm's names for states, such as PENDING."""
    only_mine: bool = False

    @property
    def numbers(self) -> set[int]:
        return {address.number for address in self.addresses}


async def list_queued(session: Session, wanted: JobFilter) -> list[Record]:
    """Lists what squeue shows. Ended jobs and tasks are left out unless the filter has states."""
    caller = await identify(session)
    summaries = await live_jobs(session, wanted.numbers, wanted.references)
    # As in Slurm, one unknown job is an error.
    if len(wanted.addresses) == 1 and not (summaries or wanted.references):
        await job_at(session, wanted.addresses[0])
    if len(wanted.references) == 1 and not (summaries or wanted.addresses):
        await find_job(session, *wanted.references)

    async def read(job: Summary) -> list[Record]:
        is_shown = wanted.states is not None or not job.state.has_ended
        has_tasks = is_shown and task_ids(job.job) and status_of(job.job).get("startTime")
        return with_pods(
            records_of(job, time.time()), await task_times(session, job) if has_tasks else {}
        )

    records = chain.from_iterable(await all_in_order(read, summaries, _AT_ONCE))
    return [
        record
        for record in matching(records, wanted, caller)
        if wanted.states is not None or record.state not in ENDED
    ]


async def add_estimates(session: Session, records: list[Record]) -> tuple[list[Record], str]:
    """Returns the records with their jobs' estimates, and why there are none if that is so."""
    if not any(record.summary.state.waits for record in records):
        return records, ""
    estimates = await list_estimates(session.client, session.namespace)
    summaries = estimates.add_to(record.summary for record in records)
    pairs = zip(records, summaries, strict=True)
    return [replace(record, summary=summary) for record, summary in pairs], estimates.problem


async def list_results(
    session: Session, wanted: JobFilter, *, since: float = 0, until: float = math.inf
) -> list[Record]:
    """Lists what sacct shows: jobs submitted by `until` that had not ended by `since`.

    With no `since` and no job named, deleted jobs are those of the last week.
    """
    caller, now = await identify(session), time.time()
    numbers, names = wanted.numbers, wanted.references
    period = since or (0 if numbers or names else min(now, until) - _WEEK), until
    live = await live_jobs(session, numbers, names)
    users = [caller.name] if wanted.only_mine else []
    deleted, recorded = await recorded_jobs(session, numbers, names, period, users)

    async def read(job: Summary) -> list[Record]:
        first = records_of(job, now)[0]
        is_in_period = (first.end or now) >= since and job.created <= until
        # Finding out how tasks failed takes a request for each job, so filter the jobs first.
        if not is_in_period or (wanted.only_mine and not caller.owns(job.job)):
            return []
        record = job.record or recorded.get(uid_of(job.job))
        needs_pods = record and record.started and (task_ids(job.job) or record.exit_code)
        pods = await task_times(session, job) if needs_pods else {}
        failed = [] if job.is_gone else await pods_that_failed(session, job)
        return with_pods(records_of(job, now, failed), pods, record)

    found = await all_in_order(read, in_order([*live, *deleted]), _AT_ONCE)
    return list(matching(chain.from_iterable(found), wanted, caller))


async def read_records(session: Session, address: Address) -> list[Record]:
    """Returns the records of one job, or of those of its tasks that the address names."""
    summary = await find_numbered(session, address)
    records = records_of(summary, time.time(), await pods_that_failed(session, summary))
    records = with_pods(
        records, await task_times(session, summary) if task_ids(summary.job) else {}
    )
    return [part for record in records for part in _addressed(record, [address])]


async def find_numbered(session: Session, address: Address) -> Summary:
    return await find_job(session, name_of(await job_at(session, address)))


def matching(records: Iterable[Record], wanted: JobFilter, caller: Caller) -> Iterator[Record]:
    """Yields the records that match, each reduced to the tasks that the filter names."""
    for record in records:
        if _matches(record, wanted, caller):
            is_named = record.summary.name in wanted.references
            if is_named or not (wanted.addresses or wanted.references):
                yield record
            else:
                yield from _addressed(record, wanted.addresses)


def _matches(record: Record, wanted: JobFilter, caller: Caller) -> bool:
    namespace = record.summary.namespace
    attributes = (
        ([record.info.name], wanted.names),
        ([record.summary.queue], wanted.queues),
        ([record.worker, ALL_CLUSTERS, namespace], wanted.workers),
        ([record.worker, *(record.hosts if wanted.hosts else ())], wanted.hosts),
        ([record.account, namespace], wanted.accounts),
        ([record.qos], wanted.qos),
        ([record.state, record.base_state], wanted.states),
    )
    return (
        all(allowed is None or any(map(allowed.__contains__, own)) for own, allowed in attributes)
        and (wanted.users is None or any(caller.is_by(record.job, user) for user in wanted.users))
        and (not wanted.only_mine or caller.owns(record.job))
    )


def _addressed(record: Record, addresses: Sequence[Address]) -> list[Record]:
    own = [address for address in addresses if address.number == record.number]
    if any(address.tasks is None for address in own):
        return [record]
    numbers = {address.number for address in addresses if address.tasks is None}
    pairs = [
        (index, task)
        for index, task in zip(record.indexes, record.tasks, strict=True)
        if record.number + index in numbers or any(task in (address.tasks or ()) for address in own)
    ]
    if not pairs:
        return []
    indexes, tasks = zip(*pairs, strict=True)
    return [replace(record, indexes=indexes, tasks=tasks)]
