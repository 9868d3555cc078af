"""The verbs of the `kfleet` command, each with its module and its line in `--help`.

A verb's module has `app`, a `typer.Typer`, and is imported only when that verb is used.
"""

VERBS = {
    "manager": ("kfleet.manager", "Queue jobs on this cluster and dispatch them to workers."),
    "agent": ("kfleet.agent", "Queue and run jobs on a worker cluster."),
    "sandbox": ("kfleet.sandbox.command", "Start or stop a fleet on this machine, to try things."),
    "demo": ("kfleet.demo.command", "Show jobs racing across a fleet on this machine."),
}
