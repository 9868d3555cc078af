"""Fake operators, which do what JobSet 0.12 and Kubeflow's training operator 1.9 document.

They share no code with the job kinds, so that a misreading on one side shows. They keep the habits
that matter to a queue: counts that leave out terminating pods, and a verdict before the clean-up.
"""

import asyncio
import os
import shlex
from collections import Counter
from contextlib import asynccontextmanager
from functools import partial

from dispatcher.api.actions import Create, delete, update, update_status
from dispatcher.api.conditions import find_condition, is_true
from dispatcher.api.formats.times import format_time
from dispatcher.api.kinds import CRD, JOB, JOBSET, POD, PYTORCH_JOB
from dispatcher.api.kinds import PERSISTENT_VOLUME_CLAIM as CLAIM
from dispatcher.api.objects import (
    clone,
    controller_of,
    is_deleting,
    key_of,
    labels_of,
    name_of,
    status_of,
    uid_of,
)
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.declaration import Controller
from dispatcher.controller.runner import Runner
from dispatcher.tasks import cancel
from kfleet.sandbox.manifests import build
from kfleet.sandbox.servers.children import Child
from kfleet.sandbox.waiting import eventually
from tests.reference import reference

_SET = "jobset.sigs.k8s.io/"
_TRAINING = "training.kubeflow.org/"


async def install_crds(cluster, *kinds):
    """The published ones, so that the API server judges every write."""
    for kind in kinds:
        if await cluster.client.get(CRD, "", f"{kind.plural}.{kind.group}") is not None:
            continue
        if kind.group.endswith("example.com"):
            await cluster.client.create(CRD, _open_crd(kind))
        else:
            # Before Kubernetes 1.32, a validation rule must escape a field named `namespace`.
            published = reference(f"crds/{kind.plural}.yaml").read_text()
            crd = published.replace("(t.metadata.namespace)", "(t.metadata.__namespace__)")
            await cluster.kubectl("create", "--validate=false", "-f", "-", stdin=crd)
    for kind in kinds:
        await eventually(partial(cluster.client.list, kind), lambda found: found is not None)
    # The garbage collector learns of kinds from discovery, at its start and then every 30 s.
    await eventually(
        partial(cluster.kubectl, "api-resources", "-o", "name"),
        lambda listed: all(f"{kind.plural}.{kind.group}" in listed for kind in kinds),
    )
    await cluster.restart_controller_manager()


def _open_crd(kind):
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": kind.version, "served": True, "storage": True}
    version |= {"schema": {"openAPIV3Schema": schema}, "subresources": {"status": {}}}
    names = {"kind": kind.name, "plural": kind.plural}
    spec = {"group": kind.group, "names": names, "scope": "Namespaced", "versions": [version]}
    return build(CRD, f"{kind.plural}.{kind.group}", spec=spec)


@asynccontextmanager
async def fake_operators(sandbox_cluster, more=None):
    """`more` gives further operators: each its kind, its children's and a function."""
    cluster = Cluster(sandbox_cluster.client)
    runs = [cluster.run]
    cluster.watch(CLAIM)
    for kind, children, reconcile in (
        (JOBSET, [JOB], _reconcile_jobset),
        (PYTORCH_JOB, [POD], _reconcile_pytorch_job),
        *(more(cluster) if more else ()),
    ):
        if command := os.environ.get(f"KFLEET_OPERATOR_{kind.name.upper()}"):
            runs.append(partial(_run_real, sandbox_cluster, kind, command))
            continue
        decide = partial(_decide, cluster.view, kind, children, reconcile)
        controller = Runner(Controller(f"fake {kind.plural}", decide), cluster)
        cluster.watch(kind, optional=True).on_change(partial(_wake, controller))
        for child in children:
            cluster.watch(child, optional=True).on_change(partial(_wake_owner, controller, kind))
        runs.append(controller.run)
    tasks = [asyncio.create_task(run()) for run in runs]
    try:
        yield
    finally:
        await cancel(*tasks)


async def _run_real(cluster, kind, command):
    operator = Child(f"{kind.plural}-operator", cluster.folder)
    await operator.spawn(shlex.split(command), {"KUBECONFIG": str(cluster.kubeconfig)})
    try:
        await operator.wait()
    finally:
        await operator.stop()


def _wake(controller, old, new):
    controller.enqueue((new or old).key)


def _wake_owner(controller, kind, old, new):
    owner = controller_of((new or old).load())
    if owner and owner["kind"] == kind.name:
        controller.enqueue(((new or old).key[0], owner["name"]))


def _by_owner(obj):
    return ((controller_of(obj) or {}).get("uid", ""),)


def _decide(view, kind, children, reconcile, key, now):
    job = view.get(kind, *key)
    if job is None or is_deleting(job):
        return []
    controls = job["spec"].get("runPolicy", job["spec"])
    if "multikueue" in controls.get("managedBy", controls.get("runBy", "")):
        return []
    edited = clone(job)
    edited.setdefault("status", {})
    owned = [view.find(child, _by_owner, uid_of(job)) for child in children]
    writes = reconcile(edited, *owned, format_time(now))
    writes = [
        each for each in writes if each.kind is not CLAIM or not view.get(CLAIM, *key_of(each.body))
    ]
    return [*writes, *update_status(kind, job, edited)]


