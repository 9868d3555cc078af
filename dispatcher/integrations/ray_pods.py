"""The pods that KubeRay creates from a cluster's spec, with the containers that it adds to them."""

from collections.abc import Iterator
from typing import cast

from dispatcher.api.formats.quantity import QuantityError, parse_quantity
from dispatcher.api.objects import Json, ReadOnlyJson, annotations_of, clone
from dispatcher.api.types import AnyJob, PodSet, PodTemplateSpec
from dispatcher.integrations.operated import (
    MAX_COUNT,
    count_of,
    count_problems,
    maps_in,
    name_problems,
    reach,
    read,
    template_problems,
)

HEAD = "head"
SUBMITTER = "submitter"
SUBMITTER_CONTAINER = {
    "name": "ray-job-submitter",
    "resources": {
        "limits": {"cpu": "1", "memory": "1Gi"},
        "requests": {"cpu": "500m", "memory": "200Mi"},
    },
}

_AUTOSCALER = {name: {"cpu": "500m", "memory": "512Mi"} for name in ("limits", "requests")}
_COLLECTOR = {
    "limits": {"cpu": "200m", "memory": "256Mi"},
    "requests": {"cpu": "50m", "memory": "64Mi"},
}
_REDIS_CLEANUP = {"cpu": "200m", "memory": "256Mi"}
_COUNTS = ("replicas", "minReplicas", "maxReplicas", "numOfHosts")


def templates_of(cluster: ReadOnlyJson) -> dict[str, PodTemplateSpec]:
    groups = {HEAD: read(cluster, "headGroupSpec")} if cluster else {}
    groups |= {_name(group): group for group in maps_in(cluster, "workerGroupSpecs")}
    return {name: cast(PodTemplateSpec, read(group, "template")) for name, group in groups.items()}


def pod_sets_of(job: AnyJob, cluster: ReadOnlyJson, *in_head: ReadOnlyJson) -> list[PodSet]:
    """`in_head` are further containers that the operator adds to the head pod."""
    counts = {
        _name(group): _pod_count(cluster, group) for group in maps_in(cluster, "workerGroupSpecs")
    }
    in_all: list[ReadOnlyJson] = []
    if collector := read(cluster, "historyServerOptions", "collectorOptions"):
        in_all.append({"name": "collector", "resources": collector.get("resources", _COLLECTOR)})
    if cluster.get("enableInTreeAutoscaling"):
        resources = read(cluster, "autoscalerOptions").get("resources", _AUTOSCALER)
        in_head = ({"name": "autoscaler", "resources": resources}, *in_head)
    pod_sets: list[PodSet] = []
    for name, template in templates_of(cluster).items():
        added = [*in_all, *in_head] if name == HEAD else in_all
        cleans_up = name == HEAD and _cleans_up_redis(job, cluster)
        if added or cleans_up:
            template = _with_containers(template, added, cleans_up=cleans_up)
        pod_sets.append({"name": name, "count": counts.get(name, 1), "template": template})
    return pod_sets


def cluster_problems(cluster: ReadOnlyJson, field: str, *other_pod_sets: str) -> Iterator[str]:
    head = read(cluster, "headGroupSpec", "template")
    yield from template_problems(head, f"{field}.headGroupSpec.template")
    names = {name: name for name in (HEAD, *other_pod_sets)}
    for index, group in enumerate(maps_in(cluster, "workerGroupSpecs")):
        where = f"{field}.workerGroupSpecs[{index}]"
        names[f"{where}.groupName"] = _name(group)
        yield from template_problems(read(group, "template"), f"{where}.template")
        yield from count_problems(group, where, *_COUNTS)
        if _pod_count(cluster, group) < MAX_COUNT:
            continue
        if cluster.get("enableInTreeAutoscaling"):
            yield (
                f"{where}.maxReplicas: must be set with enableInTreeAutoscaling, as quota is held "
                "for that many workers"
            )
        else:
            yield f"{where}: has {MAX_COUNT} pods or more"
    yield from name_problems(names)


def _name(group: ReadOnlyJson) -> str:
    return str(group.get("groupName", "")).lower()


def _pod_count(cluster: ReadOnlyJson, group: ReadOnlyJson) -> int:
    """The operator keeps `replicas` within its bounds. An autoscaler may ask for the upper one."""
    if group.get("suspend"):
        return 0
    least, most = count_of(group, "minReplicas", 0), count_of(group, "maxReplicas", MAX_COUNT)
    wanted = most if cluster.get("enableInTreeAutoscaling") else count_of(group, "replicas", 0)
    return max(least, min(wanted, most)) * max(1, count_of(group, "numOfHosts", 1))


def _cleans_up_redis(job: AnyJob, cluster: ReadOnlyJson) -> bool:
    """With fault tolerance, a Job that cleans up Redis takes the head's place at the end."""
    annotated = annotations_of(job).get("ray.io/ft-enabled", "").lower() == "true"
    return annotated or cluster.get("gcsFaultToleranceOptions") is not None


def _with_containers(
    template: PodTemplateSpec, added: list[ReadOnlyJson], *, cleans_up: bool
) -> PodTemplateSpec:
    spec = read(template, "spec")
    containers: list[Json] = [clone(dict(item)) for item in (*maps_in(spec, "containers"), *added)]
    for resource, least in _REDIS_CLEANUP.items() if cleans_up and containers else ():
        stated = read(containers[0], "resources", "limits") | read(
            containers[0], "resources", "requests"
        )
        if _is_less(stated.get(resource, 0), least):
            reach(containers[0], "resources", "requests")[resource] = least
    return cast(PodTemplateSpec, {**template, "spec": {**spec, "containers": containers}})


def _is_less(quantity: object, other: str) -> bool:
    try:
        return parse_quantity(str(quantity)) < parse_quantity(other)
    except QuantityError:
        return False  # Admission reports it.
