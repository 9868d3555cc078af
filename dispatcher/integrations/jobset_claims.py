"""The claims that a JobSet's operator generates from `spec.volumeClaimPolicies`.

The operator creates `<template>-<JobSet>` for each template, and adds it as a volume to each Job
that mounts the template's name. Under `whenDeleted: Delete`, the default, the JobSet owns the
claim. The operator's webhook refuses a JobSet whose claim exists with another spec, which is true
of any bound claim.
"""

from collections.abc import Collection, Iterable

from dispatcher.api.objects import Json, name_of
from dispatcher.api.types import AnyJob, MutableAnyJob, MutablePodSpec, MutablePodTemplateSpec
from dispatcher.integrations.operated import reach, read
from dispatcher.integrations.references import containers_of

_POLICIES = "volumeClaimPolicies"


def generated_claims(jobset: AnyJob) -> dict[str, bool]:
    return {
        _claim_name(jobset, template): read(policy, "retentionPolicy").get("whenDeleted")
        == "Retain"
        for policy in _policies(jobset)
        for template in policy.get("templates") or ()
    }


def retain_claims(jobset: MutableAnyJob) -> None:
    for policy in _policies(jobset):
        reach(policy, "retentionPolicy")["whenDeleted"] = "Retain"


def reuse_claims(
    jobset: MutableAnyJob,
    pod_templates: Iterable[MutablePodTemplateSpec],
    existing: Collection[str],
    labels: dict[str, str],
) -> None:
    pods = [template["spec"] for template in pod_templates]
    for policy in _policies(jobset):
        templates, policy["templates"] = policy.get("templates") or (), []
        for template in templates:
            if (claim := _claim_name(jobset, template)) in existing:
                _add_volume(pods, _volume_name(template), claim)
            else:
                reach(template, "metadata", "labels").update(labels)
                policy["templates"].append(template)
    remaining = [policy for policy in jobset["spec"].pop(_POLICIES) if policy["templates"]]
    if remaining:
        jobset["spec"][_POLICIES] = remaining


def _add_volume(pods: list[MutablePodSpec], name: str, claim: str) -> None:
    for pod in pods:
        mounts = (
            mount
            for container in containers_of(pod)
            for mount in container.get("volumeMounts") or ()
        )
        if any(mount.get("name") == name for mount in mounts):
            volume = {"name": name, "persistentVolumeClaim": {"claimName": claim}}
            pod["volumes"] = [*(pod.get("volumes") or ()), volume]


def _policies(jobset: AnyJob) -> list[Json]:
    return read(jobset, "spec").get(_POLICIES) or []


def _volume_name(template: Json) -> str:
    return str(read(template, "metadata").get("name", ""))


def _claim_name(jobset: AnyJob, template: Json) -> str:
    return f"{_volume_name(template)}-{name_of(jobset)}"
