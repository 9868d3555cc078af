"""What a start adds to a job's pod templates, and how a stop takes it away again.

The start write lists its additions in an annotation on the job itself, so the job as submitted
can be told from the job alone, even after its Workload has gone.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import cast

import orjson

from dispatcher.api import keys
from dispatcher.api.formats.shapes import parse_json
from dispatcher.api.kinds import RESOURCE_FLAVOR
from dispatcher.api.objects import (
    Json,
    ReadOnlyJson,
    annotations_of,
    clone,
    editable,
    labels_of,
    name_of,
    status_of,
    uid_of,
)
from dispatcher.api.store import ClusterView
from dispatcher.api.types import (
    AnyJob,
    MutableAnyJob,
    MutablePodTemplateSpec,
    PodSet,
    PodSetAssignment,
    PodTemplateSpec,
    Workload,
)
from dispatcher.api.workloads import checks_of
from dispatcher.integrations.kind import JobKind
from dispatcher.jobframework.edits import set_annotation

# Each field that a start may add to, with the part of the pod template that holds it.
_MAPS = {"labels": "metadata", "annotations": "metadata", "nodeSelector": "spec"}
_LISTS = {"tolerations": "spec", "schedulingGates": "spec"}
_QUEUE_LABELS = {keys.LOCAL_QUEUE_NAME, keys.CLUSTER_QUEUE_NAME}
_MAX_LABEL = 63
_RECORD_SHAPE = {
    str: {**{field: [str] for field in _MAPS}, **dict.fromkeys(_LISTS, int), "count": (int, int)}
}


class ConflictError(Exception):
    """The admission asks for a value that the job, or another part of it, sets differently."""


class MissingFlavorError(Exception):
    pass


def assignments_of(workload: Workload) -> dict[str, PodSetAssignment]:
    admission = status_of(workload).get("admission") or {}
    return {
        assignment["name"]: assignment for assignment in admission.get("podSetAssignments") or ()
    }


def assigned_flavors(workload: Workload) -> set[str]:
    assignments = assignments_of(workload).values()
    return {
        flavor
        for assignment in assignments
        for flavor in (assignment.get("flavors") or {}).values()
    }


def admitted_counts(workload: Workload) -> dict[str, int]:
    """The size granted to each pod set that can run with fewer pods than it asked for."""
    assignments = assignments_of(workload)
    return {
        pod_set["name"]: assignments[pod_set["name"]].get("count", pod_set["count"])
        for pod_set in workload["spec"]["podSets"]
        if "minCount" in pod_set and pod_set["name"] in assignments
    }


def reclaimed_counts(workload: Workload) -> dict[str, int]:
    reclaimed = status_of(workload).get("reclaimablePods") or ()
    return {pod_set["name"]: pod_set["count"] for pod_set in reclaimed}


def needed_counts(workload: Workload) -> dict[str, int]:
    reclaimed = reclaimed_counts(workload)
    return {
        pod_set["name"]: pod_set["count"] - reclaimed.get(pod_set["name"], 0)
        for pod_set in workload["spec"]["podSets"]
    }


def as_started(
    view: ClusterView, job_kind: JobKind, job: AnyJob, workload: Workload, *, placed: bool = True
) -> MutableAnyJob:
    """The job unsuspended, with all that its admission asks for. Unless `placed`, only its size."""
    marked = job_kind.managed_by(job) != keys.DISPATCH_CONTROLLER
    if not placed and keys.ADDED_AT_START in annotations_of(job):
        # Undoing an earlier start would edit the templates too.
        resumed = editable(job)
        set_annotation(resumed, keys.STOPPED_RUN, None)
        job_kind.set_suspended(resumed, False)
        return resumed
    submitted = as_submitted(job_kind, job)
    started = editable(submitted)
    templates = job_kind.editable_templates(started)
    for name, assignment in assignments_of(workload).items() if placed else ():
        for source, additions in _additions(view, workload, assignment):
            _add(templates[name], additions, source)
        ranks = job_kind.rank_labels(job, name) if assignment.get("topologyAssignment") else None
        if ranks and ranks.offset:
            offset = {"annotations": {keys.POD_INDEX_OFFSET: str(ranks.offset)}}
            _add(templates[name], offset, "The job's first rank")
    for template in templates.values() if marked and job_kind.marks_pods else ():
        template.setdefault("metadata", {}).setdefault("labels", {})[keys.POD_JOB_UID] = uid_of(job)
    job_kind.save_templates(started)
    for name, count in admitted_counts(workload).items():
        if count < needed_counts(workload)[name]:
            job_kind.set_count(started, name, count)
    if started != submitted:
        _record(job_kind, started, job_kind.pod_sets(submitted), _MAPS)
    # These are not recorded, so that a stop needs no write for them alone.
    if placed and marked:
        for template in job_kind.editable_templates(started).values():
            template.setdefault("metadata", {}).setdefault("labels", {}).update(
                queue_labels(workload)
            )
        job_kind.save_templates(started)
    job_kind.set_suspended(started, False)
    return started


def queue_labels(workload: Workload) -> dict[str, str]:
    """The labels that name a pod's queues. A name that is too long for a label is left out."""
    names = {
        keys.LOCAL_QUEUE_NAME: workload["spec"].get("queueName", ""),
        keys.CLUSTER_QUEUE_NAME: (status_of(workload).get("admission") or {}).get(
            "clusterQueue", ""
        ),
    }
    return {label: name for label, name in names.items() if 0 < len(name) <= _MAX_LABEL}


