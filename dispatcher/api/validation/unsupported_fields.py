"""Warnings for what Kueue's API lets people write, and this kfleet would pass over in silence."""

import difflib
from collections.abc import Mapping, Sequence

from dispatcher.api import keys
from dispatcher.api.config import Configuration
from dispatcher.api.formats import slices
from dispatcher.api.formats.findings import Finding, Findings
from dispatcher.api.formats.topology import topology_annotations
from dispatcher.api.objects import ReadOnlyJson, annotations_of, labels_of
from dispatcher.api.types import AnyJob, HasMetadata, PodTemplateSpec, Workload

PREFIX = "kueue.x-k8s.io/"

UNSUPPORTED_KEYS = {
    f"{PREFIX}admission-gated-by": "nothing holds admission back; use an AdmissionCheck",
    f"{PREFIX}elastic-job": "a change of size requeues the whole job",
    f"{PREFIX}priority-boost": "the priority alone counts",
    f"{PREFIX}safe-to-forcefully-delete": "no pod is deleted by force for it",
    f"{PREFIX}workload-allowed-resource-flavors": f"use {keys.FLAVOR}",
}
"""With what happens instead."""

_ON_JOBS = {
    "labels": (
        keys.QUEUE_NAME,
        keys.PRIORITY_CLASS,
        keys.MAX_EXECUTION_SECONDS,
        keys.PREBUILT_WORKLOAD,
        keys.ORIGIN,
    ),
    "annotations": (
        keys.MIN_PARALLELISM,
        keys.COMPLETIONS_EQUAL_PARALLELISM,
        keys.PREBUILT_WORKLOAD,
    ),
}
_TOPOLOGY: tuple[str, ...] = (
    keys.REQUIRED_TOPOLOGY,
    keys.PREFERRED_TOPOLOGY,
    keys.UNCONSTRAINED_TOPOLOGY,
)
_TOPOLOGY += slices.ANNOTATIONS
_ON_TEMPLATES = {
    "labels": (keys.POD_SET, keys.CLUSTER_QUEUE_NAME, keys.LOCAL_QUEUE_NAME),
    "annotations": (*_TOPOLOGY, keys.POD_WORKLOAD),
}
_HOMES = {
    **{key: f"the {field} of the job" for field, own in _ON_JOBS.items() for key in own},
    **dict.fromkeys(_TOPOLOGY, "the annotations of the pod template"),
}
_MAX_WARNINGS = 10


def check_job_keys(job: AnyJob, templates: Mapping[str, PodTemplateSpec]) -> list[Finding]:
    """Kueue's keys on a job and on its pod templates, by pod set."""
    places: list[tuple[str, HasMetadata, Mapping[str, Sequence[str]]]] = [
        ("metadata", job, _ON_JOBS)
    ]
    places += [(f"pod set {name}: metadata", t, _ON_TEMPLATES) for name, t in templates.items()]
    in_vain = [
        (f"{path}.{field}[{key[:317]}]", key)
        for path, obj, heeded in places
        for field in heeded
        for key in (labels_of(obj) if field == "labels" else annotations_of(obj))
        if _is_kueues(key, on_the_job=obj is job, field=field) and key not in heeded[field]
        # These have their own checks, wherever they stand.
        if field == "labels" or key not in topology_annotations(obj)
    ]
    return [Finding(where, _why(key), warning=True) for where, key in in_vain[:_MAX_WARNINGS]]


def check_workload_keys(workload: Workload) -> Findings:
    for key in workload["metadata"].get("annotations") or {}:
        if key in UNSUPPORTED_KEYS:
            yield Finding(f"metadata.annotations[{key}]", _why(key), warning=True)


def check_switches(configuration: Configuration, queue: ReadOnlyJson) -> Findings:
    """The fields of a ClusterQueue, Cohort or LocalQueue that the configuration leaves off."""
    spec = queue["spec"]
    by_share = configuration.fair_sharing is not None
    by_usage = configuration.admission_fair_sharing is not None
    if queue.get("kind") == "LocalQueue":
        if spec.get("fairSharing") and not by_usage:
            yield _switched_off("spec.fairSharing", "admissionFairSharing")
    elif spec.get("fairSharing") and not by_share:
        yield _switched_off("spec.fairSharing", "fairSharing")
    mode = (spec.get("admissionScope") or {}).get("admissionMode")
    if mode == "UsageBasedAdmissionFairSharing" and not by_usage:
        yield _switched_off("spec.admissionScope", "admissionFairSharing")


def _switched_off(field: str, section: str) -> Finding:
    return Finding(field, f"has no effect until kfleet's configuration has {section}", warning=True)


def _is_kueues(key: str, *, on_the_job: bool, field: str) -> bool:
    if key.startswith(keys.PROVISIONING_PARAMETER):
        return not (on_the_job and field == "annotations")
    return key.startswith(PREFIX)


def _why(key: str) -> str:
    if key in UNSUPPORTED_KEYS:
        return f"kfleet does not act on this key; {UNSUPPORTED_KEYS[key]}"
    if key.startswith(keys.PROVISIONING_PARAMETER):
        return "has no effect here; it belongs among the annotations of the job"
    if key in _HOMES:
        return f"has no effect here; it belongs among {_HOMES[key]}"
    names = [known.removeprefix(PREFIX) for known in _HOMES]
    near = difflib.get_close_matches(key.removeprefix(PREFIX)[:63], names, 1, 0.8)
    hint = f"; did you mean {PREFIX}{near[0]}?" if near else ""
    return f"kfleet does not act on this key{hint}"
