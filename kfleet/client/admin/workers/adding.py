"""Adds a cluster to the fleet as a worker. It checks all that it can before the first write."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

from dispatcher.api import keys, kinds
from dispatcher.api.budgets import COST
from dispatcher.api.conditions import conditions_of, find_condition, is_true
from dispatcher.api.formats.selectors import parse_selector
from dispatcher.api.metadata.public_keys import check_keys
from dispatcher.api.metadata.values import parse_prices
from dispatcher.api.objects import Json, annotations_of, editable, key_of, labels_of, name_of
from dispatcher.api.types import (
    ClusterQueue,
    MultiKueueCluster,
    MutableKubeConfig,
    MutableMultiKueueCluster,
    MutableMultiKueueConfig,
    MutableSecret,
    Object,
    StatusCondition,
)
from dispatcher.kube.connect import load_kubeconfig
from dispatcher.kube.tokens import request_token
from dispatcher.multicluster.clusters.checks import ACTIVE
from dispatcher.multicluster.clusters.credentials import tokens
from dispatcher.multicluster.clusters.health import version_problem
from dispatcher.server.installation.install import served_plurals
from kfleet.client.admin import installation, manifests
from kfleet.client.admin.budgets import BudgetRequest, plan_budget
from kfleet.client.admin.changes import Changes, annotate
from kfleet.client.admin.manifests import FLEET, build, check_name
from kfleet.client.admin.workers import endpoints, remote_access
from kfleet.client.admin.workers.endpoints import Route
from kfleet.client.admin.workers.fixes import connection_fix
from kfleet.client.admin.workers.maintenance import secret_name, wait_for_worker
from kfleet.client.admin.workers.sizing import UNFINISHED_PODS, quota_from_nodes
from kfleet.client.errors import Exit, KfleetError, parse_argument, usage_error
from kfleet.client.jobs.kinds import learn_declared_kinds
from kfleet.client.session import Session, Target, open_session

_RENEW_EVERY = "24h"


@dataclass(frozen=True)
class WorkerSpec:
    """A worker to add or change. Whatever is left out stays as it is."""

    name: str
    target: Target
    """The administrator's own connection to the worker."""
    route: Route = field(default_factory=Route)
    quota: dict[str, int] = field(default_factory=dict)
    """By resource, in the units of `parse_amount`. The default is what the nodes have room for."""
    resize: bool = False
    """Whether to count the nodes of a known worker again."""
    labels: dict[str, str] = field(default_factory=dict)
    prices: str = ""
    withheld: frozenset[str] | None = None
    """Which of the rights in `pod_access.WORKER_RIGHTS` the manager's users are not to have."""
    budget: BudgetRequest = field(default_factory=BudgetRequest)

    def __post_init__(self) -> None:
        check_name("worker", self.name)
        if self.name == manifests.NO_WORKER:
            cause = f'"{self.name}" is the placeholder for a fleet without workers'
            raise usage_error(cause, "Choose another name.")
        labelled: Object = {"metadata": {"labels": self.labels}}
        for finding in check_keys(kinds.MULTIKUEUE_CLUSTER.name, labelled):
            raise usage_error(f"--label {finding}")
        if self.prices:
            parse_argument("--prices", parse_prices, self.prices)


