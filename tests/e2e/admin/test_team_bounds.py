"""What a team's member can and cannot do after `init`, `cluster add` and `team add` alone."""

import time
from dataclasses import dataclass

import orjson
import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.formats.times import format_time
from dispatcher.api.metadata.pod_security import ENFORCE
from dispatcher.api.objects import annotations_of, labels_of, name_of, owner_reference
from dispatcher.integrations.registry import JOB_KINDS, kind_of_owner
from dispatcher.kube.client import path_of
from dispatcher.kube.errors import ApiError
from kfleet.client.admin.team_policy import LIMIT_RANGE
from kfleet.client.submit.drafts import local_user
from kfleet.sandbox.jobs import Jobs
from tests.e2e.admin.conftest import TEAM, WORKER
from tests.e2e.support import build, build_job, eventually, together
from tests.e2e.support.operators import install_crds
from tests.e2e.users.conftest import Command
from tests.training import BUILDERS

ADD = ("team", "add", TEAM)
EVERY_KIND = {"integrations": {"frameworks": list(JOB_KINDS)}}
HOST_PATH = [{"name": "node", "hostPath": {"path": "/data"}}]
SBATCH = ("sbatch", "--parsable", "--image", "ubuntu", "--init-image", "kfleet")


@dataclass
class Member:
    name: str
    client: object
    kfleet: Command

    async def create(self, job, *, dry_run=False):
        return await self.client.create(kind_of_owner(job).kind, job, dry_run=dry_run)

    async def patch(self, job, patch):
        return await self.client.patch(kind_of_owner(job).kind, TEAM, name_of(job), patch)

    async def replace(self, job, edit):
        """As `kubectl replace` does, but again if a controller has written meanwhile."""
        kind = kind_of_owner(job).kind
        while True:
            edit(edited := await self.client.get(kind, TEAM, name_of(job)))
            try:
                await self.client.request("PUT", path_of(kind, TEAM, name_of(job)), body=edited)
                return await self.client.get(kind, TEAM, name_of(job))
            except ApiError as error:
                if error.status != 409:
                    raise

    async def why_refused(self, job):
        try:
            await self.create(job, dry_run=True)
        except ApiError as error:
            return error.message
        return ""

    async def sbatch(self, *options):
        return (await self.kfleet(*SBATCH, *options)).stdout.strip()


@pytest.fixture
async def members(kfleet, manager, team, tmp_path, capsys):
    made = []
    for account in ("ada", "bo"):
        name = f"system:serviceaccount:default:{account}"
        await manager.client.apply(
            kinds.SERVICE_ACCOUNT, build(kinds.SERVICE_ACCOUNT, account, "default")
        )
        manager.write_kubeconfig(tmp_path / account, await manager.token_of(account, "default"))
        command = Command(capsys, tmp_path / account, TEAM)
        made.append(Member(name, await command.connect(), command))
    await kfleet(*ADD, *(f"--user={each.name}" for each in made))
    trial = build_job(TEAM, "trial")
    await eventually(lambda: made[0].why_refused(trial), "".__eq__)
    yield made
    await together(*(each.client.close() for each in made))


@pytest.fixture
def member(members):
    return members[0]


def job_of(framework, name, pod=None, **options):
    """With no queue label and no requests, unless the options give them."""
    job = BUILDERS[framework](TEAM, name, **{"requests": {}, "workers": 1, **options})
    for template in JOB_KINDS[framework].pod_templates(job).values():
        template["spec"] |= pod or {}
    return job


def batch_job(name, pod=None, **options):
    return job_of("batch/job", name, pod, **{"workers": 0, **options})


def pod_specs(job):
    return [template["spec"] for template in kind_of_owner(job).pod_templates(job).values()]


async def refused(request, words):
    with pytest.raises(ApiError) as refusal:
        await request
    assert words in refusal.value.message


