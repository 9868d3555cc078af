"""Reads doctor's facts from the clusters. Its only writes are dry runs and access reviews."""

import asyncio
from collections.abc import Awaitable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from dispatcher.api import keys, kinds
from dispatcher.api.formats.times import parse_duration
from dispatcher.api.objects import Json, annotations_of, key_of, labels_of, name_of
from dispatcher.api.reports.runs import RUN
from dispatcher.api.store import ClusterView, Stored
from dispatcher.api.types import (
    ClusterRole,
    HasMetadata,
    Job,
    MultiKueueCluster,
    MultiKueueConfig,
    MutablePodSpec,
)
from dispatcher.kube.client import Client
from dispatcher.kube.connect import connect_document
from dispatcher.kube.errors import ApiError
from dispatcher.kube.warnings import handle_warnings
from dispatcher.multicluster.clusters.credentials import tokens
from dispatcher.multicluster.clusters.credentials.contexts import KubeconfigError
from dispatcher.multicluster.clusters.credentials.kubeconfig import (
    KubeconfigPolicy,
    check_kubeconfig,
)
from dispatcher.multicluster.clusters.members import members_of
from dispatcher.multicluster.fencing.fence import AGENT_LEASE
from dispatcher.server.rbac.remote_account import AGENT_POLICY_OBJECTS, POLICY_OBJECTS
from dispatcher.server.rbac.roles import (
    BINDING_RULES,
    CLUSTER_RULES,
    NAMESPACE_RULES,
    RENEWAL_RULES,
    SET_UP_RULES,
    Rule,
)
from dispatcher.server.rbac.shipped_roles import ACCOUNTS, process_rules
from dispatcher.webhooks.endpoint import WEBHOOK_NAME
from kfleet.client.admin import installation
from kfleet.client.admin.claims import read_homes
from kfleet.client.admin.doctor.archive import gather_archive
from kfleet.client.admin.doctor.common import dispatching_queues
from kfleet.client.admin.doctor.facts import Facts, ManagerFacts, WorkerFacts
from kfleet.client.admin.doctor.operators import read_crds, read_operators
from kfleet.client.admin.manifests import build
from kfleet.client.admin.workers.maintenance import secret_of
from kfleet.client.admin.workers.sizing import UNFINISHED_PODS
from kfleet.client.errors import KfleetError
from kfleet.client.session import Session, Target, open_session

_T = TypeVar("_T")
_O = TypeVar("_O", bound=HasMetadata)
_ANSWER_SECONDS = 5.0
_AT_ONCE = 8
_ANY_POD = "change or delete any pod"
_ANY_API = Rule(kinds.API_SERVICE, ("create",))
_NOT_IN_KUBE_SYSTEM = [Rule(kinds.SECRET, ("get",)), Rule(kinds.JOB, ("create",))]


async def gather_manager(client: Client, system: str) -> ManagerFacts:
    facts = ManagerFacts(system, await client.version())
    facts.unserved = await installation.unserved(client, installation.MANAGER_NEEDS)
    if facts.unserved:
        return facts
    await _read_queues(client, facts)
    facts.flavors = set(map(name_of, await client.list(kinds.RESOURCE_FLAVOR)))
    facts.cohorts = await _optional(facts, "cohorts", client.list(kinds.COHORT)) or []
    facts.checks = _by_name(await client.list(kinds.ADMISSION_CHECK))
    facts.workers = _by_name(await client.list(kinds.MULTIKUEUE_CLUSTER))
    facts.members = _members(await client.list(kinds.MULTIKUEUE_CONFIG), facts.workers.values())
    namespaces = await _optional(facts, "namespaces", client.list(kinds.NAMESPACE))
    facts.namespaces = {name_of(namespace): labels_of(namespace) for namespace in namespaces or ()}
    facts.namespace_objects = _by_name(namespaces or ())
    facts.homes = await _optional(facts, "configmaps", read_homes(client, system)) or []
    leases = await _optional(facts, "leases", client.list(kinds.LEASE, system))
    account = ACCOUNTS["manager"]
    facts.leases = [lease for lease in leases or () if name_of(lease).partition(".")[0] == account]
    facts.has_webhooks, webhooks = await _find(
        client, facts, kinds.MUTATING_WEBHOOKS, "", WEBHOOK_NAME
    )
    facts.webhook_names = [webhook["name"] for webhook in (webhooks or {}).get("webhooks") or ()]
    await _read_teams(client, facts)
    exists, api = await _find(client, facts, kinds.API_SERVICE, "", f"{RUN.version}.{RUN.group}")
    facts.user_api = {} if exists is False else api
    teams = (namespace for namespace, _ in facts.local_queues or ())
    facts.archive = await gather_archive(client, system, teams)
    # Outside a cluster it has no such account, and whose credentials it uses is unknown here.
    if await _get(client, facts, kinds.SERVICE_ACCOUNT, system, account):
        review = denied_rules(client, process_rules("manager"), system, (system, account))
        facts.denied = await _optional(facts, "subjectaccessreviews", review) or []
        policy = [(kind, account) for kind, _ in AGENT_POLICY_OBJECTS]
        if await _missing(client, facts, policy):
            facts.process_may.append(_ANY_POD)
        review = denied_rules(client, [_ANY_API], system, (system, account))
        if await _optional(Facts(), "subjectaccessreviews", review) == []:
            facts.process_may.append("register any APIService")
    facts.workloads = await _optional(facts, "workloads", client.list(kinds.WORKLOAD)) or []
    facts.job_crds = await read_crds(client)
    if facts.job_crds:
        facts.operator_pods = await _optional(facts, "pods", read_operators(client)) or []
    queue = next((queue.key for queue in dispatching_queues(facts)), ("default", "none"))
    facts.trial_job = await _try_job(client, facts, *queue)
    return facts


