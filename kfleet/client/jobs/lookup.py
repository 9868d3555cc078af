"""Finds jobs, with their Workloads, by name, by number or by label."""

import asyncio
from collections.abc import Sequence

from dispatcher.api import keys
from dispatcher.api.arrays.ledger import is_spread
from dispatcher.api.kinds import JOB, WORKLOAD, Kind
from dispatcher.api.objects import name_of, uid_of
from dispatcher.api.types import AnyJob
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.jobframework.workload.ownership import (
    is_controlled_by,
    prebuilt_name,
    workload_name,
)
from dispatcher.kube.client import ApiError, path_of
from kfleet.client.errors import Exit, KfleetError, not_found, suggest, usage_error
from kfleet.client.hints import hint, slurm_hint
from kfleet.client.installed import get_if_allowed
from kfleet.client.jobs.addresses import indexes_addressed, is_address, job_at, parse_addresses
from kfleet.client.jobs.kinds import learn_declared_kinds, served_kinds
from kfleet.client.jobs.runs import Runs
from kfleet.client.jobs.summary import Summary, is_queued, summarize, summarize_all, summarize_owner
from kfleet.client.session import Session


async def find_job(session: Session, reference: str) -> Summary:
    """Finds a job by its name, by KIND/NAME as kubectl prints it, or by its number from sbatch."""
    kind_name, _, name = reference.rpartition("/")
    if not name:
        raise usage_error("the job's name is empty", _see_list(session))
    kind = await _kind_named(session, kind_name) if kind_name else JOB
    job = await session.client.get(kind, session.namespace, name)
    if job is None and not kind_name:
        others = (await served_kinds(session.client))[1:]
        reads = (get_if_allowed(session.client, kind, session.namespace, name) for kind in others)
        job = next(filter(None, await asyncio.gather(*reads)), None)
    if job is not None:
        return await _with_workload(session, job)
    if is_address(reference):
        return await _with_workload(session, await job_at(session, parse_addresses(reference)[0]))
    try:
        known = list(map(name_of, await _jobs(session, session.namespace, keys.QUEUE_NAME)))
    except ApiError:
        known = []
    raise not_found(
        "job",
        name,
        known,
        namespace=session.namespace,
        otherwise=f"{_see_list(session)}, or choose another with -n.",
    )


async def find_jobs(session: Session, references: Sequence[str], selector: str) -> list[Summary]:
    """Finds jobs by their names or by a label selector. Raises if any name matches no job."""
    if bool(references) == bool(selector):
        raise usage_error("name one or more jobs, or else choose them with -l", _see_list(session))
    if references:
        named = {reference: await find_job(session, reference) for reference in references}
        for reference, job in named.items():
            if job.name != reference and indexes_addressed(reference, job.job) is not None:
                scancel = slurm_hint("scancel", reference, namespace=session.namespace)
                raise usage_error(
                    f"{reference} is a part of a job", f"To cancel tasks, use {scancel}"
                )
        return list(named.values())
    if found := await list_jobs(session, session.namespace, selector):
        return found
    cause = f'no job in namespace "{session.namespace}" has the labels {selector}'
    raise KfleetError(cause, _see_list(session), Exit.NOT_FOUND)


async def refresh(session: Session, job: Summary) -> Summary:
    """Reads the job again. Raises if it was deleted, even if another job now has its name."""
    current = await session.client.get(job.job_kind.kind, job.namespace, job.name)
    if current is None or uid_of(current) != uid_of(job.job):
        raise KfleetError(f"job {job.name} was deleted", exit_code=Exit.NOT_FOUND)
    return await _with_workload(session, current)


async def list_jobs(
    session: Session, namespace: str, selector: str = "", queue: str = ""
) -> list[Summary]:
    """Lists the queued jobs of a namespace, or of all namespaces if it is empty, oldest first."""
    jobs, workloads, positions = await asyncio.gather(
        _jobs(session, namespace, selector),
        session.list_if_allowed(WORKLOAD, namespace),
        Runs(session.client).positions(namespace),
    )
    summaries = summarize_all(jobs, workloads or (), positions)
    return [job for job in summaries if queue in ("", job.queue)]


async def listable(session: Session, namespace: str, kinds: Sequence[Kind]) -> list[Kind]:
    """Returns the kinds that the cluster serves and the user may list. Job is always kept."""

    async def allowed(kind: Kind) -> bool:
        if kind is JOB:
            return True
        try:
            await session.client.request("GET", path_of(kind, namespace), params={"limit": "1"})
        except ApiError as error:
            if error.status in (403, 404):
                return False
            raise
        return True

    answers = await asyncio.gather(*map(allowed, kinds))
    return [kind for kind, answer in zip(kinds, answers, strict=True) if answer]


async def _jobs(session: Session, namespace: str, selector: str) -> list[AnyJob]:
    jobs, kinds = await asyncio.gather(
        session.client.list(JOB, namespace, labels=selector), served_kinds(session.client)
    )
    lists = (session.list_if_allowed(kind, namespace, labels=selector) for kind in kinds[1:])
    return [*jobs, *(job for found in await asyncio.gather(*lists) for job in found or ())]


async def _with_workload(session: Session, job: AnyJob) -> Summary:
    if is_spread(job):
        labels = f"{keys.ARRAY_UID}={uid_of(job)}"
        chunks = await session.list_if_allowed(
            WORKLOAD, job["metadata"]["namespace"], labels=labels
        )
        return summarize_owner(job, chunks or (), {})
    without_workload = summarize(job, None)
    name = prebuilt_name(job) or workload_name(without_workload.job_kind, job)
    try:
        workload = await session.client.get(WORKLOAD, without_workload.namespace, name)
    except ApiError as error:
        if error.status not in (403, 404):
            raise
        return without_workload
    return (
        summarize(job, workload)
        if workload and is_controlled_by(workload, job)
        else without_workload
    )


def require_queued(job: Summary) -> None:
    """Raises for a job that kfleet does not manage."""
    if job.workload is None and not is_queued(job.job):
        raise KfleetError(f"job {job.name} is in no queue", "Use kubectl for it.")


def _see_list(session: Session) -> str:
    return f"See {hint('list', namespace=session.namespace)}"


async def _kind_named(session: Session, name: str) -> Kind:
    plain = name.lower().partition(".")[0]

    def known() -> dict[str, Kind]:
        kinds = [job_kind.kind for job_kind in JOB_KINDS.values()]
        return {word: kind for kind in kinds for word in (kind.name.lower(), kind.plural)}

    if plain not in known():
        await learn_declared_kinds(session.client)
    if kind := known().get(plain):
        return kind
    next_step = suggest(plain, (kind.name.lower() for kind in known().values()))
    raise usage_error(f'"{name}" is not a kind of job', next_step)
