"""Prints the changes that an administrator's verb makes, and asks before dangerous ones."""

import sys

from dispatcher.api.kinds import SECRET
from dispatcher.api.objects import name_of
from kfleet.cli.options import Format
from kfleet.cli.output import report
from kfleet.cli.text import note, say
from kfleet.client.admin.changes import Change, Changes
from kfleet.client.errors import KfleetError, usage_error
from kfleet.client.session import Session


def printed_changes(session: Session, dry_run: bool, output: Format | None = None) -> Changes:
    """Changes that are printed as they are made, as kubectl prints them."""

    def print_change(change: Change) -> None:
        action = f"{change.action} on {change.worker}" if change.worker else change.action
        report(change.obj, action, output, dry_run=dry_run)
        if change.obj["kind"] == SECRET.name and output in (Format.JSON, Format.YAML):
            note(f"The data of Secret {name_of(change.obj)} is a credential, and is left out.")

    return Changes(session, dry_run=dry_run, on_change=print_change)


def conclude(line: str, dry_run: bool, output: Format | None = None) -> None:
    """Prints a verb's closing line. With -o it goes to standard error, to keep the output clean."""
    if not dry_run:
        (say if output in (None, Format.WIDE) else note)(line)


def confirm(warning: str, *, refused: str) -> None:
    """Asks the user, and raises unless the answer is yes. Without a terminal it always raises."""
    if not sys.stdin.isatty():
        raise usage_error(warning[0].lower() + warning[1:], "Pass --yes to go ahead.")
    note(f"{warning}. Go ahead? [y/N]")
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise KfleetError(refused)