async def gather_worker(
    session: Session, manager: ManagerFacts, name: str, own: Target | None = None
) -> WorkerFacts:
    """Reads one worker with the manager's credentials, or with the user's `own` connection.

    A failure to reach the worker is recorded in `why_unchecked`, and is not raised.
    """
    facts = WorkerFacts(manager.system_namespace)
    try:
        kubeconfig = await _stored_kubeconfig(session.client, manager.workers[name], facts)
        if own:
            async with open_session(own, session.notify) as direct:
                await _require_same_cluster(direct.client, manager.workers[name])
                account = (facts.claims.namespace, facts.claims.account) if facts.claims else None
                await _inspect(direct.client, manager, name, facts, account, bool(account))
            facts.why_unchecked = ""
        elif kubeconfig:
            async with await connect_document(kubeconfig, name=name) as worker:
                await _inspect(worker, manager, name, facts, None, True)
    except (ApiError, KfleetError, KubeconfigError) as error:
        facts.why_unchecked = str(error)
    return facts


async def denied_rules(
    client: Client,
    rules: Iterable[Rule],
    system: str,
    account: tuple[str, str] | None,
    namespace: str = "",
) -> list[Rule]:
    """The rules that the service account, or else the client itself, is denied in `namespace`.

    An empty namespace means all of them.
    """
    room = asyncio.Semaphore(_AT_ONCE)

    async def allowed(rule: Rule) -> bool:
        attributes = {
            "group": rule.kind.group,
            "resource": rule.kind.plural,
            "subresource": rule.subresource,
            "verb": rule.verbs[0],
            "name": rule.names[0] if rule.names else "",
            "namespace": system if rule.system_namespace_only else namespace,
        }
        spec: Json = {"resourceAttributes": attributes}
        if account:
            spec["user"] = "system:serviceaccount:{}:{}".format(*account)
            accounts = "system:serviceaccounts"
            spec["groups"] = ["system:authenticated", accounts, f"{accounts}:{account[0]}"]
        async with room:
            body = {"metadata": {}, "spec": spec}
            answer = await client.create(
                kinds.ACCESS_REVIEW if account else kinds.OWN_ACCESS_REVIEW, body
            )
        return bool(answer["status"]["allowed"])

    single = list({replace(rule, verbs=(verb,)): 0 for rule in rules for verb in rule.verbs})
    # The first review goes alone, so that only one request fails if reviews are forbidden.
    answers = [await allowed(single[0]), *await asyncio.gather(*map(allowed, single[1:]))]
    return [rule for rule, answer in zip(single, answers, strict=True) if not answer]


async def _require_same_cluster(client: Client, cluster: MultiKueueCluster) -> None:
    recorded = annotations_of(cluster).get(keys.WORKER_ID)
    if recorded and recorded != await installation.cluster_identity(client):
        raise KfleetError("the context that you gave leads to another cluster")


