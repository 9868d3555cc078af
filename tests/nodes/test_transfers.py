"""Files reach real containers and come back, whatever their user, image and Pod Security level."""

import json
import re
import shutil

import pytest

from dispatcher.api import kinds
from dispatcher.api.metadata.pod_security import ENFORCE
from dispatcher.api.objects import name_of
from kfleet.sandbox.waiting import together
from tests.nodes.harness import images
from tests.reference import REPOSITORY

RESTRICTED = {
    "runAsNonRoot": True,
    "runAsUser": 1234,
    "allowPrivilegeEscalation": False,
    "readOnlyRootFilesystem": True,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path / "project").mkdir()
    return folder


async def log_shows(user, name, pattern):
    async def read():
        return re.search(pattern, (await user.kfleet("logs", name, expect=None)).stdout)

    return await user.until(name, read, what=f"{pattern} in the log")


async def test_a_restricted_job_reads_its_upload_and_its_private_outputs_come_back(
    fleet, member, project, tmp_path
):
    (project / "run.sh").write_text("#!/bin/sh\numask 077\nmkdir out\ncat link | tee out/a /abs/b")
    (project / "run.sh").chmod(0o700)
    (project / "data").write_text("payload")
    (project / "link").symlink_to("data")
    container = {"name": "main", "image": "busybox", "command": ["./run.sh"]}
    container |= {"securityContext": RESTRICTED, "resources": {"requests": {"cpu": "50m"}}}
    template = {"spec": {"restartPolicy": "Never", "containers": [container]}}
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "strict"}}
    manifest = json.dumps(job | {"spec": {"backoffLimit": 0, "template": template}})
    flags = f"--upload={project}", "--outputs=out", "--outputs=/abs", f"--download={tmp_path}/got"

    label = "label", "--overwrite", "namespace", member.namespace
    await fleet.manager.kubectl(*label, f"{ENFORCE}=restricted")
    try:
        await member.kfleet("submit", "--filename=-", *flags, stdin=manifest)
    finally:
        await fleet.manager.kubectl(*label, f"{ENFORCE}=baseline")
        for worker in fleet.workers.values():
            if await worker.client.get(kinds.NAMESPACE, "", member.namespace):
                await worker.kubectl(*label, f"{ENFORCE}=baseline")

    for path in ("got/out/a", "got/abs/b"):
        assert (tmp_path / path).read_text() == "payload"
        assert (tmp_path / path).stat().st_mode & 0o777 == 0o600
    [workload] = await fleet.manager.client.list(kinds.WORKLOAD, member.namespace)
    assert workload["status"]["admission"]["podSetAssignments"][0]["resourceUsage"]["cpu"] == "50m"


@pytest.mark.full
async def test_training_that_is_drained_half_way_resumes_elsewhere_with_the_same_model(
    fleet, member, admin, project, tmp_path
):
    await images.publish_numpy()
    shutil.copy(REPOSITORY / "deploy/examples/training/train.py", project)
    flags = "--image=numpy", "--cpu=100m", f"--upload={project}", "--outputs=results"
    train = "--", "python3", "train.py"
    await member.kfleet("submit", "--name=fit", "--checkpoint=state", *flags, *train, "0.15")
    [(first, _)] = await member.running("fit")
    await log_shows(member, "fit", "saved step 80")

    await admin.kfleet("cluster", "drain", first.name)
    try:
        resumed = await log_shows(member, "fit", r"starting at step ([1-9]\d*)")
        await member.kfleet("submit", "--name=whole", *flags, *train, "0")
        await together(member.succeeded("fit"), member.succeeded("whole"))
    finally:
        await admin.kfleet("cluster", "uncordon", first.name)

    assert 80 <= int(resumed[1]) < 200
    assert await member.starts("fit") == sorted(fleet.workers)
    for name in ("fit", "whole"):
        await member.kfleet("download", name, tmp_path / name)
    model = (tmp_path / "fit/results/model.npy").read_bytes()
    assert model == (tmp_path / "whole/results/model.npy").read_bytes()
    assert model.startswith(b"\x93NUMPY") and any(model[-64:])


@pytest.mark.full
async def test_a_stop_takes_no_longer_than_the_command_needs_and_keeps_what_it_saved(
    member, tmp_path
):
    """A kubelet reports no container's end while it stops a pod, so the archive must find out."""
    script = (
        "trap 'sleep 1; echo last > state; exit 143' TERM; echo up; while :; do sleep 0.1; done"
    )
    await member.submit("saving", script, "--checkpoint=state", "--grace=1h")
    await log_shows(member, "saving", "up")

    await member.kubectl("delete", "job", "saving")

    await member.until(
        "saving", lambda: member.pods("saving"), lambda pods: not pods, what="the end"
    )
    await member.kfleet("download", "saving", tmp_path / "got", "--checkpoint")
    assert (tmp_path / "got/state").read_text() == "last\n"


@pytest.mark.full
async def test_a_sweep_s_upload_crosses_to_a_worker_once(fleet, member, project, tmp_path):
    (project / "data").write_text("shared")
    script = "echo $n $(cat data) $(ls /kfleet-work/job) > /out/result"
    flags = f"--upload={project}", "--outputs=/out", "--each=n=0..2", "--worker=gpu"

    await member.submit("sweep", script, *flags, f"--download={tmp_path}/got")

    for n in range(3):
        assert (tmp_path / f"got/{n}/out/result").read_text() == f"{n} shared data\n"
    agent = name_of(await fleet.workers["gpu"].leader())
    logs = await fleet.workers["gpu"].kubectl("logs", agent, "--namespace=kueue-system")
    assert logs.count("an upload is cached") == 1
    assert "left to the archive" not in logs
