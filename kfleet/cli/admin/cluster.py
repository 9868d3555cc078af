"""`kfleet cluster`."""

from pathlib import Path
from typing import Annotated

import typer

from dispatcher.api.formats.times import parse_duration
from kfleet.cli.admin.flags import Name, Offer, Route, Timeout, Worker, Workers, option
from kfleet.cli.app import command, new_app
from kfleet.cli.options import AsGroups, AsUid, AsUser, Connection, DryRun, Output, Selector, Watch
from kfleet.client.errors import usage_error

app = new_app(
    "Add, list, cordon, drain and remove workers.",
    "kfleet cluster add gpu --context gpu-admin",
    "kfleet cluster list",
)

Reason = Annotated[str, option("--reason", "TEXT", "Shown to those whose jobs wait.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Release the jobs without asking.")]


@command(
    app,
    "kfleet cluster add gpu --context gpu-admin --label region=eu",
    "kfleet cluster add cloud --context eks --quota cpu=500,memory=2Ti --prices cpu=0.04",
)
async def add(
    route: Route,
    offer: Offer,
    name: Name,
    contexts: Annotated[list[str], option("--context", "NAME", "Yours for the worker.")],
    manager_context: Annotated[
        str | None, option("--manager-context", "NAME", "Default: the current context.")
    ] = None,
    kubeconfig: Annotated[
        Path | None, option("--kubeconfig", "FILE", "Default: $KUBECONFIG or ~/.kube/config.")
    ] = None,
    namespace: Annotated[
        str | None, option("--namespace", "NAME", "The manager's own. Default: kueue-system.", "-n")
    ] = None,
    as_user: AsUser = None,
    as_groups: AsGroups = None,
    as_uid: AsUid = None,
    timeout: Timeout = "1m",
    dry_run: DryRun = False,
    output: Output = None,
) -> None:
    """Make a cluster a worker, and wait until it is Active.

    It gets a queue and a service account, whose token the manager keeps and renews. Repeat it to
    change the quota, labels, prices or address, or to replace the token.
    """
    from kfleet.cli.admin import values
    from kfleet.client.admin.changes import Changes
    from kfleet.client.admin.workers import adding

    # As for every verb, a --context before the verb is the manager's.
    *managers, worker = [manager_context, *contexts] if manager_context else contexts
    if len(set(managers)) > 1:
        raise usage_error("name one context for the worker, and at most one for the manager")
    seconds = values.parsed("--timeout", parse_duration, timeout)
    shared = (kubeconfig, as_user, as_groups, as_uid)
    request = adding.read_request(name, Connection(None, worker, *shared), route, offer)
    async with Connection(namespace, next(iter(managers), None), *shared).open() as session:
        await adding.add_worker(Changes(session, dry_run=dry_run, output=output), request, seconds)


@command(app, "kfleet cluster list", "kfleet cluster list -l region=eu -o wide")
async def list_(
    connection: Connection, selector: Selector = "", output: Output = None, watch: Watch = False
) -> None:
    """List the workers with their health, jobs and usage."""
    from dispatcher.api.kinds import MULTIKUEUE_CLUSTER
    from kfleet.cli.admin.listing import Query, show

    async with connection.open() as session:
        await show(session, Query(MULTIKUEUE_CLUSTER, selector=selector), output, watch=watch)


@command(app, "kfleet cluster describe gpu")
async def describe(connection: Connection, name: Worker) -> None:
    """Show one worker: health, quota by flavor, jobs, token and Events."""
    from kfleet.cli.admin.describing import describe_worker
    from kfleet.client.staleness import warning_if_stale

    async with connection.open() as session, warning_if_stale(session):
        await describe_worker(session, name)


@command(app, 'kfleet cluster cordon gpu --reason "kernel upgrade"')
async def cordon(
    connection: Connection, names: Workers, reason: Reason = "", dry_run: DryRun = False
) -> None:
    """Send no new jobs to these workers. Those that run there go on."""
    from kfleet.client.admin.changes import Changes
    from kfleet.client.admin.workers import maintenance

    _check_reason(reason)
    async with connection.open() as session:
        await maintenance.cordon(Changes(session, dry_run=dry_run), names, reason)


@command(app, "kfleet cluster uncordon gpu")
async def uncordon(connection: Connection, names: Workers, dry_run: DryRun = False) -> None:
    """End a cordon or a drain."""
    from kfleet.client.admin.changes import Changes
    from kfleet.client.admin.workers import maintenance

    async with connection.open() as session:
        await maintenance.uncordon(Changes(session, dry_run=dry_run), names)


@command(app, "kfleet cluster drain gpu --wait", "kfleet cluster drain gpu --after 6h")
async def drain(
    connection: Connection,
    name: Worker,
    after: Annotated[
        str, option("--after", "DURATION", "Let jobs run so long first. Default: 0s.")
    ] = "0s",
    reason: Reason = "",
    wait: Annotated[bool, typer.Option("--wait", help="Until no job is left there.")] = False,
    timeout: Timeout = "",
    dry_run: DryRun = False,
) -> None:
    """Cordon a worker, and move its jobs to others."""
    from kfleet.cli.admin import values
    from kfleet.client.admin.changes import Changes
    from kfleet.client.admin.workers import maintenance

    _check_reason(reason)
    grace = values.parsed("--after", parse_duration, after)
    seconds = values.parsed("--timeout", parse_duration, timeout) if timeout else None
    async with connection.open() as session:
        changes = Changes(session, dry_run=dry_run)
        await maintenance.drain(changes, name, reason, grace)
        if (wait or timeout) and not dry_run:
            await maintenance.wait_until_drained(changes, name, seconds)


@command(app, "kfleet cluster lost gpu", "kfleet cluster lost gpu --yes")
async def lost(
    connection: Connection,
    name: Worker,
    yes: Yes = False,
    timeout: Timeout = "5m",
    dry_run: DryRun = False,
) -> None:
    """List the jobs on a lost worker, and release them to run elsewhere.

    First make sure that their pods are gone: a job that still runs there would run twice.
    """
    from kfleet.cli.admin import values
    from kfleet.client.admin.workers import releasing

    seconds = values.parsed("--timeout", parse_duration, timeout)
    async with connection.open() as session:
        await releasing.Release(session, yes, dry_run, seconds).from_lost_worker(name)


@command(app, "kfleet cluster restored --dry-run", "kfleet cluster restored")
async def restored(
    connection: Connection, yes: Yes = False, timeout: Timeout = "5m", dry_run: DryRun = False
) -> None:
    """List the jobs whose fate is unknown after a restore of etcd, and queue them again.

    First delete those that have run already, or that their users had deleted.
    """
    from kfleet.cli.admin import values
    from kfleet.client.admin.workers import releasing

    seconds = values.parsed("--timeout", parse_duration, timeout)
    async with connection.open() as session:
        await releasing.Release(session, yes, dry_run, seconds).after_restore()


@command(app, "kfleet cluster remove gpu")
async def remove(connection: Connection, name: Worker, dry_run: DryRun = False) -> None:
    """Forget a worker and its token. It is refused while jobs run there."""
    from kfleet.client.admin.changes import Changes
    from kfleet.client.admin.workers import maintenance

    async with connection.open() as session:
        await maintenance.remove(Changes(session, dry_run=dry_run), name)


def _check_reason(reason: str) -> None:
    from dispatcher.api.metadata.values import parse_reason
    from kfleet.cli.admin.values import parsed

    if reason:
        parsed("--reason", parse_reason, reason)
