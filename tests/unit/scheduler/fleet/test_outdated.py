"""What the forecast knows of a job or a worker must end when it is no longer true."""

from tests.unit.scheduler.cluster import BY_PRIORITY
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
