"""Adds to a job's pod templates the containers and volumes through which its files move.

Only the first container runs kfleet's image, to copy a static busybox and a script into a volume.
The other two run that script in the job's own image, with its main container's security context. So
they are the same user, can read whatever the job writes, and pass whatever policy the job passes.
"""

import posixpath
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from dispatcher.api import keys
from dispatcher.api.formats.quantity import QuantityError
from dispatcher.api.formats.shapes import has_shape
from dispatcher.api.kinds import JOB
from dispatcher.api.metadata import files
from dispatcher.api.metadata.files import IN_CONTAINER, INSTALL_CONTAINER, OUT_CONTAINER
from dispatcher.api.objects import annotations_of, clone, labels_of
from dispatcher.api.types import (
    AnyJob,
    Container,
    MutableAnyJob,
    MutableContainer,
    MutablePodSpec,
    MutablePodTemplateSpec,
    MutableVolumeMount,
)
from dispatcher.integrations.kind import JobKind
from dispatcher.jobframework.files import places, resources
from dispatcher.jobframework.files.places import FilesError, mount_holding, mount_path
from dispatcher.jobframework.files.plan import OWN, SHARED, Plan, Source, read_plan
from dispatcher.jobframework.files.tasks import count_tasks

_DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container"
_VOLUME_PREFIX = "kfleet-files"
_TOOLS: MutableVolumeMount = {"name": _VOLUME_PREFIX, "mountPath": files.TOOLS_FOLDER}
_WORK: MutableVolumeMount = {"name": f"{_VOLUME_PREFIX}-work", "mountPath": files.WORK_MOUNT}
_GROUPS: tuple[Literal["containers", "initContainers"], ...] = ("containers", "initContainers")
_FAIL_THE_TASK = {
    "action": "FailIndex",
    "onExitCodes": {"containerName": OUT_CONTAINER, "operator": "In", "values": [files.NOT_STORED]},
}
_CONTAINER_SHAPE = {
    "name": str,
    "workingDir": str,
    "volumeMounts": [{"name": str, "mountPath": str}],
    "resources": {"requests": dict, "limits": dict},
    "securityContext": dict,
}
_TEMPLATE_SHAPE = {
    "metadata": {"labels": {str: str}, "annotations": {str: str}},
    "spec": {
        "containers": [_CONTAINER_SHAPE],
        "initContainers": [_CONTAINER_SHAPE],
        "volumes": [{"name": str}],
        "os": dict,
    },
}


def add_sidecars(
    job_kind: JobKind, job: MutableAnyJob, image: str, inputs: Sequence[Source]
) -> None:
    """Edits a job whose annotations are valid. `image` is kfleet's own. Raises FilesError."""
    if not job_kind.holds_sidecar:
        raise FilesError(
            f"the pods of a {job_kind.kind.name} cannot hold the container that moves files, so it "
            "can have no upload, outputs, checkpoint or inputs"
        )
    annotations = annotations_of(job)
    if annotations.get(keys.CHANGED_OUTPUTS) == "true" and keys.UPLOAD not in annotations:
        raise FilesError(f"{keys.CHANGED_OUTPUTS} needs an upload with which to compare")
    templates = job_kind.editable_templates(job)
    every = annotations.get(keys.CHECKPOINT_EVERY)
    for name, template in templates.items():
        _check_template(name, template)
        if keys.CHECKPOINT in annotations and not _has_one_pod_for_each_task(job_kind, job, name):
            raise FilesError(
                f"the pods of pod set {name} have no index by which each could get its own "
                "checkpoint back. Set completionMode to Indexed"
            )
    remove_sidecars(job_kind, job)
    label = SHARED if keys.UPLOAD in annotations and count_tasks(job_kind, job) > 1 else OWN
    for name, template in templates.items():
        plan = Plan(
            name,
            upload=annotations.get(keys.UPLOAD, ""),
            inputs=tuple(inputs),
            changed_outputs=annotations.get(keys.CHANGED_OUTPUTS) == "true",
            interval=float(files.parse_interval(every)) if every else 0.0,
        )
        try:
            plan = _add_to_template(template, plan, job, image)
        except QuantityError as error:
            raise FilesError(f"pod set {name}: {error}") from None
        template["metadata"] = {
            **(template.get("metadata") or {}),
            "labels": {**labels_of(_with_metadata(template)), keys.FILES: label},
            "annotations": {**annotations_of(_with_metadata(template)), keys.FILES: plan.encode()},
        }
    if fails_by_task(job_kind, job) and files.has_outputs(job):
        policy = job["spec"]["podFailurePolicy"] = job["spec"].get("podFailurePolicy") or {}
        policy["rules"] = [clone(_FAIL_THE_TASK), *(policy.get("rules") or ())]


