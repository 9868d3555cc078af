"""One seed, on a new fleet."""

import asyncio
import random
import time
from contextlib import suppress
from functools import partial

from dispatcher.api import keys
from dispatcher.api.arrays.ledger import completed_of
from dispatcher.api.kinds import JOB, LEASE, POD, WORKLOAD
from dispatcher.api.objects import key_of
from dispatcher.controller.cluster import Cluster
from dispatcher.multicluster.recovery import pending_cleanup
from dispatcher.multicluster.recovery.restore_detection import read_stamps
from dispatcher.tasks import cancel
from kfleet.sandbox.fleet import SINGLE_REPLICA, WORKERS, temporary_fleet
from kfleet.sandbox.programs import find_programs
from kfleet.sandbox.queues import Queues
from kfleet.sandbox.waiting import NeverHappenedError, describe, eventually
from tests.bench.support.figures import Figure
from tests.chaos.faults import LOST_TIMEOUT, MANAGER_QUOTA, WORKER_QUOTA, Faults
from tests.chaos.records import check_records
from tests.chaos.users import Users, plan
from tests.chaos.verdict import problems_of, repeated_successes

NAMESPACE = "chaos"

_CONFIGURATION = {
    **SINGLE_REPLICA,
    "multiKueue": {"workerLostTimeout": f"{LOST_TIMEOUT}s", "gcInterval": "30s"},
    "kfleet": {
        "workers": {"probeInterval": "1s", "probeTimeout": "4s"},
        "fenceMargin": "5s",
        "keepFinishedFor": "0s",
    },
}
_SETTLING_SECONDS = 150
_STALLED_SECONDS = 180


class ChaosFailedError(Exception):
    pass


async def run_seed(seed, count):
    """Returns the run's figures, or raises with every problem found."""
    async with temporary_fleet(await find_programs(), _CONFIGURATION) as fleet:
        await fleet.start()
        await fleet.create_namespace(NAMESPACE)
        preempting = {"preemption": {"withinClusterQueue": "LowerPriority"}}
        await Queues(fleet, NAMESPACE).dispatching(
            dict.fromkeys(WORKERS, WORKER_QUOTA),
            manager=MANAGER_QUOTA,
            worker_spec=preempting,
            **preempting,
        )
        submissions = plan(random.Random(seed), count)
        users = Users(fleet.manager.client, NAMESPACE, submissions)
        faults = Faults(NAMESPACE, fleet.manager)
        start = time.monotonic()
        counted = set()
        memory = await _play(fleet, seed, users, faults, counted)

        problems = await _leftovers(fleet)
        for each in submissions:
            found = problems_of(each, fleet.history, NAMESPACE, faults, counted)
            problems += [f"{each.name}: {problem}" for problem in found]
        for cluster in fleet.members:
            if cluster.process.unasked_exits or "crashed" in cluster.process.log():
                problems.append(f"kfleet crashed on {cluster.name}: see {cluster.process.log_file}")
            if "restored from a backup" in cluster.process.log():
                problems.append(f"kfleet on {cluster.name} saw a restore that never happened")
            leases = await cluster.client.list(LEASE, keys.SYSTEM_NAMESPACE)
            if any(read_stamps(lease).restored for lease in leases):
                problems.append(f"a restore of {cluster.name} was recorded, but never happened")
        unrecorded, usage = await check_records(fleet, NAMESPACE, submissions)
        problems += unrecorded
        if fleet.archive.unasked_exits or "crashed" in fleet.archive.log():
            problems.append(f"the archive crashed: see {fleet.archive.log_file}")
        if problems:
            raise ChaosFailedError("\n".join(problems))

        history = fleet.history
        moved = sum(len(history.clusters(NAMESPACE, each.name)) > 1 for each in submissions)
        overlapped = {first.job for first, _ in history.overlaps(NAMESPACE)}
        repeated = sum(repeated_successes(each, history, NAMESPACE) for each in submissions)
        return [
            Figure("Jobs with a true result", sum(bool(each.results) for each in submissions)),
            Figure(
                "  Spread arrays among them",
                sum(each.spread and bool(each.results) for each in submissions),
            ),
            Figure("Jobs deleted before their end", sum(not each.results for each in submissions)),
            Figure("Jobs that had pods in more than one attempt", moved),
            Figure("Jobs that an administrator released", len(faults.released)),
            Figure("Released or `requeue` Jobs that overlapped", len(overlapped)),
            Figure("Pods that repeated work which was never reported", repeated),
            *usage,
            *(Figure(f"  {fault}", times) for fault, times in sorted(faults.counts.items())),
            Figure("The manager's memory at the end", memory[1], "MiB"),
            Figure("Its growth over the last quarter", memory[1] / memory[0], "x", at_most=1.1),
            Figure("Time", time.monotonic() - start, "s"),
        ]


def _note_counted(counted, _, new):
    if new:
        counted.update((new.uid, index) for index in completed_of(new.load()))


async def _play(fleet, seed, users, faults, counted):
    """Returns the manager's memory after three quarters of the Jobs, and at the end."""
    watcher = Cluster(fleet.manager.client)
    watcher.watch(JOB, namespace=NAMESPACE).on_change(users.observe)
    on_workers = [Cluster(worker.client) for worker in fleet.workers.values()]
    for worker in on_workers:
        chunks = worker.watch(JOB, namespace=NAMESPACE, labels=keys.ARRAY_UID)
        chunks.on_change(partial(_note_counted, counted))
    watching = asyncio.gather(*(cluster.run() for cluster in (watcher, *on_workers)))
    following = asyncio.gather(*map(users.follow, users.submissions.values()))
    afflicting = asyncio.gather(
        *(
            faults.afflict(each, random.Random(f"{seed} {each.name}"), each is fleet.manager)
            for each in fleet.members
        ),
        faults.afflict_the_archive(random.Random(f"{seed} archive")),
    )
    try:
        await _until_submitted(users, 0.55)
        faults.spare_the_manager = True
        await _until_submitted(users, 0.75)
        before = fleet.manager.process.memory_mib()
        await _until_submitted(users, 1)
        faults.over.set()
        await afflicting
        await asyncio.wait([following], timeout=_SETTLING_SECONDS)
        return before, fleet.manager.process.memory_mib()
    finally:
        await cancel(watching, following, afflicting)


async def _until_submitted(users, share):
    while (before := users.submitted) < share * len(users.submissions):
        await eventually(
            lambda: users.submitted,
            before.__lt__,
            timeout=_STALLED_SECONDS,
            what="any Job to end, and make room for another",
        )


async def _leftovers(fleet):
    async def remaining():
        found = [
            (cluster.name, kind, obj)
            for cluster in fleet.members
            for kind in (WORKLOAD, JOB, POD)
            for obj in await cluster.client.list(kind, NAMESPACE)
        ]
        owed = await fleet.manager.client.list(
            pending_cleanup.PENDING_CLEANUP, keys.SYSTEM_NAMESPACE, labels=pending_cleanup.LABEL
        )
        return found + [("manager", pending_cleanup.PENDING_CLEANUP, obj) for obj in owed]

    with suppress(NeverHappenedError):
        await eventually(remaining, lambda found: not found, timeout=45)
    return [
        f"left on {cluster}: {kind.name} {key_of(obj)[1]} {describe(obj)[:1500]}"
        for cluster, kind, obj in await remaining()
    ]
