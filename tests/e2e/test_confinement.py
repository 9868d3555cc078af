"""What a worker lets the manager's account do, and what a cluster lets its own agent do."""

import pytest

from dispatcher.api import keys, kinds
from dispatcher.api.metadata.files import IN_CONTAINER, SIDECAR_COMMAND
from dispatcher.api.metadata.pod_security import ENFORCE
from dispatcher.api.objects import key_of
from dispatcher.kube.client import path_of
from dispatcher.kube.connect import connect, connect_document
from dispatcher.kube.errors import ApiError
from dispatcher.kube.pod_exec import open_exec
from dispatcher.multicluster.clusters.namespaces import role_binding
from dispatcher.server.rbac.pod_access import WORKER_RIGHTS
from dispatcher.server.rbac.remote_account import restrictions
from dispatcher.server.rbac.roles import account_objects, subject_of
from dispatcher.server.rbac.shipped_roles import process_rules
from kfleet.sandbox.errors import SandboxError
from tests.e2e.support import build, build_job, eventually
from tests.reference import REPOSITORY

SYSTEM = keys.SYSTEM_NAMESPACE
ACCOUNT = [subject_of(keys.REMOTE_ACCOUNT, SYSTEM)]
BY_QUEUE = {keys.ALLOWED_BY_LOCAL_QUEUE: "true"}
OURS = {keys.MANAGER_ID: "manager", ENFORCE: "baseline"}


async def answer(request):
    """Why it was refused, or nothing."""
    try:
        await request
    except ApiError as error:
        return error.message
    return ""


async def allowed(request):
    """An API server takes a moment to see a new label, queue or binding."""
    await eventually(lambda: answer(request()), lambda refusal: not refusal, timeout=10)


def labelled(obj, labels):
    obj["metadata"]["labels"] = labels
    return obj


def bind(client, namespace, labels=None, **changes):
    binding = role_binding(namespace, ACCOUNT, labels or {}) | changes
    return client.create(kinds.ROLE_BINDING, binding, dry_run=True)


@pytest.fixture
async def remote(single):
    async with await connect_document(await single.remote_kubeconfig()) as client:
        await eventually(
            lambda: answer(bind(client, "kube-system")),
            lambda refusal: "system namespace" in refusal,
            timeout=10,
            what="the policy to be in effect",
        )
        yield client


@pytest.fixture
async def bound(single, remote, namespace):
    await single.create_namespace(namespace, OURS)
    await allowed(lambda: remote.create(kinds.ROLE_BINDING, role_binding(namespace, ACCOUNT, {})))
    await allowed(lambda: remote.list(kinds.SECRET, namespace))
    return namespace


async def test_outside_the_fleet_s_namespaces_the_account_reads_no_data_and_writes_nothing(
    remote, namespace
):
    for where in ("", "kube-system", SYSTEM, "default", namespace):
        for kind in (kinds.SECRET, kinds.CONFIG_MAP):
            assert "may not" in await answer(remote.list(kind, where))
    for where in ("kube-system", SYSTEM, namespace):
        assert "may not" in await answer(remote.get(kinds.SECRET, where, "any"))
        log = path_of(kinds.POD, where, "any", "log")
        assert "forbidden" in await answer(remote.request("GET", log))
        assert "may not" in await answer(remote.create(kinds.JOB, build_job(where, "a")))
        assert "may not" in await answer(remote.delete(kinds.POD, where, "any"))


async def test_it_binds_itself_only_where_there_is_a_label_or_a_local_queue(
    single, remote, queues, namespace
):
    assert "did not create this namespace" in await answer(bind(remote, namespace))
    # An API server that has just started takes up to 30 s to find the kind of a policy's parameter.
    await eventually(
        lambda: answer(bind(remote, namespace, BY_QUEUE)),
        lambda refusal: "no params found" in refusal,
        timeout=45,
    )
    label = {"metadata": {"labels": {keys.ALLOW_JOBS: "true"}}}
    assert "may not" in await answer(remote.patch(kinds.NAMESPACE, "", namespace, label))
    queue = build(kinds.LOCAL_QUEUE, "mine", namespace, spec={"clusterQueue": "any"})
    assert "may not" in await answer(remote.create(kinds.LOCAL_QUEUE, queue))

    await single.create_namespace(f"{namespace}-b", {keys.ALLOW_JOBS: "true"})
    await allowed(lambda: bind(remote, f"{namespace}-b"))
    await queues.local(single)
    await allowed(lambda: bind(remote, namespace, BY_QUEUE))
    assert "no params found" in await answer(bind(remote, "default", BY_QUEUE))

    await single.create_namespace(namespace, {keys.ALLOW_JOBS: "false"})
    await eventually(lambda: answer(bind(remote, namespace, BY_QUEUE)), lambda r: "closed" in r)


