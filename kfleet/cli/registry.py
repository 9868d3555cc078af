"""The verbs of the `kfleet` command, each with its module and its line in `--help`.

A verb's module has `app`, a `typer.Typer`, and is imported only when that verb is used.
"""

VERBS = {
    "submit": ("kfleet.cli.jobs.submit", "Queue a job, from flags or from a manifest."),
    "list": ("kfleet.cli.jobs.list", "List jobs, or else queues, flavors or Workloads."),
    "why": ("kfleet.cli.jobs.why", "Say why a job waits, does not start or has failed."),
    "logs": ("kfleet.cli.jobs.logs", "Print a job's logs, from whichever worker has them."),
    "wait": ("kfleet.cli.jobs.wait", "Wait for jobs to end, and exit with their result."),
    "priority": ("kfleet.cli.jobs.priority", "Change the priority of a job."),
    "cancel": ("kfleet.cli.jobs.cancel", "Stop jobs wherever they run, and delete them."),
    "dashboard": ("kfleet.dashboard.command", "Serve a live page of the workers, quota and jobs."),
    "profiles": ("kfleet.cli.jobs.profiles", "List the profiles that a job can start from."),
    "resubmit": (
        "kfleet.cli.jobs.resubmit",
        "Run the failed tasks of an array or sweep again.",
    ),
    "sbatch": ("kfleet.slurm.verbs.sbatch", "Queue a Slurm batch script."),
    "srun": ("kfleet.slurm.verbs.srun", "Run a command as a job, and show its output."),
    "squeue": ("kfleet.slurm.verbs.squeue", "List waiting and running jobs, as Slurm does."),
    "sacct": ("kfleet.slurm.verbs.sacct", "List jobs and tasks with their results."),
    "scancel": ("kfleet.slurm.verbs.scancel", "Cancel jobs or tasks by their numbers."),
    "scontrol": ("kfleet.slurm.verbs.scontrol", "Hold, release or show a job."),
    "sinfo": ("kfleet.slurm.verbs.sinfo", "List queues as partitions, with their workers."),
    "slurm-links": ("kfleet.slurm.verbs.links", "Install these under Slurm's own names."),
    "version": (
        "kfleet.cli.admin.installation",
        "Show the versions of this command and of the fleet.",
    ),
    "cleanup": (
        "kfleet.client.admin.cleanup",
        "Remove what a stopped kfleet has left that blocks a cluster.",
    ),
    "init": ("kfleet.cli.admin.init", "Give a new manager a flavor, queues and dispatch."),
    "cluster": ("kfleet.cli.admin.cluster", "Add, list, cordon, drain and remove workers."),
    "team": ("kfleet.cli.admin.set_up", "Give a team a namespace, a share of quota and roles."),
    "claim": ("kfleet.cli.admin.claim", "Declare a claim shared or scratch, or move its home."),
    "doctor": ("kfleet.cli.admin.doctor", "Check the whole fleet, and say how to mend it."),
    "quota": ("kfleet.cli.admin.quota", "Show the cohort tree: used, borrowed and lent."),
    "create": ("kfleet.cli.admin.create", "Create a ClusterQueue, LocalQueue or flavor."),
    "describe": ("kfleet.cli.admin.describe", "Show a queue, flavor or Workload in full."),
    "delete": ("kfleet.cli.admin.delete", "Delete queues, flavors or Workloads."),
    "stop": ("kfleet.cli.admin.objects", "Hold or drain a queue, or pause a Workload."),
    "resume": ("kfleet.cli.admin.resume", "Let a stopped queue or Workload go on."),
    "manager": ("kfleet.manager", "Queue jobs on this cluster and dispatch them to workers."),
    "agent": ("kfleet.agent", "Queue and run jobs on a worker cluster."),
    "sandbox": ("kfleet.sandbox.command", "Start or stop a fleet on this machine, to try things."),
    "demo": ("kfleet.sandbox.demo.command", "Show jobs racing across a fleet on this machine."),
    "completion": ("kfleet.cli.completion", "Print the script for a shell's completion."),
}
