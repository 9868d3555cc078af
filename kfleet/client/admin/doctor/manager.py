"""Finds the faults of the manager."""

from collections import Counter
from collections.abc import Iterator

from dispatcher.api import keys
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.metadata.claims import Home, advice, declaration
from dispatcher.api.objects import annotations_of, labels_of, name_of
from dispatcher.api.queues import check_rules, holds_remainder, is_dispatch_check
from dispatcher.api.types import ClusterQueue, Job, Workload
from dispatcher.multicluster.clusters.checks import config_name_of
from dispatcher.multicluster.clusters.remainders import by_remainder
from dispatcher.multicluster.clusters.stated_quota import AUTOMATION
from dispatcher.server.replica import OLDEST_MANAGER_KUBERNETES
from kfleet.client.admin.doctor import common, confinement, teams
from kfleet.client.admin.doctor.archive import check_archive
from kfleet.client.admin.doctor.facts import Code, Fault, ManagerFacts
from kfleet.client.admin.doctor.operators import check_operators
from kfleet.client.admin.installation import install_command
from kfleet.client.admin.manifests import NO_WORKER, flavors_of
from kfleet.client.admin.objects.lookup import target_of
from kfleet.client.admin.workers.fixes import add_again
from kfleet.client.admin.workers.releasing import count_jobs, is_held_after_restore, select_held


def check_claims(facts: ManagerFacts) -> Iterator[Fault]:
    for home in facts.homes:
        if home.origin == "generated" or _is_declared(facts, home):
            continue
        problem = f"claim {home.namespace}/{home.claim} has its home on {home.worker}"
        fix = advice(home.namespace, home.claim, facts.system_namespace)
        if home.worker in facts.workers:
            problem += ", so jobs that mount it run only there"
            yield Fault(Code.CLAIM_HAS_HOME, problem, fix, warning=True)
        else:
            problem += ", which is not registered, so no job that mounts it can run"
            yield Fault(Code.CLAIM_HOME_GONE, problem, fix)


def _is_declared(facts: ManagerFacts, home: Home) -> bool:
    """Whether the claim's namespace declares it, or each of the namespace's queues does."""
    queues = [
        (queue, (facts.cluster_queues or {}).get(target_of(queue)))
        for (namespace, _), queue in (facts.local_queues or {}).items()
        if namespace == home.namespace
    ]
    namespace = facts.namespace_objects.get(home.namespace)
    return all(declaration(home.claim, (namespace, *queue)) for queue in queues or [({}, None)])


def check_held_jobs(workloads: list[Workload]) -> Iterator[Fault]:
    lost = select_held(workloads, lambda placement: placement.phase == "WorkerLost")
    by_worker = Counter(
        dispatch.placement.winner.worker for dispatch in lost if dispatch.placement.winner
    )
    for worker, count in sorted(by_worker.items()):
        yield Fault(
            Code.JOBS_ON_LOST_WORKER,
            f"worker {worker} is lost with {count_jobs(count)} on it",
            f"Bring it back. If its pods are known to be gone: kfleet cluster lost {worker}",
        )
    if held := select_held(workloads, is_held_after_restore):
        yield Fault(
            Code.JOBS_HELD_AFTER_RESTORE,
            f"a restore from a backup has left the fate of {count_jobs(len(held))} unknown",
            "Delete those that have run already, and release the others: kfleet cluster restored",
        )


def check_manager(facts: ManagerFacts, now: float) -> list[Fault]:
    faults = list(_installation(facts))
    if not facts.unserved:
        faults += [
            *_process(facts, now),
            *_dispatch(facts),
            *check_operators(facts),
            *_queues(facts),
            *teams.check_teams(facts),
        ]
    faults += confinement.check_process(facts, "manager")
    faults += check_archive(facts.archive, facts.system_namespace)
    faults += check_claims(facts)
    faults += check_held_jobs(facts.workloads)
    if facts.unread:
        problem = f"you may not read {', '.join(facts.unread)}"
        faults.append(Fault(Code.NOT_CHECKED, problem, "Run it as a cluster administrator.", True))
    return list(dict.fromkeys(faults))


