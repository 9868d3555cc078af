"""The verbs of the `kfleet` command, each with its module and its line in `--help`.

A verb is a `typer.Typer` named `app`, or named after the colon if its module has several. The
module is imported only when that verb is used.
"""

import re
from importlib import import_module
from typing import Any

import typer

CONNECTION_FLAGS = (
    "-n",
    "--namespace",
    "--context",
    "--kubeconfig",
    "--as",
    "--as-group",
    "--as-uid",
)
"""The flags that may come before the verb."""

VERBS = {
    "submit": ("kfleet.cli.jobs.submit", "Queue a job, from flags or from a manifest."),
    "list": ("kfleet.cli.jobs.list", "List jobs, or else queues, flavors or Workloads."),
    "why": ("kfleet.cli.jobs.why", "Say why a job waits, does not start or has failed."),
    "logs": ("kfleet.cli.jobs.logs", "Print a job's logs, from whichever worker has them."),
    "exec": ("kfleet.cli.jobs.pod_access:exec_app", "Run a command or a shell in a job's pod."),
    "cp": ("kfleet.cli.jobs.pod_access:cp_app", "Copy files to or from a job's pod."),
    "port-forward": (
        "kfleet.cli.jobs.pod_access:port_forward_app",
        "Forward local ports to a job's pod.",
    ),
    "top": ("kfleet.cli.jobs.pod_access:top_app", "Show the CPU and memory that a job uses."),
    "tasks": ("kfleet.cli.jobs.tasks", "List a job's tasks, with their values and results."),
    "history": ("kfleet.cli.history.jobs", "List past and present jobs, deleted ones too."),
    "usage": ("kfleet.cli.history.usage", "Add up resource-hours, cost and waits."),
    "wait": ("kfleet.cli.jobs.wait", "Wait for jobs to end, and exit with their result."),
    "download": ("kfleet.cli.jobs.download", "Download a job's outputs, from whichever worker."),
    "upload": ("kfleet.cli.jobs.files:upload_app", "Upload a folder for a manifest's jobs to use."),
    "files": ("kfleet.cli.jobs.files", "List and delete what a namespace keeps in the archive."),
    "priority": ("kfleet.cli.jobs.priority", "Change the priority of a job."),
    "cancel": ("kfleet.cli.jobs.cancel", "Stop jobs wherever they run, and delete them."),
    "dashboard": ("kfleet.dashboard.command", "Serve a live page of the workers, quota and jobs."),
    "profiles": ("kfleet.cli.jobs.profiles", "List the profiles that a job can start from."),
    "resubmit": ("kfleet.cli.jobs.resubmit", "Run a job, or its failed tasks, again."),
    "sbatch": ("kfleet.slurm.verbs.sbatch", "Queue a Slurm batch script."),
    "srun": ("kfleet.slurm.verbs.srun", "Run a command as a job, and show its output."),
    "squeue": ("kfleet.slurm.verbs.squeue", "List waiting and running jobs, as Slurm does."),
    "sacct": ("kfleet.slurm.verbs.sacct", "List jobs and tasks with their results."),
    "scancel": ("kfleet.slurm.verbs.scancel", "Cancel jobs or tasks by their numbers."),
    "scontrol": ("kfleet.slurm.verbs.scontrol", "Hold, release, update or show a job."),
    "sinfo": ("kfleet.slurm.verbs.sinfo", "List queues as partitions, with their workers."),
    "slurm-links": ("kfleet.slurm.verbs.links", "Install these under Slurm's own names."),
    "version": (
        "kfleet.cli.admin.installation:version_app",
        "Show the versions of this command and of the fleet.",
    ),
    "cleanup": (
        "kfleet.cli.admin.installation:cleanup_app",
        "Remove what a stopped kfleet has left that blocks a cluster.",
    ),
    "init": (
        "kfleet.cli.admin.set_up:init_app",
        "Give a new manager a flavor, queues and dispatch.",
    ),
    "cluster": ("kfleet.cli.admin.cluster", "Add, list, cordon, drain and remove workers."),
    "team": (
        "kfleet.cli.admin.set_up:team_app",
        "Add, list, describe and remove teams.",
    ),
    "claim": ("kfleet.cli.admin.claim", "Declare a claim shared or scratch, or move its home."),
    "doctor": (
        "kfleet.cli.admin.installation:doctor_app",
        "Check the whole fleet, and say how to mend it.",
    ),
    "quota": (
        "kfleet.cli.admin.objects:quota_app",
        "Show the cohort tree: used, borrowed and lent.",
    ),
    "create": ("kfleet.cli.admin.create", "Create a ClusterQueue, LocalQueue or flavor."),
    "describe": (
        "kfleet.cli.admin.objects:describe_app",
        "Show a queue, flavor or Workload in full.",
    ),
    "delete": ("kfleet.cli.admin.objects:delete_app", "Delete queues, flavors or Workloads."),
    "stop": ("kfleet.cli.admin.objects:stop_app", "Hold or drain a queue, or pause a Workload."),
    "resume": ("kfleet.cli.admin.objects:resume_app", "Let a stopped queue or Workload go on."),
    "manager": (
        "kfleet.cli.processes:manager_app",
        "Queue jobs on this cluster and dispatch them to workers.",
    ),
    "archive-backup": ("kfleet.cli.archive_backup", "Back an archive up, or restore it."),
    "agent": ("kfleet.cli.processes:agent_app", "Queue and run jobs on a worker cluster."),
    "archive": (
        "kfleet.cli.processes:archive_app",
        "Keep jobs' files and logs, beside the manager.",
    ),
    "sandbox": ("kfleet.sandbox.command", "Start or stop a fleet on this machine, to try things."),
    "demo": ("kfleet.sandbox.demo.command", "Show jobs racing across a fleet on this machine."),
    "completion": ("kfleet.cli.completion", "Print the script for a shell's completion."),
}


def load_verb(verb: str) -> Any:
    """Imports the verb, and returns its command. typer does not export that command's class."""
    module, _, name = VERBS[verb][0].partition(":")
    return typer.main.get_command(getattr(import_module(module), name or "app"))


def split_connection_flags(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Returns the connection flags that come before the verb, as kubectl allows, and the rest."""
    count = 0
    while arguments[count:] and arguments[count].partition("=")[0] in CONNECTION_FLAGS:
        count += 1 if "=" in arguments[count] else 2
    # To Slurm's commands, -n means something else.
    flags = [re.sub("^-n(?==|$)", "--namespace", argument) for argument in arguments[:count]]
    return flags, arguments[count:]
