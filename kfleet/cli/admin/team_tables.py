"""Prints teams, for `kfleet team list` and `kfleet team describe`."""

from collections.abc import Mapping

from dispatcher.api.formats.times import format_time
from dispatcher.api.objects import Json
from kfleet.cli.admin.describing import describe_budgets, outline
from kfleet.cli.options import Format
from kfleet.cli.output import Column, Printer
from kfleet.cli.text import say
from kfleet.client.admin.manifests import percent
from kfleet.client.admin.queue_times import describe_times
from kfleet.client.admin.quota import readable_amount
from kfleet.client.admin.teams import TeamDetails, TeamReport, UserJobs

_HIDDEN = "you may not read this"


def _in_use(team: TeamReport) -> dict[str, str]:
    return {
        name: f"{readable_amount(name, used)}/{readable_amount(name, nominal)}"
        for name, (used, nominal) in team.quota.items()
        if used or nominal
    }


def _budget(team: TeamReport) -> str:
    fractions = [report.fraction for report in team.budgets]
    return f"{int(max(fractions) * 100)}% used" if fractions else ""


def _renews(team: TeamReport) -> str:
    ends = [report.period.end for report in team.budgets]
    return format_time(min(ends)) if ends else ""


def _pairs(amounts: Mapping[str, str]) -> str:
    return ",".join(f"{name}={amount}" for name, amount in amounts.items())


_COLUMNS: list[Column[TeamReport]] = [
    Column("NAME", lambda team: team.name),
    Column("SHARE", lambda team: f"{percent(team.share)}%"),
    Column("RUNNING", lambda team: team.running),
    Column("WAITING", lambda team: team.waiting),
    Column("QUOTA IN USE", lambda team: _pairs(_in_use(team))),
    Column("BUDGET", _budget),
    Column("RENEWS", _renews, wide=True),
]


def print_teams(teams: list[TeamReport], output: Format | None) -> None:
    printer = Printer(output, _COLUMNS, to_json=TeamReport.to_json, to_name=lambda team: team.name)
    printer.print_list(teams, if_empty="No teams found. Add one with kfleet team add.")


def print_team(details: TeamDetails) -> None:
    team, policy, users = details.team, details.policy, details.users
    fields: Json = {
        "Name": team.name,
        "Share": f"{percent(team.share)}%",
        "Members": _HIDDEN if details.members is None else details.members or "none",
        "Quota in use": _in_use(team),
        "Jobs": f"{team.running} running, {team.waiting} waiting",
        "Users": _HIDDEN if users is None else {name: _jobs(users[name]) for name in users},
        "Budgets": describe_budgets(team.budgets),
        **describe_times(team.queue),
        **({"Policy": _HIDDEN} if policy is None else policy),
    }
    for line in outline({title: value for title, value in fields.items() if value}):
        say(line)


def _jobs(user: UserJobs) -> str:
    usage = _pairs({name: readable_amount(name, amount) for name, amount in user.usage.items()})
    return f"{user.running} running{usage and f' ({usage})'}, {user.waiting} waiting"
