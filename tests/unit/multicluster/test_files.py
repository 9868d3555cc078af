"""A job with files waits for the archive, avoids a worker without rights, and fails only late."""

import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.conditions import find_condition
from dispatcher.api.formats.times import format_time
from dispatcher.api.metadata.files import OUT_CONTAINER
from dispatcher.multicluster.core.steps import CheckRights, RecordFileRights
from dispatcher.multicluster.files.outputs import count_unstored, report_name
from tests.unit.multicluster.fleet import THREE, Fleet

OUTPUTS = {keys.OUTPUTS: "results"}
DOWN = "the archive is not available: it does not answer"
HOUR = 3600


class FileFleet(Fleet):
    def __init__(self, job=OUTPUTS, withholding=()):
        self.withholding, self.questions = withholding, 0
        super().__init__(job)

    def perform(self, site, steps):
        for step in steps:
            if isinstance(step, CheckRights):
                self.questions += 1
                denied = step.rights[1:2] if site.name in self.withholding else ()
                self.perform(site, step.then(list(denied)))
            elif isinstance(step, RecordFileRights):
                step.apply(self.view)
            else:
                super().perform(site, [step])

    def end_command(self):
        """The job runs on w1, where its command has ended and its sidecar has not."""
        self.start_on("w1")
        status = {"active": 1, "ready": 1, "startTime": format_time(self.now)}
        for change in (status, {"ready": 0}):
            self.workers["w1"].patch(
                kinds.JOB, self.key[0], "a", {"status": change}, subresource="status"
            )
            self.after(1)
        ended = {"terminated": {"exitCode": 0, "finishedAt": "2000-01-01T00:00:00Z"}}
        states = {"main": ended, OUT_CONTAINER: {"running": {}}}
        pod = {
            "metadata": {"name": "a-1", "uid": "pod"},
            "spec": {"restartPolicy": "Never", "containers": [{"name": name} for name in states]},
            "status": {
                "phase": "Running",
                "containerStatuses": [{"name": n, "state": state} for n, state in states.items()],
            },
        }
        self.workers["w1"].listed[kinds.POD] = [pod]
        self.after(6)

    @property
    def failure(self):
        return find_condition(self.manager.get(kinds.JOB, self.key[0], "a"), "Failed")

    @property
    def unstored(self):
        return count_unstored(self.view, self.view.workers["w1"], self.now)


@pytest.mark.parametrize("job", [OUTPUTS, {}])
def test_only_a_job_with_files_waits_for_the_archive_or_asks_about_rights(job):
    fleet = FileFleet(job)
    fleet.view.archive_problem = DOWN
    assert fleet.after() == ([] if job else list(THREE))
    assert (DOWN in fleet.check["message"]) == fleet.placement.parked == bool(job)
    assert fleet.questions == 0


def test_a_worker_that_lacks_a_right_is_passed_over_with_the_command_that_grants_it():
    fleet = FileFleet(withholding=("w1",))
    assert fleet.after() == ["w2", "w3"]
    assert not fleet.workers["w1"].all(kinds.WORKLOAD)
    assert "may not get pods/exec" in fleet.placement.rejections["w1"]
    assert "kfleet cluster add w1 --context" in fleet.placement.rejections["w1"]


def test_outputs_wait_for_a_day_and_then_the_job_fails_and_is_not_run_again():
    fleet = FileFleet()
    fleet.end_command()
    assert "its outputs are being stored" in fleet.check["message"]
    assert fleet.unstored == 0

    fleet.view.archive_problem = DOWN
    fleet.after(23 * HOUR)
    assert f"cannot be stored: {DOWN}" in fleet.check["message"]
    assert (fleet.failure, fleet.unstored) == (None, 1)

    assert fleet.after(HOUR + 1) == []
    assert fleet.failure["reason"] == "OutputsNotStored" and DOWN in fleet.failure["message"]
    assert fleet.after(HOUR) == []
    assert not any(site.all(kinds.JOB) for site in fleet.workers.values())


def test_the_archives_own_reason_is_shown_and_a_copy_under_way_gets_more_time():
    fleet = FileFleet()
    fleet.end_command()
    name = report_name(fleet.workload["metadata"]["uid"])
    fleet.manager.put(kinds.EVENT, name, message="it is full", lastTimestamp=format_time(fleet.now))

    fleet.after(61)
    assert "cannot be stored: it is full" in fleet.check["message"]
    assert fleet.unstored == 1

    fleet.after(600)
    fleet.after(30 * HOUR)
    assert fleet.failure is None
    fleet.after(18 * HOUR)
    assert "has not finished copying" in fleet.failure["message"]


def test_a_worker_that_returns_after_days_is_given_time_to_hand_over_the_outputs():
    fleet = FileFleet()
    fleet.annotate(kinds.JOB, "a", {keys.ON_WORKER_LOSS: "wait"})
    fleet.end_command()
    fleet.set_health("w1", "lost")
    fleet.after(100 * HOUR)
    fleet.set_health("w1", "healthy")
    fleet.after(HOUR - 1)
    assert fleet.failure is None
