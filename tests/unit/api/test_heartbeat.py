import pytest

from dispatcher.api.reports.heartbeat import HEARTBEAT_INTERVAL, observe


def readings(skew, first_read, stops_at):
    """The time and the beat every two seconds, of a manager that renews until `stops_at`."""
    beat = None
    for second in range(0, 60, 2):
        now = first_read + second
        renewed = min(now, stops_at) // HEARTBEAT_INTERVAL * HEARTBEAT_INTERVAL
        beat = observe(beat, renewed, now + skew, now)
        yield now, beat


@pytest.mark.parametrize("skew", [0, 3, -3, 3600, -3600])
@pytest.mark.parametrize("first_read", [100, 100.7, 101.9])
def test_a_stop_is_noticed_within_ten_seconds_and_never_before_whatever_the_clocks(
    skew, first_read
):
    noticed = next(now for now, beat in readings(skew, first_read, 120) if now >= beat.overdue_at)
    assert 120 < noticed < 130


def test_one_reading_suffices_only_if_the_renewal_is_recent():
    assert observe(None, 100, 101.9, 0).is_recent
    assert not observe(None, 100, 110, 0).is_recent
    assert not observe(None, 100, 50, 0).is_recent
