"""`kfleet sinfo`."""

import time
from dataclasses import replace

from kfleet.cli.text import note
from kfleet.client.batch.arguments import Option, Settings, flag
from kfleet.client.batch.options import several
from kfleet.client.batch.values import parse_count, parse_hosts
from kfleet.client.errors import not_found, usage_error
from kfleet.slurm import formats
from kfleet.slurm.command import Invocation, repeating, slurm_app

_DEFAULT = "%12P %.5a %.10l %.6D %.6t %.17C %N"
_LONG = "%12P %.5a %.10l %.6D %.11T %.17C %.10m %.8G %16N %E"
_SUMMARY = "%#9P %.5a %.10l %.16F %N"
_BY_NODE = "%#9N %.6D %#.9P %6t"
_BY_NODE_LONG = "%#9N %.6D %#.9P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E"
_REASONS = "%20E %9u %19H %N"
_STATES = {
    "idle": ["idle"],
    **{name: ["mixed"] for name in ("mix", "mixed")},
    **{name: ["allocated", "mixed"] for name in ("alloc", "allocated")},
    **{name: ["drained"] for name in ("drain", "drained", "draining", "drng")},
    **{name: ["down"] for name in ("down", "no_respond")},
    **{name: ["unknown"] for name in ("unk", "unknown", "n/a")},
    "all": ["idle", "mixed", "allocated", "drained", "down", "unknown"],
    **{name: [] for name in ("comp", "completing", "fail", "future", "maint", "planned", "resv")},
    **{name: [] for name in ("reserved", "power_down", "powered_down", "powering_up", "cloud")},
}


def _parse_states(text: str) -> list[str]:
    if not set(names := text.lower().split(",")) <= set(_STATES):
        raise ValueError("must be some of idle, mix, alloc, drain and down")
    return [state for name in names for state in _STATES[name]]


_OPTIONS = [
    Option("partition", "p", help="Only these queues."),
    Option("nodes", "n", parse_hosts, help="Only these workers.", aliases=("worker",)),
    Option("clusters", "M", parse_hosts, aliases=("cluster",)),
    Option("states", "t", _parse_states, help="Some of idle, mix, alloc, drain and down."),
    flag("long", "l", help="More columns."),
    flag("summarize", "s", help="One line for each queue."),
    flag("Node", "N", help="One line for each worker and queue, by worker."),
    flag("list-reasons", "R", help="The workers that take no jobs, and why."),
    flag("noheader", "h", help="No header."),
    Option("format", "o", help='Such as "%P %N %C".'),
    Option("Format", "O", help="Such as Partition,NodeList,Gres."),
    Option("sort", "S", help="Letters of --format, as in P,-c."),
    Option("iterate", "i", parse_count, help="Again after this many seconds."),
    *several("a/all d/dead r/responding e/exact T/reservation v/verbose"),
    *several("hide local federation noconvert json yaml"),
]


@repeating
async def sinfo(invocation: Invocation) -> None:
    """List the queues as partitions, with each worker as one node."""
    from kfleet.client.batch.partitions import PartitionFilter, list_partitions
    from kfleet.client.staleness import warning_if_stale
    from kfleet.slurm import documents
    from kfleet.slurm.partition_fields import FIELDS, merge_alike

    settings = Settings(invocation.settings)
    if invocation.words:
        raise usage_error(f'"{invocation.words[0]}" is not an option')
    if "reservation" in settings:
        print("No reservations in the system")
        return
    layout = settings.get("format") or _layout(settings)
    if "Format" in settings:
        parts = formats.parse_names(FIELDS, settings.get("Format"))
    else:
        parts = formats.parse_letters(FIELDS, layout)
    async with invocation.connection.open() as session, warning_if_stale(session):
        rows = await list_partitions(session)
    queues = settings.get("partition").split(",") if "partition" in settings else None
    wanted = PartitionFilter(queues, settings.get("nodes"), _states(settings))
    if (clusters := settings.get("clusters")) and not {"all", session.namespace} & set(clusters):
        wanted = replace(wanted, workers=clusters)
    for what, names, known in (
        ("partition", wanted.queues, {row.queue for row in rows}),
        ("worker", wanted.workers, {row.worker for row in rows} - {""}),
    ):
        for name in sorted(set(names or ()) - known):
            note(not_found(what, name, known))
    shown = list(filter(wanted.matches, rows))
    if documents.wants_document(settings):
        items = [
            {"name": row.worker, "partitions": [row.queue], "state": row.state}
            | {"cpus": row.quota("cpu", 1000), "real_memory": row.quota("memory", 2**20)}
            for row in shown
        ]
        documents.print_items(settings, "nodes", items)
        return
    if "Node" in settings:
        shown.sort(key=lambda row: row.worker)
    elif "Format" in settings or layout not in (_DEFAULT, _LONG):
        shown = merge_alike(shown, parts)
    formats.sort_by_letters(FIELDS, shown, settings.get("sort", ""))
    if "long" in settings and "Node" in settings and "noheader" not in settings:
        print(time.ctime())
    for line in formats.lines(parts, shown, header="noheader" not in settings):
        print(line)


def _layout(settings: Settings) -> str:
    if "list-reasons" in settings:
        return _REASONS
    if "summarize" in settings:
        return _SUMMARY
    if "Node" in settings:
        return _BY_NODE_LONG if "long" in settings else _BY_NODE
    return _LONG if "long" in settings else _DEFAULT


def _states(settings: Settings) -> set[str]:
    states = set(settings.get("states", _STATES["all"]))
    if "list-reasons" in settings:
        states &= {"down", "drained"}
    if "dead" in settings:
        states &= {"down"}
    return states - {"down"} if "responding" in settings else states


app = slurm_app(sinfo, _OPTIONS, "", "kfleet sinfo", 'kfleet sinfo -h -p research -o "%N %C"')
