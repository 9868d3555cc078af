"""Caches converted pod sets, so that Workloads with the same requests share one result."""

import orjson

from dispatcher.api import keys, types
from dispatcher.api.objects import Json, annotations_of, editable, labels_of, status_of
from dispatcher.api.store import ClusterView
from dispatcher.scheduler import model
from dispatcher.scheduler.objects.read.workloads import holds_quota, read_pod_sets
from dispatcher.scheduler.objects.settings import AdmissionSettings

_MAX_CACHED = 1024
_MAX_CACHED_BYTES = 4096
_POD_FIELDS = (
    "affinity",
    "containers",
    "initContainers",
    "nodeSelector",
    "overhead",
    "resourceClaims",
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
        self.has_seen_claims = False
        """Whether any pod set has claimed devices, so that ResourceClaimTemplates are needed."""

    def read(self, workload: types.Workload) -> tuple[model.PodSet, ...]:
        """Returns the Workload's pod sets. Raises RequestError if one is invalid."""
        fields = _scheduling_fields(workload)
        # orjson's result keeps its whole working buffer.
        text = bytes(memoryview(orjson.dumps(fields)))
        identity = holds_quota(workload), text
        if (pod_sets := self._known.get(identity)) is None:
            self.has_seen_claims |= b'"resourceClaims"' in text
            # Read only the fields in the cache key, so that no other can affect the result.
            reduced: types.MutableWorkload = orjson.loads(text)
            reduced["status"] = editable(status_of(workload))
            pod_sets = tuple(read_pod_sets(self._view, reduced, self._settings))
            if len(self._known) >= _MAX_CACHED:
                del self._known[next(iter(self._known))]
            if len(text) <= _MAX_CACHED_BYTES:
                self._known[identity] = pod_sets
        return pod_sets

    def clear(self) -> None:
        """Empties the cache. Call it when an object that it reads has changed."""
        self._known.clear()


def _scheduling_fields(workload: types.Workload) -> Json:
    """Returns the Workload without what admission ignores, such as labels, commands and volumes."""
    metadata: Json = {"namespace": workload["metadata"].get("namespace", ""), "name": ""}
    if (devices := annotations_of(workload).get(keys.DEVICES)) and keys.ORIGIN in labels_of(
        workload
    ):
        metadata["annotations"] = {keys.DEVICES: devices}
    return {
        "metadata": metadata,
        "spec": {
            "podSets": [
                {**pod_set, "template": _template(pod_set.get("template"))}
                for pod_set in workload["spec"].get("podSets") or ()
            ]
        },
        "status": status_of(workload).get("reclaimablePods"),
    }


def _template(template: object) -> object:
    """Anything of the wrong type is kept whole, so that `read_pod_sets` can name the field."""
    if not isinstance(template, dict):
        return template
    metadata, spec = template.get("metadata"), _only(template.get("spec"), _POD_FIELDS)
    if isinstance(spec, dict):
        for field in ("containers", "initContainers"):
            if isinstance(containers := spec.get(field), list):
                spec[field] = [_only(container, _CONTAINER_FIELDS) for container in containers]
    return {"metadata": _only(metadata or {}, ("annotations",)), "spec": spec}


def _only(value: object, fields: tuple[str, ...]) -> object:
    if not isinstance(value, dict):
        return value
    return {field: item for field, item in value.items() if field in fields}
