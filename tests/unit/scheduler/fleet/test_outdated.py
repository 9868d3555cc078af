"""What the forecast knows of a job or a worker must end when it is no longer true."""

from dispatcher.scheduler.fleet.model import Options
from dispatcher.scheduler.model import PodSet
from tests.unit.scheduler.cluster import BY_PRIORITY, key
from tests.unit.scheduler.fleet.fleet import Fleet, team


def test_a_worker_that_admits_a_job_it_had_declined_is_trusted_again():
    fleet = Fleet({"w": 2}, team("a", 8, preemption=BY_PRIORITY))
    fleet.declining.add("w")
    fleet.submit("low", "a", 2)
    fleet.wait(10)
    fleet.declining.clear()
    fleet.wait(10)
    assert fleet.placed == {"low": "w"}
    fleet.submit("high", "a", 2, priority=9)
    fleet.wait(60)
    assert fleet.placed == {"high": "w"}


class NoLargeDomain(Fleet):
    """Its workers decline the job named `large`, whatever quota is free."""

    def size(self, name):
        return 1000 if name == "large" else super().size(name)


def test_room_is_not_held_for_ever_for_a_job_that_the_worker_declines():
    fleet = NoLargeDomain({"w": 8}, team("a", 100))
    fleet.submit("large", "a", 6)
    fleet.wait(10)
    fleet.submit("brief", "a", 1)
    fleet.finish("brief")
    fleet.submit("medium", "a", 3)
    fleet.wait(60)
    assert fleet.placed == {"medium": "w"}


def test_a_job_that_is_no_longer_dispatched_gives_up_its_booking():
    fleet = Fleet({"w": 2}, team("a", 8))
    fleet.add("job", "a", 2)
    fleet.cycle()
    assert fleet.forecast.booked_worker(key("job")) == "w"
    fleet.edit("job", fleet_job=None)
    assert (fleet.forecast.workers["w"].bookings, fleet.forecast.unbooked) == ({}, {})


def test_a_removed_worker_is_forgotten_once_its_last_job_has_gone():
    fleet = Fleet({"w1": 2, "w2": 2}, team("a", 8))
    fleet.fill("a", "w2", "job")
    del fleet.sizes["w2"]
    fleet.forecast.remove_worker("w2")
    fleet.wait(10)
    assert fleet.forecast.booked_worker(key("job")) == "w2"
    fleet.finish("job")
    fleet.wait(10)
    assert list(fleet.forecast.workers) == ["w1"]


def test_a_worker_that_reconnects_again_and_again_keeps_no_old_queues():
    fleet = Fleet({"w": 4}, team("a", 8))
    fleet.tenants["w"] = 1
    fleet.submit("job", "a", 1)
    for _ in range(20):
        fleet.hidden ^= {"w"}
        fleet.submit("brief", "a", 1)
        fleet.finish("brief")
        fleet.wait(10)
    worker = fleet.forecast.workers["w"]
    tables = worker._tenants, worker._maybe_unreported, worker._maybe_still_reported
    assert {counter.node for table in tables for counter in table} == {worker.pools["q"]}


class FitChecked(Fleet):
    """Like the real source, it rules out the workers that are too small for the job as asked."""

    def options(self, job, charged, now):
        pod_set = self.workloads[job.name].pod_sets[0]
        least, options = pod_set.min_count or pod_set.count, super().options(job, charged, now)
        return Options(tuple(o for o in options.workers if self.sizes[o.worker] >= least))


def test_a_job_that_may_shrink_does_not_get_the_workers_of_one_that_may_not():
    fleet = FitChecked({"w": 4}, team("a", 100))
    fleet.submit("rigid", "a", 1, pods=8)
    fleet.submit("elastic", "a", pod_sets=[PodSet("main", 8, {"gpu": 1}, min_count=2)])
    assert (fleet.placed, fleet.size("elastic")) == ({"elastic": "w"}, 4)
