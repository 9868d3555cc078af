"""Creates, edits and deletes objects in a way that is safe to repeat, and reports each change."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar, cast

from dispatcher.api.kinds import SECRET, Kind
from dispatcher.api.objects import Json, editable, is_deleting, key_of, merge_diff
from dispatcher.api.types import EditableObject, HasMutableMetadata, MutableObject, Object
from dispatcher.kube.errors import ApiError
from kfleet.client.errors import Exit, KfleetError
from kfleet.client.session import Session

_M = TypeVar("_M", bound=MutableObject)
"""The mutable type of a kind, such as `MutableWorkload`."""

_ATTEMPTS = 10


@dataclass(frozen=True, slots=True)
class Change:
    """What was done to one object, or would have been in a dry run."""

    obj: Object
    """The object as it is now. A Secret comes without its contents."""
    action: str
    """In kubectl's words: created, configured, unchanged, deleted, cordoned and so on."""
    worker: str = ""
    """Empty if the object is on the cluster that the caller connected to."""


class Changes:
    """Writes to one cluster, and calls `on_change` after each write.

    What an administrator has changed by hand stays, unless an edit sets the same field.
    An edit is a function that changes a copy of the stored object in place.
    """

    def __init__(
        self,
        session: Session,
        *,
        dry_run: bool = False,
        on_change: Callable[[Change], None] = lambda _: None,
        worker: str = "",
    ) -> None:
        self.session = session
        self.dry_run = dry_run
        self._on_change = on_change
        self._worker = worker
        self._has_dry_run_objects = False

    def on_worker(self, name: str, session: Session) -> "Changes":
        """Returns a `Changes` that writes to that worker, with the same dry run and callback."""
        return Changes(session, dry_run=self.dry_run, on_change=self._on_change, worker=name)

    async def ensure(
        self,
        kind: Kind[EditableObject[_M]],
        body: EditableObject[_M] | Json,
        edit: Callable[[_M], object] | None = None,
    ) -> _M:
        """Creates the object if it is absent. Otherwise applies `edit` to the stored one."""
        # Roles, bindings and admission policies are built as plain JSON.
        wanted = cast("EditableObject[_M]", body)
        present = await self.session.client.get(kind, *key_of(wanted))
        if present is None:
            try:
                return self._reported(await self._create(kind, wanted), "created")
            except ApiError as error:
                if error.reason != "AlreadyExists":
                    raise
                present = await self._read_again(kind, wanted)
        if is_deleting(present):
            cause = f"{kind.name} {key_of(wanted)[1]} is being deleted"
            raise KfleetError(cause, "Try again once it is gone.")
        return await self.edit(kind, present, edit or (lambda _: None))

    async def edit(
        self,
        kind: Kind[EditableObject[_M]],
        present: EditableObject[_M],
        edit: Callable[[_M], object],
        done: str = "configured",
    ) -> _M:
        """Applies `edit` by compare-and-swap, because controllers write to the same objects."""
        for _ in range(_ATTEMPTS):
            edited = editable(present)
            edit(edited)
            patch = merge_diff(present, edited)
            if not patch:
                return self._reported(present, "unchanged")
            version = present["metadata"]["resourceVersion"]
            patch.setdefault("metadata", {})["resourceVersion"] = version
            try:
                patched = await self.session.patch(kind, present, patch, dry_run=self.dry_run)
                return self._reported(patched, done)
            except ApiError as error:
                if error.status != 409:
                    raise
            present = await self._read_again(kind, present)
        raise KfleetError(f"{kind.name} {key_of(present)[1]} keeps changing", "Try again.")

    async def delete(self, kind: Kind[Object], obj: Object) -> None:
        await self.session.delete(kind, obj, dry_run=self.dry_run)
        self.report(obj, "deleted")

    def report(self, obj: Object, action: str) -> None:
        """Passes a change to the callback."""
        shown = without_contents(obj) if obj["kind"] == SECRET.name else obj
        self._on_change(Change(shown, action, self._worker))

    def _reported(self, obj: EditableObject[_M], action: str) -> _M:
        self.report(obj, action)
        return editable(obj)

    async def _create(
        self, kind: Kind[EditableObject[_M]], wanted: EditableObject[_M]
    ) -> EditableObject[_M]:
        try:
            created = await self.session.create(kind, wanted, dry_run=self.dry_run)
        except ApiError as error:
            # The object needs a namespace or a role that this dry run only pretended to create.
            if error.status == 404 and self._has_dry_run_objects:
                return wanted
            raise
        self._has_dry_run_objects = self.dry_run
        return created

    async def _read_again(self, kind: Kind[EditableObject[_M]], obj: Object) -> EditableObject[_M]:
        found = await self.session.client.get(kind, *key_of(obj))
        if found is None:
            cause = f"{kind.name} {key_of(obj)[1]} has just been deleted"
            raise KfleetError(cause, "Try again.", Exit.NOT_FOUND)
        return found


def without_contents(secret: Object) -> Object:
    """Keeps only the Secret's name. kubectl copies the data into an annotation, so those go too."""
    namespace, name = key_of(secret)
    return {
        "apiVersion": SECRET.api_version,
        "kind": SECRET.name,
        "metadata": {"name": name, "namespace": namespace},
    }


def annotate(obj: HasMutableMetadata, annotations: Mapping[str, str]) -> None:
    if annotations:
        obj["metadata"].setdefault("annotations", {}).update(annotations)
