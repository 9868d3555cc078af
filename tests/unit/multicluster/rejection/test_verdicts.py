import pytest

from dispatcher.api import keys
from dispatcher.multicluster.core.view import Fault
from dispatcher.multicluster.rejection.verdicts import Rejection, deactivate, read_rejection


def test_a_rejection_is_read_as_it_was_written():
    rejection = Rejection(Fault("PodsForbidden", "no pods here"), never_started=True)
    metadata = {"namespace": "team", "name": "a", "resourceVersion": "1"}
    [write] = deactivate({"metadata": metadata, "spec": {}}, rejection)
    assert read_rejection(write.patch, None) == rejection


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        "{}",
        '{"reason": "A", "message": "b"}',
        '{"reason": null, "message": "b", "neverStarted": true}',
    ],
)
def test_a_malformed_rejection_counts_as_absent(text):
    workload = {"metadata": {"annotations": {keys.REJECTED: text}}, "spec": {"active": False}}
    assert read_rejection(workload, None) is None
