"""Other tests' verdicts rest on these judges, so each must be able to say no."""

import math

import pytest

from kfleet.sandbox.fake_kubelet.history import History, PodRun


def history_of(*runs):
    history = History()
    for job_uid, start, end, index, outcome in runs:
        identity = ("worker", "team", "pod", "pod-uid", "job", job_uid, index)
        history.add(PodRun(*identity, {}, {}, print, start, end, outcome))
    return history


@pytest.mark.parametrize(
    ("second", "once"),
    [
        (("a", 0, 1, 1, "succeeded"), True),
        (("a", 0, 1, 0, "succeeded"), False),
        (("b", 2, 3, 1, "succeeded"), False),
        (("a", 0, 1, 1, "stopped"), False),
    ],
)
def test_running_once_means_one_job_object_and_each_index_succeeding_once(second, once):
    history = history_of(("a", 0, 1, 0, "succeeded"), second)
    assert history.ran_once("team", "job", pods=2) is once
    assert not history.ran_once("team", "job", pods=1)


@pytest.mark.parametrize(
    ("job_uid", "start", "overlaps"), [("a", 1, 0), ("b", 1, 1), ("b", 2, 0), ("b", -1, 1)]
)
def test_only_pods_of_two_job_objects_alive_together_overlap(job_uid, start, overlaps):
    history = history_of(("a", 0, 2, None, "stopped"), (job_uid, start, math.inf, None, "running"))
    assert len(history.overlaps()) == overlaps
