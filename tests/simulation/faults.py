"""Everything that can go wrong. Each fault heals by itself, so that every job can end.

To add one, write a function under `@fault`, with the values that each option is drawn from.
"""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from dispatcher.api import keys
from dispatcher.api.kinds import (
    CLUSTER_QUEUE,
    JOB,
    LEASE,
    MULTIKUEUE_CLUSTER,
    MULTIKUEUE_CONFIG,
    WORKLOAD,
)
from dispatcher.api.objects import clone, key_of, merge_diff, uid_of
from dispatcher.api.workloads import evict, has_quota, is_evicted
from dispatcher.kube.errors import ApiError
from tests.simulation import manifests, trace
from tests.simulation.manifests import NAMESPACE

MAX_OVERLAP = 5.0
"""How long a deposed leader may act on."""

FAULTS = {}
MOVING = set()
"""Those that tend to take a placed job off its worker."""
_WEIGHTED = []
_CHOICES = {}
_KINDS = {"Job": JOB, "Workload": WORKLOAD, "Lease": LEASE}
_CASCADES = ("Background", "Foreground", "Orphan")
_WORKER = ("winner", "winner", "winner", "other")
_PROCESS = ("manager", "manager", "winner")
_CLUSTER = ("manager", "winner")
_FATES = ("lost", "unconfirmed", "slow", "late", "late", "repeated", "repeated")
_LANDINGS = ("placed", "job created", "pod started", "given up", "job ended", "result", "never")


def fault(weight, *, moves=False, **choices):
    def register(strike):
        if moves:
            MOVING.add(strike.__name__)
        FAULTS[strike.__name__], _CHOICES[strike.__name__] = strike, choices
        _WEIGHTED.extend([strike.__name__] * weight)
        return strike

    return register


def draw(random):
    name = random.choice(_WEIGHTED)
    return name, {option: random.choice(values) for option, values in _CHOICES[name].items()}


# Processes and networks.


@fault(6, where=_PROCESS, seconds=(0.01, 1, 7, 30))
def crash(world, job, where, seconds):
    cluster = world.cluster(where, job)
    world.trouble(cluster, seconds)
    for process in world.processes[cluster.name][:]:
        world.kill(process)
    world.heal_after(seconds, lambda: world.start_process(cluster).lead())


@fault(
    5,
    where=_PROCESS,
    takes_over_in=(0.03, 0.1, 2),
    overlap=(0.02, 0.3, MAX_OVERLAP),
    behind_on=("", "Job", "Workload", "any"),
)
def two_leaders(world, job, where, takes_over_in, overlap, behind_on):
    """A standby takes over with caches that may be older than the leader's."""
    cluster = world.cluster(where, job)
    deposed, standby = world.processes[cluster.name][:], world.start_process(cluster)
    world.trouble(cluster, takes_over_in + overlap)
    random = world.loop.random
    for connection in standby.connections:
        for kind in (JOB, WORKLOAD):
            if behind_on == kind.name or (behind_on == "any" and random.random() < 0.4):
                connection.informers[kind].due = world.loop.now + takes_over_in + overlap
    world.heal_after(
        takes_over_in, lambda: standby in world.processes[cluster.name] and standby.lead()
    )
    for process in deposed:
        world.heal_after(takes_over_in + overlap, world.kill, process)


@fault(12, moves=True, where=_WORKER, seconds=(0.5, 6, 15, 56, 70, 130))
def partition(world, job, where, seconds):
    worker = world.cluster(where, job).name
    world.cut(worker)
    world.heal_after(seconds, world.mend, worker)


@fault(1, seconds=(6, 15, 70), one_returns_in=(1, 60))
def isolate_manager(world, job, seconds, one_returns_in):
    spared = world.cluster("other", job).name
    for worker in world.workers:
        world.cut(worker)
        world.heal_after(one_returns_in if worker == spared else seconds, world.mend, worker)


@fault(
    8,
    where=_PROCESS,
    of=_CLUSTER,
    kind=("Job", "Workload"),
    seconds=(0.05, 0.3, 3, 20),
)
def stale_cache(world, job, where, of, kind, seconds):
    cluster, source = world.cluster(where, job), world.cluster(of, job)
    world.trouble(cluster, seconds)
    for process in world.processes[cluster.name]:
        found = (each for each in process.connections if each.server is source)
        watch = next(found, process.home).informers[_KINDS[kind]]
        watch.due = max(watch.due, world.loop.now + seconds)
    world.heal_after(seconds, lambda: None)