async def test_a_bare_job_is_queued_charged_and_runs_on_a_worker_that_enforces_baseline(
    manager, worker, team, member
):
    await member.create(build_job(TEAM, "many", requests={}, pods=25, seconds="forever"))
    claim = {keys.SUBMITTER: "someone-else"}
    job = await member.create(batch_job("bare", seconds="forever", annotations=claim))
    await team.running("bare", cluster=WORKER, timeout=15)

    [pod] = await worker.client.list(kinds.POD, TEAM, labels="job-name=bare")
    assert pod["spec"]["containers"][0]["resources"] == {
        "requests": {"cpu": "1", "memory": "512Mi"}
    }
    [charge] = (await team.workload("bare"))["status"]["admission"]["podSetAssignments"]
    assert charge["resourceUsage"] == {"cpu": "1", "memory": "512Mi"}
    assert not team.runs("many")
    assert labels_of(await worker.client.get(kinds.NAMESPACE, "", TEAM))[ENFORCE] == "baseline"
    remote = await worker.client.get(kinds.JOB, TEAM, "bare")
    assert annotations_of(job)[keys.SUBMITTER] == member.name
    assert annotations_of(remote)[keys.SUBMITTER] == member.name

    edit = {"metadata": {"annotations": claim}}
    await refused(manager.client.patch(kinds.JOB, TEAM, "bare", edit), "only kfleet may write")
    elsewhere = build_job("default", "a", requests={})
    unchanged = await manager.client.create(kinds.JOB, elsewhere, dry_run=True)
    assert (unchanged["spec"]["suspend"], annotations_of(unchanged)) == (False, {})
    assert not pod_specs(unchanged)[0]["containers"][0]["resources"]


async def test_a_cron_jobs_job_goes_to_the_teams_queue(manager, team):
    template = {"spec": batch_job("any")["spec"]}
    spec = {"schedule": "0 * * * *", "jobTemplate": template, "suspend": True}
    await manager.client.create(kinds.CRON_JOB, build(kinds.CRON_JOB, "hourly", TEAM, spec=spec))
    try:
        overdue = {"status": {"lastScheduleTime": format_time(time.time() - 7200)}}
        await manager.client.patch(kinds.CRON_JOB, TEAM, "hourly", overdue, subresource="status")
        await manager.client.patch(kinds.CRON_JOB, TEAM, "hourly", {"spec": {"suspend": False}})
        [job] = await eventually(lambda: manager.client.list(kinds.JOB, TEAM))
        await team.complete(name_of(job), timeout=15)
        assert [run.cluster for run in team.runs(name_of(job))] == [WORKER]
    finally:
        await manager.client.delete(kinds.CRON_JOB, TEAM, "hourly")


@pytest.mark.full
async def test_every_kind_of_job_is_held_to_the_teams_policy(kfleet, manager, member):
    await install_crds(manager, kinds.JOBSET, kinds.PYTORCH_JOB)
    frameworks = ("batch/job", "jobset.x-k8s.io/jobset", "kubeflow.org/pytorchjob")
    await manager.process.restart({"integrations": {"frameworks": ["batch/job"]}})
    for framework in frameworks[1:]:
        assert "integrations.frameworks" in await member.why_refused(job_of(framework, "a"))
    await manager.process.restart(EVERY_KIND)
    for kind in (kinds.WORKLOAD_PRIORITY_CLASS, kinds.PRIORITY_CLASS):
        await manager.client.apply(kind, build(kind, "urgent", value=1000))
    for framework in frameworks:
        job_kind = JOB_KINDS[framework]
        try:
            job = await holds_to_policy(member, framework)
            part = batch_job("part")
            part["metadata"]["ownerReferences"] = [owner_reference(job_kind.kind, job)]
            by_operator = await manager.client.create(kinds.JOB, part, dry_run=True)
            assert keys.QUEUE_NAME not in labels_of(by_operator)
        finally:
            await manager.delete_all(job_kind.kind, TEAM)
    gang = {"runPolicy": {"schedulingPolicy": {"priorityClass": "urgent"}}}
    assert "urgent" in await member.why_refused(job_of("kubeflow.org/pytorchjob", "a", spec=gang))
    await eventually(Jobs(manager, TEAM).workloads, lambda left: not left, timeout=15)


