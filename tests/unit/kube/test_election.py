import pytest

from dispatcher.controller.election import ElectionTimers, claim, may_acquire, sight

TIMERS = ElectionTimers()
HELD = claim({}, "a", TIMERS, 0.0)


def test_a_lease_expires_on_the_observers_clock_whatever_its_record_says():
    seen = sight(sight(None, HELD, 1000.0), dict(HELD), 1010.0)
    assert not may_acquire(seen, "b", 1014.9)
    assert may_acquire(seen, "b", 1015.0)


def test_each_renewal_starts_the_wait_again():
    seen = sight(sight(None, HELD, 0.0), claim(HELD, "a", TIMERS, 2.0), 14.0)
    assert not may_acquire(seen, "b", 28.0)


def test_a_released_lease_is_free_at_once():
    assert may_acquire(sight(None, HELD | {"holderIdentity": ""}, 0.0), "b", 0.0)


def test_only_a_new_holder_counts_as_a_transition():
    assert HELD["renewTime"] == "1970-01-01T00:00:00.000000Z"
    assert [claim(HELD, holder, TIMERS, 9.0)["leaseTransitions"] for holder in "ab"] == [0, 1]


@pytest.mark.parametrize("timers", [(10, 10, 2), (15, 2, 2), (15, 10, 0)])
def test_timers_that_would_allow_two_leaders_are_refused(timers):
    with pytest.raises(ValueError, match="leaseDuration"):
        ElectionTimers(*timers)
