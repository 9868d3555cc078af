"""Jobs that wait for an administrator's release."""

from collections import Counter
from collections.abc import Iterator

from dispatcher.api.objects import Json
from kfleet.client.admin.doctor.facts import Code, Fault
from kfleet.client.admin.workers.releasing import count_jobs, of_unknown_fate, select


def judge_held_jobs(workloads: list[Json]) -> Iterator[Fault]:
    lost = select(workloads, lambda placement: placement.phase == "WorkerLost")
    by_worker = Counter(each.placement.winner.worker for each in lost if each.placement.winner)
    for worker, count in sorted(by_worker.items()):
        yield Fault(
            Code.JOBS_ON_LOST_WORKER,
            f"worker {worker} is lost with {count_jobs(count)} on it",
            f"Bring it back. If its pods are known to be gone: kfleet cluster lost {worker}",
        )
    if held := select(workloads, of_unknown_fate):
        yield Fault(
            Code.JOBS_HELD_AFTER_RESTORE,
            f"a restore from a backup has left the fate of {count_jobs(len(held))} unknown",
            "Delete those that have run already, and release the others: kfleet cluster restored",
        )
