"""The fields that squeue, sacct and scontrol can show of a job."""

import math
import posixpath
import re
from contextlib import suppress
from datetime import datetime
from fractions import Fraction

from dispatcher.api import keys
from dispatcher.api.formats.quantity import parse_quantity
from dispatcher.api.formats.times import parse_time
from dispatcher.api.metadata.files import is_transfer_container
from dispatcher.api.objects import annotations_of
from dispatcher.api.types import Container
from dispatcher.integrations.batch_job import POD_SET
from dispatcher.jobframework.job.holds import EVICTION, awaits_others
from kfleet.client.batch.records import Record
from kfleet.client.batch.users import short_owner
from kfleet.client.batch.values import CODES, format_time
from kfleet.client.submit.build import GPU
from kfleet.slurm.formats import Field
from kfleet.slurm.unmeasured import SACCT, SQUEUE, constant, empty_fields

_NULL = "(null)"
_DISK = "ephemeral-storage"
_CONSTANTS = (
    ("gG", "GroupName GroupID", "GROUP", "N/A"),
    ("h", "OverSubscribe", "OVER_SUBSCRIBE", "OK"),
    ("H", "Sockets", "SOCKETS_PER_NODE", "*"),
    ("I", "Cores", "CORES_PER_SOCKET", "*"),
    ("J", "Threads", "THREADS_PER_CORE", "*"),
    ("n", "", "REQ_NODES", ""),
    ("O", "Contiguous", "CONTIGUOUS", "0"),
    ("U", "UserID", "UID", "N/A"),
    ("v", "Reservation", "RESERVATION", _NULL),
    ("w", "WCKey", "WCKEY", _NULL),
    ("W", "Licenses", "LICENSES", _NULL),
    ("x", "", "EXC_NODES", ""),
    ("X", "CoreSpec", "CORE_SPEC", "N/A"),
    ("y", "Nice", "NICE", "0"),
    ("z", "SCT", "S:C:T", "*:*:*"),
)


def format_moment(seconds: float | None, unknown: str) -> str:
    return datetime.fromtimestamp(seconds).isoformat(timespec="seconds") if seconds else unknown


def _requested(record: Record, resource: str, unit: int = 1) -> int:
    """Returns the request of the main container, or the largest if the pods are of several sorts.

    The container that moves files has taken its requests out of the main one's.
    """
    templates = record.summary.job_kind.pod_templates(record.job).values()
    sums = (
        sum(
            _request_of(container, resource)
            for place, container in enumerate(template["spec"].get("containers", ()))
            if place == 0 or is_transfer_container(container["name"])
        )
        for template in templates
    )
    return math.ceil(max(sums, default=0) / unit)


def _request_of(container: Container, resource: str) -> Fraction:
    resources = container.get("resources") or {}
    amounts = {**(resources.get("limits") or {}), **(resources.get("requests") or {})}
    return parse_quantity(amounts.get(resource, 0))


def _charged(record: Record, resource: str, unit: int = 1) -> int:
    """Returns one pod's request as its worker admitted it, which may include defaults."""
    admitted = record.summary.placement.requests.get(POD_SET, {}).get(resource)
    if admitted is None:
        return _requested(record, resource, unit)
    return math.ceil(admitted / (1000 if resource == "cpu" else unit))


def cpus_of(record: Record) -> int:
    return _charged(record, "cpu") * record.nodes


def _cpus_per_task(record: Record) -> int:
    return _charged(record, "cpu") // max(1, math.ceil(record.info.tasks / record.nodes))


def _expected_worker(record: Record) -> str:
    estimate, waits_for = record.summary.estimate, record.summary.waits_for
    return (estimate and estimate.worker) or (waits_for and waits_for.worker) or _NULL


def format_memory(mebibytes: float, units: str = "") -> str:
    """Formats an amount in the unit that `units` names, or else in the largest that is exact."""
    if not mebibytes:
        return "0"
    amounts = {unit: mebibytes / 1024.0**power for power, unit in enumerate("KMGTP", -1)}
    exact = [unit for unit, amount in amounts.items() if amount.is_integer()]
    amount = amounts[unit := units or (exact or ["K"])[-1]]
    return f"{amount:.0f}{unit}" if amount.is_integer() else f"{amount:.2f}{unit}"


def node_list(record: Record) -> str:
    hosts = record.hosts
    return f"{record.summary.name}-[0-{len(hosts) - 1}]" if hosts[1:] else "".join(hosts)


def _nodes_or_reason(record: Record) -> str:
    return (
        f"({record.reason})" if record.reason != "None" or not record.start else node_list(record)
    )


def _dependency(record: Record) -> str:
    return annotations_of(record.job)[keys.DEPENDENCY] if awaits_others(record.job) else _NULL


