"""Small edits to an object's metadata, and the writes that carry them."""

from dispatcher.api.actions import Action, Patch, update
from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Json, clone, finalizers_of, key_of


def set_annotation(obj: Json, name: str, value: str | None) -> None:
    """Edits in place. None removes the annotation."""
    metadata = obj["metadata"]
    if value is not None:
        metadata.setdefault("annotations", {})[name] = value
    elif name in metadata.get("annotations", ()):
        del metadata["annotations"][name]


def remove_finalizer(kind: Kind, obj: Json, finalizer: str) -> list[Action]:
    if finalizer not in finalizers_of(obj):
        return []
    edited = clone(obj)
    edited["metadata"]["finalizers"].remove(finalizer)
    return update(kind, obj, edited)


def untracked(actions: list[Action]) -> list[Action]:
    """Has these patches clear `managedFields`, for an object that nobody applies to.

    The API server then stops tracking them, which is a third of the cost of each later write.
    """
    for action in actions:
        if isinstance(action, Patch):
            action.patch["metadata"]["managedFields"] = [{}]
    return actions


def confirm(kind: Kind, obj: Json) -> Patch:
    """Changes nothing, but fails if the cached object is stale, and so stops what follows it."""
    version = obj["metadata"]["resourceVersion"]
    return Patch(kind, *key_of(obj), {"metadata": {"resourceVersion": version}})