def say(job, name, holds, stamp):
    state = str(holds)
    if (find_condition(job, name) or {"status": "False"})["status"] != state:
        others = [each for each in job["status"].get("conditions", ()) if each["type"] != name]
        said = {"type": name, "status": state, "reason": name, "message": f"{name} is {state}"}
        job["status"]["conditions"] = [*others, {**said, "lastTransitionTime": stamp}]


def child_of(kind, owner, name, metadata, labels, spec):
    child = build(kind, name, key_of(owner)[0], spec=spec)
    reference = {name: owner[name] for name in ("apiVersion", "kind")}
    reference |= {"name": name_of(owner), "uid": uid_of(owner)}
    child["metadata"] |= {
        "labels": metadata.get("labels", {}) | labels,
        "annotations": metadata.get("annotations", {}),
        "ownerReferences": [{**reference, "controller": True, "blockOwnerDeletion": True}],
    }
    return Create(kind, child)


def remove(kind, objects, propagation=""):
    propagation = propagation or ("Foreground" if kind is JOB else "Background")
    return [
        delete(kind, each, propagation=propagation) for each in objects if not is_deleting(each)
    ]


def _reconcile_jobset(jobset, jobs, stamp):
    spec, status = jobset["spec"], jobset["status"]
    attempt = status.setdefault("restarts", 0)
    current = [job for job in jobs if labels_of(job)[f"{_SET}restart-attempt"] == str(attempt)]
    rows = [_row(each["name"], current) for each in spec["replicatedJobs"]]
    status["replicatedJobsStatus"] = rows
    if status.get("terminalState"):
        return remove(JOB, [job for job in current if not _has_ended(job)])
    writes = remove(JOB, [job for job in jobs if job not in current])
    if any(row["failed"] for row in rows):
        counted = status.get("restartsCountTowardsMax", 0)
        if counted < spec.get("failurePolicy", {}).get("maxRestarts", 0):
            status.update(restarts=attempt + 1, restartsCountTowardsMax=counted + 1)
        else:
            _end_jobset(jobset, "Failed", stamp)
        return writes
    if _has_succeeded(spec, rows):
        _end_jobset(jobset, "Completed", stamp)
        return writes
    writes += _create_claims(jobset)
    suspended = bool(spec.get("suspend"))
    in_order = spec.get("startupPolicy", {}).get("startupPolicyOrder") == "InOrder"
    for replicated, row in zip(spec["replicatedJobs"], rows, strict=True):
        for index in range(replicated["replicas"]):
            writes += _keep_job(jobset, replicated, index, jobs, current)
        if in_order and not suspended and row["ready"] + row["succeeded"] < replicated["replicas"]:
            return writes
    say(jobset, "Suspended", suspended, stamp)
    return writes


def _claim_templates(jobset):
    for policy in jobset["spec"].get("volumeClaimPolicies", ()):
        retained = policy.get("retentionPolicy", {}).get("whenDeleted") == "Retain"
        for template in policy["templates"]:
            yield f"{template['metadata']['name']}-{name_of(jobset)}", template, retained


def _create_claims(jobset):
    for name, template, retained in _claim_templates(jobset):
        labels = {f"{_SET}jobset-name": name_of(jobset)}
        create = child_of(CLAIM, jobset, name, template["metadata"], labels, template["spec"])
        if retained:
            del create.body["metadata"]["ownerReferences"]
        yield create


def _has_ended(job):
    return is_true(job, "Complete") or is_true(job, "Failed")


def _row(name, jobs):
    row = {"name": name, "active": 0, "ready": 0, "succeeded": 0, "failed": 0, "suspended": 0}
    for job in jobs:
        if labels_of(job)[f"{_SET}replicatedjob-name"] != name:
            continue
        counts = Counter({k: v for k, v in status_of(job).items() if isinstance(v, int)})
        if _has_ended(job):
            row["succeeded" if is_true(job, "Complete") else "failed"] += 1
        else:
            row["active"] += counts["active"] > 0
            row["ready"] += counts["ready"] + counts["succeeded"] >= job["spec"].get(
                "parallelism", 1
            )
            row["suspended"] += job["spec"]["suspend"]
    return row


def _has_succeeded(spec, rows):
    policy = spec.get("successPolicy", {"operator": "All"})
    targets = policy.get("targetReplicatedJobs") or [row["name"] for row in rows]
    done = sum(row["succeeded"] for row in rows if row["name"] in targets)
    wanted = sum(each["replicas"] for each in spec["replicatedJobs"] if each["name"] in targets)
    return done >= (1 if policy["operator"] == "Any" else wanted)


def _end_jobset(jobset, state, stamp):
    jobset["status"]["terminalState"] = state
    say(jobset, state, True, stamp)


