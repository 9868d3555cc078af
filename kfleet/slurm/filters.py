"""Reads the options with which squeue, sacct and scancel choose jobs."""

import re
from collections.abc import Iterable, Sequence

from dispatcher.api.kinds import LOCAL_QUEUE, MULTIKUEUE_CLUSTER
from dispatcher.api.objects import name_of
from kfleet.cli.text import note
from kfleet.client.batch.arguments import Settings
from kfleet.client.batch.queries import ALL_CLUSTERS, JobFilter
from kfleet.client.batch.records import Record
from kfleet.client.errors import not_found, usage_error
from kfleet.client.jobs.addresses import Address, parse_addresses
from kfleet.client.session import Session

_NAME = re.compile(r"(?<![^,\s])[a-z][-a-z0-9]*(?![^,\s])")
"""The id of a job that has no number."""
_STEP = re.compile(r"\b([0-9]{1,15})(?:_[0-9]+)?\.\w+")


def filter_from(
    settings: Settings, words: Iterable[str] = (), *, takes_steps: bool = False
) -> JobFilter:
    """Builds the filter from a command's options. Its other arguments, `words`, are job ids."""

    def listed(name: str) -> list[str] | None:
        names = [entry for text in settings.every(name) for entry in text.split(",") if entry]
        if name in settings and not names:
            raise settings.given[name].error("needs a value")
        return names or None

    texts = [*settings.every("jobs"), *words]
    if takes_steps:
        texts = [re.sub(r"\.(batch|extern)\b", "", text) for text in texts]
    steps = _STEP.findall(",".join(texts))
    if steps and not takes_steps:
        raise usage_error(f"job {steps[0]} is named with a step; name the job or the task alone")
    if steps:
        note(f"The steps of job {steps[0]} are not shown, as only jobs and tasks are on record.")
        texts = [others for text in texts if (others := _STEP.sub("", text)).strip(", ")]
    rest = [_NAME.sub("", text).strip(", ") for text in texts if _NAME.search(text)]
    numbers = [text for text in texts if not _NAME.search(text)] + list(filter(None, rest))
    return JobFilter(
        addresses=[address for text in numbers for address in parse_addresses(text)]
        + [Address(int(number), frozenset()) for number in steps],
        references=[name for text in texts for name in _NAME.findall(text)],
        names=listed("name"),
        queues=listed("partition"),
        workers=listed("worker"),
        hosts=settings.get("nodelist"),
        users=listed("user"),
        accounts=listed("account"),
        qos=listed("qos"),
        states=settings.get("states"),
        only_mine="me" in settings,
    )


async def check_names(session: Session, wanted: JobFilter, found: Sequence[Record]) -> None:
    """Reports a worker or a queue that does not exist, which would pass for one with no jobs."""
    seen = {ALL_CLUSTERS, session.namespace, *(record.worker for record in found)}
    seen.update(host for record in found if wanted.hosts for host in record.hosts)
    # A name that ends as a pod's does may be that of a node whose job has ended.
    hosts = (host for host in wanted.hosts or () if not re.search(r"-[0-9a-f]+-[0-9]+$", host))
    if unseen := [name for name in (*(wanted.workers or ()), *hosts) if name not in seen]:
        workers = await session.list_if_allowed(MULTIKUEUE_CLUSTER)
        known = None if workers is None else list(map(name_of, workers))
        for name in unseen:
            if known is None:
                note(f'No job is on "{name}", and you may not list the workers.')
            elif name not in known:
                raise not_found("worker", name, known)
    if unseen := sorted(set(wanted.queues or ()) - {record.summary.queue for record in found}):
        queues = list(
            map(name_of, await session.list_if_allowed(LOCAL_QUEUE, session.namespace) or ())
        )
        for name in unseen:
            if queues and name not in queues:
                note(not_found("partition", name, queues))
