"""The flags that `kfleet history` and `kfleet usage` share."""

from dataclasses import dataclass
from typing import Annotated

import typer

from kfleet.client.session import Session


@dataclass(frozen=True)
class Whose:
    user: Annotated[
        list[str] | None,
        typer.Option("--user", "-u", metavar="NAME", help="Only this user's jobs. Repeatable."),
    ] = None
    mine: Annotated[bool, typer.Option("--mine", help="Only your own jobs.")] = False
    queue: Annotated[
        list[str] | None,
        typer.Option("--queue", "-q", metavar="NAMES", help="Only those of these queues."),
    ] = None
    worker: Annotated[
        list[str] | None,
        typer.Option("--worker", metavar="NAMES", help="Only what ran on these workers."),
    ] = None

    async def users(self, session: Session) -> list[str]:
        from kfleet.client.batch.users import identify

        return [*(self.user or ()), *([(await identify(session)).name] if self.mine else ())]