def _installation(facts: ManagerFacts) -> Iterator[Fault]:
    install = install_command("manager", namespace=facts.system_namespace)
    if facts.version and facts.version < OLDEST_MANAGER_KUBERNETES:
        found, oldest = (
            "{}.{}".format(*version) for version in (facts.version, OLDEST_MANAGER_KUBERNETES)
        )
        problem = f"it runs Kubernetes {found}, which would run dispatched Jobs itself"
        yield Fault(Code.OLD_KUBERNETES, problem, f"Upgrade it to {oldest} or later.")
    if facts.unserved:
        yield Fault(Code.MISSING_CRDS, f"it does not serve {', '.join(facts.unserved)}", install)
    elif facts.has_webhooks is False:
        problem = "kfleet's webhooks are not registered, so queued Jobs are not dispatched"
        yield Fault(Code.WEBHOOKS_MISSING, problem, install)
    if facts.denied:
        problem = f"its service account may not {common.describe_rights(facts.denied)}"
        yield Fault(Code.MISSING_PERMISSIONS, problem, install)


def _process(facts: ManagerFacts, now: float) -> Iterator[Fault]:
    look = f"Check that it runs, and read its log: kubectl -n {facts.system_namespace} get pods"
    if facts.webhook_failure:
        problem = f"no queued Job can be created: {facts.webhook_failure}"
        yield Fault(Code.WEBHOOKS_FAILING, problem, look)
    elif facts.has_webhooks is not False and facts.trial_job:
        yield from _check_trial_job(facts, facts.trial_job)
    if facts.leases and all(common.has_lapsed(lease, now) for lease in facts.leases):
        yield Fault(Code.NO_LEADER, "no replica of the manager renews the leader's Lease", look)
    if facts.user_api is not None and not facts.user_api:
        yield Fault(
            Code.NO_LOGS,
            "it serves no logs or places in line to users",
            "Leave kfleet.userAPI on, give the API server --requestheader-client-ca-file, and let "
            "it reach the manager's port for that API, 9444 in a pod.",
            warning=True,
        )
    elif facts.user_api and not is_true(facts.user_api, "Available"):
        cause = (find_condition(facts.user_api, "Available") or {}).get("message", "no answer")
        fix = f"Let the API server reach the manager's port for that API, 9444 in a pod. {look}"
        yield Fault(Code.NO_LOGS, f"its API for logs is not available: {cause}", fix)


def _check_trial_job(facts: ManagerFacts, job: Job) -> Iterator[Fault]:
    key = job["metadata"]["namespace"], labels_of(job)[keys.QUEUE_NAME]
    dispatched = any(queue.key == key for queue in common.dispatching_queues(facts))
    if dispatched and job.get("spec", {}).get("managedBy") != keys.DISPATCH_CONTROLLER:
        yield Fault(
            Code.JOBS_NOT_MANAGED,
            f"a Job in the queue {'/'.join(key)} would not be dispatched",
            "In the manager's configuration, list batch/job in integrations.frameworks, and let "
            f"managedJobsNamespaceSelector match {key[0]}.",
        )


def _dispatch(facts: ManagerFacts) -> Iterator[Fault]:
    checks = [check for check in facts.checks.values() if is_dispatch_check(check)]
    if not any(common.dispatching_queues(facts)):
        yield Fault(Code.NO_DISPATCH, "no LocalQueue leads to workers", "kfleet init")
    for check in checks:
        config = config_name_of(check) or ""
        if config not in facts.members:
            named = f"MultiKueueConfig {config}, which does not exist" if config else "no config"
            yield Fault(
                Code.BAD_CHECK,
                f"AdmissionCheck {name_of(check)} names {named}",
                "Create the MultiKueueConfig that its spec.parameters name, as kfleet init does.",
            )
            continue
        members = [name for name in facts.members[config] if name != NO_WORKER]
        if not members:
            problem = f"MultiKueueConfig {config} has no worker"
            yield Fault(Code.NO_WORKERS, problem, add_again("NAME"))
        for name in members:
            if name not in facts.workers:
                yield Fault(
                    Code.UNKNOWN_WORKER,
                    f"MultiKueueConfig {config} lists {name}, which is not registered",
                    f"Take it off the list, or add it: {add_again(name)}",
                )


