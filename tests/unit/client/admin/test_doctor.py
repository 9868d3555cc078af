"""Each fault, planted alone in a sound fleet, is the only one that is found."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction

import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.formats.times import format_time
from dispatcher.api.metadata.claims import Home
from dispatcher.api.metadata.pod_security import ENFORCE
from dispatcher.api.placement import Placement, Winner, write_placement
from dispatcher.api.reports.fleet_view import WorkerView, write_view
from dispatcher.multicluster.clusters.credentials.tokens import Claims
from dispatcher.multicluster.clusters.stated_quota import AUTOMATION
from dispatcher.server.rbac.roles import Rule
from dispatcher.server.rbac.shipped_roles import BATCH_USER, SECRET_SENDER
from kfleet.client.admin import manifests
from kfleet.client.admin.changes import annotate
from kfleet.client.admin.doctor.facts import ArchiveFacts, Code, ManagerFacts, WorkerFacts
from kfleet.client.admin.doctor.manager import check_manager
from kfleet.client.admin.doctor.worker import check_worker
from kfleet.client.admin.manifests import NAMESPACE_NAME
from kfleet.client.admin.workers.fixes import connection_fix
from kfleet.sandbox.manifests import build_node
from tests.reference import REPOSITORY
from tests.unit.client.admin.objects import build

NOW = 1_900_000_000.0
DAY = 86400
KEY = ("vision", "main")
TEAM_LABELS = {keys.DEFAULT_QUEUE: "main", ENFORCE: "baseline"}
DEFAULTS = {"type": "Container", "defaultRequest": {"cpu": "1"}}
AGENT = {
    "metadata": {},
    "spec": {"nodeName": "only", "containers": [{"resources": {"requests": {"cpu": "500m"}}}]},
}


def mark(obj, kind="Active", status=True, reason="Ready", message="fine"):
    set_condition(obj, Condition(kind, status, reason, message), NOW)
    return obj


def lease(name, age):
    spec = {"renewTime": format_time(NOW - age), "leaseDurationSeconds": 15}
    return build(kinds.LEASE, name, spec=spec)


def token(age, lifetime=30 * DAY):
    return Claims("kueue-system", "kfleet-remote", NOW - age, NOW - age + lifetime)


@dataclass
class Fleet:
    manager: ManagerFacts
    worker: WorkerFacts
    cluster: dict
    ours: dict
    theirs: dict

    def faults(self):
        found = [("manager", fault) for fault in check_manager(self.manager, NOW)]
        for name in self.manager.workers:
            found += [("worker", f) for f in check_worker(self.manager, name, self.worker, NOW)]
        return found


def sound_fleet():
    cluster = mark(build(kinds.MULTIKUEUE_CLUSTER, "east"))
    annotate(cluster, {keys.SET_UP_QUEUE: "fleet"})
    ours = mark(manifests.sharing_queue("vision", Fraction(1, 2), ["cpu"], team=True))
    theirs = mark(manifests.worker_queue({"cpu": 8000}))
    job = build(kinds.JOB, "trial", "vision", spec={"managedBy": keys.DISPATCH_CONTROLLER})
    job["metadata"]["labels"] = {keys.QUEUE_NAME: "main"}
    manager = ManagerFacts(
        version=(1, 34),
        cluster_queues={"vision": ours},
        local_queues={KEY: manifests.local_queue("vision", "vision")},
        namespaces={"vision": {NAMESPACE_NAME: "vision", **TEAM_LABELS}},
        limit_ranges=[build(kinds.LIMIT_RANGE, "defaults", "vision", spec={"limits": [DEFAULTS]})],
        bound_roles={("vision", BATCH_USER), ("vision", SECRET_SENDER)},
        webhook_names=["team-defaults-jobs.kfleet.io"],
        has_webhooks=True,
        trial_job=job,
        leases=[lease("kfleet-manager", 1)],
        user_api=mark(build(kinds.API_SERVICE, "runs"), "Available"),
        flavors={manifests.FLAVOR},
        checks={"dispatch": manifests.dispatch_check()},
        members={"fleet": ["east"]},
        workers={"east": cluster},
    )
    worker = WorkerFacts(
        version=(1, 31),
        cluster_queues={"fleet": theirs},
        local_queues={KEY: manifests.local_queue("vision", "fleet")},
        namespaces={"vision": {ENFORCE: "baseline"}},
        claims=token(3600),
        renew_every=DAY,
        heartbeat=lease("kfleet-heartbeat", 1),
        nodes=[build_node("only", {}, {"cpu": 8})],
        pods=[],
    )
    return Fleet(manager, worker, cluster, ours, theirs)


def on_manager(**changes):
    return lambda fleet: setattr(fleet, "manager", replace(fleet.manager, **changes))


def on_worker(**changes):
    return lambda fleet: setattr(fleet, "worker", replace(fleet.worker, **changes))


def both(*plants):
    return lambda fleet: [plant(fleet) for plant in plants]


def spec(which, **fields):
    return lambda fleet: getattr(fleet, which)["spec"].update(fields)


def annotated(which, key, value):
    return lambda fleet: annotate(getattr(fleet, which), {key: value})


def without(which, key):
    return lambda fleet: getattr(fleet, which)["metadata"]["annotations"].pop(key)


def failing(which, reason, message="something", kind="Active"):
    return lambda fleet: mark(getattr(fleet, which), kind, False, reason, message)


def unlabelled(key):
    return lambda fleet: fleet.manager.namespaces["vision"].pop(key)


def worker_enforces(level):
    return lambda fleet: fleet.worker.namespaces["vision"].update({ENFORCE: level})


def stop_local(side):
    return lambda f: getattr(f, side).local_queues[KEY]["spec"].update(stopPolicy="Hold")


def extra_local_queue(fleet):
    fleet.manager.local_queues["vision", "old"] = manifests.local_queue("vision", "gone", "old")


def taint_node(fleet):
    fleet.worker.nodes[0]["spec"] = {"taints": [{"key": "reserved", "effect": "NoSchedule"}]}


def extra_check(fleet):
    fleet.ours["spec"]["admissionChecksStrategy"]["admissionChecks"].append({"name": "budget"})


def other_flavor(fleet):
    fleet.theirs["spec"]["resourceGroups"][0]["flavors"][0]["name"] = "spot"


def unused(fleet):
    fleet.manager.workers["spare"] = mark(build(kinds.MULTIKUEUE_CLUSTER, "spare"))


BY_HAND = both(without("cluster", keys.SET_UP_QUEUE), on_worker(local_queues={}))
NO_WORKER = on_manager(workers={})
DOWN = mark(build(kinds.API_SERVICE, "runs"), "Available", False, "Down", "no endpoints")
PICKY = {"namespaceSelector": {"matchLabels": {"a": "b"}}}
NO_TEAM = both(without("ours", keys.QUOTA_SHARE), on_manager(bound_roles=set()))
FAULT, WARNING = False, True

SET_UP_QUEUE = manifests.local_queue("vision", "fleet")
SET_UP_QUEUE["metadata"]["labels"] = {keys.MANAGER_ID: "manager"}
CLOSED = {"vision": {keys.ALLOW_JOBS: "false", ENFORCE: "baseline"}}
ANY_SECRET = [Rule(kinds.SECRET, ("get",))]


def with_workload(placement):
    workload = build(kinds.WORKLOAD, "job-a", "vision")
    workload["metadata"]["finalizers"] = [keys.PLACEMENT_FINALIZER]
    write_placement(workload, placement, NOW)
    return on_manager(workloads=[workload])


MANAGER_CASES = [
    (
        Code.JOBS_ON_LOST_WORKER,
        FAULT,
        with_workload(Placement(winner=Winner("east", "uid", NOW, lost_at=NOW))),
        "kfleet cluster lost east",
    ),
    (
        Code.JOBS_HELD_AFTER_RESTORE,
        FAULT,
        with_workload(Placement(parked=True, unknown_fate="worker east")),
        "kfleet cluster restored",
    ),
    (Code.OLD_WEBHOOKS, WARNING, on_manager(webhook_names=["jobs.kfleet.io"]), "helm upgrade"),
    (
        Code.UNQUEUED_JOBS,
        WARNING,
        on_manager(unlabelled_jobs=[build(kinds.JOB, "old", "vision")]),
        "kubectl delete job -n vision old",
    ),
    (Code.NO_DEFAULT_REQUESTS, WARNING, on_manager(limit_ranges=[]), "kfleet team add vision"),
    (Code.NO_POD_SECURITY, WARNING, unlabelled(ENFORCE), "add vision --pod-security baseline"),
    (Code.SECRETS_STAY, WARNING, on_manager(bound_roles=set()), "kfleet team add vision"),
    (Code.PROCESS_NOT_CONFINED, WARNING, on_manager(process_may=["do all"]), "role=manager"),
    (
        Code.OPERATOR_TOO_OLD,
        FAULT,
        on_manager(
            operator_pods=[
                build(
                    kinds.POD,
                    "ray",
                    "ray",
                    spec={"containers": [{"image": "kuberay/operator:v1.2"}]},
                )
            ]
        ),
        "upgrade KubeRay to 1.3",
    ),
    (Code.OLD_KUBERNETES, FAULT, on_manager(version=(1, 31)), "Upgrade it to 1.32"),
    (Code.MISSING_CRDS, FAULT, on_manager(unserved=["cohorts"]), "role=manager"),
    (Code.WEBHOOKS_MISSING, FAULT, on_manager(has_webhooks=False), "helm upgrade"),
    (Code.WEBHOOKS_FAILING, FAULT, on_manager(webhook_failure="refused"), "get pods"),
    (Code.JOBS_NOT_MANAGED, FAULT, lambda f: f.manager.trial_job["spec"].clear(), "match vision"),
    (Code.NO_LEADER, FAULT, on_manager(leases=[lease("kfleet-manager", 100)]), "get pods"),
    (Code.NO_ARCHIVE, WARNING, on_manager(archive=ArchiveFacts("NoArchive")), "storageClass"),
    (Code.ARCHIVE_DOWN, FAULT, on_manager(archive=ArchiveFacts("NoArchive", "", "Pending")), "pvc"),
    (Code.ARCHIVE_DOWN, FAULT, on_manager(archive=ArchiveFacts("StoreUnavailable", "x")), "logs"),
    (Code.ARCHIVE_FULL, FAULT, on_manager(archive=ArchiveFacts(disk_is_full=True)), "archive.size"),
    (Code.ARCHIVE_FULL, WARNING, on_manager(archive=ArchiveFacts(room={"a": (95, 100)})), "=1Gi"),
    (Code.NO_LOGS, WARNING, on_manager(user_api={}), "kfleet.userAPI"),
    (Code.NO_LOGS, FAULT, on_manager(user_api=DOWN), "no endpoints"),
    (Code.MISSING_PERMISSIONS, FAULT, on_manager(denied=[Rule(kinds.JOB, ("get",))]), "get jobs"),
    (Code.NO_DISPATCH, FAULT, on_manager(local_queues={}), "kfleet init"),
    (Code.BAD_CHECK, FAULT, both(NO_WORKER, on_manager(members={})), "MultiKueueConfig fleet"),
    (
        Code.NO_WORKERS,
        FAULT,
        both(
            NO_WORKER,
            on_manager(members={"fleet": [manifests.NO_WORKER]}),
            failing("ours", "AdmissionCheckInactive"),
        ),
        "kfleet cluster add NAME",
    ),
    (Code.UNKNOWN_WORKER, FAULT, on_manager(members={"fleet": ["east", "west"]}), "add west"),
    (Code.MISSING_CLUSTER_QUEUE, FAULT, extra_local_queue, "create clusterqueue gone"),
    (
        Code.MISSING_FLAVOR,
        FAULT,
        both(on_manager(flavors=set()), failing("ours", "FlavorNotFound")),
        "kfleet create resourceflavor default-flavor",
    ),
    (Code.MISSING_CHECK, FAULT, extra_check, "AdmissionCheck budget"),
    (Code.NAMESPACE_NOT_SELECTED, FAULT, spec("ours", namespaceSelector=None), "{} accepts all"),
    (
        Code.QUEUE_STOPPED,
        WARNING,
        both(spec("ours", stopPolicy="HoldAndDrain"), failing("ours", "Stopped")),
        "kfleet resume clusterqueue vision",
    ),
    (Code.QUEUE_STOPPED, WARNING, stop_local("manager"), "resume localqueue main -n vision"),
    (Code.QUEUE_INACTIVE, FAULT, failing("ours", "Cycle", "a cycle"), "a cycle"),
    (
        Code.NO_QUOTA,
        WARNING,
        both(without("ours", keys.QUOTA_SHARE), spec("ours", cohortName=None)),
        "nominalQuota",
    ),
    (Code.QUOTA_NOT_FOLLOWED, FAULT, failing("ours", "Invalid", "bad", AUTOMATION), "bad"),
    (
        Code.QUOTA_NOT_FOLLOWED,
        WARNING,
        both(
            lambda fleet: mark(fleet.ours, AUTOMATION),
            on_manager(cohorts=[build(kinds.COHORT, "kfleet-remainder-fleet")]),
        ),
        "kubectl delete cohort kfleet-remainder-fleet",
    ),
    (Code.NOT_CHECKED, WARNING, on_manager(unread=["leases"]), "may not read leases"),
    (
        Code.CLAIM_HAS_HOME,
        WARNING,
        on_manager(homes=[Home("vision", "data", "east")]),
        "declare data shared -n vision",
    ),
    (
        Code.CLAIM_HOME_GONE,
        FAULT,
        on_manager(homes=[Home("vision", "data", "west")]),
        "move data WORKER -n vision",
    ),
]
WORKER_CASES = [
    (Code.POD_SECURITY_DIFFERS, WARNING, worker_enforces("privileged"), "=baseline --context"),
    (Code.POD_SECURITY_DIFFERS, WARNING, worker_enforces("restricted"), "may refuse jobs"),
    (Code.PROCESS_NOT_CONFINED, WARNING, on_worker(process_may=["do all"]), "role=agent"),
    (Code.ACCOUNT_NOT_CONFINED, WARNING, on_worker(excess=ANY_SECRET), "secrets in kube-system"),
    (Code.ACCOUNT_NOT_CONFINED, WARNING, on_worker(missing_policies=["x"]), "cluster add east"),
    (Code.NAMESPACE_NOT_ALLOWED, FAULT, on_worker(local_queues={}), "allow-jobs=true"),
    (Code.NAMESPACE_NOT_ALLOWED, WARNING, on_worker(namespaces=CLOSED), "closed by the label"),
    (Code.NAMESPACE_ENTERED, WARNING, on_worker(local_queues={KEY: SET_UP_QUEUE}), "jobs=false"),
    (
        Code.PRIVILEGED_PODS_ALLOWED,
        WARNING,
        both(on_worker(bound=["vision"], namespaces={"vision": {}}), NO_TEAM, unlabelled(ENFORCE)),
        "enforce=baseline",
    ),
    (Code.OLD_KUBERNETES, FAULT, on_worker(version=(1, 30)), "1.31 or later"),
    (Code.MISSING_CRDS, FAULT, on_worker(unserved=["workloads"]), "role=agent"),
    (Code.WEBHOOKS_FAILING, FAULT, on_worker(webhook_failure="refused"), "get pods --context"),
    (
        Code.MISSING_PERMISSIONS,
        FAULT,
        on_worker(denied=[Rule(kinds.JOB, (verb,)) for verb in ("create", "delete")]),
        "may not create, delete jobs",
    ),
    (
        Code.MISSING_PERMISSIONS,
        WARNING,
        on_worker(denied=[Rule(kinds.SECRET, ("create",))]),
        "kfleet cluster add east",
    ),
    (
        Code.MISSING_PERMISSIONS,
        WARNING,
        lambda f: write_view(f.cluster, WorkerView(missing_permissions=["list cohorts"]), NOW),
        "may not list cohorts",
    ),
    (Code.QUOTA_EXCEEDS_NODES, WARNING, on_worker(pods=[AGENT]), "cpu 8 (room for 7500m)"),
    (Code.QUOTA_EXCEEDS_NODES, WARNING, taint_node, "--resize"),
    (Code.UNUSED_WORKER, WARNING, unused, "kfleet cluster add"),
    (
        Code.WORKER_INACTIVE,
        FAULT,
        both(failing("cluster", "Unreachable"), on_worker(why_unchecked="no answer")),
        "--address",
    ),
    (Code.TOKEN_EXPIRING, FAULT, on_worker(claims=token(31 * DAY)), "expired at"),
    (Code.TOKEN_EXPIRING, FAULT, on_worker(claims=token(2 * DAY)), "should have been renewed"),
    (Code.TOKEN_EXPIRING, WARNING, on_worker(claims=token(0, DAY), renew_every=None), "nothing"),
    (Code.AGENT_DOWN, FAULT, on_worker(heartbeat=lease("kfleet-heartbeat", 100)), "silent since"),
    (Code.CORDONED, WARNING, annotated("cluster", keys.CORDON, "kernel"), "uncordon east"),
    (
        Code.MISSING_NAMESPACE,
        FAULT,
        both(BY_HAND, on_worker(namespaces={"vision": None})),
        "kubectl create namespace vision",
    ),
    (Code.MISSING_LOCAL_QUEUE, FAULT, BY_HAND, "kfleet create localqueue main -n vision"),
    (Code.MISSING_CLUSTER_QUEUE, FAULT, on_worker(cluster_queues={}), "kfleet cluster add east"),
    (
        Code.MISSING_FLAVOR,
        FAULT,
        failing("theirs", "FlavorNotFound", "no default-flavor"),
        "kfleet create resourceflavor default-flavor --context",
    ),
    (Code.NAMESPACE_NOT_SELECTED, FAULT, spec("theirs", **PICKY), "namespace vision"),
    (
        Code.NAMESPACE_NOT_SELECTED,
        FAULT,
        both(spec("theirs", **PICKY), on_worker(local_queues={}, namespaces={"vision": None})),
        "edit clusterqueue fleet",
    ),
    (Code.QUEUE_STOPPED, WARNING, stop_local("worker"), "main -n vision --context"),
    (Code.QUEUE_INACTIVE, FAULT, failing("theirs", "AdmissionCheckInactive"), "describe"),
    (Code.NO_QUOTA, WARNING, lambda f: manifests.set_quota(f.theirs, {"cpu": 0}), "--resize"),
    (Code.RESOURCE_NOT_COVERED, WARNING, lambda f: manifests.cover(f.theirs, ["a/gpu"]), "a/gpu"),
    (
        Code.FLAVORS_DIFFER,
        FAULT,
        both(other_flavor, annotated("ours", keys.SAME_FLAVOR, "true")),
        "none of the flavors",
    ),
    (Code.NOT_CHECKED, WARNING, on_worker(why_unchecked="a plugin"), "--worker-context east="),
]


CASES = [
    pytest.param(where, code, warning, plant, says, id=f"{where}-{code}")
    for where, cases in (("manager", MANAGER_CASES), ("worker", WORKER_CASES))
    for code, warning, plant, says in cases
]


@pytest.mark.parametrize(("where", "code", "warning", "plant", "says"), CASES)
def test_each_fault_is_found_alone_with_its_fix(where, code, warning, plant, says):
    fleet = sound_fleet()
    plant(fleet)

    [(found_on, fault)] = fleet.faults()

    assert (found_on, fault.code, fault.warning) == (where, code, warning)
    assert says in f"{fault.problem} {fault.fix}"


@pytest.mark.parametrize(
    "plant",
    [
        both(),
        on_worker(local_queues={}, namespaces={"vision": None}),
        on_worker(heartbeat={}, claims=None),
        on_worker(claims=token(DAY, 365 * DAY), renew_every=None),
        on_manager(leases=[]),
        other_flavor,
    ],
    ids=["sound", "on demand", "stock Kueue", "long token", "no election", "own flavor names"],
)
def test_what_works_is_no_fault(plant):
    fleet = sound_fleet()
    plant(fleet)
    assert fleet.faults() == []


def test_a_namespace_that_was_set_up_by_hand_is_judged_only_if_it_has_batch_users():
    fleet = sound_fleet()
    unlabelled(keys.DEFAULT_QUEUE)(fleet)
    without("ours", keys.QUOTA_SHARE)(fleet)
    label = "kubectl label --overwrite namespace vision kfleet.io/default-queue=main"
    found = [(fault.code, fault.fix) for _, fault in fleet.faults()]
    assert found == [(Code.UNQUEUED_JOBS, label), (Code.ANY_PRIORITY, label)]
    fleet.manager.bound_roles = set()
    assert fleet.faults() == []


def test_a_declared_claims_home_is_not_reported():
    fleet = sound_fleet()
    fleet.manager.homes = [Home("vision", "data", "east")]
    annotate(fleet.ours, {keys.SCRATCH_STORAGE: "data"})
    assert fleet.faults() == []


def test_every_code_has_a_case_and_is_in_the_manual():
    # It never comes alone, so it has the test above.
    elsewhere = {Code.ANY_PRIORITY, Code.NO_MIRROR_PODS, Code.DAEMON_SET_WAITS}
    assert {case[0] for case in MANAGER_CASES + WORKER_CASES} | elsewhere == set(Code)
    manual = (REPOSITORY / "docs/operators/doctor.md").read_text()
    assert set(re.findall(r"^\| `([A-Z]\w+)`", manual, re.MULTILINE)) == set(Code)


def test_every_reason_for_an_inactive_worker_has_its_own_fix():
    table = (REPOSITORY / "docs/operators/workers.md").read_text().partition("| Reason |")[2]
    reasons = set(re.findall(r"^\| `([A-Z]\w+)`", table, re.MULTILINE)) - {"Active"}
    fixes = {connection_fix("east", reason) for reason in (*reasons, "")}
    assert len(fixes) == len(reasons) + 1 > 10
