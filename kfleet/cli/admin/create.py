"""`kfleet create`."""

from copy import copy
from typing import Annotated

import typer

from dispatcher.api import kinds
from kfleet.cli.admin.flags import Name, QueuePolicy, QueueQuota, option
from kfleet.cli.app import command, new_app
from kfleet.cli.options import Connection, DryRun, Output

_CLUSTER_QUEUE = "kfleet create clusterqueue research --nominal-quota spot:cpu=64,memory=256Gi"
_LOCAL_QUEUE = "kfleet create localqueue main -n vision --clusterqueue research"
_FLAVOR = "kfleet create resourceflavor spot --node-labels pool=spot --tolerations spot:NoSchedule"

app = new_app("Create a ClusterQueue, LocalQueue or flavor.", _FLAVOR, _CLUSTER_QUEUE, _LOCAL_QUEUE)


@command(app, _CLUSTER_QUEUE)
async def clusterqueue(
    connection: Connection,
    policy: QueuePolicy,
    quota: QueueQuota,
    name: Name,
    dry_run: DryRun = False,
    output: Output = None,
) -> None:
    """Create a pool of quota. Short name: cq."""
    from kfleet.client.admin.changes import Changes
    from kfleet.client.admin.objects import building, editing

    body = building.build_cluster_queue(name, policy, quota)
    async with connection.open() as session:
        changes = Changes(session, dry_run=dry_run, output=output)
        await editing.create(changes, kinds.CLUSTER_QUEUE, body)


@command(app, _LOCAL_QUEUE)
async def localqueue(
    connection: Connection,
    name: Name,
    target: Annotated[str, option("--clusterqueue", "NAME", "Whose quota its jobs use.", "-c")],
    unchecked: Annotated[
        bool, typer.Option("--ignore-unknown-cq", "-i", help="Even if that does not exist yet.")
    ] = False,
    dry_run: DryRun = False,
    output: Output = None,
) -> None:
    """Create a namespace's entrance to a ClusterQueue. Short name: lq."""
    from kfleet.cli.admin import values
    from kfleet.client.admin import manifests
    from kfleet.client.admin.changes import Changes
    from kfleet.client.admin.objects import editing

    values.check_name("LocalQueue", name, dots=True)
    values.check_name("ClusterQueue", target, dots=True)
    async with connection.open() as session:
        if not unchecked:
            otherwise = "Create it first, or pass --ignore-unknown-cq."
            await session.require(kinds.CLUSTER_QUEUE, target, otherwise=otherwise)
        body = manifests.local_queue(session.namespace, target, name)
        changes = Changes(session, dry_run=dry_run, output=output)
        await editing.create(changes, kinds.LOCAL_QUEUE, body)


@command(app, _FLAVOR)
async def resourceflavor(
    connection: Connection,
    name: Name,
    labels: Annotated[
        list[str] | None, option("--node-labels", "KEY=VALUE,...", "Those of its nodes.")
    ] = None,
    taints: Annotated[
        list[str] | None,
        option("--node-taints", "KEY[=VALUE]:EFFECT,...", "A pod must tolerate these to use it."),
    ] = None,
    tolerations: Annotated[
        list[str] | None,
        option("--tolerations", "KEY[=VALUE][:EFFECT],...", "Added to the pods that use it."),
    ] = None,
    dry_run: DryRun = False,
    output: Output = None,
) -> None:
    """Create a sort of node. Short name: rf."""
    from kfleet.client.admin.changes import Changes
    from kfleet.client.admin.objects import building, editing

    body = building.build_flavor(name, labels or (), taints or (), tolerations or ())
    async with connection.open() as session:
        changes = Changes(session, dry_run=dry_run, output=output)
        await editing.create(changes, kinds.RESOURCE_FLAVOR, body)


for _verb, _short_name in zip(list(app.registered_commands), ("cq", "lq", "rf"), strict=True):
    _alias = copy(_verb)
    _alias.name, _alias.hidden = _short_name, True
    app.registered_commands.append(_alias)
