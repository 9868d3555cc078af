"""The filters that squeue, sacct and scancel share."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from kfleet.slurm.addresses import Address, parse_addresses
from kfleet.slurm.arguments import Settings
from kfleet.slurm.drafts import local_user
from kfleet.slurm.records import Record


def addresses_in(settings: Settings, words: Iterable[str] = ()) -> list[Address]:
    texts = [*settings.every("jobs"), *words]
    return [address for text in texts for address in parse_addresses(text)]


def matching(
    records: Iterable[Record], settings: Settings, addresses: list[Address]
) -> Iterator[Record]:
    for record in records:
        attributes = {
            "user": record.about.user,
            "name": record.about.name,
            "partition": record.summary.queue,
            "worker": record.summary.worker,
        }
        if any(
            name in settings and value not in settings.get(name).split(",")
            for name, value in attributes.items()
        ):
            continue
        if "me" in settings and record.about.user != local_user():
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
