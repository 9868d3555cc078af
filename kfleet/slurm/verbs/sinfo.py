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


def _listed(settings: Settings, name: str) -> list[str] | None:
    return settings.get(name).lower().split(",") if name in settings else None


async def sinfo(invocation: Invocation) -> None:
    """List the queues as partitions, with each worker as one node."""
    from kfleet.client.batch.partitions import PartitionFilter, list_partitions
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
    wanted = PartitionFilter(
        *(_listed(settings, name) for name in ("partition", "nodes", "states"))
    )
    async with invocation.connection.open() as session, warning_if_stale(session):
        shown = list(filter(wanted.matches, await list_partitions(session)))
    for line in formats.lines(parts, shown, header="noheader" not in settings):
        print(line)


app = slurm_app(sinfo, _OPTIONS, "", "kfleet sinfo", 'kfleet sinfo -h -p research -o "%N %C"')
