"""kfleet's own pods disturb no job, and a pod that its cluster takes away runs again."""

import json

import pytest

from dispatcher.api import kinds
from dispatcher.api.objects import key_of, name_of, status_of, uid_of
from kfleet.sandbox.manifests import build
from tests.nodes.harness import images, sources
from tests.nodes.harness.user import UNTIL_FINISHED, User

SAVES_AND_EXITS = "trap 'exit 0' TERM; until [ -e /tmp/finish ]; do sleep 0.2; done"


async def drain(worker, label):
    try:
        flags = f"--pod-selector={label}", "--delete-emptydir-data"
        await worker.kubectl("drain", worker.node.host, *flags)
    finally:
        await worker.kubectl("uncordon", worker.node.host)


async def replaced(user, name, pods):
    """Waits until just as many pods run as these, and none of them is one of these."""
    earlier = {uid_of(pod) for _, pod in pods}
    return await user.until(
        name,
        lambda: user.running_pods(name),
        lambda found: len({uid_of(pod) for _, pod in found} - earlier) == len(found) == len(pods),
        what="new pods",
    )


async def why_shows(user, name, text):
    return await user.until(name, lambda: user.why(name), lambda why: text in why, what=text)


async def test_a_job_runs_again_after_a_drain_even_if_it_exits_with_zero(member):
    await member.submit("drained", SAVES_AND_EXITS)
    [(worker, _)] = pods = await member.running("drained")

    await drain(worker, "job-name=drained")

    await replaced(member, "drained", pods)
    assert "exited with code 0" in await why_shows(member, "drained", "EvictionByEvictionAPI")
    await member.finish("drained")
    await member.succeeded("drained")
    assert len(await member.starts("drained")) == 2


async def test_a_job_of_the_whole_quota_runs_and_outlives_a_preemption_by_the_scheduler(
    fleet, admin
):
    worker = fleet.workers["gpu"]
    await admin.submit("whole", UNTIL_FINISHED, "--worker=gpu", cpu=f"{await worker.cpu_quota()}m")
    pods = await admin.running("whole")
    container = {"name": "main", "image": "busybox", "command": ["true"]}
    container["resources"] = {"requests": {"cpu": "1m"}}
    spec = {"containers": [container], "restartPolicy": "Never"}
    spec["priorityClassName"] = "system-cluster-critical"

    await worker.client.create(kinds.POD, build(kinds.POD, "urgent", "kube-system", spec=spec))

    [(_, pod)] = await replaced(admin, "whole", pods)
    await worker.client.delete(kinds.POD, "kube-system", "urgent")
    assert "exited with code 143" in await why_shows(admin, "whole", "PreemptionByScheduler")
    await worker.client.delete(kinds.POD, *key_of(pod))
    await admin.kfleet("wait", "whole", "--timeout=60s", expect=143)
    await why_shows(admin, "whole", f"{name_of(pod)} was deleted while it ran")


@pytest.mark.full
async def test_doctor_notices_quota_that_the_node_cannot_give(fleet, admin):
    async def codes():
        clusters = json.loads((await admin.kfleet("doctor", "--output=json")).stdout)["clusters"]
        return [fault["code"] for cluster in clusters for fault in cluster["faults"]]

    assert "QuotaExceedsNodes" not in await codes()
    await fleet.shell("kfleet cluster add gpu --context gpu --quota cpu=2")
    assert "QuotaExceedsNodes" in await codes()
    await fleet.shell("kfleet cluster add gpu --context gpu --resize")
    assert "QuotaExceedsNodes" not in await codes()


@pytest.mark.full
@pytest.mark.parametrize("node", [0, 1])
async def test_a_script_on_two_nodes_starts_again_when_one_is_drained(fleet, member, node):
    container = {"name": "main", "image": "busybox", "resources": {"requests": {"cpu": "50m"}}}
    pod = {"spec": {"terminationGracePeriodSeconds": 5, "containers": [container]}}
    for kind, fields in (
        (kinds.JOB_TEMPLATE, {"template": {"spec": {"template": pod}}}),
        (
            kinds.APPLICATION_PROFILE,
            {"spec": {"supportedModes": [{"name": "Slurm", "template": "pair"}]}},
        ),
    ):
        await fleet.manager.client.apply(kind, build(kind, "pair", member.namespace, **fields))
    script = (
        "#!/bin/sh\n#SBATCH -J pair -N 2\n"
        "srun -K sh -c 'echo try $SLURM_RESTART_COUNT; [ $SLURM_RESTART_COUNT = 1 ] || sleep 600'\n"
        "echo end\n"
    )
    done = await member.kfleet("sbatch", "--profile=pair", "--parsable", stdin=script)
    name = f"pair-{done.stdout.strip()}"
    (worker, _), _ = await member.running(name, 2)

    async def log():
        return (await member.kfleet("logs", name, "--index=0", expect=None)).stdout

    await member.until(name, log, lambda text: text.count("try 0") == 2, what="both tasks")
    await drain(worker, f"job-name={name},batch.kubernetes.io/job-completion-index={node}")

    await member.succeeded(name)
    assert await log() == "try 1\ntry 1\nend\n"
    assert "PodDisrupted" in await member.why(name)


@pytest.mark.full
@pytest.mark.timeout(900)
async def test_upgrades_on_a_full_node_finish_and_preempt_nothing(nodes):
    """The first is from the last release, whose pods and PriorityClass did preempt."""
    release, worker = await sources.released_tree(), nodes.workers["gpu"]
    await images.publish_kfleet(release, nodes.image)
    await nodes.make_bare()
    await nodes.install(release)
    member = await User.member_of(nodes, "vision", 40, release)
    await member.submit("filling", UNTIL_FINISHED, "--worker=gpu", cpu="950m")
    [(_, before)] = await member.running("filling")

    await nodes.upgrade(worker)
    await nodes.upgrade(worker, "--set=podAnnotations.again=yes")

    [(_, after)] = await member.running_pods("filling")
    assert status_of(after)["containerStatuses"] == status_of(before)["containerStatuses"]
    assert len(await worker.own_pods()) == 2
    await member.delete_jobs()
    await nodes.make_bare()
