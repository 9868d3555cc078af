"""What is to be moved in and out of the pods of one template. It is stored in their annotation.

The archive reads the plan from the manager's Workload, never from a worker's pod.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import orjson

from dispatcher.api import keys
from dispatcher.api.formats.names import is_object_name
from dispatcher.api.formats.shapes import parse_json
from dispatcher.api.objects import Json, annotations_of, labels_of
from dispatcher.api.types import HasMetadata, Workload

VERSION = 1
SHARED, OWN = "shared", "own"
"""The values of the pod label. `SHARED` marks pods that get the same upload as others."""

_PLACE = {"folder": str, "prefix": str, "names": [str]}
_SOURCE = {"job": str, "path": str, "name": str, "uid": str, "awaited": bool}
_SHAPE = {
    "version": int,
    "pod_set": str,
    "upload": str,
    "inputs": [_SOURCE],
    "outputs": [_PLACE],
    "changed_outputs": bool,
    "checkpoint": [_PLACE],
    "interval": float,
    "undo": {"container": str, "workingDir": str, "requests": {str: (str, str)}},
}


@dataclass(frozen=True, slots=True)
class Place:
    """Files and folders on one volume."""

    folder: str
    """The working directory, or where the volume is mounted."""
    prefix: str
    """What stands for `folder` in the stored paths. Empty for the working directory."""
    names: tuple[str, ...]
    """Paths relative to `folder`. `.` is all of it."""

    def stored_path(self, name: str) -> str:
        return "/".join(part for part in (self.prefix, name) if part not in ("", "."))


@dataclass(frozen=True, slots=True)
class Source:
    """Another job whose outputs are an input."""

    job: str
    """Its name or number, as it was given."""
    path: str = ""
    name: str = ""
    uid: str = ""
    """This and `name` are empty if the job had been deleted before this one was submitted."""
    awaited: bool = False
    """It had not ended at submission, so this job waits for it and needs it to succeed."""


@dataclass(frozen=True, slots=True)
class Plan:
    pod_set: str
    upload: str = ""
    inputs: tuple[Source, ...] = ()
    outputs: tuple[Place, ...] = ()
    changed_outputs: bool = False
    """Whatever the job made or changed in its working directory is an output too."""
    checkpoint: tuple[Place, ...] = ()
    interval: float = 0.0
    """The seconds between checkpoints. 0 leaves that to the archive's setting."""
    undo: Json = field(default_factory=dict)
    """What was changed in the main container, so that a copy of the job can start afresh."""
    version: int = VERSION

    @property
    def has_outputs(self) -> bool:
        return bool(self.outputs) or self.changed_outputs

    @property
    def collects(self) -> bool:
        """Whether anything is read from the pod, which takes the container that outlives others."""
        return self.has_outputs or bool(self.checkpoint)

    def encode(self) -> str:
        return orjson.dumps(self).decode()


def read_plan(template: HasMetadata) -> Plan | None:
    """Returns None if the template has no plan, or one that this release cannot read."""
    record = parse_json(annotations_of(template).get(keys.FILES, ""), _SHAPE)
    if record is None or record.keys() != _SHAPE.keys() or record["version"] != VERSION:
        return None
    places = (*record["outputs"], *record["checkpoint"])
    if any(place.keys() != _PLACE.keys() for place in places) or any(
        source.keys() != _SOURCE.keys() for source in record["inputs"]
    ):
        return None
    record["inputs"] = tuple(Source(**source) for source in record["inputs"])
    for name in ("outputs", "checkpoint"):
        record[name] = tuple(
            Place(place["folder"], place["prefix"], tuple(place["names"])) for place in record[name]
        )
    plan = Plan(**record)
    return plan if _is_sound(plan) else None


def _is_sound(plan: Plan) -> bool:
    """A job's owner can edit the annotation, and these values become keys in the store."""
    sources = (text for source in plan.inputs for text in (source.job, source.name, source.uid))
    names = filter(None, (plan.pod_set, plan.upload, *sources))
    return all(map(is_object_name, names)) and (plan.interval == 0 or plan.interval >= 1)


def plans_of(workload: Workload) -> Iterator[Plan]:
    """Yields the plan of each pod set that has one. A job without files has nothing parsed."""
    for pod_set in workload.get("spec", {}).get("podSets", ()):
        template = pod_set["template"]
        if "metadata" in template and keys.FILES in labels_of(template):
            yield from filter(None, [read_plan(template)])


def awaited_sources(workload: Workload) -> list[Source]:
    plan = next(plans_of(workload), None)
    return [source for source in plan.inputs if source.awaited] if plan else []
