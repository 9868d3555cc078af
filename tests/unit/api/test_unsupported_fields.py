import pytest
import yaml

from dispatcher.api import keys
from dispatcher.api.config import Configuration
from dispatcher.api.validation.unsupported_fields import PREFIX, UNSUPPORTED_KEYS, check_switches
from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.jobframework.policy.submission import kueue_key_warnings
from kfleet.sandbox.manifests import build_job
from tests.reference import reference

BATCH_JOB = JOB_KINDS["batch/job"]


def job_with(place, field, *names):
    job = build_job("team", "a")
    holder = job if place == "job" else job["spec"]["template"]
    holder.setdefault("metadata", {}).setdefault(field, {}).update(dict.fromkeys(names, "1"))
    return job


@pytest.mark.parametrize(
    ("place", "field", "key", "says"),
    [
        *(("job", "annotations", key, "does not act") for key in UNSUPPORTED_KEYS),
        ("template", "annotations", f"{PREFIX}safe-to-forcefully-delete", "by force"),
        ("template", "labels", f"{PREFIX}pod-group-name", "does not act"),
        ("job", "annotations", keys.PRIORITY_CLASS, "the labels of the job"),
        ("job", "labels", keys.MIN_PARALLELISM, "the annotations of the job"),
        ("template", "labels", keys.MAX_EXECUTION_SECONDS, "the labels of the job"),
        ("template", "labels", keys.REQUIRED_TOPOLOGY, "the annotations of the pod template"),
        ("template", "annotations", f"{keys.PROVISIONING_PARAMETER}a", "annotations of the job"),
        ("job", "labels", f"{PREFIX}priorityclass", f"did you mean {keys.PRIORITY_CLASS}?"),
    ],
)
def test_a_key_that_does_nothing_is_named_once(place, field, key, says):
    job = job_with(place, field, key)
    [warning] = kueue_key_warnings(BATCH_JOB, job, None)
    assert f"metadata.{field}[{key}]" in warning and says in warning
    assert kueue_key_warnings(BATCH_JOB, job, job) == []


def test_a_flood_of_keys_draws_ten_warnings():
    job = job_with("job", "annotations", *(f"{PREFIX}k{number}" for number in range(5000)))
    assert len(kueue_key_warnings(BATCH_JOB, job, None)) == 10


def test_kueues_sample_jobs_draw_no_warning():
    by_name = {each.kind.name: each for each in JOB_KINDS.values()}
    files = reference("examples").rglob("*.yaml")
    documents = [each for file in files for each in yaml.safe_load_all(file.read_text()) if each]
    jobs = [each for each in documents if each["kind"] in by_name]
    assert len(jobs) > 5
    assert [w for job in jobs for w in kueue_key_warnings(by_name[job["kind"]], job, None)] == []


@pytest.mark.parametrize(
    ("kind", "spec", "section"),
    [
        ("ClusterQueue", {"fairSharing": {"weight": 2}}, "fairSharing"),
        ("Cohort", {"fairSharing": {"weight": 2}}, "fairSharing"),
        ("LocalQueue", {"fairSharing": {"weight": 2}}, "admissionFairSharing"),
        (
            "ClusterQueue",
            {"admissionScope": {"admissionMode": "UsageBasedAdmissionFairSharing"}},
            "admissionFairSharing",
        ),
    ],
)
def test_a_field_that_the_configuration_leaves_off_names_the_switch(kind, spec, section):
    queue = {"kind": kind, "spec": spec}
    [finding] = check_switches(Configuration(), queue)
    assert finding.warning and finding.message.endswith(f" {section}")
    assert list(check_switches(Configuration.model_validate({section: {}}), queue)) == []