def as_submitted(job_kind: JobKind, job: AnyJob) -> MutableAnyJob:
    """A copy of the job without anything that starting or stopping it here has added."""
    submitted = editable(job)
    for name in (keys.ADDED_AT_START, keys.STOPPED_RUN):
        set_annotation(submitted, name, None)
    # Anyone can edit an annotation, so one that is malformed is treated as an empty one.
    text = annotations_of(job).get(keys.ADDED_AT_START)
    if text and (record := parse_json(text, _RECORD_SHAPE)):
        _undo(job_kind, submitted, record)
        job_kind.save_templates(submitted)
    if job_kind.managed_by(job) != keys.DISPATCH_CONTROLLER and any(
        _QUEUE_LABELS & labels_of(each).keys() for each in job_kind.pod_templates(job).values()
    ):
        for template in job_kind.editable_templates(submitted).values():
            _remove_queue_labels(template)
        job_kind.save_templates(submitted)
    return submitted


def _remove_queue_labels(template: MutablePodTemplateSpec) -> None:
    metadata = template.setdefault("metadata", {})
    labels = metadata.pop("labels", None) or {}
    if others := {name: value for name, value in labels.items() if name not in _QUEUE_LABELS}:
        metadata["labels"] = others
    if not metadata:
        del template["metadata"]


def record_foreign_start(job_kind: JobKind, job: MutableAnyJob, workload: Workload) -> None:
    """Notes on a job that stock Kueue started what it added, by comparing it with its Workload."""
    if keys.ADDED_AT_START not in annotations_of(job):
        _record(job_kind, job, workload["spec"]["podSets"], {"nodeSelector": "spec"})


def on_its_flavors(
    view: ClusterView, template: PodTemplateSpec, assignment: PodSetAssignment
) -> MutablePodTemplateSpec:
    """A copy of a pod template, with the node labels and tolerations of its assigned flavors."""
    placed = editable(template)
    placed["spec"] = placed.get("spec") or {}
    for source, additions in _flavor_additions(view, assignment):
        _add(placed, additions, source)
    return placed


