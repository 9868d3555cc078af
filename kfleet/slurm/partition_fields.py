"""The fields that sinfo can show of a partition."""

from kfleet.client.batch.partitions import Partition
from kfleet.client.submit.build import GPU
from kfleet.slurm.formats import Field

FIELDS: list[Field[Partition]] = [
    Field("P", "Partition", "PARTITION", lambda row: row.queue + "*" * row.is_default),
    Field("R", "PartitionName", "PARTITION", lambda row: row.queue),
    Field("a", "Available", "AVAIL", lambda row: "up" if row.is_up else "down"),
    Field("l", "Time", "TIMELIMIT", lambda _: "infinite"),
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