async def add_worker(changes: Changes, request: WorkerSpec, timeout: float) -> str:
    """Sets up the worker, registers it, and waits until it is Active. Returns its address."""
    manager, name = changes.session, request.name
    system = installation.system_namespace(manager)
    config = await installation.require_fleet(manager)
    await _require_system_namespace(manager, system)
    # The worker's roles must cover these kinds too.
    await learn_declared_kinds(manager.client)
    known = await manager.client.list(kinds.MULTIKUEUE_CLUSTER)
    queued = {key_of(queue)[0] for queue in await manager.client.list(kinds.LOCAL_QUEUE)}
    own_identity = await installation.cluster_identity(manager.client)
    stored = endpoints.stored_endpoint(
        await manager.client.get(kinds.SECRET, system, secret_name(name))
    )
    present = next((cluster for cluster in known if name_of(cluster) == name), None)
    join = partial(_join, name=name, labels={**labels_of(present or {}), **request.labels})
    # Try the edit on a copy, so that a full config fails before anything is written.
    join(editable(config))
    budget = await plan_budget(manager, request.budget, worker=name)
    if COST in (request.budget.limits or ()) and not (
        request.prices or keys.PRICES in annotations_of(present or {})
    ):
        cause = f"worker {name} has no prices, so a budget for cost would never be spent"
        raise usage_error(cause, "Give --prices too.")

    # An API error in this block is blamed on the worker, so it makes no call to the manager.
    async with open_session(request.target, manager.notify) as worker:
        identity = await installation.cluster_identity(worker.client)
        refuse_wrong_cluster(name, identity, own_identity, known)
        await _require_agent(worker, request, system)
        kubeconfig = load_kubeconfig(request.target.kubeconfig)
        own = endpoints.endpoint_of(kubeconfig, request.target.context or "")
        endpoint = endpoints.choose_endpoint(own, stored if present else None, request.route)
        on_worker = changes.on_worker(name, worker)
        access = await remote_access.plan_access(worker.client, system, queued)
        queue = await _make_queue(on_worker, request, present)
        await remote_access.grant_access(on_worker, system, access, request.withheld)
        token = await _make_token(on_worker, system)
    for warning in remote_access.describe_closed(access, name, request.target.context or ""):
        manager.notify(warning)

    # The budget comes first, so that no job reaches the worker without it.
    await budget.carry_out(changes)
    await _store_secret(changes, system, name, endpoints.build_kubeconfig(name, endpoint, token))
    await _register(changes, request, identity)
    await changes.edit(kinds.MULTIKUEUE_CONFIG, config, join)
    await _cover(changes, manifests.resources_of(queue))
    if not changes.dry_run:
        if present and stored != endpoint:
            # Otherwise the Active condition of the old address would end the wait at once.
            patch = {"status": {"conditions": _without_active_condition(present)}}
            await manager.client.patch(
                kinds.MULTIKUEUE_CLUSTER, "", name, patch, subresource="status"
            )
        await _wait_until_active(manager, name, timeout, fresh=stored != endpoint or not present)
    return str(endpoint["server"])


def refuse_wrong_cluster(
    name: str, identity: str, manager_identity: str, known: Iterable[MultiKueueCluster]
) -> None:
    """Refuses the manager itself, a worker under a second name, and a name that another has."""
    if identity == manager_identity:
        raise usage_error(
            "that context is the manager, which cannot be its own worker",
            "--context names the worker here, and --manager-context the manager.",
        )
    for cluster in known:
        recorded = annotations_of(cluster).get(keys.WORKER_ID)
        if name_of(cluster) != name and recorded == identity:
            cause = f"that cluster is already the worker {name_of(cluster)}"
            raise KfleetError(cause, "Use that name, or remove that worker first.")
        if name_of(cluster) == name and recorded not in (None, identity):
            cause = f"the worker {name} is another cluster"
            raise KfleetError(cause, f"Choose another name, or run kfleet cluster remove {name}.")


def _join(config: MutableMultiKueueConfig, name: str, labels: dict[str, str]) -> None:
    """Lists the worker in the config, unless the config's selector already matches it."""
    selector = annotations_of(config).get(keys.WORKER_SELECTOR)
    all_labels = labels | {keys.CLUSTER: name}
    selected = selector and parse_argument(keys.WORKER_SELECTOR, parse_selector, selector).matches(
        all_labels
    )
    if not selected or not manifests.named_members(config):
        manifests.add_member(config, name)


def _without_active_condition(cluster: MultiKueueCluster) -> list[StatusCondition]:
    return [condition for condition in conditions_of(cluster) if condition["type"] != ACTIVE]


async def _require_system_namespace(manager: Session, system: str) -> None:
    if await manager.client.get(kinds.NAMESPACE, "", system) is None:
        cause = f'the manager has no namespace "{system}"'
        raise KfleetError(cause, "Name the one where kfleet runs with -n.", Exit.NOT_FOUND)


async def _require_agent(worker: Session, request: WorkerSpec, system: str) -> None:
    if problem := version_problem(await worker.client.version()):
        raise KfleetError(f"{request.name}: {problem.message}", "Upgrade it first.")
    if not await installation.unserved(worker.client, installation.WORKER_NEEDS):
        return
    if await served_plurals(worker.client, "v1beta1"):
        cause = f"the Kueue on {request.name} does not serve {kinds.KUEUE_VERSION}"
        raise KfleetError(cause, "Upgrade it to 0.15 or later.")
    command = installation.install_command("agent", request.target.context or "", system)
    raise KfleetError(
        f"{request.name} has neither the kfleet agent nor Kueue",
        f"Install the agent, then add it again: {command}",
    )


