"""Tests the path from the API server to the kubelet endpoint of virtual Nodes."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from dispatcher.api import keys, kinds
from dispatcher.api.conditions import is_true
from dispatcher.api.metadata.mirrors import DELETION_WEBHOOK, NODE_SUFFIX, node_name
from dispatcher.api.objects import annotations_of, controller_of, key_of, name_of
from dispatcher.api.types import Pod
from dispatcher.kube.client import Client, path_of
from dispatcher.kube.errors import ApiError
from dispatcher.server.rbac.virtual_nodes import POLICY_OBJECTS
from dispatcher.webhooks.endpoint import WEBHOOK_NAME
from kfleet.client.admin.doctor.facts import Code, Fault, ManagerFacts
from kfleet.client.admin.installation import install_command

_ANSWER_SECONDS = 5.0
_LOOPBACK_REFUSED = "address not allowed"
"""An API server proxies to no loopback address, although it asks a kubelet there for logs."""
_REMEDIES = {
    "x509": "Set virtualNodes.signerName, as this API server verifies kubelets' certificates.",
    "only the API server": "Set virtualNodes.clientCAFile to its kubelet certificate's authority.",
    "may not create nodes/proxy": "Bind that user to the ClusterRole system:kubelet-api-admin.",
}
_UNREACHABLE = "Let the API server reach the manager's pods on virtualNodes.port."


@dataclass(slots=True)
class VirtualNodeFacts:
    is_enabled: bool = False
    missing_policies: list[str] = field(default_factory=list)
    unready: list[str] = field(default_factory=list)
    """The workers whose Node is absent or not Ready."""
    path_failure: str = ""
    daemon_sets: list[str] = field(default_factory=list)
    """Those with a pod that waits for a virtual Node."""


async def find_faults(client: Client, manager: ManagerFacts) -> list[Fault]:
    try:
        return list(check(await _gather(client, manager), manager))
    except ApiError as error:
        if error.status != 403:
            raise
        # Doctor already says so to a user who is not an administrator.
        return []


async def _gather(client: Client, manager: ManagerFacts) -> VirtualNodeFacts:
    # The webhook is registered only while they are turned on, whereas the role may just exist.
    registered = await client.get(kinds.VALIDATING_WEBHOOKS, "", WEBHOOK_NAME) or {}
    names = [webhook["name"].partition(".")[0] for webhook in registered.get("webhooks") or ()]
    facts = VirtualNodeFacts(DELETION_WEBHOOK in names)
    if not facts.is_enabled:
        return facts
    for kind, name in POLICY_OBJECTS:
        if await client.get(kind, "", name) is None:
            facts.missing_policies.append(f"{kind.name} {name}")
    nodes = await client.list(kinds.NODE, labels=keys.VIRTUAL_NODE)
    ready = [name_of(node) for node in nodes if is_true(node, "Ready")]
    facts.unready = [worker for worker in manager.workers if node_name(worker) not in ready]
    try:
        for name in ready[:1]:
            path = path_of(kinds.NODE, "", name, "proxy/healthz")
            await client.request("GET", path, timeout=_ANSWER_SECONDS, retry=False)
    except ApiError as error:
        if not (error.lacks_right or _LOOPBACK_REFUSED in error.message):
            facts.path_failure = error.message
    pending = await client.list(kinds.POD, fields="spec.nodeName=,status.phase=Pending")
    facts.daemon_sets = sorted({name for pod in pending if (name := _waiting_daemon_set(pod))})
    return facts


def _waiting_daemon_set(pod: Pod) -> str:
    owner = controller_of(pod)
    if owner and owner["kind"] == "DaemonSet" and NODE_SUFFIX in str(pod["spec"].get("affinity")):
        return f"{key_of(pod)[0]}/{owner['name']}"
    return ""


def check(facts: VirtualNodeFacts, manager: ManagerFacts) -> Iterator[Fault]:
    install = install_command("manager", namespace=manager.system_namespace)
    turn_on = f"{install} --reset-then-reuse-values --set virtualNodes.enabled=true"
    asking = [*manager.namespace_objects.values(), *(manager.local_queues or {}).values()]
    if not facts.is_enabled:
        for obj in asking:
            if annotations_of(obj).get(keys.MIRROR_PODS) == "true":
                problem = f"{name_of(obj)} asks for mirror pods, but virtual Nodes are turned off"
                yield Fault(Code.NO_MIRROR_PODS, problem, turn_on, warning=True)
    if facts.missing_policies:
        problem = f"the manager may create any pod or Node: {facts.missing_policies[0]} is missing"
        yield Fault(Code.PROCESS_NOT_CONFINED, problem, turn_on, warning=True)
    if facts.unready:
        problem = f"no virtual Node is Ready for {', '.join(facts.unready)}"
        fix = "See the leader's log. Some managed clusters refuse such Nodes, or delete them."
        yield Fault(Code.NO_MIRROR_PODS, problem, fix)
    if failure := facts.path_failure:
        fix = next((fix for sign, fix in _REMEDIES.items() if sign in failure), _UNREACHABLE)
        yield Fault(
            Code.NO_MIRROR_PODS, f"the API server cannot call virtual Nodes: {failure}", fix
        )
    for name in facts.daemon_sets:
        yield Fault(
            Code.DAEMON_SET_WAITS,
            f"DaemonSet {name} has a pod that waits for a virtual Node, where nothing can run",
            f"Give it a node affinity that requires the label {keys.VIRTUAL_NODE} not to exist.",
            warning=True,
        )
