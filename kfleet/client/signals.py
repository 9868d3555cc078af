"""Signals or requeues running jobs, by running one of the launcher's scripts in their pods."""

from collections.abc import Sequence
from typing import Literal

from dispatcher.api import keys
from dispatcher.api.objects import annotations_of, name_of
from kfleet.client.batch.manifest import HOME
from kfleet.client.batch.queries import JobFilter, list_queued
from kfleet.client.batch.records import Record
from kfleet.client.batch.users import identify, require_owner
from kfleet.client.errors import KfleetError
from kfleet.client.jobs.addresses import Address
from kfleet.client.pod_access.container import Choice, wait_for_container
from kfleet.client.session import Session
from kfleet.client.submit.drafts import is_sweep


async def signal_matching(
    session: Session, wanted: JobFilter, signal: str, target: Literal["steps", "batch", "all"]
) -> list[Record]:
    """Signals the running jobs and tasks that match, and returns them. `signal` is a name."""
    caller = await identify(session)
    names_owner = bool(wanted.addresses or wanted.references) or wanted.users is not None
    running = [
        record
        for record in await list_queued(session, wanted)
        if record.state == "RUNNING" and (names_owner or caller.owns(record.job))
    ]
    await _run_in_each(session, running, ["/bin/sh", f"{HOME}/signal.sh", signal, target])
    return running


async def requeue_job(session: Session, address: Address) -> None:
    """Stops a job or its running tasks, so that they start again."""
    queued = await list_queued(session, JobFilter([address]))
    running = [record for record in queued if record.state == "RUNNING"]
    if not running:
        next_step = "" if queued else "To run it again, use kfleet resubmit."
        raise KfleetError(f"job {address.number} is not running, so it is not requeued", next_step)
    command = [f"{HOME}/bin/scontrol", "requeue", str(running[0].number)]
    await _run_in_each(session, running, command)


async def _run_in_each(session: Session, records: Sequence[Record], command: list[str]) -> None:
    for job in {record.summary.name: record.job for record in records}.values():
        await require_owner(session, job)
        if keys.SUBMISSION not in annotations_of(job) or is_sweep(job):
            cause = f"job {name_of(job)} is not from sbatch or srun, whose launcher passes this on"
            raise KfleetError(cause, "Use kfleet exec.")
    for record in records:
        choice = Choice(index=record.indexes[0] if record.indexes else 0, timeout=0)
        container = await wait_for_container(session, record.summary, choice)
        async with container.run(command) as process:
            if await process.wait():
                said = bytes(process.stderr).decode(errors="replace").strip()
                raise KfleetError(f"job {record.id}: {said or 'its launcher has failed'}")
