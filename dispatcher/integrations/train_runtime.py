"""Works out the JobSet that Kubeflow Trainer creates from a TrainJob and its runtime.

This follows Trainer 2.3 in all that bears on quota, on policy and on the objects that pods refer
to. It leaves out the variables, ports and volumes that Trainer adds for each framework.
"""

from typing import Any

from dispatcher.api.objects import Json, ReadOnlyJson, clone
from dispatcher.integrations.operated import count_of, maps_in, reach, read

NODE = "node"
"""The name of the trainer's container, and of the replicated job of MPI's nodes."""

_STEP_LABEL = "trainer.kubeflow.org/trainjob-ancestor-step"
_TRAINER = "trainer"
_INITIALIZERS = {"dataset-initializer": "dataset", "model-initializer": "model"}
_MERGE_KEYS = {
    **dict.fromkeys(("replicatedJobs", "containers", "initContainers", "volumes", "env"), "name"),
    **dict.fromkeys(("imagePullSecrets", "schedulingGates", "claims"), "name"),
    "volumeMounts": "mountPath",
}
"""The lists that a strategic merge patch merges, and by which key. It replaces all others."""


def render(runtime: ReadOnlyJson, spec: ReadOnlyJson, patches: list[Json]) -> Json:
    """The JobSet's `metadata` and `spec`, from the specs of a runtime and of a TrainJob."""
    jobset: Json = clone(read(runtime, "template"))
    for patch in patches:
        _merge(jobset, read(patch, "trainingRuntimeSpec", "template"))
    policy, trainer = runtime.get("mlPolicy"), read(spec, "trainer")
    for replicated in maps_in(read(jobset, "spec"), "replicatedJobs"):
        step, job = _step(replicated), reach(replicated, "template", "spec")
        job["parallelism"] = job["completions"] = _pod_count(replicated, policy, trainer)
        if step == _TRAINER or step in _INITIALIZERS:
            replicated["replicas"] = 1
        for container in containers_in(replicated):
            if container.get("name") == step and step in _INITIALIZERS:
                _set_up_initializer(container, read(spec, "initializer", _INITIALIZERS[step]))
            elif container.get("name") == NODE and is_node(runtime, replicated):
                _set_up_node(container, trainer, step == _TRAINER, policy is not None)
    return jobset


def containers_in(replicated: ReadOnlyJson) -> list[Json]:
    return maps_in(read(replicated, "template", "spec", "template", "spec"), "containers")


def trainer_container(jobset: ReadOnlyJson) -> Json:
    """The container that `spec.trainer` describes. It is empty if the runtime has none."""
    jobs = [
        item for item in maps_in(read(jobset, "spec"), "replicatedJobs") if _step(item) == _TRAINER
    ]
    found = (each for job in jobs for each in containers_in(job) if each.get("name") == NODE)
    return next(found, {})


def is_node(runtime: ReadOnlyJson, replicated: ReadOnlyJson) -> bool:
    """Whether `spec.trainer` applies to the replicated job."""
    beside_launcher = read(runtime, "mlPolicy", "mpi").get("runLauncherAsNode")
    return _step(replicated) == _TRAINER or bool(beside_launcher and replicated.get("name") == NODE)


def keep_overrides(runtime: ReadOnlyJson, spec: Json, jobset: ReadOnlyJson) -> None:
    """Edits a TrainJob's spec, so that its overrides do not undo edits to its JobSet."""
    trainer = read(spec, "trainer")
    for replicated in maps_in(read(jobset, "spec"), "replicatedJobs"):
        step = _step(replicated)
        for container in containers_in(replicated):
            if container.get("name") == step and step in _INITIALIZERS:
                _keep_initializer(read(spec, "initializer", _INITIALIZERS[step]), container)
            elif container.get("name") == NODE and step == _TRAINER:
                _keep_variables(trainer, container)
                for field in trainer.keys() & container.keys() & {"image", "command", "args"}:
                    trainer[field] = clone(container[field])
                if "resourcesPerNode" in trainer and runtime.get("mlPolicy") is not None:
                    trainer["resourcesPerNode"] = clone(read(container, "resources"))


def _keep_variables(override: Json, container: ReadOnlyJson) -> None:
    edited = {variable.get("name"): variable for variable in maps_in(container, "env")}
    if variables := maps_in(override, "env"):
        override["env"] = [clone(edited.get(item.get("name"), item)) for item in variables]


def _keep_initializer(override: Json, container: ReadOnlyJson) -> None:
    """The container has the Secret among its `envFrom` by now, perhaps under another name."""
    _keep_variables(override, container)
    override.pop("secretRef", None)


def _step(replicated: ReadOnlyJson) -> str:
    return str(read(replicated, "template", "metadata", "labels").get(_STEP_LABEL, ""))


def _pod_count(replicated: ReadOnlyJson, policy: Json | None, trainer: ReadOnlyJson) -> int:
    is_trainer = _step(replicated) == _TRAINER
    count = count_of(read(replicated, "template", "spec"), "parallelism", 1)
    if is_trainer and policy is not None:
        count = count_of(policy, "numNodes", 1)
    if "numNodes" not in trainer:
        return count
    nodes = count_of(trainer, "numNodes", 1)
    if (policy or {}).get("mpi") is None:
        return nodes if is_trainer else count
    if replicated.get("name") != NODE:
        return count
    return max(nodes - 1, 1) if read(policy or {}, "mpi").get("runLauncherAsNode") else nodes


def _set_up_node(
    container: Json, trainer: ReadOnlyJson, is_trainer: bool, has_policy: bool
) -> None:
    for field in trainer.keys() & {"image", "command", "args"} if is_trainer else ():
        container[field] = clone(trainer[field])
    if "resourcesPerNode" in trainer and has_policy:
        _merge(container, {"resources": read(trainer, "resourcesPerNode")})
    _set_variables(container, maps_in(trainer, "env"))


def _set_up_initializer(container: Json, override: ReadOnlyJson) -> None:
    if uri := override.get("storageUri"):
        _set_variables(container, [{"name": "STORAGE_URI", "value": uri}])
    _set_variables(container, maps_in(override, "env"))
    if secret := read(override, "secretRef"):
        container["envFrom"] = [*maps_in(container, "envFrom"), {"secretRef": clone(secret)}]


def _set_variables(container: Json, variables: list[Json]) -> None:
    if variables:
        by_name = {item.get("name"): item for item in (*maps_in(container, "env"), *variables)}
        container["env"] = clone(list(by_name.values()))


def _merge(target: Json, patch: ReadOnlyJson) -> None:
    for field, value in patch.items():
        present: Any = target.get(field)
        if isinstance(value, dict) and isinstance(present, dict):
            _merge(present, value)
        elif (key := _MERGE_KEYS.get(field)) and isinstance(present, list):
            by_key = {str(item.get(key)): item for item in maps_in(target, field)}
            for item in maps_in(patch, field):
                _merge(by_key.setdefault(str(item.get(key)), {}), item)
            target[field] = list(by_key.values())
        elif value is not None:
            target[field] = clone(value)