async def holds_to_policy(member, framework):
    job_kind, urgent = JOB_KINDS[framework], {keys.PRIORITY_CLASS: "urgent"}
    held = {keys.HOLD: "user", keys.SUBMITTER: "someone-else"}
    job = await member.create(job_of(framework, "held", requests={"cpu": 0}, annotations=held))
    assert labels_of(job)[keys.QUEUE_NAME] == "main"
    assert job_kind.is_suspended(job)
    assert job_kind.managed_by(job) == keys.DISPATCH_CONTROLLER
    assert annotations_of(job)[keys.SUBMITTER] == member.name
    for spec in pod_specs(job):
        assert spec["containers"][0]["resources"]["requests"] == {"cpu": "1", "memory": "512Mi"}

    critical = {"priorityClassName": "system-node-critical"}
    part = job_of(framework, "a")
    part["metadata"]["ownerReferences"] = [owner_reference(job_kind.kind, job)]
    for wrong, words in [
        (job_of(framework, "a", critical), 'may not use the class "system-node-critical"'),
        (job_of(framework, "a", labels=urgent), f"kfleet team add {TEAM} --priority-class urgent"),
        (job_of(framework, "a", {"volumes": HOST_PATH}), 'level "baseline": '),
        (job_of(framework, "a", {"hostNetwork": True}), "must not set hostNetwork"),
        (part, "only its controller"),
    ]:
        assert words in await member.why_refused(wrong)

    owned = {"ownerReferences": part["metadata"]["ownerReferences"]}
    await refused(member.patch(job, {"metadata": {"labels": urgent}}), "may not use the class")
    await refused(member.patch(job, {"metadata": {"annotations": held}}), "only kfleet may write")
    for key in (keys.ATTEMPT, keys.LIMITS):
        await refused(member.patch(job, {"metadata": {"annotations": {key: "1"}}}), "only kfleet")
    await refused(member.patch(job, {"metadata": owned}), "only its controller")
    await refused(member.replace(job, lambda it: job_kind.set_suspended(it, False)), "by hand")
    dropped = {"labels": {keys.QUEUE_NAME: None}, "annotations": {keys.SUBMITTER: None}}
    kept = await member.patch(job, {"metadata": dropped})
    assert labels_of(kept)[keys.QUEUE_NAME] == "main"
    assert annotations_of(kept)[keys.SUBMITTER] == member.name

    # Kubernetes itself refuses these edits to a Job.
    if job_kind.has_crd:
        for pod, words in [(critical, "may not use"), ({"hostPID": True}, "Pod Security")]:
            await refused(
                member.replace(job, lambda it, pod=pod: pod_specs(it)[0].update(pod)), words
            )
        edited = await member.replace(
            job, lambda it: pod_specs(it)[0]["containers"][0].pop("resources")
        )
        assert pod_specs(edited) == pod_specs(job)
    return job


async def test_a_team_may_name_the_classes_that_it_was_granted(kfleet, manager, team, member):
    for kind in (kinds.WORKLOAD_PRIORITY_CLASS, kinds.PRIORITY_CLASS):
        await manager.client.apply(kind, build(kind, "urgent", value=1000))
    of_pods = batch_job("a", {"priorityClassName": "urgent"})
    waiting = await member.create(build_job(TEAM, "waiting", requests=99))
    assert "administrator" in await member.kfleet.refusal("priority", "waiting", "urgent", expect=4)
    assert 'mean "urgent"' in await kfleet.refusal(*ADD, "--priority-class=urgnet", expect=3)
    try:
        await kfleet(*ADD, "--priority-class", "urgent")
        await member.kfleet.until("priority", "waiting", "urgent", shows="waiting")
        await team.wait_workload("waiting", lambda found: found["spec"]["priority"] == 1000)
        assert "--pod-priority-class urgent" in await member.why_refused(of_pods)
        await kfleet(*ADD, "--pod-priority-class", "*")
        await eventually(lambda: member.why_refused(of_pods), "".__eq__)
    finally:
        await kfleet(*ADD, "--priority-class=", "--pod-priority-class=")
    await eventually(lambda: member.why_refused(of_pods))
    await member.patch(waiting, {"metadata": {"labels": {"still": "editable"}}})


