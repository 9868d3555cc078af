import pytest

from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.objects import clone
from dispatcher.integrations.batch_job import BatchJob
from dispatcher.integrations.kind import RESUMED

KIND = BatchJob()
EARLY, LATE, NOW = "2026-01-01T00:00:00Z", "2026-01-02T00:00:00Z", 1_800_000_000


def job(status=None, *conditions, **spec):
    status = dict(status or {})
    if conditions:
        status["conditions"] = [{"type": name, "status": "True"} for name in conditions]
    return {"metadata": {}, "spec": {"template": {}, **spec}, "status": status}


def mirrored(local, remote, **offsets):
    KIND.mirror_status(local, remote, offsets, NOW)
    again = clone(local)
    KIND.mirror_status(again, remote, offsets, NOW + 60)
    assert again == local, "a second sync must have nothing to write"
    return local


@pytest.mark.parametrize("interim", ["FailureTarget", "SuccessCriteriaMet"])
def test_a_condition_that_cannot_be_undone_waits_for_the_final_write(interim):
    local = mirrored(job(), job({"startTime": EARLY, "terminating": 1}, interim))
    assert find_condition(local, interim) is None and KIND.has_pods(local)


def test_an_older_workers_ending_is_made_acceptable():
    remote = job({"startTime": EARLY, "completionTime": EARLY, "terminating": 1}, "Complete")
    local = mirrored(job({"startTime": LATE, "active": 1, "ready": 1}), remote)
    assert is_true(local, "SuccessCriteriaMet") and not KIND.has_pods(local)
    assert local["status"]["startTime"] == local["status"]["completionTime"] == LATE


def test_a_suspended_job_gets_no_start_time_as_that_would_freeze_its_template():
    local = mirrored(job(suspend=True), job({"startTime": EARLY, "active": 2, "ready": 3}))
    assert local["status"] == {"active": 2, "ready": 2}


def test_after_a_restart_failures_add_up_and_successes_never_fall():
    local = job({"startTime": EARLY, "succeeded": 5, "failed": 2, "completedIndexes": "0-4"})
    remote = job({"startTime": LATE, "succeeded": 1, "failed": 1, "completedIndexes": "7"})
    assert mirrored(local, remote, failed=2)["status"] == {
        "startTime": EARLY,
        "succeeded": 5,
        "failed": 3,
        "completedIndexes": "7",
    }


def test_a_resumed_job_counts_nothing_twice():
    local = job({"succeeded": 3, "failed": 2, "completedIndexes": "0-2"}, completionMode="Indexed")
    remote = job(suspend=True)
    assert mirrored(clone(local), remote, failed=2) == local
    KIND.resume(remote, KIND.progress(local), NOW)
    assert is_true(remote, RESUMED)
    remote["status"]["uncountedTerminatedPods"] = {"failed": ["one-more"]}
    assert mirrored(local, remote, failed=2)["status"]["failed"] == 3


def test_an_indexed_job_resumes_only_what_its_indexes_bear_out():
    local = job({"succeeded": 9, "completedIndexes": "1,3-5"}, completionMode="Indexed")
    assert KIND.progress(local) == {"succeeded": 4, "completedIndexes": "1,3-5"}


def test_a_manual_selector_travels_and_a_generated_one_does_not():
    def stripped(**spec):
        labels = {"controller-uid": "u", "app": "a"}
        body = job(
            selector={"matchLabels": labels}, template={"metadata": {"labels": labels}}, **spec
        )
        KIND.strip_for_worker(body)
        return body["spec"]

    assert stripped() == {"template": {"metadata": {"labels": {"app": "a"}}}}
    assert stripped(manualSelector=True)["selector"]["matchLabels"]["controller-uid"] == "u"


@pytest.mark.parametrize(
    ("completions", "kept", "succeeded"),
    [(9, "1,3-5,8", 5), (8, "1,3-5", 4), (5, "1,3-4", 3), (4, "1,3", 2), (1, None, None)],
)
def test_a_job_that_was_scaled_down_shows_and_resumes_no_index_past_its_end(
    completions, kept, succeeded
):
    done = {"startTime": EARLY, "succeeded": 5, "completedIndexes": "1,3-5,8"}
    local = job(done, completionMode="Indexed", completions=completions)
    progress = KIND.progress(local)
    assert (progress.get("completedIndexes"), progress.get("succeeded")) == (kept, succeeded)
    assert mirrored(local, job(done))["status"].get("completedIndexes") == kept
