"""Files on a claim are found again, and quota covers a deleted job's termination grace."""

import json

import pytest

from dispatcher.api import kinds
from kfleet.sandbox.manifests import build, build_job

PERSISTENT_VOLUME = kinds.Kind("", "v1", "PersistentVolume", "persistentvolumes", False)


async def test_a_deleted_job_holds_the_workers_quota_through_its_grace(fleet, member):
    worker = fleet.workers["cloud"]
    most = f"{await worker.cpu_quota() * 6 // 10}m"
    slow_to_stop = "trap 'sleep 4; exit 143' TERM; while true; do sleep 0.2; done"
    await member.submit("first", slow_to_stop, "--worker=cloud", "--grace=30s", cpu=most)
    await member.running("first")
    await member.submit("second", "true", "--worker=cloud", cpu=most)

    await member.kubectl("delete", "job", "first", "--wait=false")

    await member.until("second", lambda: member.pods("second"), what="a pod")
    assert not await member.running_pods("first")


@pytest.mark.full
async def test_every_reader_finds_the_file_that_a_job_wrote_to_a_claim(fleet, member):
    async def run(name, script, read_only):
        job = build_job(member.namespace, name, requests="20m")
        pod = job["spec"]["template"]["spec"]
        claim = {"claimName": "team-data", "readOnly": read_only}
        pod["volumes"] = [{"name": "data", "persistentVolumeClaim": claim}]
        mount = {"name": "data", "mountPath": "/data"}
        pod["containers"][0] |= {"command": ["sh", "-c", script], "volumeMounts": [mount]}
        await member.kubectl("create", "--filename=-", stdin=json.dumps(job))

    for name, worker in fleet.workers.items():
        # The first job has kfleet make the namespace there.
        await member.submit(f"on-{name}", "true", f"--worker={name}", "--wait")
        size, access = {"storage": "1Mi"}, {"accessModes": ["ReadWriteMany"]}
        folder = {"path": f"/tmp/team-data-{name}", "type": "DirectoryOrCreate"}
        volume = {"capacity": size, "hostPath": folder, **access}
        claim = {"resources": {"requests": size}, "volumeName": "team-data", **access}
        for kind, namespace, spec in (
            (PERSISTENT_VOLUME, "", volume),
            (kinds.PERSISTENT_VOLUME_CLAIM, member.namespace, claim),
        ):
            await worker.client.apply(kind, build(kind, "team-data", namespace, spec=spec))

    await run("writer", "echo 42 > /data/answer", read_only=False)
    await member.succeeded("writer")
    readers = [f"reader-{number}" for number in range(3)]
    for name in readers:
        await run(name, "cat /data/answer", read_only=True)
    for name in readers:
        await member.succeeded(name)
        assert (await member.kfleet("logs", name)).stdout == "42\n"
