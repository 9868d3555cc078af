"""`kfleet stop`, `resume`, `describe`, `delete` and `quota`, for queues, flavors and Workloads."""

from typing import Annotated

import typer

from kfleet.cli.admin.flags import KindName, MoreNames, StoppableKind
from kfleet.cli.admin.reporting import confirm, printed_changes
from kfleet.cli.app import command, new_app
from kfleet.cli.options import AllNamespaces, Connection, DryRun, Output, Selector
from kfleet.client.errors import usage_error

stop_app = new_app()
resume_app = new_app()
describe_app = new_app()
delete_app = new_app()
quota_app = new_app()


@command(
    stop_app,
    "kfleet stop clusterqueue vision --keep-already-running",
    "kfleet stop workload job-train-1a2b3 -n vision",
)
async def stop(
    connection: Connection,
    kind_name: StoppableKind,
    names: MoreNames = None,
    hold: Annotated[
        bool, typer.Option("--keep-already-running", help="Only hold the queue: evict nothing.")
    ] = False,
    dry_run: DryRun = False,
    output: Output = None,
) -> None:
    """Admit nothing more from a queue and evict what runs, or pause a Workload."""
    from kfleet.client.admin.objects.editing import STOPPABLE, set_stop_policy
    from kfleet.client.admin.objects.lookup import read_references

    kind, names = read_references(kind_name, names or (), STOPPABLE)
    async with connection.open() as session:
        changes = printed_changes(session, dry_run, output)
        await set_stop_policy(changes, kind, names, "Hold" if hold else "HoldAndDrain")


@command(resume_app, "kfleet resume clusterqueue vision")
async def resume(
    connection: Connection,
    kind_name: StoppableKind,
    names: MoreNames = None,
    dry_run: DryRun = False,
    output: Output = None,
) -> None:
    """Let a stopped queue admit again, or put a paused Workload back in its queue."""
    from kfleet.client.admin.objects.editing import STOPPABLE, set_stop_policy
    from kfleet.client.admin.objects.lookup import read_references

    kind, names = read_references(kind_name, names or (), STOPPABLE)
    async with connection.open() as session:
        changes = printed_changes(session, dry_run, output)
        await set_stop_policy(changes, kind, names, "None")


@command(describe_app, "kfleet describe clusterqueue vision", "kfleet describe workloads -n vision")
async def describe(
    connection: Connection,
    kind_name: KindName,
    names: MoreNames = None,
    all_namespaces: AllNamespaces = False,
    selector: Selector = "",
) -> None:
    """Show queues, flavors or Workloads in full, with their Events. Without a name: all."""
    from kfleet.cli.admin.describing import print_objects
    from kfleet.client.admin.objects.lookup import read_references, select_objects
    from kfleet.client.staleness import warning_if_stale

    kind, names = read_references(kind_name, names or ())
    async with connection.open() as session, warning_if_stale(session):
        objects = await select_objects(session, kind, names, selector, all_namespaces)
        await print_objects(session, objects)


@command(
    delete_app, "kfleet delete localqueue main -n vision", "kfleet delete workloads --all --yes"
)
async def delete(
    connection: Connection,
    kind_name: KindName,
    names: MoreNames = None,
    everything: Annotated[bool, typer.Option("--all", help="Every one of that kind.")] = False,
    all_namespaces: AllNamespaces = False,
    selector: Selector = "",
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Delete jobs without asking.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Delete queues, flavors or Workloads. A Workload's job is deleted with it."""
    from kfleet.client.admin.objects import editing
    from kfleet.client.admin.objects.lookup import read_references, select_objects

    kind, names = read_references(kind_name, names or ())
    if sum(map(bool, (names, everything, selector))) != 1:
        raise usage_error("choose what to delete in one way: by names, by -l or by --all")
    async with connection.open() as session:
        objects = await select_objects(session, kind, names, selector, all_namespaces)
        deletions = await editing.plan_deletions(session, kind, objects)
        jobs = [deletion.job_name for deletion in deletions if deletion.job]
        if jobs and not (yes or dry_run):
            confirm(f"This also deletes {', '.join(jobs)}", refused="nothing was deleted")
        await editing.delete(printed_changes(session, dry_run), deletions)


@command(quota_app, "kfleet quota", "kfleet quota vision -o json")
async def quota(
    connection: Connection,
    name: Annotated[
        str, typer.Argument(metavar="[NAME]", help="Only this cohort or ClusterQueue.")
    ] = "",
    output: Output = None,
) -> None:
    """Show the cohort tree, with what each member uses, borrows and lends."""
    from kfleet.cli.admin.quota_table import print_trees
    from kfleet.client.admin.quota import read_quota_trees
    from kfleet.client.staleness import warning_if_stale

    async with connection.open() as session, warning_if_stale(session):
        print_trees(await read_quota_trees(session, name), output)
