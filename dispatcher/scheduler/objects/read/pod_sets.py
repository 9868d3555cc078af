"""Caches converted pod sets, so that Workloads with the same requests share one result."""

import orjson

from dispatcher.api.objects import Json, annotations_of, status_of
from dispatcher.api.store import ClusterView
from dispatcher.scheduler import model
from dispatcher.scheduler.objects.read.workloads import MALFORMED, holds_quota, read_pod_sets
from dispatcher.scheduler.objects.settings import AdmissionSettings

_MAX_CACHED = 1024
_MAX_CACHED_BYTES = 4096
_POD_FIELDS = (
    "affinity",
    "nodeSelector",
    "overhead",
    "resources",
    "runtimeClassName",
    "tolerations",
)
_CONTAINER_FIELDS = ("name", "resources", "restartPolicy")


class PodSetReader:
    """A bounded cache in front of `read_pod_sets`."""

    def __init__(self, view: ClusterView, settings: AdmissionSettings) -> None:
        self._view = view
        self._settings = settings
        self._known: dict[tuple[bool, bytes], tuple[model.PodSet, ...]] = {}

    def read(self, workload: Json) -> tuple[model.PodSet, ...]:
        """Returns the Workload's pod sets. Raises RequestError if one is invalid."""
        try:
            fields = _scheduling_fields(workload)
        except MALFORMED:
            return tuple(read_pod_sets(self._view, workload, self._settings))
        # orjson's result keeps its whole working buffer.
        text = bytes(memoryview(orjson.dumps(fields)))
        identity = holds_quota(workload), text
        if (pod_sets := self._known.get(identity)) is None:
            # Read only the fields in the cache key, so that no other can affect the result.
            fields["status"] = status_of(workload)
            pod_sets = tuple(read_pod_sets(self._view, fields, self._settings))
            if len(self._known) >= _MAX_CACHED:
                del self._known[next(iter(self._known))]
            if len(text) <= _MAX_CACHED_BYTES:
                self._known[identity] = pod_sets
        return pod_sets

    def clear(self) -> None:
        """Empties the cache. Call it when a LimitRange or a RuntimeClass has changed."""
        self._known.clear()


def _scheduling_fields(workload: Json) -> Json:
    """Returns the Workload without what admission ignores, such as labels, commands and volumes."""
    return {
        "metadata": {"namespace": workload["metadata"].get("namespace", ""), "name": ""},
        "spec": {
            "podSets": [
                {**pod_set, "template": _template(pod_set["template"])}
                for pod_set in workload["spec"]["podSets"]
            ]
        },
        "status": status_of(workload).get("reclaimablePods"),
    }


def _template(template: Json) -> Json:
    spec = template.get("spec") or {}
    kept = {field: value for field, value in spec.items() if field in _POD_FIELDS}
    for field in ("containers", "initContainers"):
        if containers := spec.get(field):
            kept[field] = [
                {name: value for name, value in container.items() if name in _CONTAINER_FIELDS}
                for container in containers
            ]
    return {"metadata": {"annotations": annotations_of(template)}, "spec": kept}
