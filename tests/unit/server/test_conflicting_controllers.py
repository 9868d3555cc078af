import pytest

from dispatcher.api.formats.times import format_micro_time, format_time
from dispatcher.server.conflicting_controllers import conflict_from_lease, kueue_wrote_status

NOW = 1_800_000_000.0
KUEUE = "c1f6bfd2.kueue.x-k8s.io"


def conflict(name, *, holder="someone", age=1, admits=True):
    renewed = format_micro_time(NOW - age)
    spec = {"holderIdentity": holder, "leaseDurationSeconds": 15, "renewTime": renewed}
    lease = {"metadata": {"name": name}, "spec": spec}
    return conflict_from_lease(
        lease, own_lease="kfleet-manager", kueue_lease=KUEUE if admits else None, now=NOW
    )


def test_a_conflict_is_named_with_the_setting_that_mends_it():
    assert "--no-admission" in conflict(KUEUE)
    assert "another kfleet" in conflict("kfleet-agent")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        (KUEUE, {"holder": ""}),
        (KUEUE, {"age": 16}),
        (KUEUE, {"admits": False}),
        ("kfleet-manager", {}),
        ("kfleet-fence-1234", {}),
        ("kfleet-heartbeat", {}),
    ],
)
def test_a_lease_that_is_ours_welcome_or_over_is_no_conflict(name, options):
    assert conflict(name, **options) == ""


@pytest.mark.parametrize(
    ("manager", "age", "expected"), [("kueue", 0, True), ("kueue", 60, False), ("kfleet", 0, False)]
)
def test_only_kueues_writes_since_we_began_to_lead_count(manager, age, expected):
    entry = {"manager": manager, "subresource": "status", "time": format_time(NOW - age)}
    assert kueue_wrote_status({"metadata": {"managedFields": [entry]}}, NOW + 0.5) is expected
