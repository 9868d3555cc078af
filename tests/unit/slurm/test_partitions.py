import pytest

from kfleet.client.batch.partitions import Partition, PartitionFilter

ROWS = [
    Partition("main", True, True, "gpu", "mixed"),
    Partition("main", True, True, "cpu", "idle"),
    Partition("spare", False, True, "gpu", "mixed"),
]


@pytest.mark.parametrize(
    ("wanted", "shown"),
    [
        (PartitionFilter(), [0, 1, 2]),
        (PartitionFilter(queues=["main"]), [0, 1]),
        (PartitionFilter(queues=["main"], workers=["gpu"]), [0]),
        (PartitionFilter(states=["mix"]), [0, 2]),
        (PartitionFilter(states=["mixed", "down"]), [0, 2]),
    ],
)
def test_a_partition_must_match_every_field_of_the_filter(wanted, shown):
    assert [number for number, row in enumerate(ROWS) if wanted.matches(row)] == shown