def _peak_memory(record: Record, units: str) -> str:
    peak = record.use.peak_memory if record.use else None
    return "" if peak is None else format_memory(peak // 1024 / 1024, units or "K")


def _cpu_time(record: Record) -> str:
    """As in Slurm, a time below an hour has thousandths of a second."""
    seconds = record.use.cpu_seconds if record.use else None
    if seconds is None or seconds >= 3600:
        return "" if seconds is None else format_time(seconds, full=True)
    minutes, milliseconds = divmod(int(seconds * 1000), 60_000)
    return f"{minutes:02}:{milliseconds / 1000:06.3f}"


def _tres(record: Record, units: str) -> str:
    """Formats the job's total requests as Slurm's trackable resources (TRES)."""
    memory = _charged(record, "memory", 2**20) * record.nodes
    amounts = {
        "billing": cpus_of(record),
        "cpu": cpus_of(record),
        "gres/gpu": _charged(record, GPU) * record.nodes,
        "mem": memory and format_memory(memory, units),
        "node": record.nodes,
    }
    return ",".join(f"{name}={amount}" for name, amount in amounts.items() if amount)


def _begin(record: Record) -> float | None:
    with suppress(ValueError):
        return parse_time(annotations_of(record.job).get(keys.BEGIN, ""))
    return None


def _waited(record: Record) -> float:
    return (record.start or record.end or record.now) - record.summary.created


def _output_file(record: Record, pattern: str) -> str:
    """Fills in the patterns that do not depend on a node or a step."""
    numbers = {"A": record.number, "j": record.raw_id, "J": record.raw_id}
    numbers |= {"a": record.tasks[0]} if len(record.tasks) == 1 else {}
    values = {"x": record.info.name, "u": record.info.user, "%": "%"}

    def fill(found: re.Match[str]) -> str:
        if found[2] in numbers:
            return str(numbers[found[2]]).zfill(min(int(found[1] or 0), 10))
        return values.get(found[2], found[0])

    file = re.sub("%([0-9]{0,4})(.)", fill, pattern)
    return posixpath.join(record.info.directory, file) if file else _NULL


def job_fields(*, accounting: bool, units: str = "", foresees: bool = False) -> list[Field[Record]]:
    """Returns the fields. With `accounting`, they are in the form that sacct gives them.

    Unless it `foresees`, accounting shows no start or end that is still to come.
    """
    foresees = foresees or not accounting
    unknown, null = ("Unknown", "") if accounting else ("N/A", _NULL)

    def duration(seconds: float) -> str:
        return format_time(seconds, full=accounting)

    def limit(record: Record, spent: float = 0) -> str:
        return duration(record.info.seconds - spent) if record.info.seconds else "UNLIMITED"

    def memory(record: Record, pods: int = 1) -> str:
        return format_memory(_requested(record, "memory", 2**20) * pods, units)

    def nodes(record: Record) -> str:
        return node_list(record) or ("None assigned" if accounting else "")

    def start(record: Record) -> str:
        expected = (record.summary.estimated_start or _begin(record)) if foresees else None
        return format_moment(record.start or expected, unknown)

    def end(record: Record) -> str:
        started, seconds = record.start, record.info.seconds
        expected = started + seconds if started and seconds and foresees else None
        return format_moment(record.end or expected, unknown)

    def submitted(record: Record) -> str:
        return format_moment(record.summary.created, "")

    def eligible(record: Record) -> str:
        return format_moment(_begin(record), "") or submitted(record)

    def gpus(record: Record) -> str:
        return f"gres:gpu:{count}" if (count := _requested(record, GPU)) else "N/A"

    def may_requeue(record: Record) -> int:
        return int(EVICTION not in annotations_of(record.job).get(keys.CANCEL_ON, ""))

    fields: list[Field[Record]] = [
        Field("i", "JobID" if accounting else "JobArrayID", "JOBID", lambda job: job.id, -12),
        Field("A", "JobIDRaw JobID", "JOBID", lambda job: job.raw_id or job.id, -12),
        Field("F", "ArrayJobID", "ARRAY_JOB_ID", lambda job: job.number or job.id),
        Field("K", "ArrayTaskID", "ARRAY_TASK_ID", lambda job: job.task_text or "N/A"),
        Field("j", "JobName Name", "NAME", lambda job: job.info.name),
        Field("u", "User UserName", "USER", lambda job: short_owner(job.summary.job), 9),
        Field("a", "Account", "ACCOUNT", lambda job: job.account),
        Field("q", "QOS", "QOS", lambda job: job.qos),
        Field("k", "Comment", "COMMENT", lambda job: job.info.comment or null, 14),
        Field("f", "Constraints Feature", "FEATURES", lambda job: job.info.constraint or null, 19),
        Field("P", "Partition", "PARTITION", lambda job: job.summary.queue),
        Field("B", "Worker Cluster BatchHost", "WORKER", lambda job: job.worker),
        Field("T", "State", "STATE", lambda job: job.base_state if accounting else job.state),
        Field("", "StateLong", "STATE", lambda job: job.state),
        Field("t", "StateCompact", "ST", lambda job: CODES[job.state]),
        Field("r", "Reason", "REASON", lambda job: job.reason, 22),
        Field("R", "ReasonList", "NODELIST(REASON)", _nodes_or_reason),
        Field("N", "NodeList", "NODELIST", nodes, 15),
        Field("", "FirstNode", "EXEC_HOST", lambda job: "".join(job.hosts[:1]), 15),
        Field("", "ExitCode exit_code", "EXIT_CODE", lambda job: f"{job.exit_code}:0", 8),
        Field("", "DerivedExitCode DerivedEC", "DERIVED_EC", lambda job: f"{job.exit_code}:0", 15),
        Field("M", "Elapsed TimeUsed", "TIME", lambda job: duration(job.elapsed)),
        Field("", "ElapsedRaw", "TIME", lambda job: int(job.elapsed)),
        Field("", "CPUTime", "CPU_TIME", lambda job: duration(int(job.elapsed) * cpus_of(job))),
        Field("", "CPUTimeRAW", "CPU_TIME", lambda job: int(job.elapsed) * cpus_of(job)),
        Field("", "Reserved Planned", "PENDING_TIME", lambda job: duration(_waited(job))),
        Field("", "PendingTime", "PENDING_TIME", lambda job: int(_waited(job))),
        Field("l", "Timelimit", "TIME_LIMIT", limit),
        Field("", "TimelimitRaw", "TIME_LIMIT", lambda job: job.info.seconds // 60 or "UNLIMITED"),
        Field("L", "TimeLeft", "TIME_LEFT", lambda job: limit(job, job.elapsed)),
        Field("V", "Submit SubmitTime", "SUBMIT_TIME", submitted, 19),
        Field("", "Eligible EligibleTime", "ELIGIBLE_TIME", eligible, 19),
        Field("S", "Start StartTime", "START_TIME", start, 19),
        Field("e", "End EndTime", "END_TIME", end, 19),
        Field("Y", "SchedNodes", "SCHEDNODES", _expected_worker, 20),
        Field("D", "NNodes NumNodes Nodes ReqNodes", "NODES", lambda job: job.nodes, 8),
        Field("", "AllocNodes", "ALLOC_NODES", lambda job: job.nodes if job.start else 0),
        Field("", "NTasks NumTasks", "TASKS", lambda job: job.info.tasks, 8),
        Field("C", "AllocCPUS NCPUS NumCPUs", "CPUS", cpus_of),
        Field("", "ReqCPUS", "CPUS", cpus_of, 8),
        Field("c", "MinCpus", "MIN_CPUS", _cpus_per_task),
        Field("", "cpus-per-task", "CPUS_PER_TASK", _cpus_per_task),
        Field("m", "MinMemory", "MIN_MEMORY", memory),
        Field("", "ReqMem", "MIN_MEMORY", lambda job: memory(job, job.nodes)),
        Field("d", "MinTmpDisk", "MIN_TMP_DISK", lambda j: _requested(j, _DISK, 2**20)),
        Field("b", "Gres tres-per-node ReqGRES AllocGRES", "TRES_PER_NODE", gpus),
        Field("", "AllocTRES ReqTRES tres-alloc tres", "TRES_ALLOC", lambda j: _tres(j, units)),
        Field("Qp", "Priority PriorityLong", "PRIORITY", lambda job: job.summary.priority or 0),
        Field("E", "Dependency", "DEPENDENCY", _dependency),
        Field("", "Requeue", "REQUEUE", may_requeue),
        Field("", "Restarts RestartCnt", "RESTART_COUNT", lambda j: (j.summary.attempt or 1) - 1),
        Field("Z", "WorkDir", "WORK_DIR", lambda job: job.info.directory or _NULL, 20),
        Field("o", "Command SubmitLine", "COMMAND", lambda job: job.info.command, 20),
        Field("", "StdOut", "STDOUT", lambda job: _output_file(job, job.info.output)),
        Field("", "StdErr", "STDERR", lambda j: _output_file(j, j.info.error or j.info.output)),
    ]
    if accounting:
        fields.append(Field("", "MaxRSS", "MAXRSS", lambda job: _peak_memory(job, units)))
        fields.append(Field("", "TotalCPU", "TOTALCPU", _cpu_time))
        return fields + empty_fields(SACCT, fields)
    fields += [constant(*entry) for entry in _CONSTANTS]
    return fields + empty_fields(SQUEUE, fields, "N/A")
