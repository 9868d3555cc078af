"""`kfleet exec`, `cp`, `port-forward` and `top`."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dispatcher.api.formats.times import parse_duration
from kfleet.cli.app import command, new_app
from kfleet.cli.jobs.arguments import JobName
from kfleet.cli.options import Connection, Output
from kfleet.cli.output import Column, Printer
from kfleet.cli.text import note, say
from kfleet.client.errors import parse_argument, usage_error

if TYPE_CHECKING:
    from kfleet.client.pod_access.container import Choice
    from kfleet.client.pod_access.ports import PortPair
    from kfleet.client.pod_access.usage import Usage

exec_app, cp_app, port_forward_app, top_app = new_app(), new_app(), new_app(), new_app()

Index = Annotated[
    int | None, typer.Option("--index", metavar="N", min=0, help="The pod of this index.")
]
_MIB = 1 << 20


@dataclass(frozen=True)
class PodFlags:
    index: Index = None
    pod: Annotated[
        str, typer.Option("--pod", metavar="NAME", help="Default: the first that runs.")
    ] = ""
    container: Annotated[
        str, typer.Option("--container", "-c", metavar="NAME", help="Default: the first container.")
    ] = ""
    timeout: Annotated[
        str,
        typer.Option(
            "--pod-running-timeout", metavar="DURATION", help="How long to wait. Default: 1m."
        ),
    ] = "1m"

    def choice(self) -> "Choice":
        from kfleet.client.pod_access.container import Choice

        seconds = parse_argument("--pod-running-timeout", parse_duration, self.timeout)
        return Choice(self.index, self.pod, self.container, seconds)


@command(
    exec_app,
    "kfleet exec train-x7k2p -- nvidia-smi",
    "kfleet exec train-x7k2p -it --index 3 -- bash",
    name="exec",
)
async def exec_(
    connection: Connection,
    where: PodFlags,
    job: JobName,
    words: Annotated[list[str], typer.Argument(metavar="COMMAND", help="Follows --.")],
    stdin: Annotated[bool, typer.Option("--stdin", "-i", help="Pass the input on.")] = False,
    tty: Annotated[bool, typer.Option("--tty", "-t", help="With -i, give it a terminal.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only its output.")] = False,
) -> int:
    """Run a command in a job's container, and exit with its code."""
    from kfleet.cli.terminal import can_use_terminal, converse
    from kfleet.client.pod_access.container import find_container
    from kfleet.client.session import open_session

    choice, tty = where.choice(), can_use_terminal(stdin=stdin, tty=tty, quiet=quiet)
    async with open_session(connection.target, (lambda _: None) if quiet else note) as session:
        container = await find_container(session, job, choice)
        async with container.run(words, stdin=stdin, tty=tty) as process:
            return await converse(process, stdin=stdin, tty=tty)


@command(cp_app, "kfleet cp train-x7k2p:/tmp/profile.json .", "kfleet cp ./data train-x7k2p:/tmp")
async def cp(
    connection: Connection,
    where: PodFlags,
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A local path, or JOB:PATH.")],
    destination: Annotated[str, typer.Argument(metavar="DESTINATION", help="The other of those.")],
) -> None:
    """Copy a file or a folder to or from a job's container, whose image needs tar."""
    from kfleet.client.pod_access.container import find_container
    from kfleet.client.pod_access.files import copy_from, copy_to

    (from_job, from_path), (to_job, to_path) = _split(source), _split(destination)
    if bool(from_job) == bool(to_job):
        raise usage_error(
            "just one of the two paths must be in a job, as in JOB:PATH",
            "Start a local path that has a colon with ./",
        )
    if not (from_path and to_path):
        raise usage_error("a path is empty", "Write . for the working directory.")
    choice = where.choice()
    async with connection.open() as session:
        container = await find_container(session, from_job or to_job, choice)
        if from_job:
            if to_path.endswith("/"):
                Path(to_path).mkdir(parents=True, exist_ok=True)
            await copy_from(container, from_path, Path(to_path))
        else:
            await copy_to(container, Path(from_path), to_path)


def _split(text: str) -> tuple[str, str]:
    job, colon, path = text.partition(":")
    return (job, path) if colon and job and not job.startswith((".", "/")) else ("", text)


@command(
    port_forward_app,
    "kfleet port-forward train-x7k2p 6006",
    "kfleet port-forward train-x7k2p 8888:6006 :9090 --index 0",
)
async def port_forward(
    connection: Connection,
    where: PodFlags,
    job: JobName,
    ports: Annotated[
        list[str],
        typer.Argument(metavar="[LOCAL:]REMOTE", help="With an empty LOCAL, any free port."),
    ],
    address: Annotated[
        str,
        typer.Option("--address", metavar="HOST,...", help="Where to listen. Default: 127.0.0.1."),
    ] = "127.0.0.1",
) -> None:
    """Forward local ports to a job's pod, until Ctrl-C."""
    from kfleet.client.pod_access.container import find_container
    from kfleet.client.pod_access.ports import forward_ports, parse_ports

    def announce(host: str, pair: "PortPair") -> None:
        shown = f"[{host}]" if ":" in host else host
        say(f"Forwarding from {shown}:{pair.local} -> {pair.remote}")

    pairs, choice, addresses = list(map(parse_ports, ports)), where.choice(), address.split(",")
    if not all(addresses):
        raise usage_error("--address has an empty host", "Write 0.0.0.0 for every interface.")
    async with connection.open() as session:
        await forward_ports(await find_container(session, job, choice), pairs, addresses, announce)


class SortKey(StrEnum):
    CPU = "cpu"
    MEMORY = "memory"


@command(top_app, "kfleet top train-x7k2p", "kfleet top sweep --containers --sort-by memory")
async def top(
    connection: Connection,
    job: JobName,
    index: Index = None,
    containers: Annotated[
        bool, typer.Option("--containers", help="A row for each container.")
    ] = False,
    sort_by: Annotated[
        SortKey | None, typer.Option("--sort-by", metavar="RESOURCE", help="cpu or memory.")
    ] = None,
    output: Output = None,
) -> None:
    """Show the CPU and memory that a job's pods use now."""
    from kfleet.client.jobs.addresses import index_addressed
    from kfleet.client.jobs.lookup import find_job
    from kfleet.client.pod_access.usage import read_usage

    async with connection.open() as session:
        found = await find_job(session, job)
        index = index_addressed(job, found.job) if index is None else index
        rows = await read_usage(session, found, index=index, by_container=containers)
    if sort_by:
        rows.sort(key=lambda row: -(row.millicores if sort_by is SortKey.CPU else row.memory))
    columns: list[Column[Usage]] = [
        Column("POD", lambda row: row.pod),
        Column("INDEX", lambda row: row.index),
        Column("WORKER", lambda row: row.worker),
        Column("CPU", lambda row: f"{row.millicores}m"),
        Column("MEMORY", lambda row: f"{row.memory // _MIB}Mi"),
    ]
    if containers:
        columns.insert(1, Column("CONTAINER", lambda row: row.container))
    printer = Printer(
        output, columns, to_json=lambda row: row.to_json(), to_name=lambda row: f"pod/{row.pod}"
    )
    printer.print_list(
        rows,
        if_empty=f"Job {found.name} has no metrics. A pod has them about a minute after it starts.",
    )
