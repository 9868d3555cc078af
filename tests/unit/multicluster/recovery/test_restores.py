"""Restores and jobs that were never sent, one decision at a time."""

import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.objects import annotations_of
from dispatcher.api.placement import AFTER_RESTORE
from dispatcher.multicluster.core.steps import CancelSending, MarkUnsent
from dispatcher.multicluster.recovery import restore_detection
from dispatcher.multicluster.recovery.restore_detection import MANAGER_LEASE, Stamps, read_stamps
from tests.unit.multicluster.fleet import Fleet

SYSTEM = keys.SYSTEM_NAMESPACE


class Restorable(Fleet):
    def refresh(self):
        self.manager.objects.setdefault(kinds.LEASE, {})
        self._versions.clear()
        super().refresh()

    def stamp(self):
        """Enough turns for a stamp to reach the workers, and for the manager to list them."""
        for _ in range(3):
            self.now += 1
            self.refresh()
            steps = restore_detection.decide_manager_stamp(self.view, MANAGER_LEASE, self.now)
            self.perform(self.manager, steps)
            for name, site in self.workers.items():
                self.refresh()
                self.perform(site, restore_detection.decide_worker_stamp(self.view, name, self.now))
        self.refresh()

    def save(self, site):
        self.stamp()
        saved = {kind: dict(objects) for kind, objects in site.objects.items()}
        self.view.last_change = f"after {site.version}"

        def restore():
            self.stamp()
            site.objects.clear()
            site.objects.update(saved)
            self.new_leader()

        return restore

    def new_leader(self):
        self.now += 10
        self.view.leading_since, self.view.last_change = self.now, ""
        self.view.unsent.clear()
        for worker in self.view.workers.values():
            worker.attempts.clear()

    def finish_on(self, worker):
        endings = [{"type": name, "status": "True"} for name in ("SuccessCriteriaMet", "Complete")]
        time = "2027-01-15T08:10:00Z"
        status = {"succeeded": 1, "startTime": time, "completionTime": time, "conditions": endings}
        patch = {"status": status}
        self.workers[worker].patch(kinds.JOB, self.key[0], "a", patch, subresource="status")

    def clear(self, worker):
        for kind in (kinds.JOB, kinds.WORKLOAD):
            self.workers[worker].objects[kind].clear()

    def perform(self, site, steps):
        for step in steps:
            if isinstance(step, MarkUnsent | CancelSending):
                step.apply(self.view)
        super().perform(site, steps)

    @property
    def job(self):
        return self.manager.get(kinds.JOB, self.key[0], "a")


def test_no_restore_is_seen_across_changes_of_leader_and_a_worker_that_was_away():
    fleet = Restorable()
    fleet.stamp()
    fleet.set_health("w1", "lost")
    for _ in range(12):
        fleet.new_leader()
        fleet.stamp()
    fleet.set_health("w1", "healthy")
    fleet.stamp()
    leases = [each for site in fleet.workers.values() for each in site.all(kinds.LEASE)]
    assert [read_stamps(each).restored for each in leases] == [0, 0, 0]
    assert restore_detection.manager_restore(fleet.view) == 0


def test_an_idle_fleet_writes_no_stamps():
    fleet = Restorable()
    fleet.stamp()
    sites = [fleet.manager, *fleet.workers.values()]
    before = [site.version for site in sites]
    fleet.stamp()
    assert [site.version for site in sites] == before


def test_a_worker_that_returns_late_still_shows_the_managers_restore_and_only_once():
    fleet = Restorable()
    fleet.save(fleet.manager)()
    hidden = {name: site.objects.pop(kinds.LEASE) for name, site in fleet.workers.items()}
    for name in hidden:
        fleet.set_health(name, "lost")
    fleet.stamp()
    assert restore_detection.manager_restore(fleet.view) == 0

    seen = set()
    for name, leases in hidden.items():
        fleet.workers[name].objects[kinds.LEASE] = leases
        fleet.set_health(name, "healthy")
        fleet.stamp()
        seen.add(restore_detection.manager_restore(fleet.view))
    assert len(seen) == 1 and 0 not in seen


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        "{}",
        '{"stamp": "soon"}',
        '{"stamp": 1, "restored": null}',
        '{"stamp": 1, "gaps": [1]}',
        '{"stamp": 1, "gaps": [[1]]}',
        '{"stamp": 1, "gaps": [[1, {}]]}',
        '{"stamp": 1, "workers": []}',
        '{"stamp": 1, "workers": {"w1": null}}',
    ],
)
def test_a_lease_that_cannot_be_read_counts_as_absent(text):
    assert read_stamps({"metadata": {"annotations": {"kfleet.io/history": text}}}) == Stamps()


def test_a_second_replica_does_not_record_the_same_restore_again():
    fleet = Restorable()
    fleet.stamp()

    def witness(now):
        live = fleet.manager.get(kinds.LEASE, SYSTEM, MANAGER_LEASE)
        return restore_detection.record_witnessed_restore(fleet.view, live, now)

    fleet.perform(fleet.manager, [witness(fleet.now + 5)])
    assert witness(fleet.now + 600) is None