def remove_sidecars(job_kind: JobKind, job: MutableAnyJob) -> None:
    """Undoes `add_sidecars`, as a job may be reviewed twice, or be a copy of another."""
    for name, template in job_kind.editable_templates(job).items():
        _check_template(name, template)
        spec, plan = template["spec"], read_plan(_with_metadata(template))
        (template["metadata"].get("labels") or {}).pop(keys.FILES, None)
        (template["metadata"].get("annotations") or {}).pop(keys.FILES, None)
        for group in _GROUPS:
            if group in spec:
                spec[group] = [c for c in spec[group] if not files.is_transfer_container(c["name"])]
            for container in spec.get(group) or ():
                if mounts := container.get("volumeMounts"):
                    container["volumeMounts"] = [m for m in mounts if not _is_ours(m["name"])]
                if plan and container["name"] == plan.undo.get("container"):
                    _restore(container, plan)
        if volumes := spec.get("volumes"):
            spec["volumes"] = [volume for volume in volumes if not _is_ours(volume["name"])]
    if job_kind.kind is JOB and (policy := job["spec"].get("podFailurePolicy")):
        policy["rules"] = [rule for rule in policy.get("rules") or () if rule != _FAIL_THE_TASK]


def has_sidecars(job_kind: JobKind, job: AnyJob) -> bool:
    templates = job_kind.pod_templates(job).values()
    return any(
        has_shape(template, _TEMPLATE_SHAPE)
        and keys.FILES in ((template.get("metadata") or {}).get("labels") or ())
        for template in templates
    )


def fails_by_task(job_kind: JobKind, job: AnyJob) -> bool:
    """Whether one task can fail for good while the others go on."""
    return (
        job_kind.kind is JOB
        and job["spec"].get("backoffLimitPerIndex") is not None
        and job["spec"]["template"]["spec"].get("restartPolicy") == "Never"
    )


def _with_metadata(template: MutablePodTemplateSpec) -> MutablePodTemplateSpec:
    template["metadata"] = template.get("metadata") or {}
    return template


def _is_ours(volume: str) -> bool:
    return volume == _VOLUME_PREFIX or volume.startswith(f"{_VOLUME_PREFIX}-")


def _restore(container: MutableContainer, plan: Plan) -> None:
    resources.give_back(container, plan.undo.get("requests", {}))
    if container.get("workingDir") == files.WORK_FOLDER:
        del container["workingDir"]
        if before := plan.undo.get("workingDir"):
            container["workingDir"] = before


def _check_template(name: str, template: MutablePodTemplateSpec) -> None:
    """A mutating webhook sees a job before the API server has validated it."""
    spec = template.get("spec") or {} if has_shape(template, _TEMPLATE_SHAPE) else {}
    containers = [*(spec.get("containers") or ()), *(spec.get("initContainers") or ())]
    mounts = [mount for container in containers for mount in container.get("volumeMounts") or ()]
    if (
        all(files.is_transfer_container(c.get("name", "")) for c in spec.get("containers") or ())
        or any("name" not in named for named in (*containers, *(spec.get("volumes") or ())))
        or any("name" not in mount or "mountPath" not in mount for mount in mounts)
    ):
        raise FilesError(
            f"pod set {name} needs containers, volumes and mounts that are well formed and named"
        )
    if (spec.get("os") or {}).get("name") == "windows":
        raise FilesError("a Windows pod cannot hold the container that moves files")


def _has_one_pod_for_each_task(job_kind: JobKind, job: AnyJob, pod_set: str) -> bool:
    return bool(job_kind.rank_labels(job, pod_set)) or count_tasks(job_kind, job, pod_set) <= 1


def _add_to_template(template: MutablePodTemplateSpec, plan: Plan, job: AnyJob, image: str) -> Plan:
    spec = template["spec"]
    wanted = annotations_of(_with_metadata(template)).get(_DEFAULT_CONTAINER)
    main = next((c for c in spec["containers"] if c["name"] == wanted), spec["containers"][0])
    directory = main.get("workingDir", "")
    outputs, checkpoint = (
        _paths(job, key, "" if plan.upload else directory, main)
        for key in (keys.OUTPUTS, keys.CHECKPOINT)
    )
    relative = [path for path in (*outputs, *checkpoint) if not path.startswith("/")]
    has_work_folder = bool(plan.upload or plan.inputs or plan.changed_outputs or relative)
    added = [_WORK] if has_work_folder else []
    own = main.get("volumeMounts") or []
    added += [
        {"name": f"{_VOLUME_PREFIX}-{number}", "mountPath": folder}
        for number, folder in enumerate(places.folders_to_mount(own, (*outputs, *checkpoint)))
    ]
    _add_volumes(spec, added)
    mounts = main.get("volumeMounts") or []
    _check_checkpoint(spec, mounts, checkpoint)
    plan = replace(
        plan,
        outputs=places.places_of(mounts, outputs),
        checkpoint=places.places_of(mounts, checkpoint),
    )

    arguments = ["in"]
    if has_work_folder:
        main["workingDir"] = files.WORK_FOLDER
        arguments.append(files.WORK_FOLDER)
    if has_work_folder and not plan.upload:
        # The job's relative paths must still lead to what the image has in its own directory.
        written = {path.partition("/")[0] for path in relative}
        arguments += [
            "inherit",
            *sorted(written | ({files.INPUTS_FOLDER} if plan.inputs else set())),
        ]
    first = _helper(main, IN_CONTAINER, _mounts_for(mounts, checkpoint), arguments)
    if directory and has_work_folder and not plan.upload:
        first["workingDir"] = directory
    install = _helper(main, INSTALL_CONTAINER, [], [])
    install.pop("imagePullPolicy", None)
    del install["env"]
    install["image"] = image
    install["command"] = ["python3", "-m", "dispatcher.sidecar", files.TOOLS_FOLDER]

    lowered: dict[str, tuple[str, str]] = {}
    if plan.collects:
        paths = [
            posixpath.join(place.folder, name) for place in plan.checkpoint for name in place.names
        ]
        visible = _mounts_for(mounts, [*outputs, *checkpoint])
        last = _helper(main, OUT_CONTAINER, visible, ["out", *paths])
        last["resources"], lowered = resources.borrow(spec, main)
        spec["containers"].append(last)
    spec["initContainers"] = [install, first, *(spec.get("initContainers") or ())]
    undo = {"container": main["name"], "workingDir": directory, "requests": lowered}
    return replace(plan, undo=undo)


