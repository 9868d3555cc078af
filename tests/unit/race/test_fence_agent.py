"""A restarted agent does not get a fresh duration."""

import pytest

from dispatcher.api import keys
from dispatcher.api.actions import Wake
from dispatcher.api.kinds import LEASE
from dispatcher.api.store import ClusterView, Stored
from dispatcher.race.fence import CLOSED, lease_name
from dispatcher.race.fence_agent import FenceView, decide_fence, decide_heartbeat, observe_lease

NOW, DURATION, PROBATION = 1_700_000_000.0, 400, 10


def lease(renewal):
    labels = {keys.MANAGER_ID: "m", keys.FENCE_EPOCH: "1"}
    metadata = {"namespace": keys.SYSTEM_NAMESPACE, "name": lease_name("m"), "labels": labels}
    return {"metadata": metadata, "spec": {"leaseDurationSeconds": DURATION, "renewTime": renewal}}


def agent_that_finds(*leases):
    view = FenceView(ClusterView(), ())
    for each in leases:
        each["metadata"] |= {"uid": "u", "resourceVersion": "1"}
        view.cluster.store(LEASE).put(Stored(each))
        observe_lease(view, None, each)
    return view


def last_heartbeat():
    """Of an agent that has seen the renewal "second" at `NOW`."""
    view = agent_that_finds(lease("second"))
    observe_lease(view, lease("first"), lease("second"))
    return decide_heartbeat(view, NOW)[0].body


@pytest.mark.parametrize(
    ("renewal", "away", "left"),
    [
        ("second", 100, DURATION - 100),
        ("second", DURATION - 1, 1),
        ("third", 100, DURATION - 100),
        ("third", DURATION + 100, PROBATION),
        ("second", -3600, PROBATION),
    ],
)
def test_a_restarted_agent_carries_on_from_the_deadline_that_it_saved(renewal, away, left):
    view = agent_that_finds(lease(renewal), last_heartbeat())
    assert decide_fence(view, "m", NOW + away) == [Wake(left)]


def test_a_lease_that_lapsed_while_the_agent_was_away_is_closed_at_once():
    view = agent_that_finds(lease("second"), last_heartbeat())
    [closing] = decide_fence(view, "m", NOW + DURATION)
    assert CLOSED in closing.patch["metadata"]["annotations"]
    assert closing.patch["metadata"]["resourceVersion"] == "1"


def test_an_agent_that_cannot_tell_fences_unless_it_soon_sees_a_renewal():
    view = agent_that_finds(lease("first"))
    view.uptime = PROBATION
    [closing] = decide_fence(view, "m", NOW)
    assert CLOSED in closing.patch["metadata"]["annotations"]
    observe_lease(view, lease("first"), lease("second"))
    assert decide_fence(view, "m", NOW) == [Wake(DURATION)]
