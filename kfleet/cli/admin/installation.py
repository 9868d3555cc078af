"""`kfleet version`."""

import json
from operator import itemgetter
from typing import Annotated

import typer

from dispatcher import __version__
from dispatcher.api.keys import SYSTEM_NAMESPACE
from dispatcher.api.kinds import CONFIG_MAP
from dispatcher.api.objects import Json
from kfleet.cli.app import command, new_app
from kfleet.cli.options import Connection, Output
from kfleet.cli.output import Column, Printer
from kfleet.client.errors import Exit, KfleetError
from kfleet.client.session import Session

app = new_app()

_FIELDS = ("name", "role", "version", "kubernetes", "state")
_COLUMNS: list[Column[Json]] = [Column(field.upper(), itemgetter(field)) for field in _FIELDS]


@command(app, "kfleet version", "kfleet version --client")
async def version(
    connection: Connection,
    client: Annotated[bool, typer.Option("--client", help="Ask no cluster.")] = False,
    output: Output = None,
) -> None:
    """Show the versions of this command, the manager, and each worker's agent and Kubernetes.

    --namespace is kfleet's own here, by default kueue-system.
    """
    rows = [_row(name="kfleet", role="client", version=__version__)]
    try:
        if not client:
            async with connection.open() as session:
                rows += await _read_fleet(session, connection.namespace or SYSTEM_NAMESPACE)
    finally:
        Printer(output, _COLUMNS, to_name=itemgetter("name")).print_list(rows)


async def _read_fleet(session: Session, namespace: str) -> list[Json]:
    from dispatcher.server.rbac.shipped_roles import VERSIONS

    published = await session.client.get(CONFIG_MAP, namespace, VERSIONS)
    if published is None:
        cause = f'no kfleet has led in namespace "{namespace}" of {session.client.server}'
        raise KfleetError(cause, "Check --context and --namespace.", Exit.NOT_FOUND)
    data = published.get("data") or {}
    kubernetes = "{}.{}".format(*await session.client.version())
    here = _row(
        name="(this cluster)",
        role=data.get("role"),
        version=data.get("version"),
        kubernetes=kubernetes,
    )
    workers = json.loads(data.get("workers") or "{}")
    return [here, *(_row(**seen, name=name, role="worker") for name, seen in workers.items())]


def _row(**fields: object) -> Json:
    return {field: fields.get(field) for field in _FIELDS}
