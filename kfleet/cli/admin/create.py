"""`kfleet create`."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from typing import Annotated

import typer

from dispatcher.api import kinds
from kfleet.cli.admin.flags import Name, TimeFlags, option, read_amounts, read_labels, split_values
from kfleet.cli.admin.reporting import printed_changes
from kfleet.cli.app import command, new_app
from kfleet.cli.options import Connection, DryRun, Output
from kfleet.client.errors import usage_error

_CLUSTER_QUEUE = "kfleet create clusterqueue research --nominal-quota spot:cpu=64,memory=256Gi"
_LOCAL_QUEUE = "kfleet create localqueue main -n vision --clusterqueue research"
_FLAVOR = "kfleet create resourceflavor spot --node-labels pool=spot --tolerations spot:NoSchedule"

app = new_app("Create a ClusterQueue, LocalQueue or flavor.", _FLAVOR, _CLUSTER_QUEUE, _LOCAL_QUEUE)


@dataclass(frozen=True)
class PolicyFlags:
    cohort: Annotated[str, option("--cohort", "NAME", "Queues of a cohort lend idle quota.")] = ""
    strategy: Annotated[
        str, option("--queuing-strategy", "STRATEGY", "BestEffortFIFO (default) or StrictFIFO.")
    ] = ""
    namespace_selector: Annotated[
        str, option("--namespace-selector", "LABELS", "Who may use it. Default: every namespace.")
    ] = ""
    reclaim: Annotated[
        str, option("--reclaim-within-cohort", "POLICY", "Never (default), LowerPriority or Any.")
    ] = ""
    preemption: Annotated[
        str,
        option(
            "--preemption-within-cluster-queue",
            "POLICY",
            "Never (default), LowerPriority or LowerOrNewerEqualPriority.",
        ),
    ] = ""
    checks: Annotated[
        list[str] | None, option("--admission-check", "NAME", "Such as dispatch. May be repeated.")
    ] = None


@dataclass(frozen=True)
class QuotaFlags:
    nominal: Annotated[
        list[str] | None,
        option("--nominal-quota", "FLAVOR:RESOURCE=AMOUNT,...", "Repeat it for each flavor."),
    ] = None
    borrowing: Annotated[
        list[str] | None, option("--borrowing-limit", "FLAVOR:RESOURCE=AMOUNT,...", "Likewise.")
    ] = None
    lending: Annotated[
        list[str] | None, option("--lending-limit", "FLAVOR:RESOURCE=AMOUNT,...", "Likewise.")
    ] = None


@command(app, _CLUSTER_QUEUE)
async def clusterqueue(
    connection: Connection,
    policy: PolicyFlags,
    quota: QuotaFlags,
    times: TimeFlags,
    name: Name,
    dry_run: DryRun = False,
    output: Output = None,
) -> None:
    """Create a pool of quota. Short name: cq."""
    from kfleet.client.admin.objects import building, editing

    body = building.build_cluster_queue(
        name,
        building.QueuePolicy(
            cohort=policy.cohort,
            strategy=policy.strategy,
            namespace_selector=policy.namespace_selector,
            reclaim=policy.reclaim,
            preemption=policy.preemption,
            checks=split_values(policy.checks or ()),
            times=times.times(),
        ),
        building.QueueQuota(
            read_by_flavor("--nominal-quota", quota.nominal or ()),
            read_by_flavor("--borrowing-limit", quota.borrowing or ()),
            read_by_flavor("--lending-limit", quota.lending or ()),
        ),
    )
    async with connection.open() as session:
        changes = printed_changes(session, dry_run, output)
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
    """Create a queue for a namespace's jobs, on a ClusterQueue's quota. Short name: lq."""
    from kfleet.client.admin.objects import editing

    queue = editing.NewLocalQueue(name, target)
    async with connection.open() as session:
        changes = printed_changes(session, dry_run, output)
        await editing.create_local_queue(changes, queue, ignore_unknown_cluster_queue=unchecked)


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
    """Create a flavor, which describes one kind of node. Short name: rf."""
    from kfleet.client.admin.objects import building, editing

    body = building.build_flavor(
        name,
        read_labels("--node-labels", labels or ()),
        split_values(taints or ()),
        split_values(tolerations or ()),
    )
    async with connection.open() as session:
        changes = printed_changes(session, dry_run, output)
        await editing.create(changes, kinds.RESOURCE_FLAVOR, body)


def read_by_flavor(flag: str, texts: Iterable[str]) -> dict[str, dict[str, int]]:
    """Parses FLAVOR:RESOURCE=AMOUNT,... As in kueuectl, one value may name several flavors."""
    entries: dict[str, list[str]] = {}
    for text in texts:
        flavor = ""
        for part in split_values([text]):
            if ":" in part:
                flavor, _, part = part.partition(":")
            if not flavor:
                example = "Write it like default-flavor:cpu=64,memory=256Gi."
                raise usage_error(f"{flag} names no flavor", example)
            entries.setdefault(flavor, []).append(part)
    amounts = {flavor: read_amounts(flag, parts) for flavor, parts in entries.items()}
    for flavor in amounts:
        if not amounts[flavor]:
            raise usage_error(f"{flag} names no resource for {flavor}")
    return amounts


for _verb, _short_name in zip(list(app.registered_commands), ("cq", "lq", "rf"), strict=True):
    _alias = copy(_verb)
    _alias.name, _alias.hidden = _short_name, True
    app.registered_commands.append(_alias)
