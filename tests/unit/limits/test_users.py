import random
from collections import Counter

import pytest

from dispatcher.api.metadata.user_limits import parse_max_running, parse_max_waiting
from dispatcher.api.reasons import Code
from tests.unit.limits.world import Limited


def test_a_user_at_the_limit_waits_and_another_passes_even_in_a_strict_queue():
    world = Limited(queueingStrategy="StrictFIFO")
    world.limit_users("cpu=2")
    for name in "abc":
        world.job(name)
    world.job("d", user="bo")
    assert world.running() == {"a", "b", "d"}
    assert world.causes("c") == [Code.USER_LIMIT]
    world.finish("a")
    assert world.running() == {"b", "c", "d"}


def test_a_limit_that_is_set_later_counts_what_runs_already():
    world = Limited()
    world.job("a", cpus=2)
    world.settle()
    world.limit_users("cpu=2")
    world.job("b")
    assert world.running() == {"a"}
    world.limit_users("cpu=3")
    assert world.running() == {"a", "b"}


def test_a_job_above_the_whole_limit_says_so():
    world = Limited()
    world.limit_users("cpu=2")
    world.job("a", cpus=3)
    assert world.causes("a") == [Code.EXCEEDS_USER_LIMIT]


def test_an_array_runs_as_wide_as_the_limit_allows():
    world = Limited()
    world.limit_users("cpu=5")
    world.job("one", cpus=2)
    world.job("array", pods=50)
    [pod_set] = world.get("array")["spec"]["podSets"]
    world.edit("array", spec={"podSets": [pod_set | {"minCount": 1}]})
    assert world.running() == {"one", "array"}
    assert world.get("array")["status"]["admission"]["podSetAssignments"][0]["count"] == 3


def test_the_end_of_one_job_does_not_rewrite_the_reasons_of_a_whole_backlog():
    world = Limited()
    world.limit_users("cpu=1")
    for number in range(200):
        world.job(f"j{number:03}")
    world.settle()
    world.finish("j000")
    assert len(world.settle()) <= 2


def test_a_limit_that_cannot_be_read_admits_nothing_and_names_itself():
    world = Limited()
    world.limit_users("cpu=lots")
    world.job("a")
    assert world.running() == set()
    assert "kfleet.io/user-max-running" in world.reason("a")


@pytest.mark.parametrize("seed", range(30))
def test_no_user_ever_runs_more_than_the_limit_and_no_job_that_fits_waits(seed):
    chance, world, jobs = random.Random(seed), Limited(1000), {}
    world.limit_users("cpu=4")
    for step in range(50):
        running = world.running()
        held = Counter()
        for name in running:
            held[jobs[name][0]] += jobs[name][1]
        assert max(held.values(), default=0) <= 4
        assert all(
            held[user] + cpus > 4 for name, (user, cpus) in jobs.items() if name not in running
        )
        if running and chance.random() < 0.4:
            del jobs[name := chance.choice(sorted(running))]
            chance.choice((world.finish, world.delete))(name)
        elif chance.random() < 0.1:
            world.restart()
        else:
            user, cpus = jobs[f"j{step}"] = chance.choice("abc"), chance.randint(1, 3)
            world.job(f"j{step}", cpus, user=user, priority=chance.randint(0, 2))


@pytest.mark.parametrize("text", ["", "cpu", "cpu=-1", "gpu=1", "cpu=1,cpu=2", "=1", "cpu=1;x=2"])
def test_a_malformed_limit_is_refused_with_an_example(text):
    with pytest.raises(ValueError, match=r"such as"):
        parse_max_running(text)
    with pytest.raises(ValueError, match=r"such as"):
        parse_max_waiting(text)