async def _make_queue(
    changes: Changes, request: WorkerSpec, cluster: MultiKueueCluster | None
) -> ClusterQueue:
    worker, quota = changes.session, request.quota
    name = annotations_of(cluster or {}).get(keys.SET_UP_QUEUE, FLEET)
    present = await worker.client.get(kinds.CLUSTER_QUEUE, "", name)
    if present is None or request.resize:
        nodes = await worker.list_if_allowed(kinds.NODE)
        pods = await worker.client.list(kinds.POD, fields=UNFINISHED_PODS) if nodes else ()
        quota = quota_from_nodes(nodes or (), pods) | quota
        if lacking := [resource for resource in manifests.FIRST_RESOURCES if resource not in quota]:
            raise usage_error(
                f"{request.name} shows no ready node with room to size {' and '.join(lacking)} by",
                "State its quota, such as --quota cpu=64,memory=256Gi.",
            )
    wanted = manifests.worker_queue(quota, name)
    if not manifests.groups_of(present or {}):
        await changes.ensure(kinds.RESOURCE_FLAVOR, build(kinds.RESOURCE_FLAVOR, manifests.FLAVOR))
    edit = partial(manifests.set_quota, quota=quota)
    return await changes.ensure(kinds.CLUSTER_QUEUE, wanted, edit)


async def _make_token(changes: Changes, system: str) -> str:
    """Requests a token for the manager's account. A dry run gets a placeholder."""
    if changes.dry_run:
        return "dry-run"
    return await request_token(changes.session.client, system, keys.REMOTE_ACCOUNT, tokens.LIFETIME)


async def _store_secret(changes: Changes, system: str, name: str, kubeconfig: Json) -> None:
    def fill(secret: MutableSecret) -> None:
        secret.setdefault("data", {}).update(tokens.secret_data(kubeconfig))
        annotate(secret, {keys.RENEW_TOKEN_EVERY: _RENEW_EVERY, **annotations_of(secret)})

    wanted = build(kinds.SECRET, secret_name(name), system)
    fill(wanted)
    await changes.ensure(kinds.SECRET, wanted, fill)


async def _register(changes: Changes, request: WorkerSpec, identity: str) -> None:
    def fill(cluster: MutableMultiKueueCluster) -> None:
        source: MutableKubeConfig = {
            "locationType": "Secret",
            "location": secret_name(request.name),
        }
        cluster.setdefault("spec", {})["clusterSource"] = {"kubeConfig": source}
        annotate(cluster, {keys.SET_UP_QUEUE: FLEET, **annotations_of(cluster)})
        annotate(cluster, {keys.WORKER_ID: identity})
        if request.prices:
            annotate(cluster, {keys.PRICES: request.prices})
        if request.labels:
            cluster["metadata"].setdefault("labels", {}).update(request.labels)

    wanted = build(kinds.MULTIKUEUE_CLUSTER, request.name)
    fill(wanted)
    await changes.ensure(kinds.MULTIKUEUE_CLUSTER, wanted, fill)


async def _cover(changes: Changes, resources: list[str]) -> None:
    """Adds the resources to the manager's queues, whose quota follows only those that they list."""
    for queue in await changes.session.client.list(kinds.CLUSTER_QUEUE):
        lacking = set(resources) - set(manifests.resources_of(queue))
        if lacking and manifests.shares_the_fleet(queue):
            edit = partial(manifests.cover, resources=resources)
            await changes.edit(kinds.CLUSTER_QUEUE, queue, edit)


async def _wait_until_active(manager: Session, name: str, timeout: float, *, fresh: bool) -> None:
    """`fresh` means that the address is new, so a TLS failure is about it and ends the wait."""
    condition: StatusCondition = {}

    def is_decided(cluster: MultiKueueCluster) -> bool:
        nonlocal condition
        condition = find_condition(cluster, ACTIVE) or {}
        return is_true(cluster, ACTIVE) or (fresh and condition.get("reason") == "TLSFailed")

    manager.notify(f"Waiting for the manager to reach {name}...")
    exit_code = Exit.UNREACHABLE
    try:
        async with asyncio.timeout(timeout):
            await wait_for_worker(manager, name, is_decided)
    except TimeoutError:
        exit_code = Exit.TIMEOUT
    if condition.get("status") != "True":
        cause = condition.get("message", "the manager has not looked at it")
        fix = connection_fix(name, condition.get("reason", ""))
        raise KfleetError(f"{name} is registered, but not Active: {cause}", fix, exit_code)