async def test_a_member_cannot_start_pods_on_the_managers_own_nodes(team, member):
    here = build_job(TEAM, "here", managedBy="kubernetes.io/job-controller")
    for job in (here, build_job(TEAM, "lost", "no-such-queue")):
        await member.create(job)
        start = {"metadata": {"labels": {keys.QUEUE_NAME: None}}, "spec": {"suspend": False}}
        await refused(member.patch(job, start), "cannot be started by hand")
        assert not team.runs(name_of(job))


@pytest.mark.full
async def test_a_job_on_the_managers_own_nodes_keeps_to_its_quota(kfleet, manager, team, member):
    await kfleet("create", "cq", "local", "--nominal-quota", "default-flavor:cpu=1,memory=1Gi")
    await kfleet("create", "lq", "local", "-n", TEAM, "-c", "local")
    try:
        job = build_job(TEAM, "local", "local", seconds="forever", completions=9)
        await member.create(job)
        await team.running("local", cluster="manager", timeout=15)
        await refused(member.patch(job, {"spec": {"parallelism": 9}}), "more pods")
        path = path_of(kinds.JOB, TEAM, "local")
        for options in ({"propagationPolicy": "Orphan"}, {"orphanDependents": True}, None):
            await refused(member.client.request("DELETE", path, body=options), "outside the quota")
        await member.kfleet("cancel", "local")
        await eventually(lambda: not manager.history.running(TEAM, "local"))
    finally:
        await manager.client.delete(kinds.LOCAL_QUEUE, TEAM, "local")
        await manager.client.delete(kinds.CLUSTER_QUEUE, "", "local")


@pytest.mark.full
async def test_a_level_that_is_raised_reaches_the_worker(kfleet, manager, worker, team, member):
    async def level():
        return labels_of(await worker.client.get(kinds.NAMESPACE, "", TEAM)).get(ENFORCE)

    await member.create(batch_job("first"))
    await team.complete("first", timeout=15)
    try:
        await kfleet(*ADD, "--pod-security", "restricted")
        await eventually(level, "restricted".__eq__)
        assert "runAsNonRoot" in await member.why_refused(batch_job("second"))
        await kfleet(*ADD, "--pod-security", "baseline")
        said = await kfleet.output("doctor")
        assert "PodSecurityDiffers" in said
        assert await level() == "restricted"
    finally:
        await kfleet(*ADD, "--pod-security", "baseline")
        lowered = {"metadata": {"labels": {ENFORCE: "baseline"}}}
        await worker.client.patch(kinds.NAMESPACE, "", TEAM, lowered)


async def test_pod_security_holds_for_dispatched_jobs_outside_a_team(manager, team):
    async def label(level):
        patch = {"metadata": {"labels": {ENFORCE: level}}}
        await manager.client.patch(kinds.NAMESPACE, "", "default", patch)

    job = build_job("default", "a", "main")
    pod_specs(job)[0]["volumes"] = HOST_PATH
    administrator = Member("admin", manager.client, None)
    assert not await administrator.why_refused(job)
    await label("baseline")
    try:
        assert "hostPath" in await eventually(lambda: administrator.why_refused(job))
    finally:
        await label(None)


async def test_only_its_owner_or_an_administrator_cancels_a_job(kfleet, manager, members):
    ada, bo = members
    hers, his = [await each.sbatch("--hold", "-J", "same", "--wrap", "true") for each in members]

    async def queue(member, *flags):
        return (await member.kfleet("squeue", "-h", "-o", "%i:%u", *flags)).stdout.split()

    assert await queue(ada) == [f"{hers}:ada", f"{his}:bo"]
    assert await queue(ada, "--me") == await queue(ada, "-u", local_user()) == [f"{hers}:ada"]
    assert await queue(ada, "-u", "bo") == await queue(ada, "-u", bo.name) == [f"{his}:bo"]
    for words in (["scancel", hers], ["scancel", "-u", "ada"], ["scontrol", "release", hers]):
        assert f"belongs to {ada.name}" in await bo.kfleet.refusal(*words, expect=4)
    await bo.kfleet("scancel", "--name", "same")
    assert await queue(ada) == [f"{hers}:ada"]
    await kfleet("scancel", "--namespace", TEAM, hers)
    assert await queue(ada) == []