def _flavor_additions(
    view: ClusterView, assignment: PodSetAssignment
) -> Iterator[tuple[str, Json]]:
    for name in dict.fromkeys((assignment.get("flavors") or {}).values()):
        flavor = view.get(RESOURCE_FLAVOR, "", name)
        if flavor is None:
            raise MissingFlavorError(f"ResourceFlavor {name} does not exist")
        spec = flavor.get("spec") or {}
        additions = {"nodeSelector": spec.get("nodeLabels"), "tolerations": spec.get("tolerations")}
        yield f"ResourceFlavor {name_of(flavor)}", additions


def _additions(
    view: ClusterView, workload: Workload, assignment: PodSetAssignment
) -> Iterator[tuple[str, ReadOnlyJson]]:
    yield from _flavor_additions(view, assignment)
    if assignment.get("topologyAssignment"):
        yield "The topology assignment", _gating(workload, assignment)
    for check in checks_of(workload):
        for additions in check.get("podSetUpdates") or ():
            if additions["name"] == assignment["name"]:
                yield f"AdmissionCheck {check['name']}", additions


def _gating(workload: Workload, assignment: PodSetAssignment) -> Json:
    """Holds the pods back until each is given its place, and tells whose places they get."""
    return {
        "labels": {keys.POD_SET: assignment["name"]},
        "annotations": {keys.POD_WORKLOAD: name_of(workload)},
        "schedulingGates": [{"name": keys.TOPOLOGY_GATE}],
    }


def _add(template: MutablePodTemplateSpec, additions: ReadOnlyJson, source: str) -> None:
    parts = cast(Json, template)
    for field, part in _MAPS.items():
        for name, value in (additions.get(field) or {}).items():
            present = parts.setdefault(part, {}).setdefault(field, {}).setdefault(name, value)
            if present != value:
                raise ConflictError(
                    f"{source} sets {field} {name} to {value!r}, but it is already {present!r}"
                )
    for field, part in _LISTS.items():
        for item in additions.get(field) or ():
            items = parts[part].setdefault(field, [])
            if item not in items:
                items.append(clone(item))


def _field(template: ReadOnlyJson, part: str, field: str) -> Json | list[Json]:
    return (template.get(part) or {}).get(field) or []


def _record(
    job_kind: JobKind, job: MutableAnyJob, before: Sequence[PodSet], maps: dict[str, str]
) -> None:
    """Per pod set: the keys added to each map, each list's old length, the old and new count."""
    record: dict[str, Json] = {}
    for old, new in zip(before, job_kind.pod_sets(job), strict=False):
        changes: Json = {}
        for field, part in (maps | _LISTS).items():
            was, now = _field(old["template"], part, field), _field(new["template"], part, field)
            if len(now) > len(was):
                added = [name for name in now if name not in was]
                changes[field] = added if field in maps else len(was)
        if "minCount" in old and new["count"] < old["count"]:
            changes["count"] = [old["count"], new["count"]]
        if changes:
            record[new["name"]] = changes
    if record:
        set_annotation(job, keys.ADDED_AT_START, orjson.dumps(record).decode())


def _undo(job_kind: JobKind, job: MutableAnyJob, record: Json) -> None:
    templates = cast(Mapping[str, Json], job_kind.editable_templates(job))
    if not record.keys() <= templates.keys():
        return
    counts = {pod_set["name"]: pod_set["count"] for pod_set in job_kind.pod_sets(job)}
    for name, changes in record.items():
        for field, part in (_MAPS | _LISTS).items():
            holder = templates[name].get(part) or {}
            if field not in changes or field not in holder:
                continue
            if field in _MAPS:
                for added in changes[field]:
                    holder[field].pop(added, None)
            else:
                del holder[field][changes[field] :]
            if not holder[field]:
                del holder[field]
        if job_kind.marks_pods and templates[name].get("metadata") == {}:
            del templates[name]["metadata"]
        asked, granted = changes.get("count", (0, None))
        # A size that the user has changed since is theirs to keep.
        if counts[name] == granted and granted < asked < 2**31:
            job_kind.set_count(job, name, asked)
