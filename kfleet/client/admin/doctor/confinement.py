"""Finds where the manager, an agent or a team can reach further than it should."""

from collections.abc import Iterator

from dispatcher.api import keys
from dispatcher.api.metadata.pod_security import ENFORCE
from dispatcher.api.objects import annotations_of, labels_of, name_of
from dispatcher.api.types import LocalQueue, MultiKueueCluster, Namespace
from dispatcher.multicluster.clusters import namespaces
from kfleet.client.admin.doctor import common
from kfleet.client.admin.doctor.facts import Code, Facts, Fault, ManagerFacts, WorkerFacts
from kfleet.client.admin.installation import install_command
from kfleet.client.admin.workers.fixes import add_again

_ON_WORKER = "--context CONTEXT"
_EXAMPLE_ROLE = "kubeconfigs.example/EXAMPLE/role.yaml"


def check_process(facts: Facts, role: str) -> Iterator[Fault]:
    """Reports a process that has more rights than it needs. `role` is "manager" or "agent"."""
    if facts.process_may:
        install = install_command(role, "CONTEXT" * (role == "agent"), facts.system_namespace)
        problem = f"the {role} may {' and '.join(facts.process_may)}"
        yield Fault(
            Code.PROCESS_NOT_CONFINED, problem, f"{install} --reset-then-reuse-values", warning=True
        )


def check_access(
    manager: ManagerFacts, cluster: MultiKueueCluster, facts: WorkerFacts
) -> Iterator[Fault]:
    yield from check_process(facts, "agent")
    if facts.excess or facts.missing_policies:
        problem = (
            f"the manager may {common.describe_rights(facts.excess)} in kube-system"
            if facts.excess
            else f"the manager may bind its role anywhere: {facts.missing_policies[0]} is missing"
        )
        fix = add_again(name_of(cluster))
        if keys.WORKER_ID not in annotations_of(cluster):
            fix = f"kubectl apply -f {_EXAMPLE_ROLE} {_ON_WORKER}, or {fix}"
        yield Fault(Code.ACCOUNT_NOT_CONFINED, problem, fix, warning=True)
    for name, labels in facts.namespaces.items():
        if labels is not None and facts.local_queues is not None:
            queues = [queue for key, queue in facts.local_queues.items() if key[0] == name]
            if queues or keys.SET_UP_QUEUE in annotations_of(cluster):
                namespace: Namespace = {"metadata": {"name": name, "labels": labels}}
                yield from _check_namespace(manager, facts, namespace, queues)


def _check_namespace(
    manager: ManagerFacts, facts: WorkerFacts, namespace: Namespace, queues: list[LocalQueue]
) -> Iterator[Fault]:
    name, labels, system = name_of(namespace), labels_of(namespace), facts.system_namespace
    allow = f"{namespaces.allow_command(name)} {_ON_WORKER}"
    if reason := namespaces.why_closed(namespace, system, has_local_queue=bool(queues)):
        fix = f"If the team may mount the Secrets there: {allow}"
        if namespaces.is_reserved(name, system):
            fix = f"Give the team another namespace, and delete the manager's queues in {name}."
        yield Fault(Code.NAMESPACE_NOT_ALLOWED, reason, fix, warning=keys.ALLOW_JOBS in labels)
        return
    were_set_up = all(keys.MANAGER_ID in labels_of(queue) for queue in queues)
    if were_set_up and not namespaces.is_open_by_label(namespace):
        yield Fault(
            Code.NAMESPACE_ENTERED,
            f"kfleet put a LocalQueue in its namespace {name} without being allowed to, and the "
            "team's jobs can mount the Secrets there",
            f"To keep them out, once the account is confined: kubectl label namespace {name} "
            f"{keys.ALLOW_JOBS}=false {_ON_WORKER}. To allow it: {allow}",
            warning=True,
        )
    # Where the manager's namespace names a level, that is the one to compare with.
    either = {**labels, **(manager.namespaces.get(name) or {})}
    if name in (facts.bound or ()) and ENFORCE not in either:
        yield Fault(
            Code.PRIVILEGED_PODS_ALLOWED,
            f"its namespace {name} names no Pod Security level, so the manager can run pods there "
            "that take over a node",
            f"kubectl label namespace {name} {ENFORCE}=baseline {_ON_WORKER}, or "
            "=privileged if its jobs need that",
            warning=True,
        )
