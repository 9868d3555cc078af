"""`kfleet scontrol`."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from dispatcher import __version__
from kfleet.client.batch.arguments import Settings, flag
from kfleet.client.batch.options import several
from kfleet.client.batch.values import parse_hosts
from kfleet.client.errors import not_found, parse_argument, usage_error
from kfleet.slurm.command import Invocation, slurm_app

if TYPE_CHECKING:
    from kfleet.client.session import Session

_Action = Callable[["Session", list[str], Settings], Awaitable[None]]
_USAGE = "hold, release, requeue, update, ping, or show with job, partition, node or config"


async def scontrol(invocation: Invocation) -> None:
    """Hold, release, requeue, update or show a job, or show a partition, a worker or the limits."""
    from kfleet.client.staleness import warning_if_stale

    settings = Settings(invocation.settings)
    verb, *words = invocation.words or [""]
    name = verb.lower()
    if _abbreviates(name, "show") and words:
        subject, _, first = words[0].partition("=")
        name, words = f"show {subject.lower()}", [*filter(None, [first]), *words[1:]]
    if name in ("show hostname", "show hostnames") and words:
        print("\n".join(parse_argument("show hostnames", parse_hosts, ",".join(words))))
        return
    if name == "version":
        print(f"kfleet {__version__}")
        return
    action = next((run for known, run in _ACTIONS.items() if _abbreviates(name, known)), None)
    if action is None:
        asked = " ".join(invocation.words[:2])[:60]
        raise usage_error(f'"{asked}" cannot be honoured', f"scontrol takes {_USAGE}.")
    async with invocation.connection.open() as session, warning_if_stale(session):
        await action(session, words, settings)


def _abbreviates(given: str, known: str) -> bool:
    last = given.rpartition(" ")[2]
    return len(last) > 2 and given.count(" ") == known.count(" ") and known.startswith(given)


def _job_ids(words: list[str]) -> str:
    if not words:
        raise usage_error("name a job by its number")
    return ",".join(word.rpartition("=")[2] for word in words if word.lower() != "job")


async def _hold(session: "Session", words: list[str], _: Settings) -> None:
    from kfleet.client.batch.control import hold_job
    from kfleet.client.jobs.addresses import parse_addresses

    for address in parse_addresses(_job_ids(words)):
        await hold_job(session, address)


async def _release(session: "Session", words: list[str], _: Settings) -> None:
    from kfleet.client.batch.control import release_job
    from kfleet.client.jobs.addresses import parse_addresses

    for address in parse_addresses(_job_ids(words)):
        await release_job(session, address)


async def _requeue(session: "Session", words: list[str], _: Settings) -> None:
    from kfleet.client.jobs.addresses import parse_addresses
    from kfleet.client.signals import requeue_job

    for address in parse_addresses(_job_ids(words)):
        await requeue_job(session, address)


async def _update(session: "Session", words: list[str], _: Settings) -> None:
    from kfleet.client.batch.updates import find_key, update_job
    from kfleet.client.jobs.addresses import parse_addresses

    # Slurm also takes `update job 12 ...` and `update jobid 12 ...`.
    if len(words) > 1 and words[0].lower() in ("job", "jobid") and "=" not in words[1]:
        words = [f"JobId={words[1]}", *words[2:]]
    jobs, changes = [], {}
    for word in words:
        key, equals, text = word.partition("=")
        if not equals:
            raise usage_error(f'"{word[:40]}" is not KEY=VALUE')
        if key.lower() in ("job", "jobid"):
            jobs.append(text)
        else:
            changes[find_key(key.rstrip("+-"))] = key[len(key.rstrip("+-")) :] + text
    if not (jobs and changes):
        raise usage_error("update takes a job and a change, as in JobId=12 ArrayTaskThrottle=4")
    for address in parse_addresses(",".join(jobs)):
        await update_job(session, address, changes)


async def _ping(session: "Session", _: list[str], __: Settings) -> None:
    from kfleet.client.batch.users import identify

    await identify(session)
    print(f"Slurmctld(primary) at {session.client.server} is UP")


async def _show_jobs(session: "Session", words: list[str], settings: Settings) -> None:
    from kfleet.client.batch.queries import JobFilter, list_queued, read_records
    from kfleet.client.jobs.addresses import parse_addresses
    from kfleet.slurm import documents, showing

    records = [] if words else await list_queued(session, JobFilter())
    for address in parse_addresses(",".join(words)) if words else ():
        records += await read_records(session, address)
    if documents.wants_document(settings):
        items = [documents.job_document(record, accounting=False) for record in records]
        documents.print_items(settings, "jobs", items)
        return
    for block in showing.describe_jobs(records):
        showing.print_block(block, one_line="oneliner" in settings)
    if not records:
        print("No jobs in the system")


async def _show_partitions(session: "Session", names: list[str], settings: Settings) -> None:
    from kfleet.client.batch.partitions import list_partitions
    from kfleet.slurm.partition_fields import describe_partition
    from kfleet.slurm.showing import print_block

    rows = await list_partitions(session)
    queues = list(dict.fromkeys(row.queue for row in rows))
    for name in names or queues:
        if name not in queues:
            raise not_found("partition", name, queues)
        lines = describe_partition([row for row in rows if row.queue == name])
        print_block(lines, one_line="oneliner" in settings)


async def _show_nodes(session: "Session", words: list[str], settings: Settings) -> None:
    from kfleet.client.batch.partitions import list_partitions
    from kfleet.slurm.showing import describe_node, print_block

    rows = await list_partitions(session)
    workers = sorted({row.worker for row in rows if row.worker})
    for name in parse_argument("show node", parse_hosts, ",".join(words)) or workers:
        if name not in workers:
            raise not_found("worker", name, workers)
        lines = describe_node([row for row in rows if row.worker == name])
        print_block(lines, one_line="oneliner" in settings)


async def _show_config(session: "Session", _: list[str], __: Settings) -> None:
    from kfleet.slurm.showing import describe_config

    print("\n".join(describe_config(session.namespace)))


async def _show_reservations(_: "Session", __: list[str], ___: Settings) -> None:
    print("No reservations in the system")


_ACTIONS: dict[str, _Action] = {
    "hold": _hold,
    "uhold": _hold,
    "release": _release,
    "requeue": _requeue,
    "update": _update,
    "ping": _ping,
    "show jobs": _show_jobs,
    "show jobid": _show_jobs,
    "show partitions": _show_partitions,
    "show nodes": _show_nodes,
    "show config": _show_config,
    "show reservations": _show_reservations,
}

app = slurm_app(
    scontrol,
    [
        flag("oneliner", "o", help="Show each job, partition or worker on one line."),
        flag("json", help="Show jobs as JSON."),
        *several("yaml a/all d/details v/verbose Q/quiet hide local"),
    ],
    "hold|release|requeue JOB... | update JobId=JOB KEY=VALUE... | show job|partition|node|config",
    "kfleet scontrol update JobId=12 ArrayTaskThrottle=20",
    "kfleet scontrol show job 12",
    "kfleet scontrol show partition",
)
