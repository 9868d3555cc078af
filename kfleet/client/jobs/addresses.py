"""Parses Slurm's ids for jobs and tasks, such as `12`, `12_3` and `12_[1-5,9]`, and finds them.

Each task of an array also has a number of its own, its SLURM_JOB_ID: the array's number plus the
task's completion index. The array's own number always means the whole array.
"""

import re
from bisect import bisect
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from dispatcher.api import keys
from dispatcher.api.formats.indexes import parse_indexes
from dispatcher.api.kinds import JOB
from dispatcher.api.objects import annotations_of
from dispatcher.api.types import Job
from dispatcher.integrations.tasks import number_of, task_ids
from kfleet.client.errors import Exit, KfleetError, usage_error
from kfleet.client.hints import slurm_hint
from kfleet.client.session import Session

_ADDRESS = re.compile(r"([0-9]{1,15})(?:_(?:([0-9]{1,9})|\*|\[([-0-9,:]+)(?:%[0-9]+)?\]))?")
_MOST_IN_A_SELECTOR = 100


@dataclass(frozen=True, slots=True)
class Address:
    """A job's number and, unless the whole job is meant, the ids of some of its tasks."""

    number: int
    tasks: frozenset[int] | None = None

    def within(self, job: Job) -> "Address":
        """Returns `12_3` for the number of one of this job's tasks, and else this address."""
        number = number_of(job) or 0
        if self.tasks is None and self.number != number and holds_number(job, self.number):
            return Address(number, frozenset({task_ids(job)[self.number - number]}))
        return self

    def indexes_in(self, job: Job) -> list[int]:
        """Returns the completion indexes of the addressed tasks. Raises if the job lacks one."""
        if (resolved := self.within(job)) is not self:
            return resolved.indexes_in(job)
        ids = task_ids(job) if self.number == (number_of(job) or self.number) else []
        if missing := (self.tasks or frozenset()) - set(ids):
            cause = f"job {self.number} has no task {min(missing)}"
            raise KfleetError(cause, exit_code=Exit.NOT_FOUND)
        return [index for index, task in enumerate(ids) if self.tasks is None or task in self.tasks]


def holds_number(job: Job, number: int) -> bool:
    """Whether this is the number of the job, or of one of its tasks."""
    first = number_of(job)
    count = job["spec"].get("completions", 1) if keys.TASK_IDS in annotations_of(job) else 1
    return first is not None and first <= number < first + count


def holder_of(jobs: Iterable[Job], number: int) -> Job | None:
    holders = (job for job in jobs if holds_number(job, number))
    return max(holders, key=lambda job: number_of(job) or 0, default=None)


def is_address(text: str) -> bool:
    return _ADDRESS.fullmatch(text) is not None


def parse_addresses(text: str) -> list[Address]:
    """Parses job ids that are separated by commas or spaces."""
    addresses = []
    for part in re.findall(r"(?:\[[^]]*\]|[^,\s])+", text) or [""]:
        found = _ADDRESS.fullmatch(part)
        try:
            if found is None:
                raise ValueError("it must look like 12, 12_3 or 12_[1-5]")
            tasks = found[2] or found[3]
            addresses.append(
                Address(int(found[1]), frozenset(parse_indexes(tasks)) if tasks else None)
            )
        except ValueError as error:
            raise usage_error(f'"{part[:40]}" is not a job id: {error}') from None
    return addresses


def indexes_addressed(reference: str, job: Job) -> list[int] | None:
    """Returns the completion indexes of tasks such as `12_[3,7]`, or None if none is named."""
    address = parse_addresses(reference)[0].within(job) if is_address(reference) else None
    return None if address is None or address.tasks is None else address.indexes_in(job)


def index_addressed(reference: str, job: Job) -> int | None:
    """Returns the completion index of a task such as `12_3`, or None if no task is named."""
    address = parse_addresses(reference)[0].within(job) if is_address(reference) else None
    if address is None or address.tasks is None:
        return None
    if len(address.tasks) > 1:
        raise usage_error(f"name one task, as in {address.number}_{min(address.tasks)}")
    return address.indexes_in(job)[0]


def number_selector(numbers: Collection[int]) -> str:
    """Returns a label selector for these job numbers, or for all if given none or very many."""
    if 0 < len(numbers) <= _MOST_IN_A_SELECTOR:
        return f"{keys.JOB_NUMBER} in ({','.join(map(str, sorted(numbers)))})"
    return keys.JOB_NUMBER


async def jobs_numbered(session: Session, numbers: Collection[int]) -> list[Job]:
    """Lists in order the Jobs that hold these numbers, or every numbered Job if none is given."""
    selector = number_selector(numbers)
    jobs = await session.client.list(JOB, session.namespace, labels=selector)
    of_tasks = sorted(set(numbers) - set(map(number_of, jobs)))
    if of_tasks and selector != keys.JOB_NUMBER:
        jobs = await session.client.list(JOB, session.namespace, labels=keys.JOB_NUMBER)

    def is_wanted(job: Job, first: int) -> bool:
        following = of_tasks[bisect(of_tasks, first) :][:1]
        return not numbers or first in numbers or any(holds_number(job, n) for n in following)

    wanted = [job for job in jobs if (first := number_of(job)) and is_wanted(job, first)]
    return sorted(wanted, key=lambda job: number_of(job) or 0)


async def job_at(session: Session, address: Address) -> Job:
    """Returns the Job that holds the address's number, or raises."""
    if found := await jobs_numbered(session, [address.number]):
        return found[0]
    cause = f'there is no job {address.number} in namespace "{session.namespace}"'
    raise KfleetError(
        cause, f"See {slurm_hint('sacct', namespace=session.namespace)}", Exit.NOT_FOUND
    )
