"""The flags that set a queue's times, and what `describe`, `sinfo` and `scontrol` show of them."""

import pytest

from dispatcher.api import keys
from dispatcher.api.metadata.time_limits import QueueTimeLimits
from dispatcher.api.objects import annotations_of
from kfleet.client.admin.objects.building import QueuePolicy, QueueQuota, build_cluster_queue
from kfleet.client.admin.queue_times import QueueTimes, describe_times
from kfleet.client.batch.partitions import Partition
from kfleet.client.errors import KfleetError
from kfleet.slurm import formats
from kfleet.slurm.partition_fields import FIELDS, describe_partition


def queue_with(*times):
    return build_cluster_queue("q", QueuePolicy(times=QueueTimes(*times)), QueueQuota())


def test_a_time_is_set_kept_or_removed():
    queue = queue_with("10m", "1h", "48h")
    QueueTimes(default="none", maximum="90m").edit_queue(queue)
    assert annotations_of(queue) == {keys.MIN_RUN_TIME: "10m", keys.MAX_TIME_LIMIT: "90m"}
    assert describe_times(queue) == {
        "Minimum run time": "10m",
        "Default time limit": "1h30m",
        "Maximum time limit": "1h30m",
    }


@pytest.mark.parametrize(
    ("times", "words"),
    [
        (("soon",), "--min-run-time"),
        (("", "0"), "--default-time"),
        (("", "", "2d"), "--max-time"),
        (("", "2h", "1h"), "2h, would be above the maximum, 1h"),
    ],
)
def test_a_bad_time_is_a_usage_error(times, words):
    with pytest.raises(KfleetError, match=words):
        queue_with(*times)


@pytest.mark.parametrize(
    ("limits", "sinfo", "scontrol"),
    [
        (QueueTimeLimits(), "infinite n/a", "DefaultTime=NONE MaxTime=UNLIMITED"),
        (QueueTimeLimits(1800, 172800), "2-00:00:00 30:00", "=00:30:00 MaxTime=2-00:00:00"),
        (None, "n/a n/a", "DefaultTime=n/a MaxTime=n/a"),
    ],
)
def test_a_partition_shows_its_limits_as_slurm_does(limits, sinfo, scontrol):
    row = Partition("main", True, True, limits=limits)
    assert list(formats.lines(formats.parse_letters(FIELDS, "%l %L"), [row], header=False)) == [
        sinfo
    ]
    assert scontrol in " ".join(describe_partition([row]))
