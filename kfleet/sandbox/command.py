"""`kfleet sandbox up` and `kfleet sandbox down`."""

import asyncio
import shlex
from typing import Annotated

import typer

from kfleet.cli.app import command, new_app
from kfleet.sandbox.daemon import background
from kfleet.sandbox.errors import SandboxError
from kfleet.sandbox.options import ProgramsOption
from kfleet.sandbox.programs import check_platform, find_programs

app = new_app(
    "A manager and three workers on this machine: real control planes, fake kubelets.",
    "kfleet sandbox up",
)

_USAGE = """\
{state} Its contexts are manager (current), on-prem, cloud and gpu.
The queue user-queue, in the namespace default, races the three workers.

  export KUBECONFIG={kubeconfig}
  alias kubectl={kubectl}
  kubectl create -f {job}
  kubectl get jobs,workloads
  kubectl --context on-prem get pods

Logs are in {folder}. To stop it: kfleet sandbox down"""
_RACKS = """
The queue racks places pods by topology on the Nodes of the worker gpu.

  kubectl create -f {job}
  kubectl --context gpu get pods -o wide"""

_NO_ISOLATION = """
Pods' commands run as processes of this machine, with your rights and NO ISOLATION. Submit only
what you would run yourself. Their volumes are in {folder}.

  kfleet srun --image any -N2 --label printenv SLURMD_NODENAME"""

_RunCommandsOption = Annotated[
    bool,
    typer.Option("--run-commands", help="Run pods' commands on this machine, with no isolation."),
]
_TopologyOption = Annotated[
    bool,
    typer.Option(
        "--topology", help="Give the worker gpu Nodes in blocks and racks, and kube-scheduler."
    ),
]


@command(app, "kfleet sandbox up")
def up(
    programs: ProgramsOption = None,
    topology: _TopologyOption = False,
    run_commands: _RunCommandsOption = False,
) -> None:
    """Start the fleet in the background, and show how to use kubectl on it."""
    found = asyncio.run(find_programs(programs))
    started = background.start(found, topology=topology, run_commands=run_commands)
    folder = background.state_folder()
    print(
        _USAGE.format(
            state="The sandbox is up." if started else "The sandbox was up already.",
            kubeconfig=shlex.quote(str(folder / background.KUBECONFIG)),
            kubectl=shlex.quote(shlex.quote(str(found / "kubectl"))),
            job=shlex.quote(str(folder / background.SAMPLE_JOB)),
            folder=folder,
        )
    )
    if (commands := folder / background.COMMANDS).exists():
        print(_NO_ISOLATION.format(folder=commands))
    elif run_commands:
        raise SandboxError("It was started without --run-commands. Stop it, and start it again.")
    if (rack_job := folder / background.SAMPLE_RACK_JOB).exists():
        print(_RACKS.format(job=shlex.quote(str(rack_job))))
    elif topology:
        raise SandboxError("It was started without --topology. Stop it, and start it again.")


@command(app, "kfleet sandbox down")
def down() -> None:
    """Stop the fleet, and delete all that was in it."""
    check_platform(fetching=False)
    print("The sandbox is down." if background.stop() else "No sandbox was up.")