async def _stored_kubeconfig(
    client: Client, cluster: MultiKueueCluster, facts: WorkerFacts
) -> Json | None:
    """The manager's kubeconfig for the worker, unless it would run a program or use a proxy."""
    location = secret_of(cluster)
    try:
        system = facts.system_namespace
        secret = await client.get(kinds.SECRET, system, location) if location else None
        if not secret:
            facts.why_unchecked = f"its kubeconfig is in no Secret of {facts.system_namespace}"
            return None
        kubeconfig = check_kubeconfig(tokens.kubeconfig_in(secret), KubeconfigPolicy())
    except ApiError as error:
        facts.why_unchecked = f"its Secret cannot be read: {error.message}"
        return None
    except KubeconfigError as error:
        unsafe = error.reason == "UnsafeKubeconfig"
        facts.why_unchecked = "only the manager can use its kubeconfig" if unsafe else str(error)
        return None
    facts.claims = tokens.claims_in(kubeconfig)
    with suppress(ValueError):
        facts.renew_every = parse_duration(annotations_of(secret).get(keys.RENEW_TOKEN_EVERY))
    return kubeconfig


async def _inspect(
    client: Client,
    manager: ManagerFacts,
    name: str,
    facts: WorkerFacts,
    account: tuple[str, str] | None,
    reviews: bool,
) -> None:
    system = facts.system_namespace
    facts.version = await client.version(timeout=_ANSWER_SECONDS, retry=False)
    facts.unserved = await installation.unserved(client, installation.WORKER_NEEDS)
    if reviews:
        review = _review_account(client, manager.workers[name], facts, account)
        await _optional(facts, "access reviews", review)
    elif role := await _get(client, facts, kinds.CLUSTER_ROLE, "", keys.REMOTE_ACCOUNT):
        # The manager's identity on the worker is unknown here, so its role is checked instead.
        facts.excess = [rule for rule in _NOT_IN_KUBE_SYSTEM if _grants(role, rule)]
        if _grants(role, BINDING_RULES[0]):
            await _read_confinement(client, facts)
    if facts.unserved:
        return
    await _read_queues(client, facts)
    # A role that may not list these works too, so they are not reported as unread.
    facts.nodes = await _optional(Facts(), "nodes", client.list(kinds.NODE))
    if facts.nodes:
        facts.pods = await _optional(
            Facts(), "pods", client.list(kinds.POD, fields=UNFINISHED_PODS)
        )
    facts.heartbeat = await _get(client, facts, kinds.LEASE, system, AGENT_LEASE)
    # A role that does not confine the manager does not let it read the policies either.
    if facts.heartbeat and await _missing(client, Facts(), AGENT_POLICY_OBJECTS):
        facts.process_may.append(_ANY_POD)
    queues = [queue.key for queue in dispatching_queues(manager) if name in queue.workers]
    for namespace in dict.fromkeys(key[0] for key in queues):
        # A worker without set-up on demand need not let the manager read namespaces.
        exists, found = await _find(client, Facts(), kinds.NAMESPACE, "", namespace)
        if exists is not None:
            facts.namespaces[namespace] = labels_of(found) if found else None
    existing = (key for key in queues if facts.namespaces.get(key[0], {}) is not None)
    if facts.bound is None:
        await _try_job(client, facts, *next(existing, ("default", "none")))
    elif usable := next((key for key in existing if key[0] in facts.bound), None):
        await _try_job(client, facts, *usable)


async def _review_account(
    client: Client, cluster: MultiKueueCluster, facts: WorkerFacts, account: tuple[str, str] | None
) -> None:
    """Finds what the manager may not do on a worker, and what it may but should not."""
    on_demand = keys.SET_UP_QUEUE in annotations_of(cluster)

    async def denied(rules: list[Rule], namespace: str = "") -> list[Rule]:
        needed = [rule for rule in rules if on_demand or rule not in SET_UP_RULES]
        return await denied_rules(client, needed, facts.system_namespace, account, namespace)

    barred = await denied(_NOT_IN_KUBE_SYSTEM, "kube-system")
    facts.excess = [rule for rule in _NOT_IN_KUBE_SYSTEM if rule not in barred]
    rules = [*CLUSTER_RULES]
    if facts.claims and facts.renew_every is not None:
        rules += [replace(rule, names=(facts.claims.account,)) for rule in RENEWAL_RULES]
    if facts.excess or await denied(BINDING_RULES[:1]):
        facts.denied = await denied([*rules, *NAMESPACE_RULES])
        return
    facts.denied = await denied([*rules, *BINDING_RULES])
    await _read_confinement(client, facts)
    if facts.bound:
        facts.denied += await denied(NAMESPACE_RULES, facts.bound[0])