@fault(
    12,
    where=_PROCESS,
    verb=("any", "any", "patch", "create", "delete"),
    count=(1, 1, 2, 4),
    fate=(*_FATES, "mixed"),
    lands_at=_LANDINGS,
    seconds=(0.05, 1, 20, 60),
)
def bad_requests(world, job, where, verb, count, fate, lands_at, seconds):
    """The next requests go wrong. One that is held lands at that moment, or after that time."""
    cluster, loop = world.cluster(where, job), world.loop
    left = count

    def sabotage(request):
        nonlocal left
        if request.connection.process.home.server is not cluster:
            return False
        if verb not in ("any", request.verb) or (verb == "any" and loop.random.random() < 0.5):
            return False
        left -= 1
        if not left:
            world.saboteurs.remove(sabotage)
        chosen = loop.random.choice(_FATES) if fate == "mixed" else fate
        loop.say("FAULT", f"{chosen}: {trace.request(request)}")
        world.trouble(cluster, seconds if chosen == "slow" else 1)
        _mishandle(world, request, chosen, lands_at, seconds)
        return True

    world.saboteurs.append(sabotage)


def _mishandle(world, request, fate, lands_at, seconds):
    if fate == "slow":
        world.hold(request.deliver, lands_at, min(seconds, 20))
        return
    if fate == "repeated":
        request.deliver()
    else:
        world.loop.within(0.05, request.time_out)
    if fate == "unconfirmed":
        request.apply()
    elif fate != "lost" and request.is_write:
        world.hold(request.apply, lands_at, seconds)


# Users of the manager.


@fault(5, moves=True, cascade=_CASCADES, again_in=(None, 0.0, 0.0, 3.0))
def delete_job(world, job, cascade, again_in):
    if found := world.manager.get(JOB, NAMESPACE, job.name):
        world.referee.job_of(uid_of(found)).abandoned = True
        world.manager.delete(JOB, *key_of(found), propagation=cascade)
        if again_in is not None:
            world.heal_after(again_in, world.submit, replace(job, submit_at=0.0))


@fault(4, moves=True, cascade=("Background", "Background", "Foreground"))
def delete_workload(world, job, cascade):
    if workload := world.workload_of(job):
        world.manager.delete(WORKLOAD, *key_of(workload), propagation=cascade)


@fault(4, moves=True, seconds=(0.005, 0.1, 10))
def deactivate(world, job, seconds):
    if workload := world.workload_of(job):
        _edit(world.manager, WORKLOAD, workload, {"spec": {"active": False}})
        world.heal_after(seconds, _reactivate, world, job, workload)


def _reactivate(world, job, workload):
    """An array's pause passes to a new Workload if that of a chunk ends."""
    for paused in world.workloads_of(job) if job.array else [workload]:
        if not job.array or paused["spec"].get("active") is False:
            _edit(world.manager, WORKLOAD, paused, {"spec": {"active": True}})


@fault(1)
def change_priority(world, job):
    if workload := world.workload_of(job):
        _edit(world.manager, WORKLOAD, workload, {"spec": {"priority": 7}})


@fault(0)
def release(world, job):
    if workload := world.workload_of(job):
        annotations = {keys.RELEASE: world.cluster("winner", job).name}
        _edit(world.manager, WORKLOAD, workload, {"metadata": {"annotations": annotations}})


@fault(1, where=_WORKER, seconds=(0.1, 30))
def remove_from_config(world, job, where, seconds):
    config = world.manager.get(MULTIKUEUE_CONFIG, "", manifests.CHECK)
    others = [name for name in world.workers if name != world.cluster(where, job).name]
    _edit(world.manager, MULTIKUEUE_CONFIG, config, {"spec": {"clusters": others}})
    restored = {"spec": {"clusters": list(world.workers)}}
    world.heal_after(seconds, _edit, world.manager, MULTIKUEUE_CONFIG, config, restored)


# On either side.


@fault(4, moves=True, where=(*_CLUSTER, "other"), seconds=(0.1, 10, 90))
def preempt(world, job, where, seconds):
    """An urgent Workload takes the whole of the queue's quota."""
    cluster = world.cluster(where, job)
    name = f"urgent-{cluster.version}"
    with suppress(ApiError):
        cluster.create(WORKLOAD, manifests.urgent_workload(name, world.quotas[cluster.name]))
        world.heal_after(seconds, cluster.delete, WORKLOAD, NAMESPACE, name)


@fault(7, moves=True, where=_CLUSTER)
def evict_briefly(world, job, where):
    """As a preemption for something that is gone again at once."""
    cluster = world.cluster(where, job)
    workload = (
        world.workload_of(job) if where == "manager" else world.remote(WORKLOAD, cluster, job)
    )
    if workload and has_quota(workload) and not is_evicted(workload):
        edited = clone(workload)
        evict(edited, "Preempted", "Preempted for a moment", world.wall_clock(cluster))
        _edit(cluster, WORKLOAD, workload, merge_diff(workload, edited), subresource="status")


