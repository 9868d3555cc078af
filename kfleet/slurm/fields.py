"""The fields that squeue, sacct and scontrol can show of a job."""

import math
from datetime import datetime

from dispatcher.api import keys
from dispatcher.api.formats.quantity import parse_quantity
from dispatcher.api.objects import annotations_of
from dispatcher.integrations.batch_job import POD_SET
from dispatcher.jobframework.job.holds import awaits_others
from kfleet.client.batch.records import Record
from kfleet.client.batch.users import short_owner
from kfleet.client.batch.values import CODES, format_time
from kfleet.client.submit.build import GPU
from kfleet.client.submit.drafts import main_container
from kfleet.slurm.formats import Field

_NULL = "(null)"


def format_moment(seconds: float | None, unknown: str) -> str:
    return datetime.fromtimestamp(seconds).isoformat(timespec="seconds") if seconds else unknown


def _requested(record: Record, resource: str, unit: int = 1) -> int:
    requests = (main_container(record.job).get("resources") or {}).get("requests") or {}
    return math.ceil(parse_quantity(requests.get(resource, 0)) / unit)


def _charged(record: Record, resource: str, unit: int = 1) -> int:
    """Returns one pod's request as its worker admitted it, which may include defaults."""
    admitted = record.summary.placement.requests.get(POD_SET, {}).get(resource)
    if admitted is None:
        return _requested(record, resource, unit)
    return math.ceil(admitted / (1000 if resource == "cpu" else unit))


def cpus_of(record: Record) -> int:
    return _charged(record, "cpu") * record.nodes


def _expected_worker(record: Record) -> str:
    estimate, waits_for = record.summary.estimate, record.summary.waits_for
    return (estimate and estimate.worker) or (waits_for and waits_for.worker) or _NULL


def _memory(record: Record) -> str:
    mebibytes = _requested(record, "memory", 2**20)
    return f"{mebibytes}M" if mebibytes % 1024 else f"{mebibytes // 1024}G" if mebibytes else "0"


def _node_list(record: Record) -> str:
    if record.start is None:
        return ""
    if record.nodes > 1:
        return f"{record.summary.name}-[0-{record.nodes - 1}]"
    return f"{record.summary.name}-{record.indexes[0] if record.indexes else 0}"


def _nodes_or_reason(record: Record) -> str:
    return (
        f"({record.reason})" if record.reason != "None" or not record.start else _node_list(record)
    )


def _dependency(record: Record) -> str:
    return annotations_of(record.job)[keys.DEPENDENCY] if awaits_others(record.job) else _NULL


def _tres(record: Record) -> str:
    """Formats the job's total requests as Slurm's trackable resources (TRES)."""
    gpus = _charged(record, GPU) * record.nodes
    memory = _charged(record, "memory", 2**20) * record.nodes
    text = f"cpu={cpus_of(record)},mem={memory}M,node={record.nodes}"
    return f"{text},gres/gpu={gpus}" if gpus else text


def job_fields(*, accounting: bool) -> list[Field[Record]]:
    """Returns the fields. With `accounting`, durations and unknown times are in sacct's form."""
    unknown = "Unknown" if accounting else "N/A"

    def duration(seconds: float) -> str:
        return format_time(seconds, full=accounting)

    def limit(record: Record, spent: float = 0) -> str:
        return duration(record.info.seconds - spent) if record.info.seconds else "UNLIMITED"

    return [
        Field("i", "JobID JobArrayID", "JOBID", lambda job: job.id, -12),
        Field("A", "JobIDRaw", "JOBID", lambda job: job.number + (*job.indexes, 0)[0], -12),
        Field("F", "ArrayJobID", "ARRAY_JOB_ID", lambda job: job.number),
        Field("K", "ArrayTaskID", "ARRAY_TASK_ID", lambda job: job.task_text or "N/A"),
        Field("j", "JobName Name", "NAME", lambda job: job.info.name),
        Field("u", "User UserName", "USER", lambda job: short_owner(job.summary.job), 9),
        Field("a", "Account", "ACCOUNT", lambda job: job.summary.namespace),
        Field("P", "Partition", "PARTITION", lambda job: job.summary.queue),
        Field("B", "Worker Cluster", "WORKER", lambda job: job.summary.worker),
        Field("T", "State", "STATE", lambda job: job.state),
        Field("t", "StateCompact", "ST", lambda job: CODES[job.state]),
        Field("r", "Reason", "REASON", lambda job: job.reason, 22),
        Field("R", "ReasonList", "NODELIST(REASON)", _nodes_or_reason),
        Field("N", "NodeList", "NODELIST", _node_list, 15),
        Field("", "ExitCode exit_code", "EXIT_CODE", lambda job: f"{job.exit_code}:0", 8),
        Field("M", "Elapsed TimeUsed", "TIME", lambda job: duration(job.elapsed)),
        Field("", "ElapsedRaw", "TIME", lambda job: int(job.elapsed)),
        Field("l", "Timelimit", "TIME_LIMIT", limit),
        Field("L", "TimeLeft", "TIME_LEFT", lambda job: limit(job, job.elapsed)),
        Field(
            "V",
            "Submit SubmitTime",
            "SUBMIT_TIME",
            lambda j: format_moment(j.summary.created, ""),
            19,
        ),
        Field(
            "S",
            "Start StartTime",
            "START_TIME",
            lambda job: format_moment(job.start or job.summary.estimated_start, unknown),
            19,
        ),
        Field("Y", "SchedNodes", "SCHEDNODES", _expected_worker, 20),
        Field("e", "End EndTime", "END_TIME", lambda job: format_moment(job.end, unknown), 19),
        Field("D", "NNodes NumNodes AllocNodes", "NODES", lambda job: job.nodes, 8),
        Field("", "NTasks NumTasks", "TASKS", lambda job: job.info.tasks, 8),
        Field("C", "AllocCPUS NCPUS NumCPUs ReqCPUS", "CPUS", cpus_of),
        Field("m", "ReqMem MinMemory", "MIN_MEMORY", _memory),
        Field(
            "b",
            "Gres tres-per-node",
            "TRES_PER_NODE",
            lambda job: f"gres:gpu:{count}" if (count := _requested(job, GPU)) else "N/A",
        ),
        Field("", "AllocTRES ReqTRES tres-alloc", "TRES_ALLOC", _tres),
        Field("Q", "Priority PriorityLong", "PRIORITY", lambda job: job.summary.priority or 0),
        Field("E", "Dependency", "DEPENDENCY", _dependency),
        Field("Z", "WorkDir", "WORK_DIR", lambda job: job.info.directory or _NULL, 20),
        Field("o", "Command", "COMMAND", lambda job: job.info.command),
        Field("", "StdOut", "STDOUT", lambda job: job.info.output or _NULL),
        # kfleet does not measure memory use. Slurm fills these in only for a job's steps.
        *(
            Field("", name, name.upper(), lambda _: "")
            for name in ("MaxRSS", "MaxVMSize", "AveRSS")
        ),
    ]
