"""A snapshot of one cluster's etcd and its later restore, and the administrator who carries it out.

The administrator follows docs/operators/backup.md.
On a worker, the Job controller is started last. A held
job is deleted if it has run or had been deleted, and is otherwise released.
"""

from dataclasses import replace
from random import Random

from dispatcher.api import keys
from dispatcher.api.kinds import JOB, LEASE, WORKLOAD
from dispatcher.api.objects import controller_of, finalizers_of, key_of, name_of, uid_of
from dispatcher.api.placement import AFTER_RESTORE, read_placement
from dispatcher.multicluster.core.settings import RetentionSettings
from dispatcher.multicluster.recovery.restore_detection import MANAGER_LEASE, read_stamps
from tests.simulation.faults import fault

SHARE_OF_SEEDS = 0.2
_QUIET = 20.0
"""How long kfleet has worked undisturbed before the administrator takes the next step."""
_MOMENTS = ("submitted", "reserved", "nominated", "placed", "job created", "pod started")


def add_to(scenario, seed, new_fault):
    """Some seeds get a restore. Others only keep the stamps, which must then show none."""
    random = Random(f"restore {seed}")
    has_other_referees = scenario.propagation or scenario.placing or scenario.policies
    if has_other_referees or random.random() > SHARE_OF_SEEDS:
        return scenario
    scenario = replace(scenario, detects_restores=True)
    if random.random() < 0.2:
        return scenario
    options = {
        "where": random.choice(("manager", "manager", "manager", "winner", "winner", "other")),
        "after": random.choice((0.05, 1, 6, 6, 25, 25, 150)),
        "down": random.choice((4, 15)),
        "keeps_running": random.random() < 0.5,
    }
    snapshot = new_fault(
        "restore", random.choice(_MOMENTS), options, delay=random.choice((0, 0.02))
    )
    faults = [snapshot, *scenario.faults]
    if len(faults) > 1 and random.random() < 0.4:
        faults[-1] = replace(
            faults[-1], moment="restored", nth=1, delay=random.choice((0, 4, 5, 16))
        )
    return replace(
        scenario,
        faults=tuple(faults),
        jobs=tuple(replace(job, policy="wait") for job in scenario.jobs),
        keep=random.choice((scenario.keep, RetentionSettings(1e6, 1e6))),
    )


@fault(0)
def restore(world, job, where, after, down, keeps_running):
    cluster = world.cluster(where, job)
    snapshot = {kind: dict(objects) for kind, objects in cluster.objects.items()}
    world.heal_after(after, _restore, world, cluster, snapshot, down, keeps_running)


def stamps_in(objects):
    leases = objects.get(LEASE, {}).values()
    found = (each for each in leases if name_of(each).startswith(MANAGER_LEASE))
    return read_stamps(next(found, None))


def _restore(world, cluster, snapshot, down, keeps_running):
    world.loop.say("FAULT", f"{cluster.name} is restored")
    world.restore_referee.before_restore(cluster, snapshot)
    if cluster is not world.manager:
        world.cut(cluster.name)
        world.heal_after(down, world.mend, cluster.name)
        cluster.job_controller.pause()
        _when_quiet(world, cluster.job_controller.resume)
    for each in [cluster] if keeps_running else {cluster: None, world.manager: None}:
        world.trouble(each, down + 5)
        for process in world.processes[each.name][:]:
            process.home.close()
            if keeps_running:
                world.heal_after(down + 3 * world.loop.random.random(), process.list_after_restore)
            else:
                world.kill(process)
        if not keeps_running:
            world.heal_after(down, lambda each=each: world.start_process(each).lead())
    cluster.restore(snapshot, down)
    world.restore_referee.after_restore(cluster)
    world.manager.watchers[WORKLOAD].append(lambda old, new: _notice_held(world, old, new))
    world.moment("restored")


def _when_quiet(world, act, *arguments):
    troubled = max(world.troubled_until[each.name] for each in world.clusters)
    mended = max(world.mended_at.values(), default=0.0)
    if world.cut_off or max(troubled, mended) > world.loop.now - _QUIET:
        world.heal_after(3.0, _when_quiet, world, act, *arguments)
    else:
        act(*arguments)


def _is_held(workload):
    is_open = workload is not None and keys.PLACEMENT_FINALIZER in finalizers_of(workload)
    return is_open and read_placement(workload).is_held_after_restore


def _notice_held(world, old, new):
    if _is_held(new) and not _is_held(old):
        world.heal_after(_QUIET, _when_quiet, world, _review, world, key_of(new))


def _review(world, key):
    manager, workload = world.manager, world.manager.get(WORKLOAD, *key)
    owner = controller_of(workload) if _is_held(workload) else None
    job = owner and manager.get(JOB, key[0], owner["name"])
    if not job or uid_of(job) != owner["uid"]:
        return
    verdict = world.restore_referee.review(uid_of(job))
    world.loop.say("administrator", f"reviews job {name_of(job)}: {verdict}")
    if verdict == "wait":
        world.heal_after(_QUIET, _when_quiet, world, _review, world, key)
    elif verdict == "delete":
        world.referee.job_of(uid_of(job)).abandoned = True
        manager.delete(JOB, *key_of(job))
    else:
        manager.patch(WORKLOAD, *key, {"metadata": {"annotations": {keys.RELEASE: AFTER_RESTORE}}})