def _remainders(facts: ManagerFacts) -> Iterator[Fault]:
    following = [q for q in (facts.cluster_queues or {}).values() if is_true(q, AUTOMATION)]
    needed = {name for queue in following for name in by_remainder(queue)}
    for cohort in facts.cohorts:
        if (name := name_of(cohort)) in needed and not holds_remainder(cohort):
            yield Fault(
                Code.QUOTA_NOT_FOLLOWED,
                f"Cohort {name} lacks the label {keys.REMAINDER}, so the manager cannot keep the "
                "remainders of the shares in it",
                f"If that is not intended: kubectl delete cohort {name}",
                warning=True,
            )


def _queues(facts: ManagerFacts) -> Iterator[Fault]:
    cluster_queues = facts.cluster_queues or {}
    for queue in cluster_queues.values():
        yield from _cluster_queue(facts, queue)
    yield from _remainders(facts)
    for (namespace, name), local_queue in (facts.local_queues or {}).items():
        yield from common.check_stop(local_queue, "")
        target = target_of(local_queue)
        if target not in cluster_queues:
            yield Fault(
                Code.MISSING_CLUSTER_QUEUE,
                f"LocalQueue {namespace}/{name} leads to {target}, which does not exist",
                f"kfleet create clusterqueue {target} --nominal-quota FLAVOR:cpu=AMOUNT",
            )
        elif (labels := facts.namespaces.get(namespace)) is not None:
            yield from common.check_selection(cluster_queues[target], namespace, labels, "")


def _cluster_queue(facts: ManagerFacts, queue: ClusterQueue) -> Iterator[Fault]:
    name, edit = name_of(queue), f"kubectl edit clusterqueue {name_of(queue)}"
    missing = [
        Fault(
            Code.MISSING_FLAVOR,
            f"ClusterQueue {name} uses ResourceFlavor {flavor}, which does not exist",
            f"kfleet create resourceflavor {flavor}",
        )
        for flavor in flavors_of(queue)
        if flavor not in facts.flavors
    ] + [
        Fault(
            Code.MISSING_CHECK,
            f"ClusterQueue {name} uses AdmissionCheck {rule['name']}, which does not exist",
            f"Create it (kfleet init makes the check dispatch), or remove it: {edit}",
        )
        for rule in check_rules(queue)
        if rule["name"] not in facts.checks
    ]
    yield from missing
    yield from common.check_stop(queue, "")
    if not missing and not _waits_for_workers(facts, queue):
        yield from common.check_activity(queue, "")
    automation = find_condition(queue, AUTOMATION) or {}
    if automation.get("status") == "False":
        problem = f"ClusterQueue {name} does not follow its workers: {automation.get('message')}"
        yield Fault(Code.QUOTA_NOT_FOLLOWED, problem, edit)
    elif common.lacks_quota(queue) and keys.QUOTA_SHARE not in annotations_of(queue):
        problem = f"ClusterQueue {name} has no quota, and no cohort to borrow from"
        yield Fault(Code.NO_QUOTA, problem, f"Set its nominalQuota: {edit}", warning=True)


def _waits_for_workers(facts: ManagerFacts, queue: ClusterQueue) -> bool:
    """Whether the queue dispatches and has no active worker, which is reported for the workers."""
    config = common.config_of(facts, queue)
    members = facts.members.get(config or "", [])
    active = (is_true(facts.workers.get(name, {}), "Active") for name in members)
    return config is not None and not any(active)
