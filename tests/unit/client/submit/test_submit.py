"""From flags and files to the objects that are created."""

from unittest.mock import AsyncMock

import pytest

from dispatcher.api import keys
from dispatcher.kube.errors import ApiError
from kfleet.cli.jobs.flags import PodFlags, QueueFlags
from kfleet.client.errors import KfleetError
from kfleet.client.submit.build import apply_queue_options, as_literal, build_job
from kfleet.client.submit.create import create_all
from kfleet.client.submit.manifest import MAX_BYTES, parse_manifest, read_manifests
from tests.unit.client.objects import BATCH_JOB

JOB = "apiVersion: batch/v1\nkind: Job\nmetadata:\n  name: a\n"


def built(pod=None, queue=None):
    flags = PodFlags(**{"image": "hub.example/ML/Train_Net:v1", **(pod or {})})
    job = build_job(flags.options(), ["go"])
    apply_queue_options(BATCH_JOB, job, QueueFlags(**(queue or {})).options())
    return job


def test_flags_become_the_job_and_its_public_keys():
    job = built(
        {"gpu": "A100:2", "memory": "16Gi", "env": ["A=b=c"], "parallelism": 4},
        {
            "queue": "q",
            "time": "1h30m",
            "workers": ["a", "b"],
            "require": "region=eu",
            "grace": "2m",
        },
    )
    pod = job["spec"]["template"]["spec"]
    limits = {"memory": "16Gi", "nvidia.com/gpu": "2"}
    assert job["metadata"] == {
        "generateName": "train-net-",
        "labels": {keys.QUEUE_NAME: "q", keys.MAX_EXECUTION_SECONDS: "5400"},
        "annotations": {
            keys.FLAVOR: "a100",
            keys.REQUIRED_WORKERS: "kfleet.io/cluster in (a, b), region=eu",
        },
    }
    assert pod["containers"][0]["resources"] == {
        "requests": {"cpu": "1", **limits},
        "limits": limits,
    }
    assert pod["containers"][0]["env"] == [{"name": "A", "value": "b=c"}]
    assert pod["terminationGracePeriodSeconds"] == 120
    assert (job["spec"]["completions"], job["spec"]["completionMode"]) == (4, "Indexed")


@pytest.mark.parametrize(
    ("pod", "queue", "complaint"),
    [
        ({"gpu": "a100"}, {}, "--gpu takes a number"),
        ({"gpu": "a 100:1"}, {}, "must name a ResourceFlavor"),
        ({"cpu": "lots"}, {}, "not a quantity"),
        ({"cpu": "-1"}, {}, "must not be negative"),
        ({"memory": "16"}, {}, "Add a unit"),
        ({"memory": "512m"}, {}, "Add a unit"),
        ({"env": ["A"]}, {}, "--env takes NAME=VALUE"),
        ({}, {"time": "90"}, "--time must be a duration"),
        ({}, {"time": "0s"}, "more than 0s"),
        ({}, {"require": "region in eu"}, "--require must be a label selector"),
        ({"parallelism": 10**23}, {}, "--parallelism must be at most"),
        ({"cpu": "1e999999999"}, {}, "cpu is too large"),
        ({}, {"on_worker_loss": "retry"}, "requeue, wait, fence"),
    ],
)
def test_a_bad_value_is_refused_by_the_name_of_its_flag(pod, queue, complaint):
    with pytest.raises(KfleetError, match=complaint):
        built(pod, queue)


def test_a_command_reaches_the_container_as_it_was_typed():
    assert as_literal("echo $$ $(HOME) $HOME ${A}") == "echo $$$ $$(HOME) $HOME ${A}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_several_documents_are_read_however_they_were_saved(encoding, line_end):
    text = f"# Two jobs\n---\n{JOB}---\n---\n{JOB}spec:\n  items:\n    - x: 1\n      z: 2\n"
    first, second = parse_manifest(text.replace("\n", line_end).encode(encoding), "f")
    assert first.body["metadata"] == second.body["metadata"] == {"name": "a"}
    assert first.where() == "f, line 3: "
    assert second.where('unknown field "spec.items[0].z"') == "f, line 16: "
    assert second.where("spec.template.spec: Required value") == "f, line 13: "


def test_a_list_as_kubectl_prints_it_is_taken_apart():
    item = '{"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "a"}}'
    documents = parse_manifest(f'{{"kind": "List", "items": [\n{item},\n{item}]}}'.encode(), "f")
    assert [each.where() for each in documents] == ["f, line 2: ", "f, line 3: "]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (f"{JOB}---\na: [\n", r"f is not valid YAML or JSON \(line 7"),
        (f"{JOB}---\n- a\n", "f, line 6: this is not a Kubernetes object"),
        (JOB.replace("Job", "Jobb"), 'f, line 2: .* Did you mean "Job"'),
        (JOB.replace("batch/v1", "v1"), "f, line 1: the apiVersion of a Job must be batch/v1"),
        (JOB.replace("name: a", "nam: a"), "f, line 3: the Job needs a metadata.name"),
        (f"{JOB}  labels: [a]\n", "f, line 5: labels must be a mapping"),
    ],
)
def test_an_error_in_a_manifest_gives_its_line(text, complaint):
    with pytest.raises(KfleetError, match=complaint):
        parse_manifest(text.encode(), "f")


def test_a_folder_stands_for_its_manifests_and_a_repeated_key_draws_a_warning(tmp_path):
    (tmp_path / "b.yml").write_text(f"{JOB}  name: b\n")
    (tmp_path / "a.yaml").write_text(JOB)
    (tmp_path / "README.md").write_text("Not a manifest.")
    warnings = []
    documents = read_manifests(str(tmp_path), warnings.append)
    assert [document.body["metadata"]["name"] for document in documents] == ["a", "b"]
    assert "b.yml repeats a key (line 5, column 3)" in warnings[0]


def test_a_manifest_past_the_limit_is_refused():
    with pytest.raises(KfleetError, match="larger than the limit"):
        parse_manifest(b" " * (MAX_BYTES + 1), "f")


async def test_a_secret_that_exists_but_cannot_be_read_is_said_to_exist():
    session = AsyncMock()
    session.create.side_effect = ApiError(409, "AlreadyExists", 'secrets "key" already exists')
    session.client.get.side_effect = ApiError(403, "Forbidden", 'cannot get resource "secrets"')
    secret = b"apiVersion: v1\nkind: Secret\nmetadata: {name: key, namespace: team}\n"
    with pytest.raises(KfleetError, match='f, line 1: secrets "key" already exists'):
        await create_all(session, parse_manifest(secret, "f"))
