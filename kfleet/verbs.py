"""The verbs of the `kfleet` command, each with its module and its line in `--help`.

A verb's module has `app`, a `typer.Typer`, and is imported only when that verb is used.
"""

VERBS = {
    "submit": ("kfleet.jobs.verbs.submit", "Queue a job, from flags or from a manifest."),
    "list": ("kfleet.jobs.verbs.list", "List jobs, or else queues, flavors or Workloads."),
    "why": ("kfleet.jobs.verbs.why", "Say why a job waits, does not start or has failed."),
    "logs": ("kfleet.jobs.verbs.logs", "Print a job's logs, from whichever worker has them."),
    "wait": ("kfleet.jobs.verbs.wait", "Wait for jobs to end, and exit with their result."),
    "priority": ("kfleet.jobs.verbs.priority", "Change the priority of a job."),
    "cancel": ("kfleet.jobs.verbs.cancel", "Stop jobs wherever they run, and delete them."),
    "dashboard": ("kfleet.dashboard.command", "Serve a live page of the workers, quota and jobs."),
    "version": ("kfleet.version", "Show the versions of this command and of the fleet."),
    "cleanup": ("kfleet.cleanup", "Remove what a stopped kfleet has left that blocks a cluster."),
    "init": ("kfleet.admin.verbs.init", "Give a new manager a flavor, queues and dispatch."),
    "cluster": ("kfleet.admin.verbs.cluster", "Add, list, cordon, drain and remove workers."),
    "team": ("kfleet.admin.verbs.team", "Give a team a namespace, a share of quota and roles."),
    "doctor": ("kfleet.admin.verbs.doctor", "Check the whole fleet, and say how to mend it."),
    "quota": ("kfleet.admin.verbs.quota", "Show the cohort tree: used, borrowed and lent."),
    "create": ("kfleet.admin.verbs.create", "Create a ClusterQueue, LocalQueue or flavor."),
    "describe": ("kfleet.admin.verbs.describe", "Show a queue, flavor or Workload in full."),
    "delete": ("kfleet.admin.verbs.delete", "Delete queues, flavors or Workloads."),
    "stop": ("kfleet.admin.verbs.stop", "Hold or drain a queue, or pause a Workload."),
    "resume": ("kfleet.admin.verbs.resume", "Let a stopped queue or Workload go on."),
    "manager": ("kfleet.manager", "Queue jobs on this cluster and dispatch them to workers."),
    "agent": ("kfleet.agent", "Queue and run jobs on a worker cluster."),
    "sandbox": ("kfleet.sandbox.command", "Start or stop a fleet on this machine, to try things."),
    "demo": ("kfleet.demo.command", "Show jobs racing across a fleet on this machine."),
    "completion": ("kfleet.completion", "Print the script for a shell's completion."),
}
