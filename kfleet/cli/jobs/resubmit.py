"""`kfleet resubmit`."""

from dataclasses import dataclass
from typing import Annotated

import typer

from kfleet.cli.app import command, new_app
from kfleet.cli.jobs.flags import PodFlags, QueueFlags
from kfleet.cli.options import Connection, DryRun, Output
from kfleet.cli.output import report
from kfleet.cli.text import note, say
from kfleet.client.errors import usage_error

app = new_app()

_MAX_LISTED = 1000


@dataclass(frozen=True)
class ResourceFlags:
    """The flags that change the first container of each pod."""

    image: Annotated[str, typer.Option("--image", metavar="IMAGE", help="Another image.")] = ""
    cpu: Annotated[str, typer.Option("--cpu", metavar="AMOUNT", help="CPUs per pod.")] = ""
    memory: Annotated[
        str, typer.Option("--memory", metavar="AMOUNT", help="Memory per pod, such as 16Gi.")
    ] = ""
    gpu: Annotated[str, typer.Option("--gpu", metavar="[MODEL:]N", help="GPUs per pod.")] = ""
    requests: Annotated[
        list[str] | None,
        typer.Option("--request", metavar="NAME=AMOUNT", help="Another resource per pod."),
    ] = None


@command(
    app,
    "kfleet resubmit train-x7k2p --memory 8Gi --wait",
    "kfleet resubmit 12 --time 4h",
    "kfleet resubmit '12_[3,7]'",
)
async def resubmit(
    connection: Connection,
    resources: ResourceFlags,
    queueing: QueueFlags,
    reference: Annotated[str, typer.Argument(metavar="JOB", help="Its name or its number.")],
    all_tasks: Annotated[
        bool, typer.Option("--all", help="Also the tasks that have succeeded.")
    ] = False,
    wait: Annotated[bool, typer.Option("--wait", help="Wait, and exit with its result.")] = False,
    follow: Annotated[bool, typer.Option("--follow", help="As --wait, showing its logs.")] = False,
    parsable: Annotated[
        bool, typer.Option("--parsable", help="Print only its number, or else its name.")
    ] = False,
    dry_run: DryRun = False,
    output: Output = None,
) -> int:
    """Run a job, or the failed tasks of an array or a sweep, again as a new job.

    Whatever you do not change stays as it was, whatever default a flag's help names.
    """
    from dispatcher.api.formats.indexes import format_indexes
    from dispatcher.integrations.tasks import number_of, task_ids
    from kfleet.cli.jobs.results import print_logs_until_ended, report_results
    from kfleet.client.jobs.summary import summarize_created
    from kfleet.client.resubmission import Changes, resubmit_job
    from kfleet.client.staleness import warning_while_stale

    if dry_run and (wait or follow):
        raise usage_error("--dry-run creates nothing to wait for")
    if output and (follow or parsable):
        raise usage_error("--follow and --parsable choose what is printed, so they take no -o")
    changes = Changes(PodFlags(**vars(resources)).options(), queueing.options(), all_tasks)
    async with connection.open() as session:
        [job] = summarize_created(
            [await resubmit_job(session, reference, changes, dry_run=dry_run)]
        )
        if ids := task_ids(job.job):
            note(f"Tasks: {format_indexes(ids)[:_MAX_LISTED]}")
        number, show = number_of(job.job), note if follow else say
        if parsable:
            show(number or job.name)
        elif number and not output:
            show(f"Submitted batch job {number}")
        elif follow:
            note(f"{job.name} created")
        else:
            report(job.job, "created", output, dry_run=dry_run)
        if not (wait or follow):
            return 0
        async with warning_while_stale(session):
            if follow:
                job = await print_logs_until_ended(session, job, is_one_of_several=False)
            return await report_results(session, [job])
