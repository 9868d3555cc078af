from fractions import Fraction

import pytest

from dispatcher.api import keys
from dispatcher.api.metadata.public_keys import JOB, check_keys
from dispatcher.api.metadata.values import parse_factor, parse_share, parse_shared_storage


def test_values_are_read_exactly():
    assert [parse_share(text) for text in ("0", "30", "12.5%", "100%")] == [
        0,
        Fraction(3, 10),
        Fraction(1, 8),
        1,
    ]
    assert parse_factor("1.1") == Fraction(11, 10)
    assert parse_shared_storage("data, /mnt/a") == ("data", "/mnt/a")


@pytest.mark.parametrize(
    ("on", "key", "texts"),
    [
        ("ClusterQueue", keys.QUOTA_SHARE, ["", "101", "-1", "1/3", "1e2", "30 %", "9" * 5000]),
        ("MultiKueueConfig", keys.QUOTA_FACTOR, ["0", "1001", "nan", "1,5", "2\n"]),
        ("MultiKueueCluster", keys.SET_UP_QUEUE, ["", "Fleet", "a/b"]),
        (JOB, keys.SERVICE, ["", "a.b", "1st", "a,b", "a" * 64]),
        (JOB, keys.SHARED_STORAGE, ["", "a,,b", "mnt/data", "a," * 64 + "a"]),
        (JOB, keys.LEAVE_STORAGE, ["", "on prem"]),
    ],
)
def test_a_bad_value_is_refused_with_an_example(on, key, texts):
    for text in texts:
        [finding] = check_keys(on, {"metadata": {"annotations": {key: text}}})
        assert not finding.warning
        assert "such as" in finding.message
