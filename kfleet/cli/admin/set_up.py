"""`kfleet team`."""

from typing import Annotated

from kfleet.cli.admin.flags import Name, TeamFlags, option
from kfleet.cli.app import command, new_app
from kfleet.cli.options import Connection, DryRun, Output

_EXAMPLE = "kfleet team add vision --share 30 --group vision-lab"

app = new_app("Give a team a namespace, a share of quota and roles.", _EXAMPLE)


@command(app, _EXAMPLE, "kfleet team add vision --user new-member")
async def add(
    connection: Connection,
    name: Name,
    flags: TeamFlags,
    share: Annotated[
        str, option("--share", "PERCENT", "Of the workers' quota. A new team needs it.")
    ] = "",
    users: Annotated[list[str] | None, option("--user", "NAME", "May be repeated.")] = None,
    groups: Annotated[list[str] | None, option("--group", "NAME", "May be repeated.")] = None,
    dry_run: DryRun = False,
    output: Output = None,
) -> None:
    """Make a team's namespace, queues and roles, or change its share, members or policy.

    Here -n names the namespace in which the manager runs, if that is not kueue-system.
    """
    from dispatcher.api.metadata.values import parse_share
    from kfleet.cli.admin import values
    from kfleet.client.admin import set_up
    from kfleet.client.admin.changes import Changes
    from kfleet.client.admin.installation import system_namespace
    from kfleet.client.admin.team_policy import TeamPolicy

    values.check_name("team", name)
    fraction = values.parsed("--share", parse_share, share) if share else None
    members = set_up.read_members(users or (), groups or ())
    policy = TeamPolicy.read(flags)
    async with connection.open() as session:
        changes = Changes(session, dry_run=dry_run, output=output)
        await set_up.add_team(changes, name, fraction, members, policy, system_namespace(session))
