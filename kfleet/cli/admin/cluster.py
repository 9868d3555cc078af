"""`kfleet cluster`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dispatcher.api.formats.times import parse_duration
from dispatcher.api.keys import REMOTE_ACCOUNT
from kfleet.cli.admin.flags import (
    BudgetFlags,
    Name,
    Timeout,
    Worker,
    Workers,
    option,
    read_amounts,
    read_labels,
)
from kfleet.cli.admin.reporting import conclude, confirm, printed_changes
from kfleet.cli.app import command, new_app
from kfleet.cli.options import AsGroups, AsUid, AsUser, Connection, DryRun, Output, Selector, Watch
from kfleet.cli.output import Printer
from kfleet.cli.text import say
from kfleet.client.errors import parse_argument, usage_error

if TYPE_CHECKING:
    from kfleet.client.admin.workers.releasing import Release

app = new_app(
    "Add, list, cordon, drain and remove workers.",
    "kfleet cluster add gpu --context gpu-admin",
    "kfleet cluster list",
)

Reason = Annotated[str, option("--reason", "TEXT", "Shown to those whose jobs wait.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Release the jobs without asking.")]


@dataclass(frozen=True)
class RouteFlags:
    address: Annotated[
        str, option("--address", "URL", "How the manager reaches it. Default: as you do.")
    ] = ""
    tls_server_name: Annotated[
        str, option("--tls-server-name", "HOST", "The name in its certificate, if it differs.")
    ] = ""
    authority: Annotated[
        Path | None, option("--certificate-authority", "FILE", "Default: the context's.")
    ] = None


@dataclass(frozen=True)
class OfferFlags:
    quota: Annotated[
        list[str] | None,
        option(
            "--quota", "RESOURCE=AMOUNT", "Default: what its nodes hold. Repeat, or use commas."
        ),
    ] = None
    resize: Annotated[
        bool, typer.Option("--resize", help="Count the nodes of a known worker again.")
    ] = False
    labels: Annotated[
        list[str] | None, option("--label", "KEY=VALUE", "For placement. Repeat, or use commas.")
    ] = None
    prices: Annotated[
        str, option("--prices", "RESOURCE=PRICE,...", "Per hour of a CPU, GiB or device.")
    ] = ""
    withhold: Annotated[
        str | None,
        option("--withhold", "RIGHT,...", "From users: exec, port-forward, top; or none."),
    ] = None


def _read_withheld(text: str | None) -> frozenset[str] | None:
    from dispatcher.server.rbac.pod_access import WORKER_RIGHTS

    if text is None:
        return None
    names = frozenset() if text == "none" else frozenset(map(str.strip, text.split(",")))
    if unknown := sorted(names - WORKER_RIGHTS.keys()):
        known = ", ".join(WORKER_RIGHTS)
        raise usage_error(f'--withhold takes any of {known}, or none, not "{unknown[0][:40]}"')
    return names


@command(
    app,
    "kfleet cluster add gpu --context gpu-admin --label region=eu",
    "kfleet cluster add cloud --context eks --quota cpu=500,memory=2Ti --prices cpu=0.04",
)
async def add(
    route: RouteFlags,
    offer: OfferFlags,
    budget: BudgetFlags,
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
    change the quota, labels, prices, budget or address, or to replace the token.
    """
    from kfleet.client.admin.workers import adding
    from kfleet.client.admin.workers.endpoints import Route

    # As for every verb, a --context before the verb is the manager's.
    *managers, worker = [manager_context, *contexts] if manager_context else contexts
    if len(set(managers)) > 1:
        raise usage_error("name one context for the worker, and at most one for the manager")
    seconds = parse_argument("--timeout", parse_duration, timeout)
    manager = Connection(
        namespace, next(iter(managers), None), kubeconfig, as_user, as_groups, as_uid
    )
    spec = adding.WorkerSpec(
        name,
        replace(manager.target, namespace=None, context=worker),
        Route(route.address, route.tls_server_name, route.authority),
        read_amounts("--quota", offer.quota or ()),
        offer.resize,
        read_labels("--label", offer.labels or ()),
        offer.prices,
        _read_withheld(offer.withhold),
        budget.request(),
    )
    async with manager.open() as session:
        address = await adding.add_worker(printed_changes(session, dry_run, output), spec, seconds)
    conclude(f"Worker {name} is Active at {address}.", dry_run, output)