@pytest.mark.parametrize("is_paused", [False, True])
def test_a_job_that_waits_in_the_snapshot_gets_the_result_that_its_worker_holds(is_paused):
    fleet = Restorable()
    fleet.settle()
    restore = fleet.save(fleet.manager)
    fleet.start_on("w1")
    fleet.finish_on("w1")
    fleet.workers["w1"].objects[kinds.WORKLOAD].clear()
    restore()
    fleet.manager.patch(kinds.WORKLOAD, *fleet.key, {"spec": {"active": not is_paused}})
    fleet.settle()
    assert fleet.job["status"]["succeeded"] == 1
    assert annotations_of(fleet.job)[keys.CLUSTER] == "w1"


def test_a_job_that_no_worker_has_is_held_until_it_is_released():
    fleet = Restorable()
    fleet.settle()
    restore = fleet.save(fleet.manager)
    restore()
    fleet.admit("w1")
    fleet.settle()
    assert fleet.placement.winner is None, "it must wait until the evidence is recorded"
    fleet.stamp()
    fleet.settle()
    assert fleet.placement.is_held_after_restore and fleet.placement.phase == "Parked"
    assert "kfleet cluster restored" in fleet.check["message"]

    fleet.annotate(kinds.WORKLOAD, fleet.key[1], {keys.RELEASE: AFTER_RESTORE})
    fleet.race_again()
    assert keys.RELEASE not in annotations_of(fleet.workload)
    assert fleet.run_on("w2")


def test_a_job_is_not_held_while_a_worker_that_may_have_it_is_still_connecting():
    fleet = Restorable()
    fleet.settle()
    fleet.save(fleet.manager)()
    fleet.stamp()
    fleet.set_health("w3", "connecting")
    assert fleet.after() == [] and not fleet.placement.is_held_after_restore
    fleet.set_health("w3", "lost")
    assert fleet.after() == [] and fleet.placement.is_held_after_restore


def test_after_a_restore_even_requeue_waits_for_a_lost_worker():
    fleet = Restorable({keys.ON_WORKER_LOSS: "requeue"})
    fleet.start_on("w1")
    fleet.save(fleet.manager)()
    fleet.set_health("w1", "lost")
    fleet.stamp()
    fleet.settle(0)
    assert fleet.after(10_000) == []
    assert "was restored from a backup" in fleet.check["message"]


def test_a_job_that_a_restored_worker_has_lost_is_not_sent_again():
    fleet = Restorable()
    fleet.settle()
    fleet.admit("w1")
    restore = fleet.save(fleet.workers["w1"])
    fleet.settle()
    assert fleet.job_on("w1")
    restore()
    fleet.settle()
    assert "Checking whether worker w1 was restored" in fleet.check["message"]
    fleet.stamp()
    fleet.settle()
    assert fleet.job_on("w1") is None
    assert fleet.placement.is_held_after_restore and fleet.placement.unknown_fate == "worker w1"


@pytest.mark.parametrize("manager_too", [False, True])
def test_a_deleted_job_that_comes_back_is_stopped_unless_the_manager_may_have_forgotten_it(
    manager_too,
):
    fleet = Restorable()
    fleet.start_on("w1")
    restore_worker = fleet.save(fleet.workers["w1"])
    fleet.clear("w1")
    for kind in (kinds.JOB, kinds.WORKLOAD):
        fleet.manager.objects[kind].clear()
    restore_worker()
    if manager_too:
        fleet.save(fleet.manager)()
    fleet.stamp()
    fleet.settle()
    assert (fleet.job_on("w1") is not None) == manager_too


def placed_but_not_sent():
    fleet = Restorable({keys.ON_WORKER_LOSS: "wait"})
    fleet.new_leader()
    fleet.settle()
    fleet.admit("w1")
    fleet.decide_on_manager()
    assert fleet.placement.winner.worker == "w1"
    return fleet


def test_a_job_that_was_never_sent_leaves_its_lost_worker_at_once():
    fleet = placed_but_not_sent()
    fleet.set_health("w1", "lost")
    fleet.settle(0)
    assert (fleet.placement.winner, fleet.placement.unconfirmed) == (None, [])
    assert "before the job was sent" in fleet.check["message"]


def test_a_new_leader_cannot_prove_that_a_job_was_never_sent():
    fleet = placed_but_not_sent()
    fleet.new_leader()
    fleet.set_health("w1", "lost")
    fleet.settle()
    assert fleet.placement.phase == "WorkerLost"


def test_a_new_leader_sends_the_job_only_once_the_old_one_can_no_longer_call_it_unsent():
    fleet = placed_but_not_sent()
    fleet.new_leader()
    fleet.decide_on("w1")
    assert fleet.job_on("w1") is None
    fleet.decide_on_manager()
    fleet.decide_on("w1")
    assert fleet.placement.winner.sender == 0 and fleet.job_on("w1")


def test_a_stamp_may_be_written_as_a_whole_number():
    text = '{"stamp": 3, "gaps": [[1, 2.5]], "workers": {"w1": 3}}'
    stamps = read_stamps({"metadata": {"annotations": {"kfleet.io/history": text}}})
    assert stamps == Stamps(3.0, gaps=[(1.0, 2.5)], workers={"w1": 3.0})