@fault(1, where=_CLUSTER, policy=("Hold", "HoldAndDrain"), seconds=(0.1, 20))
def stop_queue(world, job, where, policy, seconds):
    cluster = world.cluster(where, job)
    queue = cluster.get(CLUSTER_QUEUE, "", manifests.QUEUE)
    _edit(cluster, CLUSTER_QUEUE, queue, {"spec": {"stopPolicy": policy}})
    world.heal_after(seconds, _edit, cluster, CLUSTER_QUEUE, queue, {"spec": {"stopPolicy": None}})


@fault(2, moves=True, where=_WORKER, drains=(False, True, True), seconds=(0.1, 10, 40))
def cordon(world, job, where, drains, seconds):
    worker = world.manager.get(MULTIKUEUE_CLUSTER, "", world.cluster(where, job).name)
    marks = {keys.CORDON: "repairs"} | ({keys.DRAIN: "now"} if drains else {})
    edit = partial(_edit, world.manager, MULTIKUEUE_CLUSTER, worker)
    edit({"metadata": {"annotations": marks}})
    world.heal_after(seconds, edit, {"metadata": {"annotations": dict.fromkeys(marks)}})


# Users of a worker.


@fault(2, seconds=(0.02, 0.1, 3, 40))
def shrink(world, job, seconds):
    """No worker can fit any job, so whatever waits is parked."""

    def set_quota(cluster, cpus):
        queue = clone(cluster.get(CLUSTER_QUEUE, "", manifests.QUEUE))
        queue["spec"]["resourceGroups"][0]["flavors"][0]["resources"][0]["nominalQuota"] = str(cpus)
        _edit(cluster, CLUSTER_QUEUE, queue, {"spec": queue["spec"]})

    for name, cluster in world.workers.items():
        set_quota(cluster, 0)
        world.heal_after(seconds, set_quota, cluster, world.quotas[name])


@fault(2, seconds=(1, 30))
def fill_fleet(world, job, seconds):
    """Every worker's quota goes to a Workload that any job may preempt."""
    for cluster in world.workers.values():
        name = f"modest-{cluster.version}"
        with suppress(ApiError):
            modest = manifests.urgent_workload(name, world.quotas[cluster.name], priority=-1)
            cluster.create(WORKLOAD, modest)
            world.heal_after(seconds, cluster.delete, WORKLOAD, NAMESPACE, name)


@fault(6, moves=True, where=_WORKER, kind=("Job", "Workload"), cascade=_CASCADES)
def delete_remote(world, job, where, kind, cascade):
    cluster = world.cluster(where, job)
    # A manager that may not list pods cannot know of orphaned ones.
    if cluster.stock and cascade == "Orphan":
        cascade = "Background"
    if found := world.remote(_KINDS[kind], cluster, job):
        world.referee.tampered(cluster, found)
        cluster.delete(_KINDS[kind], *key_of(found), propagation=cascade)


@fault(3, moves=True, change=("deactivate", "suspend", "resize job", "resize copy"))
def alter_remote(world, job, change):
    cluster = world.cluster("winner", job)
    kind = WORKLOAD if change in ("deactivate", "resize copy") else JOB
    if found := world.remote(kind, cluster, job):
        spec = {
            "deactivate": {"active": False},
            "suspend": {"suspend": True},
            "resize job": {"parallelism": 0},
            "resize copy": {
                "podSets": [{**s, "count": 9} for s in found["spec"].get("podSets", ())]
            },
        }
        _edit(cluster, kind, found, {"spec": spec[change]})


@fault(3, where=_WORKER, seconds=(1, 20))
def foreign_job(world, job, where, seconds):
    cluster = world.cluster(where, job)
    with suppress(ApiError):
        cluster.create(JOB, manifests.plain_job(job))
        world.heal_after(seconds, cluster.delete, JOB, NAMESPACE, job.name)


@fault(2, where=_WORKER, kind=("Job", "Workload"), seconds=(0.1, 3))
def refuse_creates(world, job, where, kind, seconds):
    refused = world.cluster(where, job).refused_kinds
    refused.append(_KINDS[kind])
    world.heal_after(seconds, refused.remove, _KINDS[kind])


def _edit(cluster, kind, obj, patch, subresource=""):
    """The object may have gone, or the edit be one that the API server refuses."""
    with suppress(ApiError):
        cluster.patch(kind, *key_of(obj), patch, subresource=subresource)