async def _read_confinement(client: Client, facts: WorkerFacts) -> None:
    listing = client.list(kinds.ROLE_BINDING, fields=f"metadata.name={keys.REMOTE_JOBS_ROLE}")
    facts.bound = [
        key_of(binding)[0] for binding in await _optional(facts, "rolebindings", listing) or ()
    ]
    facts.missing_policies = await _missing(client, facts, POLICY_OBJECTS)


async def _missing(
    client: Client, facts: Facts, objects: Iterable[tuple[kinds.Kind, str]]
) -> list[str]:
    """Names the cluster-scoped objects among these that are known not to exist."""
    return [
        f"{kind.name} {name}"
        for kind, name in objects
        if (await _find(client, facts, kind, "", name))[0] is False
    ]


def _grants(role: ClusterRole, rule: Rule) -> bool:
    return any(
        rule.resource in granted.get("resources", ()) and rule.verbs[0] in granted["verbs"]
        for granted in role.get("rules") or ()
    )


async def _read_teams(client: Client, facts: ManagerFacts) -> None:
    facts.limit_ranges = await _optional(facts, "limitranges", client.list(kinds.LIMIT_RANGE))
    bindings = await _optional(facts, "rolebindings", client.list(kinds.ROLE_BINDING))
    if bindings is not None:
        facts.bound_roles = {
            (key_of(binding)[0], binding["roleRef"]["name"]) for binding in bindings
        }
    for namespace, labels in facts.namespaces.items():
        if keys.DEFAULT_QUEUE in (labels or ()):
            listing = client.list(kinds.JOB, namespace, labels=f"!{keys.QUEUE_NAME}")
            facts.unlabelled_jobs += await _optional(facts, "jobs", listing) or ()


async def _read_queues(client: Client, facts: Facts) -> None:
    queues = await _optional(facts, "clusterqueues", client.list(kinds.CLUSTER_QUEUE))
    facts.cluster_queues = None if queues is None else _by_name(queues)
    local = await _optional(facts, "localqueues", client.list(kinds.LOCAL_QUEUE))
    facts.local_queues = None if local is None else {key_of(queue): queue for queue in local}


async def _try_job(client: Client, facts: Facts, namespace: str, queue: str) -> Job | None:
    """Creates a queued Job as a dry run, which passes through the same webhooks as a real one."""
    pod: MutablePodSpec = {
        "restartPolicy": "Never",
        "containers": [{"name": "main", "image": "busybox"}],
    }
    job = build(kinds.JOB, "kfleet-doctor", namespace)
    job["metadata"]["labels"] = {keys.QUEUE_NAME: queue}
    job["spec"] = {"template": {"spec": pod}}
    try:
        # The warnings would be about this made-up Job.
        with handle_warnings(None):
            return await client.create(kinds.JOB, job, dry_run=True)
    except ApiError as error:
        if error.is_webhook_failure:
            facts.webhook_failure = error.message.removeprefix("Internal error occurred: ")
        elif error.status == 0:
            raise
        elif error.lacks_right:
            facts.unread.append("a dry run of a Job")
        # Any other refusal is a policy's, which this made-up Job need not meet.
        return None


async def _find(
    client: Client, facts: Facts, kind: kinds.Kind[_T], namespace: str, name: str
) -> tuple[bool | None, _T | None]:
    """Returns whether the object exists, which is None if it may not be read, and the object."""

    async def read() -> tuple[bool, _T | None]:
        found = await client.get(kind, namespace, name)
        return found is not None, found

    return await _optional(facts, kind.plural, read()) or (None, None)


async def _get(
    client: Client, facts: Facts, kind: kinds.Kind[_T], namespace: str, name: str
) -> _T | None:
    """Returns None if the object does not exist or may not be read."""
    return await _optional(facts, kind.plural, client.get(kind, namespace, name))


async def _optional(facts: Facts, what: str, reading: Awaitable[_T]) -> _T | None:
    """Awaits a read. If it is forbidden, adds `what` to `facts.unread` and returns None."""
    try:
        return await reading
    except ApiError as error:
        if error.status != 403:
            raise
        facts.unread.append(what)
        return None


def _by_name(objects: Iterable[_O]) -> dict[str, _O]:
    return {name_of(obj): obj for obj in objects}


def _members(
    configs: list[MultiKueueConfig], workers: Iterable[MultiKueueCluster]
) -> dict[str, list[str]]:
    view = ClusterView()
    for kind, objects in ((kinds.MULTIKUEUE_CONFIG, configs), (kinds.MULTIKUEUE_CLUSTER, workers)):
        for obj in objects:
            view.store(kind).put(Stored(obj))
    return {name_of(config): members_of(view, name_of(config)) for config in configs}