@command(app, "kfleet cluster list", "kfleet cluster list -l region=eu -o wide")
async def list_(
    connection: Connection, selector: Selector = "", output: Output = None, watch: Watch = False
) -> None:
    """List the workers with their health, jobs and usage."""
    from dispatcher.api.kinds import MULTIKUEUE_CLUSTER
    from kfleet.cli.admin.listing import show
    from kfleet.client.admin.objects.listing import Query

    async with connection.open() as session:
        await show(session, Query(MULTIKUEUE_CLUSTER, selector=selector), output, watch=watch)


@command(app, "kfleet cluster describe gpu")
async def describe(connection: Connection, name: Worker) -> None:
    """Show one worker: health, quota by flavor, jobs, token and Events."""
    from kfleet.cli.admin.describing import print_worker
    from kfleet.client.staleness import warning_if_stale

    async with connection.open() as session, warning_if_stale(session):
        await print_worker(session, name)


@command(app, 'kfleet cluster cordon gpu --reason "kernel upgrade"')
async def cordon(
    connection: Connection, names: Workers, reason: Reason = "", dry_run: DryRun = False
) -> None:
    """Send no new jobs to these workers. Those that run there go on."""
    from kfleet.client.admin.workers import maintenance

    maintenance.check_reason(reason)
    async with connection.open() as session:
        await maintenance.cordon(printed_changes(session, dry_run), names, reason)


@command(app, "kfleet cluster uncordon gpu")
async def uncordon(connection: Connection, names: Workers, dry_run: DryRun = False) -> None:
    """End a cordon or a drain."""
    from kfleet.client.admin.workers import maintenance

    async with connection.open() as session:
        await maintenance.uncordon(printed_changes(session, dry_run), names)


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
    from kfleet.client.admin.workers import maintenance

    maintenance.check_reason(reason)
    grace = parse_argument("--after", parse_duration, after)
    seconds = parse_argument("--timeout", parse_duration, timeout) if timeout else None
    async with connection.open() as session:
        await maintenance.drain(printed_changes(session, dry_run), name, reason, grace)
        if (wait or timeout) and not dry_run:
            await maintenance.wait_until_drained(session, name, seconds)
            say(f"Worker {name} is drained.")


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
    from kfleet.client.admin.workers import releasing

    seconds = parse_argument("--timeout", parse_duration, timeout)
    async with connection.open() as session:
        release = await releasing.find_on_lost_worker(session, name)
        if not release.held:
            say(f"Worker {name} has no jobs.")
            return
        warning = (
            f"This lets {releasing.count_jobs(len(release.held))} run elsewhere. "
            f"Any whose pods still run on {name} will run twice"
        )
        await _show_and_release(release, "" if yes else warning, dry_run, seconds)


@command(app, "kfleet cluster restored --dry-run", "kfleet cluster restored")
async def restored(
    connection: Connection, yes: Yes = False, timeout: Timeout = "5m", dry_run: DryRun = False
) -> None:
    """List the jobs whose fate is unknown after a restore of etcd, and queue them again.

    First delete those that have run already, or that their users had deleted.
    """
    from kfleet.client.admin.workers import releasing

    seconds = parse_argument("--timeout", parse_duration, timeout)
    async with connection.open() as session:
        release = await releasing.find_after_restore(session)
        if not release.held:
            say("No job is held after a restore.")
            return
        warning = (
            f"This queues {releasing.count_jobs(len(release.held))} again. "
            "Any that has already run will run twice, so delete those first"
        )
        await _show_and_release(release, "" if yes else warning, dry_run, seconds)


@command(app, "kfleet cluster remove gpu")
async def remove(connection: Connection, name: Worker, dry_run: DryRun = False) -> None:
    """Forget a worker and its token. It is refused while jobs run there."""
    from kfleet.client.admin.installation import system_namespace
    from kfleet.client.admin.workers import maintenance

    async with connection.open() as session:
        if await maintenance.remove(printed_changes(session, dry_run), name):
            conclude(
                f"Nothing was changed on {name}. To revoke the manager's token, run there: "
                f"kubectl -n {system_namespace(session)} delete serviceaccount {REMOTE_ACCOUNT}",
                dry_run,
            )


async def _show_and_release(
    release: "Release", warning: str, dry_run: bool, timeout: float
) -> None:
    """Lists the jobs and releases them. It asks the user first, unless `warning` is empty."""
    from kfleet.cli.admin.columns import HELD_JOBS
    from kfleet.client.admin.workers.releasing import count_jobs

    Printer(None, HELD_JOBS).print_list(release.held)
    jobs = count_jobs(len(release.held))
    if dry_run:
        say(f"{jobs} would be released (dry run).")
        return
    if warning:
        confirm(warning, refused="nothing was released")
    await release.carry_out(timeout)
    say(f"Released {jobs}.")
