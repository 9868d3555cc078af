import pytest

from dispatcher.api import keys
from dispatcher.api.kinds import JOB
from dispatcher.api.objects import annotations_of
from dispatcher.jobframework.job.dependencies import decide
from dispatcher.jobframework.job.holds import read_dependency_state, why_held
from kfleet.sandbox.manifests import build_job
from tests.unit.jobframework.world import World, merged

OK = {"status": {"conditions": [{"type": "Complete", "status": "True"}]}}
FAILED = {"status": {"conditions": [{"type": "Failed", "status": "True"}]}}
CANCELLED = {"metadata": {"annotations": {keys.CANCELLED: "2030-01-01T00:00:00Z"}}}
DELETED = {"metadata": {"deletionTimestamp": "2030-01-01T00:00:00Z"}}


class Chain(World):
    def job_numbered(self, number, *, claim="", read_only=False, **annotations):
        job = build_job(
            "team", f"j{number}", "queue", labels={keys.JOB_NUMBER: str(number)}, suspend=True
        )
        job["metadata"]["annotations"] = {
            f"kfleet.io/{k.replace('_', '-')}": v for k, v in annotations.items()
        }
        job["metadata"]["creationTimestamp"] = "2030-01-01T00:00:00Z"
        if claim:
            pod = job["spec"]["template"]["spec"]
            pod["volumes"] = [{"name": "v", "persistentVolumeClaim": {"claimName": claim}}]
            pod["containers"][0]["volumeMounts"] = [{"name": "v", "readOnly": read_only}]
        self.put(JOB, job)

    def get(self, number):
        return self.view.get(JOB, "team", f"j{number}")

    def change(self, number, patch):
        self.put(JOB, merged(self.get(number), patch))

    def verdict(self, number):
        for _ in range(3):
            for job in self.view.all(JOB):
                self.perform(decide(self.view, job))
        assert not any(decide(self.view, job) for job in self.view.all(JOB))
        return read_dependency_state(self.get(number)).verdict


@pytest.mark.parametrize(
    ("ending", "met"),
    [
        (OK, {"afterok", "afterany"}),
        (FAILED, {"afternotok", "afterany"}),
        (CANCELLED, {"afternotok", "afterany"}),
        (DELETED, {"afternotok", "afterany"}),
        (OK | DELETED, {"afterok", "afterany"}),
    ],
)
@pytest.mark.parametrize("kind", ["afterok", "afterany", "afternotok"])
def test_the_ending_decides_even_if_the_job_is_deleted_unseen(kind, ending, met):
    chain = Chain()
    chain.job_numbered(1)
    chain.job_numbered(2, dependency=f"{kind}:1")
    assert chain.verdict(2) == "waiting"
    assert why_held(chain.get(2)) == f"The job waits for {kind}:1"
    assert chain.get(1)["metadata"]["finalizers"] == [keys.AWAITED_FINALIZER]
    chain.change(1, ending)
    assert chain.verdict(2) == ("met" if kind in met else "never")
    assert ("can never be met" in why_held(chain.get(2))) == (kind not in met)
    assert chain.get(1) is None or not chain.get(1)["metadata"].get("finalizers")


def test_a_result_is_remembered_after_its_job_has_gone():
    chain = Chain()
    chain.job_numbered(1)
    chain.job_numbered(2)
    chain.job_numbered(3, dependency="afterok:1:2")
    chain.change(1, OK)
    assert chain.verdict(3) == "waiting"
    chain.view.store(JOB).remove(("team", "j1"))
    chain.change(2, OK)
    assert chain.verdict(3) == "met"


@pytest.mark.parametrize(
    ("dependency", "verdict"),
    [
        ("afterok:9", "never"),
        ("afterany:9", "met"),
        ("afterok:9?afterok:1", "waiting"),
        ("afterok:1_20?afterok:1_10", "met"),
        ("afterok:1_10,afterok:1_20", "never"),
        ("afterany:1_30", "waiting"),
        ("nonsense", "never"),
    ],
)
def test_tasks_alternatives_and_unknown_jobs(dependency, verdict):
    chain = Chain()
    chain.job_numbered(1, task_ids="10-30:10")
    chain.change(1, {"status": {"completedIndexes": "0", "failedIndexes": "1"}})
    chain.job_numbered(2, dependency=dependency)
    assert chain.verdict(2) == verdict


@pytest.mark.parametrize(
    ("later", "required"),
    [
        ({"claim": "data", "read_only": True}, "kfleet.io/cluster=cloud"),
        ({"claim": "data", "required_workers": "a=b"}, "a=b, kfleet.io/cluster=cloud"),
        ({"claim": "data", "shared_storage": "data"}, None),
        ({"claim": "other"}, None),
    ],
)
def test_a_job_follows_the_storage_that_the_earlier_one_wrote(later, required):
    chain = Chain()
    chain.job_numbered(1, claim="data", cluster="cloud")
    chain.change(1, OK)
    chain.job_numbered(2, dependency="afterok:1", **later)
    assert chain.verdict(2) == "met"
    assert annotations_of(chain.get(2)).get(keys.REQUIRED_WORKERS) == required


def test_storage_on_two_workers_is_a_dependency_that_cannot_be_met():
    chain = Chain()
    for number, worker in ((1, "cloud"), (2, "gpu")):
        chain.job_numbered(number, claim="data", cluster=worker)
        chain.change(number, OK)
    chain.job_numbered(3, dependency="afterok:1:2", claim="data")
    assert chain.verdict(3) == "never"
    assert "job 1 on cloud and job 2 on gpu" in why_held(chain.get(3))
