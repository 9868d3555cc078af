"""Users upload and download through the manager's API server, under their own rights."""

import json

import pytest

from dispatcher.api import keys
from dispatcher.api.kinds import APPLICATION_PROFILE, JOB, JOB_TEMPLATE, NAMESPACE
from dispatcher.api.objects import annotations_of
from dispatcher.api.reports.archive import ROOT
from dispatcher.kube.errors import ApiError
from kfleet.client.errors import Exit
from kfleet.client.files.remote import Remote
from manager.archive.store import JobRef
from tests.e2e.archive.conftest import offer_as_outputs
from tests.e2e.support import build, build_job, eventually
from tests.unit.client.files.conftest import contents_of, fill
from tests.unit.manager.archive.support import noise

FILES = {"train.py": b"print()", "weights/w.bin": noise(5 << 20)}


async def test_a_folder_goes_up_with_a_job_and_comes_back_after_the_job_is_deleted(
    fleet, queues, jobs, namespace, member, project, tmp_path
):
    await queues.dispatching({"cloud": 0})
    fill(project, FILES | {".env": "SECRET=1"})
    submit = "submit", "--name=fit", "--image=python:3.11"
    command = "--", "python", "train.py"
    assert "Add --upload ." in await member.refusal(*submit, *command, expect=Exit.USAGE)
    assert "needs --outputs" in await member.refusal(*submit, "--download=.", expect=Exit.USAGE)
    said = (await member(*submit, "--upload=.", *command)).stderr
    assert "Left out as a credential: .env" in said and "Uploaded 2 files (5 MiB)" in said
    assert "without --outputs" in await member.refusal("download", "fit", expect=Exit.NOT_FOUND)

    job = await fleet.manager.client.get(JOB, namespace, "fit")
    uploaded = annotations_of(job)[keys.UPLOAD]
    assert "unfinished job" in await member.refusal("files", "delete", uploaded, expect=1)
    await offer_as_outputs(fleet.manager.folder / "archive", JobRef.of(job), uploaded)
    await member("cancel", "fit")
    await eventually(lambda: fleet.manager.client.get(JOB, namespace, "fit"), lambda job: not job)

    assert (await member("download", "fit", "--list", "-o=name")).stdout.split() == list(FILES)
    fill(out := tmp_path / "out", {"train.py": "mine"})
    assert "train.py. Add --overwrite" in (await member("download", "fit", out, expect=1)).stderr
    await member("download", "fit", out, "--overwrite")
    assert contents_of(out) == FILES
    listed = json.loads((await member("files", "list", "-o=json")).stdout)["items"]
    assert {item.get("job") or item["upload"] for item in listed} == {"fit", uploaded}
    await member("files", "delete", "fit")
    assert "no outputs of job fit" in await member.refusal("download", "fit", expect=Exit.NOT_FOUND)


async def test_no_path_leads_to_another_namespace_or_to_the_archives_own_routes(session):
    own = f"{ROOT}/namespaces/{session.namespace}"
    for path, statuses in (
        (f"{ROOT}/namespaces/default/uploads/limits", [403]),
        (f"{ROOT}/uploads", [403]),
        (f"{ROOT}/ping", [403]),
        (f"{own}/uploads/..%2F..%2Fdefault%2Fuploads%2Flimits", [400, 403, 404]),
        (f"{own}/uploads/../../default/uploads/limits", [400, 403, 404]),
        (f"{own}/outputs/%2E%2E", [400, 403, 404]),
        (f"{own}/blocks?names=../../default", [400]),
    ):
        with pytest.raises(ApiError) as refusal:
            await session.client.request("GET", path)
        assert refusal.value.status in statuses, path


@pytest.mark.full
async def test_a_profile_a_manifest_and_sbatch_all_upload(
    fleet, queues, namespace, member, project
):
    await queues.dispatching({"cloud": 0})
    client = fleet.manager.client
    template = {"spec": build_job(namespace, "template")["spec"]}
    await client.create(JOB_TEMPLATE, build(JOB_TEMPLATE, "t", namespace, template=template))
    modes = [{"name": "Job", "template": "t"}]
    profile = build(APPLICATION_PROFILE, "p", namespace, spec={"supportedModes": modes})
    profile["metadata"]["annotations"] = {keys.UPLOAD: "."}
    await client.create(APPLICATION_PROFILE, profile)
    manifest = build_job(namespace, "manifest", annotations={keys.UPLOAD: "."})
    fill(project, {"job.json": json.dumps(manifest), "job.sh": "#!/bin/sh\n#SBATCH --upload=.\nls"})

    await member("submit", "--profile=p", "--", "ls")
    await member("submit", "-f", "job.json")
    await member("sbatch", "--image=busybox", "--init-image=kfleet", "job.sh")
    uploaded = (await member("upload", ".")).stdout.strip()
    made = await client.list(JOB, namespace)
    assert [annotations_of(job)[keys.UPLOAD] for job in made] == [uploaded] * 3
    assert uploaded in await fleet.manager.kubectl("get", "uploads", f"--namespace={namespace}")


@pytest.mark.full
async def test_a_namespaces_annotation_sets_its_quota(fleet, namespace, session, member, project):
    patch = {"metadata": {"annotations": {keys.ARCHIVE_QUOTA: "1Mi"}}}
    await fleet.manager.client.patch(NAMESPACE, "", namespace, patch)
    await eventually(Remote(session).allowance, lambda allowance: allowance.quota == 1 << 20)
    fill(project, FILES)
    assert "filled its quota of 1 MiB" in await member.refusal("upload", ".", expect=1)
    assert await fleet.archive.metric("kfleet_archive_refused_writes_total", reason="QuotaExceeded")
    assert "kfleet_leader" not in await fleet.archive.metrics()
