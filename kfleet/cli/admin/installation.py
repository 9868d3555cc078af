"""`kfleet version`, `cleanup` and `doctor`, which are about the installation itself."""

from dataclasses import asdict, fields, replace
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated

import typer

from dispatcher import __version__
from kfleet.cli.admin.flags import option
from kfleet.cli.admin.reporting import printed_changes
from kfleet.cli.app import command, new_app
from kfleet.cli.options import Connection, DryRun, Format, Output
from kfleet.cli.output import Column, Printer, print_document
from kfleet.cli.text import say
from kfleet.client.admin.versions import Version, read_versions
from kfleet.client.errors import Exit, usage_error

if TYPE_CHECKING:
    from kfleet.client.admin.doctor.report import ClusterReport

version_app = new_app()
cleanup_app = new_app()
doctor_app = new_app()

_COLUMNS: list[Column[Version]] = [
    Column(field.name.upper(), attrgetter(field.name)) for field in fields(Version)
]


@command(version_app, "kfleet version", "kfleet version --client")
async def version(
    connection: Connection,
    client: Annotated[bool, typer.Option("--client", help="Ask no cluster.")] = False,
    output: Output = None,
) -> None:
    """Show the versions of this command, the manager, and each worker's agent and Kubernetes.

    --namespace is kfleet's own here, by default kueue-system.
    """
    rows = [Version("kfleet", "client", __version__)]
    try:
        if not client:
            async with connection.open() as session:
                rows += await read_versions(session)
    finally:
        Printer(output, _COLUMNS, to_json=asdict, to_name=attrgetter("name")).print_list(rows)


@command(cleanup_app, "kfleet cleanup --dry-run", "kfleet cleanup --context old-worker")
async def cleanup(
    connection: Connection,
    leave_running: Annotated[
        bool,
        typer.Option("--leave-running", help="Go on though jobs still run on workers, unwatched."),
    ] = False,
    dry_run: DryRun = False,
) -> None:
    """Remove the webhooks, the aggregated API and the finalizers of a kfleet that has stopped.

    It deletes no job, queue or CRD. --namespace is kfleet's own here, by default kueue-system.
    """
    from kfleet.client.admin.cleanup import clean_up

    async with connection.open() as session:
        await clean_up(printed_changes(session, dry_run), leave_running=leave_running)


@command(doctor_app, "kfleet doctor", "kfleet doctor --worker-context cloud=eks-admin -o json")
async def doctor(
    connection: Connection,
    contexts: Annotated[
        list[str] | None,
        option("--worker-context", "WORKER=CONTEXT", "Look at it with your own credentials."),
    ] = None,
    output: Annotated[Format | None, option("--output", "FORMAT", "json or yaml.", "-o")] = None,
) -> int:
    """Check the manager and every worker, and print the fix for each fault.

    It changes nothing, and exits with 1 if it finds a fault. Here -n names the namespace in which
    the manager runs, if that is not kueue-system.
    """
    from kfleet.client.admin.doctor.report import check_fleet

    if output in (Format.WIDE, Format.NAME):
        raise usage_error("doctor's -o is json or yaml")
    own = {}
    for entry in contexts or ():
        worker, _, context = entry.partition("=")
        if not (worker and context):
            raise usage_error("--worker-context takes WORKER=CONTEXT", "Such as gpu=gpu-admin.")
        own[worker] = replace(connection.target, context=context)
    async with connection.open() as session:
        return _print_reports(await check_fleet(session, own), output)


def _print_reports(reports: list["ClusterReport"], output: Format | None) -> int:
    """Returns the exit code, which warnings leave at 0."""
    faults = [fault for report in reports for fault in report.faults]
    errors = sum(not fault.warning for fault in faults)
    if output in (Format.JSON, Format.YAML):
        print_document({"clusters": [_to_json(report) for report in reports]}, output)
    else:
        for report in reports:
            _print(report)
        say()
        say(f"{_count(errors, 'fault')}, {_count(len(faults) - errors, 'warning')}.")
    return Exit.FAILED if errors else 0


def _print(report: "ClusterReport") -> None:
    version = f" (Kubernetes {report.kubernetes})" if report.kubernetes else ""
    title = f"{report.role} {report.name}{version}:"
    say(title if report.faults else f"{title} ok", "bold" if report.faults else "green")
    for fault in report.faults:
        level = "warning" if fault.warning else "FAULT"
        say(f"  {level} {fault.code}: {fault.problem}", "yellow" if fault.warning else "red")
        say(f"    fix: {fault.fix}")


def _to_json(report: "ClusterReport") -> dict[str, object]:
    faults = [asdict(fault) | {"code": fault.code.value} for fault in report.faults]
    return asdict(report) | {"faults": faults}


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
