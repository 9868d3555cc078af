"""The blocks that `scontrol show` prints, with Slurm's keys."""

import re
import time
from collections.abc import Sequence

from dispatcher import __version__
from kfleet.cli.text import clean
from kfleet.client.batch.partitions import Partition
from kfleet.client.batch.records import Record
from kfleet.client.submit.drafts import KEPT_SECONDS
from kfleet.client.submit.options import MAX_TASKS
from kfleet.slurm.fields import format_moment, job_fields
from kfleet.slurm.formats import named
from kfleet.slurm.partition_fields import FIELDS

# Each key is followed by the name of the field that it shows.
_JOB = """JobId=JobIDRaw JobName=JobName
UserId=User Priority=Priority Account=Account QOS=QOS
JobState=StateLong Reason=Reason Dependency=Dependency
Requeue=Requeue Restarts=Restarts ExitCode=ExitCode
RunTime=Elapsed TimeLimit=Timelimit
SubmitTime=Submit EligibleTime=Eligible
StartTime=Start EndTime=End
Partition=Partition Worker=Worker
NodeList=NodeList
BatchHost=FirstNode
NumNodes=NNodes NumCPUs=NCPUS NumTasks=NTasks CPUs/Task=cpus-per-task
TRES=ReqTRES
MinCPUsNode=MinCpus MinMemoryNode=MinMemory
Features=Constraints
Command=Command
WorkDir=WorkDir
Comment=Comment
StdErr=StdErr
StdOut=StdOut"""
_NODE = """NodeName=NodeList
CPUAlloc=AllocCPUs CPUTot=CPUs
AvailableFeatures=Features
Gres=Gres
RealMemory=Memory AllocMem=AllocMem
Reason=Reason"""


def describe_jobs(records: Sequence[Record]) -> list[list[str]]:
    fields = job_fields(accounting=True, foresees=True)
    layout = [
        [(key, named(fields, name)) for key, name in re.findall(r"(\S+)=(\S+)", line)]
        for line in _JOB.splitlines()
    ]
    blocks = []
    for record in records:
        lines = [
            [f"{key}={clean(field.read(record)) or '(null)'}" for key, field in line]
            for line in layout
        ]
        if record.tasks:
            array = [f"ArrayJobId={record.number}", f"ArrayTaskId={record.task_text}"]
            lines[0][1:1] = array + [f"ArrayTaskThrottle={record.throttle}"] * bool(record.throttle)
        blocks.append([" ".join(line) for line in lines])
    return blocks


def describe_node(rows: Sequence[Partition]) -> list[str]:
    """Takes the rows of one worker."""
    lines = [
        re.sub(r"=(\w+)", lambda name: f"={clean(named(FIELDS, name[1]).read(rows[0]))}", line)
        for line in _NODE.splitlines()
    ]
    queues = ",".join(row.queue for row in rows)
    return [*lines[:-1], f"State={rows[0].state.upper()}", f"Partitions={queues}", lines[-1]]


def describe_config(namespace: str) -> list[str]:
    """Returns the settings that programs read to adapt themselves, with kfleet's values."""
    settings = {
        "ClusterName": namespace,
        "GresTypes": "gpu",
        "JobRequeue": 1,
        "KillWait": "30 sec",
        "MaxArraySize": MAX_TASKS + 1,
        "MinJobAge": f"{KEPT_SECONDS} sec",
        "MpiDefault": "none",
        "SchedulerType": f"kfleet/{__version__}",
        "SelectType": "select/cons_tres",
    }
    header = f"Configuration data as of {format_moment(time.time(), '')}"
    return [header, *(f"{name:23} = {value}" for name, value in settings.items())]


def print_block(lines: Sequence[str], *, one_line: bool) -> None:
    print(" ".join(lines) if one_line else "\n   ".join(lines) + "\n")
