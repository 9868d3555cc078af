"""`kfleet cancel`."""

from kfleet.cli.app import command, new_app
from kfleet.cli.jobs.arguments import JobNames
from kfleet.cli.options import Connection, DryRun, Selector
from kfleet.cli.output import report

app = new_app()


@command(app, "kfleet cancel train-x7k2p", "kfleet cancel -l sweep=lr --dry-run")
async def cancel(
    connection: Connection, jobs: JobNames = None, selector: Selector = "", dry_run: DryRun = False
) -> None:
    """Stop jobs wherever they run, and delete them."""
    from kfleet.client.jobs.control import delete_jobs
    from kfleet.client.jobs.lookup import find_jobs

    async with connection.open() as session:
        found = await find_jobs(session, jobs or (), selector)
        await delete_jobs(
            session,
            found,
            dry_run=dry_run,
            on_deleted=lambda job: report(job.job, "deleted", dry_run=dry_run),
        )