async def test_exported_values_reach_the_job_and_no_other_member(
    manager, worker, team, members, tmp_path, monkeypatch
):
    ada, bo = members
    monkeypatch.setenv("TOKEN", value := "it's $private")
    monkeypatch.setattr(worker.kubelet, "command_folder", tmp_path / "pods")
    script = f'echo "$TOKEN" >>{tmp_path}/seen; exit 1'
    first = await ada.sbatch("--array=1", "--export=TOKEN", "--wrap", script)
    await team.failed(f"wrap-{first}", timeout=30)

    job = await bo.client.get(kinds.JOB, TEAM, f"wrap-{first}")
    readable = [job, await manager.client.list(kinds.CONFIG_MAP, TEAM), await team.workloads()]
    assert "private" not in str(readable)
    await refused(bo.client.get(kinds.SECRET, TEAM, f"wrap-{first}-exports"), "cannot get")
    assert "belongs to" in await bo.kfleet.refusal("resubmit", first, expect=4)

    second = (await ada.kfleet("resubmit", "--parsable", first)).stdout.strip()
    await ada.kfleet("cancel", first)
    await team.failed(f"wrap-{second}", timeout=30)
    assert (tmp_path / "seen").read_text() == f"{value}\n" * 2

    await manager.client.delete(kinds.SECRET, TEAM, f"wrap-{second}-exports")
    assert "has been deleted" in await ada.kfleet.refusal("resubmit", second, expect=1)
    assert list(map(name_of, await ada.client.list(kinds.JOB, TEAM))) == [f"wrap-{second}"]


@pytest.mark.full
async def test_exported_values_go_in_a_config_map_where_no_secret_travels(manager, member):
    async def warning():
        options = ("--quiet", "--test-only", "--export=A=1", "--wrap", "true")
        return (await member.kfleet(*SBATCH, *options)).stderr

    async def mark(untrusted):
        patch = {"metadata": {"labels": {keys.UNTRUSTED: untrusted}}}
        await manager.client.patch(kinds.MULTIKUEUE_CLUSTER, "", WORKER, patch)

    assert "ConfigMap" not in await warning()
    await mark("true")
    try:
        await eventually(warning, lambda said: "no worker of this queue" in said)
    finally:
        await mark(None)
    await manager.client.delete(kinds.ROLE_BINDING, TEAM, keys.SECRET_SENDER_ROLE)
    await eventually(warning, lambda said: "may not read this namespace's Secrets" in said)
    number = await member.sbatch("--hold", "--export=A=1", "--wrap", "true")
    files = await member.client.get(kinds.CONFIG_MAP, TEAM, f"wrap-{number}-files")
    assert "export A=1" in files["data"]["environment"]


async def test_doctor_reports_what_is_open_in_an_older_team_and_its_commands_close_it(
    kfleet, manager, worker, team, member
):
    await member.create(batch_job("first"))
    await team.complete("first", timeout=15)
    unset = {"metadata": {"labels": {keys.DEFAULT_QUEUE: None, ENFORCE: None}}}
    await manager.client.patch(kinds.NAMESPACE, "", TEAM, unset)
    await worker.client.patch(kinds.NAMESPACE, "", TEAM, unset)
    await manager.client.delete(kinds.LIMIT_RANGE, TEAM, LIMIT_RANGE)
    await manager.client.delete(kinds.ROLE_BINDING, TEAM, keys.SECRET_SENDER_ROLE)

    async def faults():
        report = orjson.loads(await kfleet.output("doctor", "-o", "json"))
        return {each["code"]: each["fix"] for one in report["clusters"] for each in one["faults"]}

    fixes = await faults()
    assert fixes.keys() == {
        "UnqueuedJobs",
        "NoDefaultRequests",
        "AnyPriority",
        "NoPodSecurity",
        "SecretsStay",
        "PrivilegedPodsAllowed",
    }
    for fix in {fix for fix in fixes.values() if fix.startswith("kfleet ")}:
        await kfleet(*fix.split()[1:])
    await eventually(faults, lambda left: not left, timeout=15)
    assert labels_of(await worker.client.get(kinds.NAMESPACE, "", TEAM))[ENFORCE] == "baseline"
