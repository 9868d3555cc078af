"""`kfleet sinfo`."""

from kfleet.client.batch.arguments import Option, Settings, flag
from kfleet.client.errors import usage_error
from kfleet.slurm import formats
from kfleet.slurm.command import Invocation, slurm_app

_DEFAULT = "%12P %.5a %.10l %.6D %.6t %.17C %N"
_LONG = "%12P %.5a %.10l %.6D %.11T %.17C %.10m %.8G %16N %E"
_OPTIONS = [
    Option("partition", "p", help="Only these queues."),
    Option("nodes", "n", help="Only these workers.", aliases=("worker",)),
    Option("states", "t", help="Some of idle, mix, alloc, drain and down."),
    flag("long", "l", help="More columns."),
    flag("noheader", "h", help="No header."),
    Option("format", "o", help='Such as "%P %N %C".'),
    Option("Format", "O", help="Such as Partition,NodeList,Gres."),
    flag("Node", "N"),
    flag("all", "a"),
]


async def sinfo(invocation: Invocation) -> None:
    """List the queues as partitions, with each worker as one node."""
    from kfleet.client.batch.partitions import list_partitions
    from kfleet.client.staleness import warning_if_stale
    from kfleet.slurm.partition_fields import FIELDS

    settings = Settings(invocation.settings)
    if invocation.words:
        raise usage_error(f'"{invocation.words[0]}" is not an option')
    if "Format" in settings:
        parts = formats.parse_names(FIELDS, settings.get("Format"))
    else:
        default = _LONG if "long" in settings else _DEFAULT
        parts = formats.parse_letters(FIELDS, settings.get("format", default))
    async with invocation.connection.open() as session, warning_if_stale(session):
        rows = await list_partitions(session)
    shown = [
        row
        for row in rows
        if all(
            name not in settings or values & set(settings.get(name).lower().split(","))
            for name, values in (
                ("partition", {row.queue}),
                ("nodes", {row.worker}),
                ("states", {row.state, row.short_state}),
            )
        )
    ]
    for line in formats.lines(parts, shown, header="noheader" not in settings):
        print(line)


app = slurm_app(sinfo, _OPTIONS, "", "kfleet sinfo", 'kfleet sinfo -h -p research -o "%N %C"')
