"""Jobs that need more than pods, workers that are set up on demand, and quota stated once.

The model's garbage collector knows nothing of what travels, so the manager must remove it itself.
"""

from dataclasses import dataclass

from dispatcher.api import keys, kinds
from dispatcher.api.kinds import CLUSTER_QUEUE, CONFIG_MAP, PERSISTENT_VOLUME_CLAIM, SECRET, SERVICE
from dispatcher.api.metadata.claims import DECLARATIONS
from dispatcher.api.objects import key_of, labels_of, name_of
from dispatcher.multicluster.core.remote_objects import PROPAGATED_KINDS
from tests.simulation.confinement import confine
from tests.simulation.faults import fault
from tests.simulation.manifests import NAMESPACE, QUEUE

SHARE_OF_SEEDS = 0.08
MISHAPS = ("edit_originals", "delete_snapshot", "delete_cargo")


@dataclass(frozen=True)
class TravelPlan:
    config_map: bool = False
    secret: str = ""
    """Empty, "labelled" or "unlabelled"."""
    service: bool = False
    claim: str = ""
    """Empty, "undeclared", "scratch" or "shared"."""
    untrusted: tuple[str, ...] = ()
    lacking: tuple[str, ...] = ()
    """These workers get their own Secret and claim only after `provided_after`."""
    provided_after: float = 5.0
    set_up: tuple[str, ...] = ()
    stated_quota: bool = False
    confined: tuple[str, ...] = ()
    unbound_after: float = 0.0
    """When the manager's RoleBindings on those workers are deleted, if ever."""


def draw(random, workers):
    def some(chance):
        return tuple(name for name in workers if random.random() < chance)

    return TravelPlan(
        config_map=random.random() < 0.6,
        secret=random.choice(("", "labelled", "labelled", "unlabelled")),
        service=random.random() < 0.3,
        claim=random.choice(("", "", "undeclared", "undeclared", "scratch", "shared")),
        untrusted=some(0.3),
        lacking=some(0.25),
        provided_after=random.choice((0.65, 5.0, 20.0)),
        set_up=some(0.2),
        stated_quota=random.random() < 0.2,
        confined=some(0.7),
        unbound_after=random.choice((0.0, 0.0, 0.7, 3.0, 12.0)),
    )


# What administrators and users apply.


def install(world, plan):
    manager = world.manager
    for name, worker in world.workers.items():
        if manager.get(kinds.MULTIKUEUE_CLUSTER, "", name) is None:
            manager.create(kinds.MULTIKUEUE_CLUSTER, {"metadata": {"name": name}})
        marks = {
            "labels": {keys.UNTRUSTED: "true" if name in plan.untrusted else None},
            "annotations": {keys.SET_UP_QUEUE: QUEUE if name in plan.set_up else None},
        }
        manager.patch(kinds.MULTIKUEUE_CLUSTER, "", name, {"metadata": marks})
        if name in plan.set_up:
            worker.delete(kinds.LOCAL_QUEUE, NAMESPACE, QUEUE)
            worker.delete(kinds.NAMESPACE, "", NAMESPACE)
        if name in plan.confined:
            confine(world, worker, plan.unbound_after)
        if name in plan.lacking:
            world.heal_after(plan.provided_after, _provide, worker)
        else:
            _provide(worker)
    _write_originals(world)
    for job in world.scenario.jobs if plan.service else ():
        spec = {"clusterIP": "None", "selector": {"job-name": job.name}}
        manager.create(SERVICE, _object(job.name, spec=spec))
    if plan.stated_quota:
        share = {"annotations": {keys.QUOTA_SHARE: "100"}}
        manager.patch(CLUSTER_QUEUE, "", QUEUE, {"metadata": share})


def equip(job, plan):
    spec, annotations = job["spec"]["template"]["spec"], job["metadata"]["annotations"]
    container = spec["containers"][0]
    if plan.config_map:
        spec["volumes"] = [{"name": "settings", "configMap": {"name": "settings"}}]
    if plan.secret:
        container["envFrom"] = [{"secretRef": {"name": "token"}}]
    if plan.service:
        annotations[keys.SERVICE] = name_of(job)
    if plan.claim:
        claim = {"name": "data", "persistentVolumeClaim": {"claimName": "data"}}
        spec["volumes"] = [*spec.get("volumes", ()), claim]
        container["volumeMounts"] = [{"name": "data", "mountPath": "/data"}]
    if plan.claim in DECLARATIONS:
        annotations[DECLARATIONS[plan.claim]] = "data"


def _object(name, labels=None, **fields):
    return {"metadata": {"namespace": NAMESPACE, "name": name, "labels": labels or {}}, **fields}


def _provide(worker):
    worker.create(SECRET, _object("token"))
    worker.create(PERSISTENT_VOLUME_CLAIM, _object("data"))


def _write_originals(world):
    manager = world.manager
    labels = {keys.TRAVEL: "true"} if world.scenario.propagation.secret == "labelled" else {}
    for kind, name in ((CONFIG_MAP, "settings"), (SECRET, "token")):
        manager.delete(kind, NAMESPACE, name)
        manager.create(kind, _object(name, labels, data={"version": str(manager.version)}))


# What goes wrong.


@fault(0)
def edit_originals(world, job):
    """Both are gone for a while, and come back changed."""
    world.manager.delete(CONFIG_MAP, NAMESPACE, "settings")
    world.manager.delete(SECRET, NAMESPACE, "token")
    world.heal_after(world.loop.random.choice((0.0, 0.1, 5.0)), _write_originals, world)


@fault(0)
def delete_snapshot(world, job):
    for kind, obj in _made_for_jobs(world.manager)[:1]:
        world.manager.delete(kind, *key_of(obj))


@fault(0)
def delete_cargo(world, job):
    worker = world.cluster("winner", job)
    for kind, obj in _made_for_jobs(worker)[:1]:
        worker.delete(kind, *key_of(obj))


def _made_for_jobs(cluster):
    found = ((kind, obj) for kind in PROPAGATED_KINDS for obj in cluster.all(kind))
    return [(kind, obj) for kind, obj in found if keys.WORKLOAD_UID in labels_of(obj)]