async def test_it_binds_no_other_role_and_nobody_else(single, remote, bound):
    def role(name):
        return {"apiGroup": kinds.ROLE.group, "kind": kinds.CLUSTER_ROLE.name, "name": name}

    for changes in (
        {"roleRef": role(keys.REMOTE_ACCOUNT)},
        {"subjects": [*ACCOUNT, {"kind": "Group", "name": "system:authenticated"}]},
        {"subjects": [subject_of(keys.REMOTE_ACCOUNT, bound)]},
        {"metadata": {"name": "another", "namespace": bound}},
    ):
        assert "may bind only itself" in await answer(bind(remote, bound, **changes))
    assert "not currently held" in await answer(bind(remote, bound, roleRef=role("cluster-admin")))
    everywhere = build(kinds.CLUSTER_ROLE_BINDING, "all", roleRef=role(keys.REMOTE_JOBS_ROLE))
    assert "may not" in await answer(remote.create(kinds.CLUSTER_ROLE_BINDING, everywhere))


@pytest.mark.parametrize("system", ["kube-system", "kube-public", SYSTEM])
async def test_neither_a_label_nor_a_binding_lets_it_write_in_a_system_namespace(
    single, remote, system
):
    binding = role_binding(system, ACCOUNT, {})
    await single.create_namespace(system, {keys.ALLOW_JOBS: "true"})
    try:
        assert "system namespace" in await answer(bind(remote, system))
        await single.client.create(kinds.ROLE_BINDING, binding)
        await eventually(
            lambda: answer(remote.create(kinds.JOB, build_job(system, "a"), dry_run=True)),
            lambda refusal: "system namespace" in refusal,
            timeout=10,
        )
    finally:
        await single.client.delete(kinds.ROLE_BINDING, *key_of(binding))
        await single.create_namespace(system)


async def test_it_renews_its_own_lease_and_not_the_agent_s(single, remote):
    renewal = {"spec": {"holderIdentity": "manager"}}
    await remote.create(kinds.LEASE, build(kinds.LEASE, "kfleet-fence-test", SYSTEM))
    await remote.patch(kinds.LEASE, SYSTEM, "kfleet-fence-test", renewal)
    await single.client.delete(kinds.LEASE, SYSTEM, "kfleet-fence-test")

    heartbeat = (kinds.LEASE, SYSTEM, "kfleet-heartbeat")
    await eventually(lambda: single.client.get(*heartbeat))
    assert "only its own Leases" in await answer(remote.patch(*heartbeat, renewal))
    leader = build(kinds.LEASE, "kfleet-agent.other", SYSTEM)
    assert "only its own Leases" in await answer(remote.create(kinds.LEASE, leader))


async def test_its_namespaces_never_admit_privileged_pods_by_its_own_doing(remote, bound):
    def create(name, labels):
        namespace = labelled(build(kinds.NAMESPACE, name), labels)
        return answer(remote.create(kinds.NAMESPACE, namespace, dry_run=True))

    def edit(**metadata):
        return answer(remote.patch(kinds.NAMESPACE, "", bound, {"metadata": metadata}))

    assert not await create("new", OURS)
    assert "system namespace" in await create("kube-new", OURS)
    for labels in ({ENFORCE: "baseline"}, {keys.MANAGER_ID: "x"}, OURS | {ENFORCE: "privileged"}):
        assert "a new namespace needs" in await create("new", labels)

    assert not await edit(labels={ENFORCE: "restricted", f"{ENFORCE}-version": "v1.31"})
    for labels in ({ENFORCE: "baseline"}, {ENFORCE: None}, {"a": "b"}, {keys.MANAGER_ID: None}):
        assert "may only raise" in await edit(labels=labels)
    assert "may only raise" in await edit(annotations={"a": "b"})


async def test_in_a_bound_namespace_it_takes_no_address_and_deletes_no_one_s_claim(
    single, remote, bound
):
    def service(**spec):
        body = build(kinds.SERVICE, "a", bound, spec={"ports": [{"port": 80}], **spec})
        return answer(remote.create(kinds.SERVICE, body, dry_run=True))

    assert not await service(clusterIP="None")
    assert "only headless" in await service(type="NodePort")
    assert "only headless" in await service(clusterIP="None", externalIPs=["192.0.2.1"])

    claim = kinds.PERSISTENT_VOLUME_CLAIM
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    for name, labels in (("theirs", {}), ("ours", {keys.MANAGER_ID: "manager"})):
        await single.client.create(claim, labelled(build(claim, name, bound, spec=spec), labels))
    assert "only the claims" in await answer(remote.delete(claim, bound, "theirs"))
    assert not await answer(remote.delete(claim, bound, "ours"))


