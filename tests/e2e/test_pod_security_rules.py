"""kfleet's reading of the Pod Security Standards, with the API server as the judge."""

import asyncio

import pytest

from dispatcher.api.kinds import POD
from dispatcher.api.metadata.pod_security import BASELINE, ENFORCE, ENFORCE_VERSION, RESTRICTED
from dispatcher.api.objects import clone
from dispatcher.jobframework.policy.pod_security import violations
from dispatcher.kube.errors import ApiError
from kfleet.client.submit.drafts import numbered
from kfleet.sandbox.servers.processes import merged
from tests.e2e.support import build
from tests.unit.slurm.support import draft

RUNTIME_DEFAULT, UNCONFINED = {"type": "RuntimeDefault"}, {"type": "Unconfined"}
LOCAL_PROFILE = {"type": "Localhost", "localhostProfile": "own"}
OF_POD = {"runAsNonRoot": True, "seccompProfile": RUNTIME_DEFAULT}
OF_CONTAINER = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
IN_EITHER = [
    {"runAsNonRoot": False},
    {"runAsUser": 0},
    {"runAsUser": 1000},
    *({"seccompProfile": each} for each in (UNCONFINED, LOCAL_PROFILE)),
    *({"appArmorProfile": each} for each in (UNCONFINED, LOCAL_PROFILE, RUNTIME_DEFAULT)),
    *(
        {"seLinuxOptions": {"type": each}}
        for each in ("spc_t", "container_t", "container_engine_t")
    ),
    *({"seLinuxOptions": {field: "s0"}} for field in ("user", "role", "level")),
]
CONTAINER_EDITS = [
    *({"securityContext": each} for each in IN_EITHER),
    {"securityContext": {"allowPrivilegeEscalation": True}},
    {"securityContext": {"allowPrivilegeEscalation": None}},
    {"securityContext": {"capabilities": {"drop": ["CHOWN"]}}},
    *(
        {"securityContext": {"capabilities": {"add": [each]}}}
        for each in ("NET_BIND_SERVICE", "CHOWN", "NET_RAW", "IPC_LOCK")
    ),
    {"ports": [{"containerPort": 80}]},
    {"ports": [{"containerPort": 80, "hostPort": 80}]},
]
SYSCTLS = ["kernel.msgmax", "kernel.shm_rmid_forced"] + [
    f"net.ipv4.{each}" for each in ("ip_local_reserved_ports", "tcp_keepalive_time", "tcp_rmem")
]
VOLUMES = [
    {"hostPath": {"path": "/data"}},
    {"nfs": {"server": "files", "path": "/data"}},
    {"persistentVolumeClaim": {"claimName": "data"}},
    {},
]
POD_EDITS = [
    {},
    *({"securityContext": each} for each in IN_EITHER),
    *({"securityContext": {field: None}} for field in OF_POD),
    *({"securityContext": {"sysctls": [{"name": each, "value": "1"}]}} for each in SYSCTLS),
    *({field: True} for field in ("hostNetwork", "hostPID", "hostIPC")),
    *({"volumes": [{"name": "data", **each}]} for each in VOLUMES),
]


def container(name, edit=None):
    return merged({"name": name, "image": "busybox", "securityContext": OF_CONTAINER}, edit or {})


def templates():
    """Each differs in one way from a pod that `restricted` allows, or is one that people write."""
    strict = {"securityContext": OF_POD, "containers": [container("main")]}
    bare = {"containers": [{"name": "main", "image": "busybox"}]}
    other_host = {"httpGet": {"host": "other", "port": 80}}
    unmasked = container("main", {"securityContext": {"procMount": "Unmasked"}})
    specs = [
        bare,
        bare | {"os": {"name": "windows"}, "securityContext": {"runAsNonRoot": True}},
        *(merged(strict, edit) for edit in POD_EDITS),
        *(strict | {"containers": [container("main", edit)]} for edit in CONTAINER_EDITS),
        *(strict | {"initContainers": [container("first", edit)]} for edit in CONTAINER_EDITS[::4]),
        strict | {"containers": [container("main", {"livenessProbe": other_host})]},
        strict | {"containers": [container("main", {"lifecycle": {"preStop": other_host}})]},
        strict | {"containers": [unmasked], "hostUsers": False},
        *(
            merged(strict, {"hostUsers": False, "securityContext": each})
            for each in ({"runAsNonRoot": None}, {"runAsNonRoot": False}, {"runAsUser": 0})
        ),
        {"containers": [container("main", {"securityContext": OF_POD})]},
    ]
    yield from ({"metadata": {}, "spec": spec} for spec in specs)
    for key in (
        "container.apparmor.security.beta.kubernetes.io/main",
        "seccomp.security.alpha.kubernetes.io/pod",
    ):
        for value in ("unconfined", "runtime/default", "localhost/own"):
            yield {"metadata": {"annotations": {key: value}}, "spec": bare}


async def verdict(plane, namespace, template):
    """Whether the namespace allows the pod. None if this Kubernetes takes no such pod at all."""
    pod = build(POD, "trial", namespace, spec=clone(template["spec"]))
    pod["metadata"] |= template.get("metadata", {})
    try:
        created = await plane.client.create(POD, pod, dry_run=True)
    except ApiError as error:
        assert error.status == 422 or "violates PodSecurity" in error.message, error.message
        return None if error.status == 422 else False
    # Before 1.33 the API server drops this setting, and so judges another pod.
    return None if "Unmasked" in str(pod) and "Unmasked" not in str(created) else True


@pytest.mark.parametrize("level", [BASELINE, RESTRICTED])
@pytest.mark.parametrize(
    "minor",
    [None, *(pytest.param(each, marks=pytest.mark.full) for each in (7, 18, 21, 22, 24, 28, 31))],
)
async def test_kfleet_forbids_just_what_the_api_server_forbids(plane, namespace, level, minor):
    version = f"v1.{minor}" if minor else "latest"
    namespace = f"{namespace}-{level}"
    await plane.create_namespace(namespace, {ENFORCE: level, ENFORCE_VERSION: version})
    minor = minor or (await plane.client.version())[1]
    cases = list(templates())
    verdicts = await asyncio.gather(*(verdict(plane, namespace, each) for each in cases))

    differing = [
        (template, allowed)
        for template, allowed in zip(cases, verdicts, strict=True)
        if allowed is not None and allowed == bool(violations(template, level, minor))
    ]
    assert not differing
    assert verdicts.count(None) <= 1


async def test_the_pods_of_sbatch_pass_baseline(plane, namespace):
    await plane.create_namespace(namespace := f"{namespace}-strict", {ENFORCE: BASELINE})
    for options in ("", "-N2 --export=A=1 --gpus-per-node=1", "--array=1-3"):
        job, _ = numbered(draft("#!/bin/sh\ntrue", options), 7)
        assert await verdict(plane, namespace, job["spec"]["template"])
