"""The filters that squeue, sacct and scancel share."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from kfleet.client.batch.arguments import Settings
from kfleet.client.batch.records import Record
from kfleet.client.batch.users import Caller
from kfleet.client.jobs.addresses import Address, parse_addresses


def addresses_in(settings: Settings, words: Iterable[str] = ()) -> list[Address]:
    texts = [*settings.every("jobs"), *words]
    return [address for text in texts for address in parse_addresses(text)]


def matching(
    records: Iterable[Record], settings: Settings, addresses: list[Address], caller: Caller
) -> Iterator[Record]:
    users = settings.get("user").split(",") if "user" in settings else []
    for record in records:
        attributes = {
            "name": record.about.name,
            "partition": record.summary.queue,
            "worker": record.summary.worker,
        }
        if any(
            name in settings and value not in settings.get(name).split(",")
            for name, value in attributes.items()
        ):
            continue
        if users and not any(caller.is_by(record.summary.job, user) for user in users):
            continue
        if "me" in settings and not caller.owns(record.summary.job):
            continue
        if record.state in settings.get("states", {record.state}):
            yield from _addressed(record, addresses) if addresses else [record]


def _addressed(record: Record, addresses: list[Address]) -> list[Record]:
    mine = [each for each in addresses if each.number == record.number]
    if any(each.tasks is None for each in mine):
        return [record]
    pairs = [
        (index, task)
        for index, task in zip(record.indexes, record.tasks, strict=True)
        if any(task in (each.tasks or ()) for each in mine)
    ]
    if not pairs:
        return []
    indexes, tasks = zip(*pairs, strict=True)
    return [replace(record, indexes=indexes, tasks=tasks)]
