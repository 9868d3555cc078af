"""A team's policy holds for real pods, under the chart's webhooks and a member's certificate."""

import json

from dispatcher.api import keys, kinds
from dispatcher.api.metadata.pod_security import ENFORCE
from dispatcher.api.objects import annotations_of, labels_of, status_of
from kfleet.sandbox.manifests import build


def manifest(name, fields=None, **pod):
    container = {"name": "main", "image": "busybox", "command": ["true"], **(fields or {})}
    template = {"spec": {"restartPolicy": "Never", "containers": [container], **pod}}
    return json.dumps(build(kinds.JOB, name, spec={"template": template}))


async def test_a_bare_job_runs_on_a_worker_with_the_teams_requests_and_level(fleet, member):
    # A node here has less than a whole CPU to spare.
    await fleet.shell(f"kfleet team add {member.namespace} --default-request cpu=50m")
    try:
        await member.kubectl("create", "--filename=-", stdin=manifest("bare"))
    finally:
        await fleet.shell(f"kfleet team add {member.namespace} --default-request cpu=1")
    await member.succeeded("bare")

    [(worker, pod)] = await member.pods("bare")
    assert pod["spec"]["containers"][0]["resources"]["requests"] == {
        "cpu": "50m",
        "memory": "512Mi",
    }
    assert status_of(pod)["qosClass"] == "Burstable"
    namespace = await worker.client.get(kinds.NAMESPACE, "", member.namespace)
    assert labels_of(namespace)[ENFORCE] == "baseline"
    job = await worker.client.get(kinds.JOB, member.namespace, "bare")
    assert annotations_of(job)[keys.SUBMITTER] == f"{member.namespace}-member"
    assert not await fleet.manager.client.list(kinds.POD, member.namespace)

    for wrong, words in [
        (manifest("a", {"securityContext": {"privileged": True}}), "Pod Security"),
        (manifest("a", priorityClassName="system-node-critical"), "may not use the class"),
    ]:
        refusal = await member.kubectl("create", "--filename=-", stdin=wrong, expect=1)
        assert words in refusal.stderr


async def test_exported_values_reach_a_container_from_a_secret(fleet, member):
    container = {"name": "main", "image": "busybox", "resources": {"requests": {"cpu": "50m"}}}
    pod = {"spec": {"restartPolicy": "Never", "containers": [container]}}
    modes = {"supportedModes": [{"name": "Slurm", "template": "small"}]}
    for kind, fields in (
        (kinds.JOB_TEMPLATE, {"template": {"spec": {"template": pod}}}),
        (kinds.APPLICATION_PROFILE, {"spec": modes}),
    ):
        await fleet.manager.client.apply(kind, build(kind, "small", member.namespace, **fields))
    options = "--profile=small", "--parsable", "--wait", "--export=TOKEN=hush-hush"

    number = (await member.kfleet("sbatch", *options, "--wrap", "echo $TOKEN")).stdout.strip()

    assert (await member.kfleet("logs", number)).stdout == "hush-hush\n"
    readable = await member.kubectl(
        "get", f"job/wrap-{number}", f"cm/wrap-{number}-files", "-oyaml"
    )
    assert "hush" not in readable.stdout
