"""`kfleet submit`."""

from typing import Annotated

import typer

from kfleet.cli.app import command, new_app
from kfleet.cli.options import Connection, DryRun, Output
from kfleet.client.errors import usage_error
from kfleet.client.submit.options import PodOptions, QueueOptions, TemplateFlags

app = new_app()


@command(
    app,
    "kfleet submit --image pytorch/pytorch --gpu a100:2 --queue research -- python train.py",
    "kfleet submit --image busybox --follow -- echo hello",
    "kfleet submit --profile pytorch --each lr=0.1,0.01 --each seed=1..5 -- python train.py",
    "kfleet submit -f job.yaml --prefer region=eu --wait",
)
async def submit(
    connection: Connection,
    queueing: QueueOptions,
    pod: PodOptions,
    template: TemplateFlags,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="COMMAND", help="After --. Default: the image's.")
    ] = None,
    files: Annotated[
        list[str] | None,
        typer.Option(
            "--filename",
            "-f",
            metavar="FILE",
            help="A manifest, or a folder of them; - is standard input.",
        ),
    ] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait, and exit with its result.")] = False,
    follow: Annotated[bool, typer.Option("--follow", help="As --wait, showing its logs.")] = False,
    dry_run: DryRun = False,
    output: Output = None,
) -> int:
    """Queue a job, from flags or from a manifest."""
    from kfleet.client.submit import create as steps
    from kfleet.client.submit import request as templates

    if dry_run and (wait or follow):
        raise usage_error("--dry-run creates nothing to wait for")
    if follow and output:
        raise usage_error("--follow prints the job's logs, so it takes no -o")
    request = None
    if template == TemplateFlags():
        documents = steps.documents_from(files or (), pod, words or ())
    elif files:
        raise usage_error("a manifest says what to run, so -f takes no profile, sweep or --cmd")
    else:
        request = templates.read_request(template, pod, queueing, words or ())
    async with connection.open() as session:
        if request:
            created = await templates.submit(session, request, dry_run=dry_run)
        else:
            await steps.prepare(session, documents, queueing)
            created = await steps.create_all(session, documents, dry_run=dry_run)
        steps.report_created(created, output, dry_run=dry_run, follow=follow)
        return await steps.await_results(session, created, follow=follow) if wait or follow else 0
