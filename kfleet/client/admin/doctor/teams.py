"""Finds where a team's members can get past its quota or its policy."""

from collections.abc import Iterator

from dispatcher.api import keys
from dispatcher.api.metadata.pod_security import BASELINE, ENFORCE, PodSecurity
from dispatcher.api.objects import controller_of, key_of, name_of
from dispatcher.integrations.batch_job import BatchJob
from dispatcher.integrations.registry import kind_of_owner
from dispatcher.jobframework.policy.default_resources import Defaults
from dispatcher.server.rbac import shipped_roles
from kfleet.client.admin import manifests
from kfleet.client.admin.doctor.common import DispatchingQueue, dispatching_queues
from kfleet.client.admin.doctor.facts import Code, Fault, ManagerFacts, WorkerFacts
from kfleet.client.admin.installation import install_command

_TEAM_WEBHOOK = "team-defaults-jobs.kfleet.io"
_LIMIT_RANGE = "deploy/examples/team-defaults.yaml"
_MAX_NAMED = 5


def check_teams(facts: ManagerFacts) -> Iterator[Fault]:
    """A team is a namespace that `team add` set up, or one in which batch users are bound."""
    if facts.webhook_names and _TEAM_WEBHOOK not in facts.webhook_names:
        yield Fault(
            Code.OLD_WEBHOOKS,
            "its webhooks neither record who submits a job nor hold a team to its policy",
            install_command("manager", namespace=facts.system_namespace),
            warning=True,
        )
    seen = set()
    # The queue that `team add` made comes first.
    for dispatching in sorted(dispatching_queues(facts), key=_is_from_team_add, reverse=True):
        namespace = dispatching.key[0]
        has_members = (namespace, shipped_roles.BATCH_USER) in (facts.bound_roles or ())
        if namespace not in seen and (has_members or _is_from_team_add(dispatching)):
            seen.add(namespace)
            yield from _check_team(facts, dispatching)
    yield from _unqueued_jobs(facts)


def check_pod_security(manager: ManagerFacts, facts: WorkerFacts) -> Iterator[Fault]:
    """Compares each namespace of a worker with the manager's, where that states a level."""
    for namespace, labels in facts.namespaces.items():
        stated = manager.namespaces.get(namespace) or {}
        if labels is None or ENFORCE not in stated:
            continue
        ours, theirs = PodSecurity.of(stated), PodSecurity.of(labels)
        if changes := theirs.labels_to_reach(ours):
            effect = "less than the manager's"
        elif theirs.strictness > ours.strictness:
            changes, effect = {ENFORCE: ours.level}, "and may refuse jobs that meet the manager's"
        else:
            continue
        yield Fault(
            Code.POD_SECURITY_DIFFERS,
            f"its namespace {namespace} enforces the Pod Security level {theirs}, {effect} {ours}",
            f"{_label(namespace, changes)} --context CONTEXT",
            warning=True,
        )


def _is_from_team_add(dispatching: DispatchingQueue) -> bool:
    queue = dispatching.cluster_queue
    expected = (name_of(queue), manifests.LOCAL_QUEUE)
    return manifests.shares_the_fleet(queue) and dispatching.key == expected


def _check_team(facts: ManagerFacts, dispatching: DispatchingQueue) -> Iterator[Fault]:
    (team, queue), system = dispatching.key, facts.system_namespace
    labels = facts.namespaces.get(team)
    if labels is None:
        return
    add = f"kfleet team add {team}" + ("" if system == keys.SYSTEM_NAMESPACE else f" -n {system}")

    def warning(code: Code, problem: str, by_hand: str, flags: str = "") -> Fault:
        fix = add + flags if _is_from_team_add(dispatching) else by_hand
        return Fault(code, f"in namespace {team}, {problem}", fix, warning=True)

    # The one label turns on the default queue, the default requests and the check of classes.
    label = _label(team, {keys.DEFAULT_QUEUE: queue})
    if keys.DEFAULT_QUEUE not in labels:
        problem = "a Job with no queue label runs on the manager's own nodes, outside every quota"
        yield warning(Code.UNQUEUED_JOBS, problem, label)
        yield warning(Code.ANY_PRIORITY, "a job may name any priority class", label)
    if facts.limit_ranges is not None:
        own = (limit_range for limit_range in facts.limit_ranges if key_of(limit_range)[0] == team)
        if "cpu" not in Defaults.of(own).requests:
            problem = "a pod with no requests is charged nothing"
            yield warning(
                Code.NO_DEFAULT_REQUESTS, problem, f"kubectl apply -n {team} -f {_LIMIT_RANGE}"
            )
    if ENFORCE not in labels:
        yield warning(
            Code.NO_POD_SECURITY,
            "no Pod Security level is enforced, so a job may ask for a privileged pod",
            _label(team, {ENFORCE: BASELINE}),
            f" --pod-security {BASELINE}",
        )
    sender = shipped_roles.SECRET_SENDER
    if facts.bound_roles is not None and (team, sender) not in facts.bound_roles:
        yield warning(
            Code.SECRETS_STAY,
            "Secrets are not sent to workers, so every member can read the values of "
            "sbatch --export",
            f"kubectl create rolebinding {sender} -n {team} --clusterrole {sender} "
            f"--serviceaccount {system}:{shipped_roles.ACCOUNTS['manager']}",
        )


def _unqueued_jobs(facts: ManagerFacts) -> Iterator[Fault]:
    """Reports the unfinished Jobs that were created before their namespace had a default queue."""
    names: dict[str, list[str]] = {}
    for job in facts.unlabelled_jobs:
        if not (BatchJob().outcome(job) or kind_of_owner(controller_of(job))):
            names.setdefault(key_of(job)[0], []).append(name_of(job))
    for team, jobs in names.items():
        yield Fault(
            Code.UNQUEUED_JOBS,
            f"in namespace {team}, {len(jobs)} of the unfinished Jobs are in no queue",
            f"Let them finish, or: kubectl delete job -n {team} {' '.join(jobs[:_MAX_NAMED])}",
            warning=True,
        )


def _label(namespace: str, labels: dict[str, str]) -> str:
    pairs = " ".join(f"{key}={value}" for key, value in labels.items())
    return f"kubectl label --overwrite namespace {namespace} {pairs}"
