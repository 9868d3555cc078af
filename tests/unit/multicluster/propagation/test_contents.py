import pytest

from dispatcher.api.kinds import SERVICE
from dispatcher.multicluster.propagation.contents import remote_content, service_snapshot


def test_a_service_is_rebuilt_from_its_snapshot_to_select_one_attempts_pods():
    spec = {"selector": {"app": "a", "controller-uid": "u"}, "ports": [{"port": 80, "nodePort": 1}]}
    content = remote_content(SERVICE, service_snapshot({"spec": spec}), {"attempt": "2"})
    assert content["spec"] == {
        "clusterIP": "None",
        "selector": {"app": "a", "attempt": "2"},
        "ports": [{"port": 80}],
        "publishNotReadyAddresses": False,
    }


@pytest.mark.parametrize(
    "text",
    [
        None,
        "{",
        "[]",
        "{}",
        '{"spec": null}',
        '{"spec": {}}',
        '{"spec": {"selector": []}}',
        '{"spec": {"selector": {"app": 1}}}',
        '{"spec": {"selector": {}, "ports": [80]}}',
    ],
)
def test_a_damaged_snapshot_of_a_service_gives_nothing_to_create(text):
    snapshot = {} if text is None else {"data": {"service.json": text}}
    assert remote_content(SERVICE, snapshot, {}) is None
