"""Small edits to an object's metadata, and the writes that carry them."""

from dispatcher.api.actions import Action, Patch
from dispatcher.api.kinds import Kind
from dispatcher.api.objects import key_of
from dispatcher.api.types import HasMutableMetadata, Object


def set_annotation(obj: HasMutableMetadata, name: str, value: str | None) -> None:
    """Edits in place. None removes the annotation."""
    metadata = obj["metadata"]
    if value is not None:
        metadata.setdefault("annotations", {})[name] = value
    elif name in metadata.get("annotations", ()):
        del metadata["annotations"][name]


def untracked(actions: list[Action]) -> list[Action]:
    """Has these patches clear `managedFields`, for an object that nobody applies to.

    The API server then stops tracking them, which is a third of the cost of each later write.
    """
    for action in actions:
        if isinstance(action, Patch):
            action.patch["metadata"]["managedFields"] = [{}]
    return actions


def confirm(kind: Kind, obj: Object) -> Patch:
    """Changes nothing, but fails if the cached object is stale, and so stops what follows it."""
    version = obj["metadata"]["resourceVersion"]
    return Patch(kind, *key_of(obj), {"metadata": {"resourceVersion": version}})
