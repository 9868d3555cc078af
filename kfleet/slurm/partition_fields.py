"""The fields that sinfo and scontrol can show of a partition."""

from collections.abc import Sequence

from kfleet.client.batch.partitions import Partition
from kfleet.client.batch.values import format_time
from kfleet.client.submit.build import GPU
from kfleet.slurm.formats import Field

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


FIELDS: list[Field[Partition]] = [
    Field("P", "Partition", "PARTITION", lambda row: row.queue + "*" * row.is_default),
    Field("R", "PartitionName", "PARTITION", lambda row: row.queue),
    Field("a", "Available", "AVAIL", lambda row: "up" if row.is_up else "down"),
    Field("l", "Time", "TIMELIMIT", _maximum),
    Field("L", "DefaultTime", "DEFAULTTIME", _default),
    Field("D", "Nodes", "NODES", lambda row: int(bool(row.worker))),
    Field("t", "StateCompact", "STATE", lambda row: row.short_state),
    Field("T", "StateLong", "STATE", lambda row: row.state),
    Field("Nn", "NodeList NodeHost Worker", "NODELIST", lambda row: row.worker),
    Field("C", "CPUsState", "CPUS(A/I/O/T)", lambda row: row.cpus),
    Field("c", "CPUs", "CPUS", lambda row: row.quota("cpu", 1000)),
    Field("m", "Memory", "MEMORY", lambda row: row.quota("memory", 2**20)),
    Field("G", "Gres", "GRES", lambda row: f"gpu:{n}" if (n := row.quota(GPU)) else "(null)"),
    Field("E", "Reason", "REASON", lambda row: row.reason or "none"),
]
