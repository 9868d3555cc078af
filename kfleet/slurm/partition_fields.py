"""The fields that sinfo and scontrol can show of a partition."""

from collections.abc import Sequence
from dataclasses import replace

from kfleet.client.batch.partitions import Partition
from kfleet.client.batch.values import format_time
from kfleet.client.submit.build import GPU
from kfleet.slurm.formats import Field, FormatColumn
from kfleet.slurm.unmeasured import SINFO, constant, empty_fields

_UNKNOWN = "n/a"


def _maximum(row: Partition, unset: str = "infinite", *, full: bool = False) -> str:
    if row.limits is None:
        return _UNKNOWN
    return format_time(row.limits.maximum, full=full) if row.limits.maximum else unset


def _default(row: Partition, unset: str = _UNKNOWN, *, full: bool = False) -> str:
    if row.limits is None:
        return _UNKNOWN
    return format_time(row.limits.default, full=full) if row.limits.default else unset


def describe_partition(rows: Sequence[Partition]) -> list[str]:
    """Returns the lines of `scontrol show partition`, from the rows of one queue."""
    row, workers = rows[0], [row.worker for row in rows if row.worker]
    exempt = format_time(row.min_run_time, full=True) if row.limits else _UNKNOWN
    return [
        f"PartitionName={row.queue}",
        f"Default={'YES' if row.is_default else 'NO'} State={'UP' if row.is_up else 'DOWN'}",
        f"DefaultTime={_default(row, 'NONE', full=True)} "
        f"MaxTime={_maximum(row, 'UNLIMITED', full=True)} PreemptExemptTime={exempt}",
        f"Nodes={','.join(workers) or '(null)'} TotalNodes={len(workers)}",
    ]


def _node_counts(row: Partition) -> list[int]:
    """Counts the workers that are allocated, idle or neither, and all of them."""
    states = [member.state for member in row.members]
    busy, idle = states.count("mixed") + states.count("allocated"), states.count("idle")
    return [busy, idle, len(states) - busy - idle, len(states)]


def _free_memory(row: Partition) -> int | str:
    quota = row.quota("memory", 2**20)
    return quota if isinstance(quota, str) else max(0, quota - row.share("memory").used // 2**20)


def merge_alike(
    rows: Sequence[Partition], parts: Sequence[FormatColumn[Partition] | str]
) -> list[Partition]:
    """Joins the rows that differ only in the columns that add workers up, as sinfo does."""
    fields = [part.field for part in parts if not isinstance(part, str)]
    groups: dict[tuple[object, ...], list[Partition]] = {}
    for row in rows:
        key = tuple(field.read(row) for field in fields if field.letter not in tuple("ACDFN"))
        groups.setdefault(key, []).append(row)
    return [replace(first, others=tuple(others)) for first, *others in groups.values()]


FIELDS: list[Field[Partition]] = [
    Field("P", "Partition", "PARTITION", lambda row: row.queue + "*" * row.is_default),
    Field("R", "PartitionName", "PARTITION", lambda row: row.queue),
    Field("a", "Available", "AVAIL", lambda row: "up" if row.is_up else "down"),
    Field("l", "Time", "TIMELIMIT", _maximum),
    Field("L", "DefaultTime", "DEFAULTTIME", _default),
    Field("D", "Nodes", "NODES", lambda row: len(row.members)),
    Field("A", "NodeAI", "NODES(A/I)", lambda row: "{}/{}".format(*_node_counts(row))),
    Field("F", "NodeAIOT", "NODES(A/I/O/T)", lambda row: "{}/{}/{}/{}".format(*_node_counts(row))),
    Field("t", "StateCompact", "STATE", lambda row: row.short_state),
    Field("T", "StateLong StateComplete", "STATE", lambda row: row.state),
    Field("N", "NodeList", "NODELIST", lambda row: ",".join(one.worker for one in row.members)),
    Field("n", "NodeHost Worker", "HOSTNAMES", lambda row: row.worker),
    Field("o", "NodeAddr", "NODE_ADDR", lambda row: row.worker),
    Field("V", "Cluster", "CLUSTER", lambda row: row.worker),
    Field("C", "CPUsState", "CPUS(A/I/O/T)", lambda row: row.cpus),
    Field("c", "CPUs", "CPUS", lambda row: row.quota("cpu", 1000)),
    Field("", "AllocCPUs", "ALLOC_CPUS", lambda row: row.share("cpu").used // 1000),
    Field("X", "Sockets", "SOCKETS", lambda row: row.quota("cpu", 1000)),
    Field("z", "SocketCoreThread", "S:C:T", lambda row: f"{row.quota('cpu', 1000)}:1:1"),
    Field("m", "Memory", "MEMORY", lambda row: row.quota("memory", 2**20)),
    Field("", "AllocMem", "ALLOCMEM", lambda row: row.share("memory").used // 2**20),
    Field("e", "FreeMem", "FREE_MEM", _free_memory),
    Field("d", "Disk", "TMP_DISK", lambda row: row.quota("ephemeral-storage", 2**20)),
    Field("G", "Gres", "GRES", lambda row: f"gpu:{n}" if (n := row.quota(GPU)) else "(null)"),
    Field("", "GresUsed", "GRES_USED", lambda row: f"gpu:{row.share(GPU).used}"),
    Field("f", "Features", "AVAIL_FEATURES", lambda row: ",".join(row.flavors) or "(null)"),
    Field("b", "features_act", "ACTIVE_FEATURES", lambda row: ",".join(row.flavors) or "(null)"),
    Field("E", "Reason", "REASON", lambda row: row.reason or "none"),
    constant("B", "MaxCPUsPerNode", "MAX_CPUS_PER_NODE", "UNLIMITED"),
    constant("g", "Groups", "GROUPS", "all"),
    constant("h", "OverSubscribe", "OVERSUBSCRIBE", "NO"),
    constant("H", "TimeStamp", "TIMESTAMP", "Unknown"),
    constant("I", "PriorityJobFactor", "PRIO_JOB_FACTOR", "1"),
    constant("M", "PreemptMode", "PREEMPT_MODE", _UNKNOWN),
    constant("O", "CPUsLoad", "CPU_LOAD", "N/A"),
    constant("p", "PriorityTier Priority", "PRIO_TIER", "1"),
    constant("r", "Root", "ROOT", "no"),
    constant("s", "Size", "JOB_SIZE", "1-infinite"),
    constant("S", "AllocNodes", "ALLOCNODES", "all"),
    constant("uU", "User UserLong", "USER", "Unknown"),
    constant("v", "Version", "VERSION", "N/A"),
    constant("w", "Weight", "WEIGHT", "1"),
    constant("Y", "Cores", "CORES", "1"),
    constant("Z", "Threads", "THREADS", "1"),
]
FIELDS += empty_fields(SINFO, FIELDS, "N/A")
