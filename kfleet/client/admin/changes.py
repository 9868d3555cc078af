"""Making objects so, in a way that is safe to repeat, and saying what that took."""

from collections.abc import Callable
from typing import TypeAlias

from dispatcher.api.kinds import SECRET, Kind
from dispatcher.api.objects import Json, clone, is_deleting, key_of, merge_diff
from dispatcher.kube.errors import ApiError
from kfleet.cli.options import Format
from kfleet.cli.output import report
from kfleet.cli.text import note, say
from kfleet.client.errors import Exit, KfleetError
from kfleet.client.session import Session

Edit: TypeAlias = Callable[[Json], object]
"""Edits an object in place."""

_ATTEMPTS = 10


class Changes:
    """On one cluster. What an administrator has changed by hand stays, unless an edit names it."""

    def __init__(
        self,
        session: Session,
        *,
        dry_run: bool = False,
        output: Format | None = None,
        where: str = "",
    ) -> None:
        self.session = session
        self.dry_run = dry_run
        self.output = output
        self._where = where
        self._pretended = False

    async def ensure(self, kind: Kind, wanted: Json, edit: Edit | None = None) -> Json:
        """Creates it if it is absent, and else applies `edit` to what is there."""
        present = await self.session.client.get(kind, *key_of(wanted))
        if present is None:
            try:
                return self._tell(await self._create(kind, wanted), "created")
            except ApiError as error:
                if error.reason != "AlreadyExists":
                    raise
                present = await self._read_again(kind, wanted)
        if is_deleting(present):
            cause = f"{kind.name} {key_of(wanted)[1]} is being deleted"
            raise KfleetError(cause, "Try again once it is gone.")
        return await self.edit(kind, present, edit or (lambda _: None))

    async def edit(self, kind: Kind, present: Json, edit: Edit, done: str = "configured") -> Json:
        """By compare-and-swap, as controllers write to the same objects."""
        for _ in range(_ATTEMPTS):
            edited = clone(present)
            edit(edited)
            patch = merge_diff(present, edited)
            if not patch:
                return self._tell(present, "unchanged")
            version = present["metadata"]["resourceVersion"]
            patch.setdefault("metadata", {})["resourceVersion"] = version
            try:
                patched = await self.session.patch(kind, present, patch, dry_run=self.dry_run)
                return self._tell(patched, done)
            except ApiError as error:
                if error.status != 409:
                    raise
            present = await self._read_again(kind, present)
        raise KfleetError(f"{kind.name} {key_of(present)[1]} keeps changing", "Try again.")

    async def delete(self, kind: Kind, obj: Json) -> None:
        await self.session.delete(kind, obj, dry_run=self.dry_run)
        self._tell(obj, "deleted")

    def conclude(self, line: str) -> None:
        """For people, so it stays out of what -o prints."""
        if not self.dry_run:
            (say if self.output in (None, Format.WIDE) else note)(line)

    async def _create(self, kind: Kind, wanted: Json) -> Json:
        try:
            created = await self.session.create(kind, wanted, dry_run=self.dry_run)
        except ApiError as error:
            # Its namespace or its role is one that this dry run has not really made.
            if error.status == 404 and self._pretended:
                return wanted
            raise
        self._pretended = self.dry_run
        return created

    async def _read_again(self, kind: Kind, obj: Json) -> Json:
        found = await self.session.client.get(kind, *key_of(obj))
        if found is None:
            cause = f"{kind.name} {key_of(obj)[1]} has just been deleted"
            raise KfleetError(cause, "Try again.", Exit.NOT_FOUND)
        return found

    def _tell(self, obj: Json, done: str) -> Json:
        shown = without_contents(obj) if obj["kind"] == SECRET.name else obj
        report(shown, f"{done} {self._where}".rstrip(), self.output, dry_run=self.dry_run)
        if shown is not obj and self.output in (Format.JSON, Format.YAML):
            note(f"The data of Secret {key_of(obj)[1]} is a credential, and is left out.")
        return obj


def without_contents(secret: Json) -> Json:
    """kubectl keeps a copy of the data in an annotation, so those go too."""
    namespace, name = key_of(secret)
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": SECRET.api_version, "kind": SECRET.name, "metadata": metadata}


def annotate(obj: Json, annotations: dict[str, str]) -> None:
    if annotations:
        obj["metadata"].setdefault("annotations", {}).update(annotations)


def copy_fields(wanted: Json, *fields: str) -> Edit:
    return lambda obj: obj.update({field: wanted[field] for field in fields if field in wanted})
