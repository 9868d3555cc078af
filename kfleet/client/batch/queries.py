"""Selects numbered jobs and their tasks, for squeue, sacct, scancel and `scontrol show job`."""

import math
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import name_of
from dispatcher.integrations.tasks import number_of
from kfleet.client.batch.records import Record, pods_that_failed, records_of
from kfleet.client.batch.users import Caller, identify
from kfleet.client.batch.values import ENDED
from kfleet.client.jobs.addresses import Address, job_at, jobs_numbered
from kfleet.client.jobs.estimates import list_estimates
from kfleet.client.jobs.lookup import find_job
from kfleet.client.jobs.summary import Summary, summarize_all
from kfleet.client.session import Session

ALL_CLUSTERS = "all"


@dataclass(frozen=True, slots=True)
class JobFilter:
    """Selects the jobs and tasks that match every field. A field's default matches all."""

    addresses: Sequence[Address] = ()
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
    summaries = await list_summaries(session, wanted.numbers)
    if len(wanted.addresses) == 1 and not summaries:
        await job_at(session, wanted.addresses[0])  # As in Slurm, one unknown job is an error.
    records = (record for summary in summaries for record in records_of(summary, time.time()))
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
    """Lists what sacct shows: jobs submitted by `until` that had not ended by `since`."""
    caller = await identify(session)
    records: list[Record] = []
    for summary in await list_summaries(session, wanted.numbers):
        first = records_of(summary, time.time())[0]
        is_in_period = (first.end or first.now) >= since and summary.created <= until
        # Finding out how tasks failed takes a request for each job, so filter the jobs first.
        if is_in_period and (not wanted.only_mine or caller.owns(summary.job)):
            records += records_of(summary, first.now, await pods_that_failed(session, summary))
    return list(matching(records, wanted, caller))


async def read_records(session: Session, address: Address) -> list[Record]:
    """Returns the records of one job, or of those of its tasks that the address names."""
    summary = await find_numbered(session, address)
    records = records_of(summary, time.time(), await pods_that_failed(session, summary))
    return [part for record in records for part in _addressed(record, [address])]


async def find_numbered(session: Session, address: Address) -> Summary:
    return await find_job(session, name_of(await job_at(session, address)))


async def list_summaries(session: Session, numbers: Collection[int]) -> list[Summary]:
    """Lists the jobs with these numbers in order, or all numbered jobs if none is given."""
    jobs = await jobs_numbered(session, numbers)
    workloads = await session.list_if_allowed(WORKLOAD, session.namespace) if jobs else None
    summaries = summarize_all(jobs, workloads or (), {})
    return sorted(summaries, key=lambda summary: number_of(summary.job) or 0)


def matching(records: Iterable[Record], wanted: JobFilter, caller: Caller) -> Iterator[Record]:
    """Yields the records that match, each reduced to the tasks that the filter names."""
    for record in records:
        if _matches(record, wanted, caller):
            yield from _addressed(record, wanted.addresses) if wanted.addresses else [record]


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