def _paths(job: AnyJob, key: str, directory: str, main: Container) -> list[str]:
    """Reads an annotation. A working directory that is on a volume makes its paths absolute."""
    paths = files.parse_paths(annotations_of(job)[key]) if key in annotations_of(job) else []
    directory = posixpath.normpath(directory) if directory.startswith("/") else ""
    if directory and mount_holding(main.get("volumeMounts") or (), directory):
        if keys.INPUTS in annotations_of(job):
            raise FilesError(
                f"inputs go in the working directory, and {directory} is on one of the job's own "
                "volumes. Leave out the container's workingDir"
            )
        return [posixpath.normpath(posixpath.join(directory, path)) for path in paths]
    return paths


def _add_volumes(spec: MutablePodSpec, added: Sequence[MutableVolumeMount]) -> None:
    """Adds an emptyDir for each mount, and mounts it in every container whose path is free."""
    volumes = [{"name": mount["name"], "emptyDir": {}} for mount in (_TOOLS, *added)]
    spec["volumes"] = [*(spec.get("volumes") or ()), *volumes]
    for container in (*spec["containers"], *(spec.get("initContainers") or ())):
        own = container.get("volumeMounts") or []
        taken = set(map(mount_path, own))
        if files.WORK_MOUNT in taken or files.TOOLS_FOLDER in taken:
            raise FilesError(f"{files.WORK_MOUNT} and {files.TOOLS_FOLDER} are kfleet's to mount")
        container["volumeMounts"] = [
            *own,
            *(clone(m) for m in added if m["mountPath"] not in taken),
        ]


def _check_checkpoint(
    spec: MutablePodSpec, mounts: Sequence[MutableVolumeMount], paths: Sequence[str]
) -> None:
    """Putting a copy back on a volume that outlasts the pod could replace newer data."""
    volumes = {volume["name"]: volume for volume in spec["volumes"]}
    for path in paths:
        for mount in _mounts_for(mounts, [path]):
            volume = volumes.get(mount["name"], {})
            is_scratch = "emptyDir" in volume or "ephemeral" in volume
            if mount.get("readOnly") or not is_scratch:
                raise FilesError(
                    f"the checkpoint {path} is on the volume {mount['name']}, and can be put back "
                    "only on a writable emptyDir or ephemeral volume. Choose another path"
                )


def _mounts_for(
    mounts: Sequence[MutableVolumeMount], paths: Sequence[str]
) -> list[MutableVolumeMount]:
    """Returns the mounts that hold the paths or lie within them, and the working directory's."""
    absolute = [posixpath.join(files.WORK_FOLDER, path) for path in paths]
    holding = [mount_holding(mounts, path) for path in absolute]
    return [
        clone(mount)
        for mount in mounts
        if mount in holding
        or mount == _WORK
        or any(files.is_within(mount_path(mount), path) for path in absolute)
    ]


def _helper(
    main: MutableContainer, name: str, mounts: list[MutableVolumeMount], arguments: list[str]
) -> MutableContainer:
    # Kubernetes would expand `$(NAME)` and `$$` in a command.
    literal = [word.replace("$", "$$") for word in arguments]
    uses_variables = any("subPathExpr" in mount for mount in mounts)
    container: MutableContainer = {
        "name": name,
        "image": main.get("image", ""),
        "command": [*files.SIDECAR_COMMAND, *literal],
        "env": [
            *(clone(main.get("env") or []) if uses_variables else ()),
            {"name": "KFLEET_POD_UID", "valueFrom": {"fieldRef": {"fieldPath": "metadata.uid"}}},
            # A CUDA image would otherwise be given every GPU of the node.
            {"name": "NVIDIA_VISIBLE_DEVICES", "value": "void"},
        ],
        "resources": resources.of_init_container(main),
        "volumeMounts": [{**_TOOLS}, *mounts],
        "terminationMessagePolicy": "FallbackToLogsOnError",
    }
    if policy := main.get("imagePullPolicy"):
        container["imagePullPolicy"] = policy
    if context := main.get("securityContext"):
        container["securityContext"] = {
            k: clone(v) for k, v in context.items() if k != "privileged"
        }
    return container
