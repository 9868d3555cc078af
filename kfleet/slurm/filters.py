"""Reads the options with which squeue, sacct and scancel choose jobs."""

from collections.abc import Iterable

from kfleet.client.batch.arguments import Settings
from kfleet.client.batch.queries import JobFilter
from kfleet.client.jobs.addresses import parse_addresses


def filter_from(settings: Settings, words: Iterable[str] = ()) -> JobFilter:
    """Builds the filter from a command's options. Its other arguments, `words`, are job ids."""

    def listed(name: str) -> list[str] | None:
        return settings.get(name).split(",") if name in settings else None

    texts = [*settings.every("jobs"), *words]
    return JobFilter(
        addresses=[address for text in texts for address in parse_addresses(text)],
        names=listed("name"),
        queues=listed("partition"),
        workers=listed("worker"),
        users=listed("user"),
        states=settings.get("states"),
        only_mine="me" in settings,
    )
