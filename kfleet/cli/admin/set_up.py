"""`kfleet init` and `kfleet team`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from kfleet.cli.admin.flags import BudgetFlags, Name, TimeFlags, option, read_amounts, split_values
from kfleet.cli.admin.reporting import conclude, confirm, printed_changes
from kfleet.cli.app import command, new_app
from kfleet.cli.options import Connection, DryRun, Output
from kfleet.client.errors import parse_argument

if TYPE_CHECKING:
    from kfleet.client.admin.team_policy import TeamPolicy

_EXAMPLE = "kfleet team add vision --share 30 --group vision-lab"

init_app = new_app()
team_app = new_app("Add, list, describe and remove teams.", _EXAMPLE, "kfleet team list")


@command(init_app, "kfleet init --context manager", "kfleet init -n experiments --dry-run")
async def init(connection: Connection, dry_run: DryRun = False, output: Output = None) -> None:
    """Give a new manager a flavor, queues and dispatch.

    The namespace gets the queue `main`, whose quota follows the workers'. What exists already is
    left as it is.
    """
    from kfleet.client.admin.manifests import LOCAL_QUEUE
    from kfleet.client.admin.set_up import initialize

    async with connection.open() as session:
        workers = await initialize(printed_changes(session, dry_run, output))
    ready = f"Jobs in namespace {session.namespace} can use the queue {LOCAL_QUEUE}."
    next_step = "Next, add a worker: kfleet cluster add NAME --context CONTEXT"
    conclude(ready if workers else next_step, dry_run, output)


@dataclass(frozen=True)
class TeamFlags:
    classes: Annotated[
        list[str] | None,
        option(
            "--priority-class",
            "NAMES",
            "The only WorkloadPriorityClasses that it may name, or '*'. A new team has none.",
        ),
    ] = None
    pod_classes: Annotated[
        list[str] | None,
        option("--pod-priority-class", "NAMES", "Likewise for the PriorityClasses of its pods."),
    ] = None
    pod_security: Annotated[
        str,
        option("--pod-security", "LEVEL", "privileged, baseline or restricted. Default: baseline."),
    ] = ""
    requests: Annotated[
        list[str] | None,
        option(
            "--default-request",
            "AMOUNTS",
            "For a container that states none. Default: cpu=1,memory=512Mi.",
        ),
    ] = None

    user_running: Annotated[
        list[str] | None,
        option("--user-max-running", "AMOUNTS", "What each user may run at a time. Or none."),
    ] = None
    user_waiting: Annotated[
        str, option("--user-max-waiting", "JOBS", "How many jobs of each user may wait. Or none.")
    ] = ""

    def policy(self) -> "TeamPolicy":
        from dispatcher.api.metadata.values import parse_class_names
        from kfleet.client.admin.team_policy import TeamPolicy

        def classes(flag: str, texts: list[str] | None) -> tuple[str, ...] | None:
            names = ",".join(split_values(texts or ()))
            return parse_argument(flag, parse_class_names, names) if texts else None

        return TeamPolicy(
            classes("--priority-class", self.classes),
            classes("--pod-priority-class", self.pod_classes),
            self.pod_security,
            read_amounts("--default-request", self.requests or ()),
            ",".join(split_values(self.user_running or ())),
            self.user_waiting,
        )


@command(
    team_app,
    _EXAMPLE,
    "kfleet team add vision --user new-member",
    "kfleet team add vision --budget nvidia.com/gpu=1000h --user-max-running nvidia.com/gpu=8",
)
async def add(
    connection: Connection,
    name: Name,
    flags: TeamFlags,
    times: TimeFlags,
    budget: BudgetFlags,
    share: Annotated[
        str, option("--share", "PERCENT", "Of the workers' quota. A new team needs it.")
    ] = "",
    users: Annotated[list[str] | None, option("--user", "NAME", "May be repeated.")] = None,
    groups: Annotated[list[str] | None, option("--group", "NAME", "May be repeated.")] = None,
    dry_run: DryRun = False,
    output: Output = None,
) -> None:
    """Make a team's namespace, queues and roles, or change its share, members, budget or policy.

    Here -n names the namespace in which the manager runs, if that is not kueue-system.
    """
    from dispatcher.api.metadata.pod_security import PRIVILEGED
    from dispatcher.api.metadata.values import parse_share
    from kfleet.client.admin.manifests import SHARED_QUEUE, percent
    from kfleet.client.admin.set_up import Team, add_team

    fraction = parse_argument("--share", parse_share, share) if share else None
    team = Team(
        name, fraction, users or (), groups or (), flags.policy(), times.times(), budget.request()
    )
    async with connection.open() as session:
        status = await add_team(printed_changes(session, dry_run, output), team)
    lines = [
        f"Team {name} has {percent(status.share)}% of the fleet, and "
        f"{percent(status.unclaimed)}% is left to the queue {SHARED_QUEUE}."
    ]
    if team.policy.pod_security == PRIVILEGED:
        lines.append(
            "Workers may go on enforcing baseline. After the team's first job, kfleet doctor "
            "prints the command that lowers the level on each."
        )
    if not status.has_members:
        lines.append(f"It has no members yet: kfleet team add {name} --group GROUP")
    for line in lines:
        conclude(line, dry_run, output)


@command(team_app, "kfleet team list", "kfleet team list -o json")
async def list_(connection: Connection, output: Output = None) -> None:
    """List the teams with their shares, jobs, usage and budgets."""
    from kfleet.cli.admin.team_tables import print_teams
    from kfleet.client.admin.teams import list_teams
    from kfleet.client.staleness import warning_if_stale

    async with connection.open() as session, warning_if_stale(session):
        print_teams(await list_teams(session), output)


@command(team_app, "kfleet team describe vision")
async def describe(connection: Connection, name: Name) -> None:
    """Show one team: members, quota, each user's jobs, budgets and policy."""
    from kfleet.cli.admin.team_tables import print_team
    from kfleet.client.admin.teams import describe_team
    from kfleet.client.staleness import warning_if_stale

    async with connection.open() as session, warning_if_stale(session):
        print_team(await describe_team(session, name))


@command(team_app, "kfleet team remove vision", "kfleet team remove vision --delete-namespace")
async def remove(
    connection: Connection,
    name: Name,
    delete_namespace: Annotated[
        bool, typer.Option("--delete-namespace", help="With its finished jobs, Secrets and claims.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Delete the namespace without asking.")
    ] = False,
    dry_run: DryRun = False,
) -> None:
    """Remove a team's queues, roles and budgets, and free its share.

    It is refused while the team has unfinished jobs. The namespace stays, unless you ask.
    """
    from kfleet.client.admin.manifests import SHARED_QUEUE, percent
    from kfleet.client.admin.teams import remove_team

    if delete_namespace and not (yes or dry_run):
        warning = f"This deletes namespace {name} with everything in it"
        confirm(warning, refused="nothing was removed")
    async with connection.open() as session:
        changes = printed_changes(session, dry_run)
        unclaimed = await remove_team(changes, name, delete_namespace=delete_namespace)
    conclude(
        f"Team {name} is removed. The queue {SHARED_QUEUE} has {percent(unclaimed)}%.", dry_run
    )
    if not delete_namespace:
        conclude(f"Its namespace stays. To delete it: kubectl delete namespace {name}", dry_run)