def _keep_job(jobset, replicated, index, jobs, current):
    name = f"{name_of(jobset)}-{replicated['name']}-{index}"
    suspended = bool(jobset["spec"].get("suspend"))
    job = next((each for each in jobs if name_of(each) == name), None)
    if job is None:
        return [_new_job(jobset, replicated, index, name)]
    if job not in current or _has_ended(job) or job["spec"]["suspend"] == suspended:
        return []
    edited = clone(job)
    if not suspended and edited.get("status", {}).pop("startTime", None):
        return update_status(JOB, job, edited)
    edited["spec"]["suspend"] = suspended
    if not suspended:
        _merge_template(edited["spec"]["template"], replicated["template"]["spec"]["template"])
    return update(JOB, job, edited)


def _new_job(jobset, replicated, index, name):
    labels = {
        f"{_SET}jobset-name": name_of(jobset),
        f"{_SET}jobset-uid": uid_of(jobset),
        f"{_SET}replicatedjob-name": replicated["name"],
        f"{_SET}job-index": str(index),
        f"{_SET}restart-attempt": str(jobset["status"]["restarts"]),
    }
    spec = {"completionMode": "Indexed", **clone(replicated["template"]["spec"])}
    spec["suspend"] = bool(jobset["spec"].get("suspend"))
    spec["template"]["spec"].setdefault("restartPolicy", "OnFailure")
    _merge_template(spec["template"], {"metadata": {"labels": labels}})
    pod = spec["template"]["spec"]
    mounted = [
        mount["name"] for each in pod["containers"] for mount in each.get("volumeMounts", ())
    ]
    for claim, template, _ in _claim_templates(jobset):
        if (volume := template["metadata"]["name"]) in mounted:
            source = {"name": volume, "persistentVolumeClaim": {"claimName": claim}}
            pod.setdefault("volumes", []).append(source)
    return child_of(JOB, jobset, name, replicated["template"].get("metadata", {}), labels, spec)


def _merge_template(template, source):
    """Adds, and never takes away."""
    for part, field in (
        ("metadata", "labels"),
        ("metadata", "annotations"),
        ("spec", "nodeSelector"),
    ):
        if entries := source.get(part, {}).get(field):
            template.setdefault(part, {}).setdefault(field, {}).update(entries)
    for field in ("tolerations", "schedulingGates"):
        for item in source.get("spec", {}).get(field, ()):
            if item not in template["spec"].setdefault(field, []):
                template["spec"][field].append(item)


def _reconcile_pytorch_job(job, pods, stamp):
    status, roles = job["status"], job["spec"]["pytorchReplicaSpecs"]
    counts = status.setdefault("replicaStatuses", {})
    say(job, "Created", True, stamp)
    if is_true(job, "Succeeded") or is_true(job, "Failed"):
        cleans = job["spec"].get("runPolicy", {}).get("cleanPodPolicy") == "Running"
        live = [pod for pod in pods if status_of(pod).get("phase") in ("Pending", "Running")]
        return remove(POD, live) if cleans else []
    if job["spec"].get("runPolicy", {}).get("suspend"):
        for role in counts.values():
            role.pop("active", None)
        say(job, "Running", False, stamp)
        say(job, "Suspended", True, stamp)
        return remove(POD, pods)
    if is_true(job, "Suspended") or "startTime" not in status:
        status["startTime"] = stamp
    say(job, "Suspended", False, stamp)
    writes = [write for role in roles for write in _keep_pods(job, role, pods)]
    deciding = "Master" if "Master" in roles else "Worker"
    succeeded = counts[deciding].get("succeeded") == roles[deciding].get("replicas", 1)
    if succeeded or any(each.get("failed") for each in counts.values()):
        status["completionTime"] = stamp
        say(job, "Running", False, stamp)
        say(job, "Succeeded" if succeeded else "Failed", True, stamp)
    elif counts[deciding].get("active"):
        say(job, "Running", True, stamp)
    return writes


def _keep_pods(job, role, pods):
    spec = job["spec"]["pytorchReplicaSpecs"][role]
    states = {"Running": "active", "Succeeded": "succeeded", "Failed": "failed"}
    counts, writes = Counter(), []
    for index in range(spec.get("replicas", 1)):
        name = f"{name_of(job)}-{role.lower()}-{index}"
        pod = next((each for each in pods if name_of(each) == name), None)
        if pod is None:
            labels = {
                f"{_TRAINING}job-name": name_of(job),
                f"{_TRAINING}operator-name": "pytorchjob-controller",
                f"{_TRAINING}replica-type": role.lower(),
                f"{_TRAINING}replica-index": str(index),
            }
            template = spec["template"]
            pod_spec = template["spec"] | {"restartPolicy": spec.get("restartPolicy", "OnFailure")}
            writes.append(child_of(POD, job, name, template.get("metadata", {}), labels, pod_spec))
        elif not is_deleting(pod) and (state := states.get(status_of(pod).get("phase"))):
            counts[state] += 1
    job["status"]["replicaStatuses"][role] = dict(counts)
    return writes
