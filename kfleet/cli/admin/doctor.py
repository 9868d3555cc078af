"""`kfleet doctor`."""

from dataclasses import replace
from typing import Annotated

from kfleet.cli.admin.flags import option
from kfleet.cli.app import command, new_app
from kfleet.cli.options import Connection, Format
from kfleet.client.errors import usage_error

app = new_app()


@command(app, "kfleet doctor", "kfleet doctor --worker-context cloud=eks-admin -o json")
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
    from kfleet.client.admin.doctor.report import check_fleet, print_verdicts

    if output in (Format.WIDE, Format.NAME):
        raise usage_error("doctor's -o is json or yaml")
    own = {}
    for entry in contexts or ():
        worker, _, context = entry.partition("=")
        if not (worker and context):
            raise usage_error("--worker-context takes WORKER=CONTEXT", "Such as gpu=gpu-admin.")
        own[worker] = replace(connection, context=context)
    async with connection.open() as session:
        return print_verdicts(await check_fleet(session, own), output)