async def test_the_example_role_confines_a_group_and_is_removed_as_the_manual_says(
    plane, namespace
):
    async def as_the_manager(*words):
        try:
            return await plane.kubectl("--as=someone", "--as-group=kfleet-remote", *words)
        except SandboxError as error:
            return str(error)

    def bind_in(where):
        role = keys.REMOTE_JOBS_ROLE
        flags = f"--clusterrole={role}", "--group=kfleet-remote", f"--namespace={where}"
        return as_the_manager("create", "rolebinding", role, *flags, "--dry-run=server")

    example = REPOSITORY / "kubeconfigs.example" / "gpu" / "role.yaml"
    await plane.create_namespace(SYSTEM)
    await plane.create_namespace(namespace, {keys.ALLOW_JOBS: "true"})
    await plane.apply_file(example)
    try:
        await eventually(lambda: bind_in("default"), lambda said: "did not create" in said)
        assert "created" in await bind_in(namespace)
        assert "forbidden" in await as_the_manager("get", "secrets", "--all-namespaces")
    finally:
        await plane.kubectl("delete", "--ignore-not-found", "-f", example)
        named = f"--field-selector=metadata.name={keys.REMOTE_JOBS_ROLE}"
        await plane.kubectl("delete", "rolebindings", "--all-namespaces", named)


async def test_a_process_touches_only_jobs_pods_and_never_their_images(single, namespace):
    spec = {"containers": [{"name": "main", "image": "a"}], "schedulingGates": [{"name": "wait"}]}
    for name, labels in (("other", {}), ("of-a-job", {keys.WORKLOAD_UID: "uid"})):
        pod = labelled(build(kinds.POD, name, namespace, spec=spec), labels)
        await single.client.create(kinds.POD, pod)
    image = {"spec": {"containers": [{"name": "main", "image": "b"}]}}
    selector = {"spec": {"nodeSelector": {"rack": "1"}}}

    async with await connect(single.process.kubeconfig) as agent:
        await eventually(
            lambda: answer(agent.patch(kinds.POD, namespace, "other", selector)),
            lambda refusal: "only the pods of jobs" in refusal,
            timeout=10,
        )
        assert "only the pods" in await answer(agent.delete(kinds.POD, namespace, "other"))
        assert "images" in await answer(agent.patch(kinds.POD, namespace, "of-a-job", image))
        await agent.patch(kinds.POD, namespace, "of-a-job", selector)
        await agent.delete(kinds.POD, namespace, "of-a-job")
    await single.client.delete(kinds.POD, namespace, "other")


async def test_unless_users_are_let_in_only_the_sidecar_s_script_is_run_in_a_pod(
    single, remote, bound
):
    async def run(client, container, *command):
        async with open_exec(client, bound, "absent", container, command):
            pass

    [role, *_] = restrictions(ACCOUNT, SYSTEM, withheld=list(WORKER_RIGHTS))
    await single.client.apply(*role)
    try:
        async with await connect(single.process.kubeconfig) as agent:
            for client in (remote, agent):
                for wrong in (
                    ("main", *SIDECAR_COMMAND, "list"),
                    (IN_CONTAINER, "sh", "-c", "id", ""),
                ):
                    await eventually(
                        lambda: answer(run(client, *wrong)),  # noqa: B023
                        lambda refusal: "only the script that moves" in refusal,
                        timeout=15,
                    )
                assert "not found" in await answer(
                    run(client, IN_CONTAINER, *SIDECAR_COMMAND, "put")
                )
    finally:
        await single.client.apply(*restrictions(ACCOUNT, SYSTEM)[0])


async def test_the_manager_registers_no_api_but_its_own(single):
    objects = account_objects("as-the-manager", process_rules("manager"))
    token = await single.create_token("as-the-manager", process_rules("manager"))
    spec = {
        "group": "example.com",
        "version": "v1",
        "groupPriorityMinimum": 1,
        "versionPriority": 1,
    }
    other = build(kinds.API_SERVICE, "v1.example.com", spec=spec)
    async with await connect_document(single.build_kubeconfig(token=token)) as manager:
        await allowed(lambda: manager.list(kinds.NODE))
        assert "may not" in await answer(manager.create(kinds.API_SERVICE, other))
        assert "may not" in await answer(manager.apply(kinds.API_SERVICE, other))
    for kind, body in objects:
        await single.client.delete(kind, *key_of(body))
