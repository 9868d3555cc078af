"""Jobs run in real containers, and their output and endings reach the manager."""

import re

from dispatcher.api import kinds
from dispatcher.api.objects import key_of, name_of, status_of
from kfleet.sandbox.manifests import build
from tests.nodes.harness.commands import attempt, run
from tests.nodes.harness.fleet import documented
from tests.nodes.harness.layout import NODES
from tests.nodes.harness.user import UNTIL_FINISHED


async def test_the_nodes_have_no_route_out_and_use_priority_and_fairness(nodes):
    for options in ((), *(("-netns", name) for name in NODES)):
        assert await run("ip", *options, "route", "show", "default") == ""
    links = (await run("ip", "-brief", "link")).splitlines()
    assert {re.split("[@ ]", link)[0] for link in links if " DOWN " not in link} == {
        *("lo", "lan"),
        *(f"v-{name}" for name in NODES),
    }
    for cluster in nodes.members:
        done = await attempt("kubectl", f"--context={cluster.name}", "get", "ns", "-v=8")
        assert "X-Kubernetes-Pf-Flowschema-Uid" in done.stderr


async def test_the_manuals_first_job_prints_its_output_from_a_container_on_a_worker(fleet, admin):
    *_, first_job = documented("administering.md", "kfleet init")
    assert await fleet.shell(first_job) == "hello\n"

    [job] = await fleet.manager.client.list(kinds.JOB, "default")
    [(worker, pod)] = await admin.pods(name_of(job))
    [container] = status_of(pod)["containerStatuses"]
    assert container["containerID"].startswith("containerd://")
    assert pod["spec"]["nodeName"] == worker.node.host
    assert not await fleet.manager.client.list(kinds.POD, "default")
    assert "0 faults" in (await admin.kfleet("doctor")).stdout


async def test_a_team_member_runs_and_follows_jobs_with_no_other_right(fleet, member):
    done = await member.submit("mine", "echo $((6 * 7)); exit 3", "--follow", expect=3)
    assert done.stdout == "42\n"
    assert (await member.kfleet("logs", "mine")).stdout == "42\n"
    assert re.search("code 3", await member.why("mine"))
    row = await member.summary("mine")
    assert (row["state"], [row["worker"]]) == ("Failed", await member.starts("mine"))

    await member.kfleet("list", "--namespace=default", expect=4)
    await member.kfleet("stop", "clusterqueue", member.namespace, expect=4)
    refusal = await member.kubectl("get", "secrets", "--namespace=kueue-system", expect=1)
    assert "forbidden" in refusal.stderr
    await member.kfleet("cancel", "mine")
    await member.until("mine", lambda: member.pods("mine"), [].__eq__, what="the end of the pods")


async def test_a_slurm_job_of_two_nodes_runs_a_step_on_both(fleet, member, tmp_path):
    # Slurm's options ask for whole CPUs, and a node here has less than two to spare.
    container = {"name": "main", "image": "busybox", "resources": {"requests": {"cpu": "50m"}}}
    pod = {"spec": {"restartPolicy": "Never", "containers": [container]}}
    modes = {"supportedModes": [{"name": "Slurm", "template": "small"}]}
    for kind, fields in (
        (kinds.JOB_TEMPLATE, {"template": {"spec": {"template": pod}}}),
        (kinds.APPLICATION_PROFILE, {"spec": modes}),
    ):
        await fleet.manager.client.apply(kind, build(kind, "small", member.namespace, **fields))
    script = tmp_path / "pair.sh"
    script.write_text(
        "#!/bin/sh\n#SBATCH -J pair -N 2\n"
        "srun sh -c 'echo task $SLURM_PROCID on $(hostname)'\n"
        "nslookup -type=a $(scontrol show hostnames | tail -n 1).vision.svc.cluster.local\n"
    )

    done = await member.kfleet("sbatch", "--profile=small", "--parsable", "--wait", script)

    name = f"pair-{done.stdout.strip()}"
    log = (await member.kfleet("logs", name, "--index=0")).stdout
    assert sorted(re.findall("^task .*", log, re.MULTILINE)) == [
        f"task 0 on {name}-0",
        f"task 1 on {name}-1",
    ]
    pods = await member.pods(name)
    assert len({worker for worker, _ in pods}) == 1
    [second] = [pod for _, pod in pods if pod["spec"]["hostname"] == f"{name}-1"]
    assert f"Address: {status_of(second)['podIP']}" in log


async def test_a_job_that_is_killed_for_memory_says_so(member):
    await member.submit("hungry", "tail /dev/zero", "--memory=32Mi", "--wait", expect=137)

    why = await member.why("hungry")
    assert "memory" in why
    assert "137" in why
    assert len(await member.starts("hungry")) == 1


async def test_a_preempted_job_gets_its_grace_and_then_runs_again(fleet, member, neighbour):
    saving = "trap 'echo saving; sleep 3; echo saved; exit 143' TERM"
    script = f"{saving}; until [ -e /tmp/finish ]; do sleep 0.2; done"
    for name, worker in fleet.workers.items():
        whole_worker = f"{await worker.cpu_quota()}m"
        await member.submit(
            f"on-{name}", script, f"--worker={name}", "--grace=30s", cpu=whole_worker
        )
    for name in fleet.workers:
        await member.running(f"on-{name}")

    await neighbour.submit("owner", UNTIL_FINISHED)

    [(worker, _)] = await neighbour.running("owner")
    victim = f"on-{worker.name}"
    assert not await member.pods(victim)
    await member.until(
        victim,
        lambda: member.kfleet("logs", victim, "--attempt=1"),
        lambda done: done.stdout == "saving\nsaved\n",
        what="the kept log",
    )
    await neighbour.finish("owner")
    await neighbour.succeeded("owner")
    for name in fleet.workers:
        await member.running(f"on-{name}")
        await member.finish(f"on-{name}")
        await member.succeeded(f"on-{name}")
        assert await member.starts(f"on-{name}") == [name] * (2 if name == worker.name else 1)


async def test_when_the_leader_is_killed_the_standby_carries_on(fleet, member):
    manager = fleet.manager
    await member.submit("through")
    await member.running("through")
    leader = await manager.leader()

    # A container that restarted in the same pod would lead again at once, so the pod goes too.
    # Its preStop hook holds back the SIGTERM on which it would release the Lease.
    await manager.client.delete(kinds.POD, *key_of(leader))
    await manager.kill_container(leader)
    await member.finish("through")

    await member.succeeded("through")
    assert name_of(await manager.leader()) != name_of(leader)
    assert len(await member.starts("through")) == 1
    await manager.rolled_out()
    assert (await member.submit("after", "echo again", "--follow")).stdout == "again\n"
