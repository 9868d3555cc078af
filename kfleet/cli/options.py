"""kubectl's flags, each declared once."""

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from kfleet.cli.progress import progress_bar
from kfleet.cli.text import note
from kfleet.client.session import Session, Target, open_session


class Format(StrEnum):
    WIDE = "wide"
    JSON = "json"
    YAML = "yaml"
    NAME = "name"


Output = Annotated[
    Format | None,
    typer.Option("--output", "-o", metavar="FORMAT", help="wide, json, yaml or name."),
]
AllNamespaces = Annotated[bool, typer.Option("--all-namespaces", "-A", help="In every namespace.")]
Selector = Annotated[
    str,
    typer.Option(
        "--selector", "-l", metavar="LABELS", help="Only those with these labels, as in kubectl."
    ),
]
Watch = Annotated[bool, typer.Option("--watch", "-w", help="Then print each change.")]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Have the cluster check it, but change nothing.")
]
AsUser = Annotated[
    str | None, typer.Option("--as", metavar="USER", help="Impersonate this user, as in kubectl.")
]
AsGroups = Annotated[
    list[str] | None, typer.Option("--as-group", metavar="GROUP", help="A group of that user.")
]
AsUid = Annotated[str | None, typer.Option("--as-uid", metavar="UID", help="That user's UID.")]


@dataclass(frozen=True)
class Connection:
    """The flags that choose a cluster and a user. A verb gets them all through one parameter."""

    namespace: Annotated[
        str | None,
        typer.Option("--namespace", "-n", metavar="NAME", help="Default: the context's."),
    ] = None
    context: Annotated[
        str | None,
        typer.Option("--context", metavar="NAME", help="Default: the current context."),
    ] = None
    kubeconfig: Annotated[
        Path | None,
        typer.Option(
            "--kubeconfig", metavar="FILE", help="Default: $KUBECONFIG or ~/.kube/config."
        ),
    ] = None
    as_user: AsUser = None
    as_groups: AsGroups = None
    as_uid: AsUid = None

    @property
    def target(self) -> Target:
        groups = self.as_groups or ()
        return Target(
            self.namespace, self.context, self.kubeconfig, self.as_user, groups, self.as_uid
        )

    def open(self) -> AbstractAsyncContextManager[Session]:
        """Connects, and prints the session's warnings on standard error."""
        return open_session(self.target, note, progress_bar)
